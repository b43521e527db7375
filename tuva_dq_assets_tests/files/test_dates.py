from datetime import date, datetime
from pathlib import Path

import pytest

from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.database import Database

own = Database("duckdb", ".tuva_dq/warehouse.duckdb", "")


def load(born, died, loaded, settings="{}"):
    Path("in").mkdir(exist_ok=True)
    Path("in/eligibility.csv").write_text(f"birth_date,death_date,ingest_datetime\n{born},{died},{loaded}\n")
    Path("tuva_dq.yml").write_text(f"files: {settings}")
    return tuva_dq("check", "--files", "in", "--structural-only")


@pytest.mark.parametrize(
    "cells",
    [
        ("1950-02-01", "2024-01-31", "2024-03-04T15:30:00Z"),
        ("19500201", "20240131", "20240304153000"),
        ("1950/02/01", "2024/1/31", "2024/03/04 15:30"),
        ("2/1/1950", "01/31/2024 0:00", "3/4/2024 3:30 PM"),
        ("01/02/1950", "31/01/2024", "04/03/2024 15:30:00"),
        ("01/02/1950", "2024-01-31", "04/03/2024 15:30", "{date_format: '%d/%m/%Y'}"),
        ("01-Feb-1950", "31-Jan-2024", "04-Mar-2024 15:30", "{date_format: '%d-%b-%Y'}"),
    ],
)
def test_each_form_gives_the_same_dates(cells):
    assert load(*cells).status == 1
    assert own.sql("FROM raw.eligibility") == [(date(1950, 2, 1), date(2024, 1, 31), datetime(2024, 3, 4, 15, 30))]  # noqa: DTZ001


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (("01/02/1950", "2024-01-31", ""), "could be swapped"),
        (("13/02/1950", "01/31/2024", ""), "others with the day first"),
        (("2/13/50", "", ""), "two-digit years"),
        (("2/13/50", "", "", "{date_format: '%m/%d/%Y'}"), "birth_date cannot be cast"),
        (("1950021", "", ""), "birth_date cannot be cast"),
        (("", "", "", "{date_format: MM/DD/YYYY}"), "must hold a year"),
    ],
)
def test_an_ambiguous_date_is_refused_and_the_setting_named(cells, words):
    assert "50" not in load(*cells).refused(words, "files.date_format").stderr.replace(str(Path.cwd()), "")
