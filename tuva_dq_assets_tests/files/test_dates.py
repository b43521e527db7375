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
        ("01.02.1950", "31.01.2024", "04.03.2024 15:30", "{date_format: '%d.%m.%Y'}"),
        ("01-Feb-1950", "31-JAN-2024", "04-Mar-2024 15:30"),
        ("01FEB1950", "31jan2024:00:00:00", "04MAR2024:15:30:00"),
        ("1 February 1950", '"Jan 31, 2024"', "Mar 4 2024  3:30PM"),
        ("1950-02-01 00:00:00 Z", "2024-01-31 23:00:00 -0500", "2024-03-04 15:30:00.000 Z"),
        ("1950-02-01", "2024-01-31", "2024-03-04 10:30:00.000 -0500"),
        ("1950-02-01", "2024-01-31", "2024-03-04 15:30:00.0000000 +00:00"),
        ("1950-02-01", "2024-01-31", "2024-03-04 21:00 +05:30"),
        ("1950-02-01", "2024-01-31", "2024-03-04 10:30:00 America/New_York"),
        ("1950-02-01", "2024-01-31", "2024-03-04 15:30:00 UTC"),
        ("1950-02-01", "2024-01-31", "2024-03-04 11:30:00 EDT"),
        ("1950-02-01", "2024-01-31", "2024-03-04 9:30 AM cst"),
        ("1950-02-01 12:00:00 AM", "2024-01-31", "2024-03-04 03:30:00 PM"),
        ("2/1/1950", "1/31/2024", "3/4/2024 10:30:00 am -05:00"),
        ("2/1/50", "1/31/24", "3/4/24 15:30", "{date_format: '%m/%d/%y'}"),
        ("01-FEB-50", "31-JAN-24", "04-MAR-24 3:30 PM", "{date_format: '%d-%b-%y'}"),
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
        (("01-Feb-50", "", ""), "birth_date cannot be cast"),
        (("30-Feb-1950", "", ""), "birth_date cannot be cast"),
        (("1951-02-01 junk", "", ""), "birth_date cannot be cast"),
        (("", "", "2024-03-04 25:00 PM"), "ingest_datetime cannot be cast"),
        (("", "", "2024-03-04 10:30:00 BST"), "ingest_datetime cannot be cast"),
        (("1950021", "", ""), "birth_date cannot be cast"),
        (("", "", "", "{date_format: MM/DD/YYYY}"), "must hold a year"),
    ],
)
def test_an_ambiguous_date_is_refused_and_the_setting_named(cells, words):
    assert "50" not in load(*cells).refused(words, "files.date_format").stderr.replace(str(Path.cwd()), "")


def test_one_rows_zone_is_not_the_next_ones():
    load("", "", "2024-03-04 10:30:00 EST\n,,2024-03-04 15:30:00\n,,2024-03-04 3:30 PM")
    assert own.sql("SELECT DISTINCT ingest_datetime::VARCHAR FROM raw.eligibility") == [("2024-03-04 15:30:00",)]


def test_only_a_two_digit_year_moves_back_a_century():
    load("1/2/68", "1/2/68", "\n1/2/05,,\n2068-01-02,,", "{date_format: '%m/%d/%y'}")
    assert own.sql("SELECT year(birth_date), year(death_date) FROM raw.eligibility") == [
        (1968, 1968),
        (2005, None),
        (2068, None),
    ]
