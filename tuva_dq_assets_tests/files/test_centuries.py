from dataclasses import replace
from datetime import date

import duckdb
import pytest
from sqlglot import exp

from tuva_dq_assets.contract.model import Column
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.casting import Casting
from tuva_dq_assets.files.dates import slash_formats, with_birth_years
from tuva_dq_assets.files.statements import run

CASTING = Casting("%m/%d/%y", (), True, date(2026, 6, 30))


@pytest.fixture(scope="module")
def database():
    with duckdb.connect() as connection:
        yield connection


def read(database, text, name, casting=CASTING):
    column = Column(name, "timestamp" if name.endswith("time") else "date")
    return str(run(database, exp.select(casting.value(exp.Literal.string(text), column)))[0][0])


@pytest.mark.parametrize(
    ("name", "text", "day"),
    [
        ("birth_date", "03/06/51", "1951-03-06"),
        ("birth_date", "06/30/26", "2026-06-30"),
        ("birth_date", "07/01/26", "1926-07-01"),
        ("birth_date", "2068-01-02", "2068-01-02"),
        ("enrollment_start_date", "07/01/66", "1966-07-01"),
        ("enrollment_start_date", "01/01/27", "2027-01-01"),
        ("enrollment_start_date", "12/31/99", "1999-12-31"),
        ("enrollment_end_date", "12/31/99", "2099-12-31"),
        ("enrollment_end_date", "12/31/78", "2078-12-31"),
        ("enrollment_end_date", "06/30/98", "1998-06-30"),
        ("enrollment_end_date", "1999-12-31", "1999-12-31"),
        ("death_date", "01/02/68", "1968-01-02"),
        ("death_date", "12/31/99", "2099-12-31"),
        ("paid_date", "02/29/24", "2024-02-29"),
        ("result_datetime", "1/2/65 3:30 PM", "1965-01-02 15:30:00"),
    ],
)
def test_a_column_settles_the_century(database, name, text, day):
    assert read(database, text, name) == day


def first_birth(database, rows, casting=CASTING):
    """Each row is a birth, and perhaps the start of enrollment."""
    database.execute("CREATE OR REPLACE TABLE members (born TEXT, since TEXT)")
    database.executemany("INSERT INTO members VALUES (?, ?)", [[*row.split(), None][:2] for row in rows])
    columns = {"born": Column("birth_date", "date"), "since": Column("enrollment_start_date", "date")}
    settled = with_birth_years(database, "ELIG.txt", exp.table_("members"), columns, casting)
    return read(database, rows[0].split()[0], "birth_date", settled)


@pytest.mark.parametrize(
    ("rows", "day"),
    [
        (["03/15/25 01/01/24", "03/06/51 01/01/24"], "1925-03-15"),
        (["03/15/20 01/01/24", "03/06/31 01/01/24"], "1920-03-15"),
        (["03/15/20 01/01/24", "03/06/12 01/01/24"], "2020-03-15"),
        (["03/15/24 03/15/24", "03/06/85 01/01/24"], "2024-03-15"),
        (["03/15/05", "2020-01-01"], "2005-03-15"),
    ],
)
def test_the_other_dates_tell_a_child_from_a_centenarian(database, rows, day):
    assert first_birth(database, rows) == day


@pytest.mark.parametrize(
    "rows",
    [["03/15/20", "03/06/51"], ["03/15/20", "03/06/31", "03/06/12"], ["03/15/20 01/01/10", "03/15/24 04/01/24"]],
)
def test_a_birth_that_nothing_settles_is_asked_about(database, rows):
    with pytest.raises(TuvaDqError, match="child or of someone over 100") as raised:
        first_birth(database, rows)
    assert "files.first_birth_year" in raised.value.next_step
    assert first_birth(database, rows, replace(CASTING, first_birth_year=1916)) == "1920-03-15"
    assert first_birth(database, rows, replace(CASTING, first_birth_year=1927)) == "2020-03-15"


def test_each_file_has_its_own_order_of_day_and_month(database):
    database.execute("CREATE TABLE days AS FROM (VALUES ('a', '1/31/2024'), ('b', '31/1/2024'), ('c', '')) t(f, d)")
    assert slash_formats(database, exp.table_("days"), ["d"], exp.column("f")) == {"a": "%m/%d/%Y", "b": "%d/%m/%Y"}
