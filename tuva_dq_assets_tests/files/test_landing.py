"""Files that are landed together keep their own places, faults and dates."""

import gzip
from datetime import date

import duckdb
import pytest

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.land import landing
from tuva_dq_assets_tests.support.landing import land, write

HEADER = "claim_id,line,name,paid_date,paid_amount\n"


def test_each_of_many_files_keeps_its_rows_together_and_in_order():
    sizes = [number % 4 for number in range(150)]
    for file, size in enumerate(sizes):
        text = HEADER + "".join(f"{file},{line},,,\n" for line in range(size)) + f"TRL,{size}\n"
        text = text.replace("\n", "\r\n" if file % 3 else "\n").replace(",", "|" if file == 70 else ",")
        write(f"[{file:03}].csv" + ".gz" * (file == 9), gzip.compress(text.encode()) if file == 9 else text)
    landed = land(is_mapped=False)
    assert [row[:2] for row in landed.rows] == [
        (str(file), line) for file, size in enumerate(sizes) for line in range(size)
    ]
    assert [(each.rows_before, each.records) for each in landed.files] == [
        (sum(sizes[:file]), size) for file, size in enumerate(sizes)
    ]
    misplaced = "FROM staged WHERE rowid - tuva_dq_rows_before <> line OR tuva_dq_file[2:4]::INT <> claim_id::INT"
    assert landed.database.sql(misplaced).fetchall() == []


def test_many_words_for_null_leave_the_rows_in_order():
    for name in "abc":
        write(f"{name}.csv", HEADER + f"{name},1,,,1\n")
    assert [row[0] for row in land(is_mapped=False, null_values=list("stuvwxyz")).rows] == ["a", "b", "c"]


def test_a_fault_is_told_of_its_own_file():
    write("a.csv", HEADER + "c1,1,,,1\nc2,1,Doe,,\n")
    write("b.csv", HEADER + "c1,1,,,1\nc2,1\nc3,1,,,ten\nc2,1,Doe,,,\n")
    write("c.csv", HEADER + "c4\n")
    assert land(is_mapped=False).rejected == [
        ("b.csv", 2, "paid_amount cannot be cast to float"),
        ("b.csv", 3, "too few fields"),
        ("b.csv", 3, "too many fields"),
        ("c.csv", 2, "too few fields"),
    ]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("c1,1,,,1\n99,2,,,\n", "trailer of b.csv counts 2"),
        ("c1,1,,,1\nTRL,1,2.00\n", "trailer of b.csv states an amount"),
        ('c1,1,"Doe,,\nc2,1,Roe",,\n', "row 1 of b.csv, a quote"),
        ('c1,1,"Doe,,\nc2,1,Roe,,\n', r"b\.csv"),
        ("c1,1,,01/02/2024,1\n", "dates of b.csv"),
    ],
)
def test_one_file_among_sound_ones_is_refused_by_its_name(lines, said):
    for name in "abc":
        write(f"{name}.csv", HEADER + (lines if name == "b" else "c1,1,,01/31/2024,2\nTRL,1,2.00\n"))
    with pytest.raises(TuvaDqError, match=said):
        land(is_mapped=False)


def test_each_file_decides_whether_its_days_come_first():
    for name, days in {"a": ["01/31", "01/02"], "b": [], "c": ["31/01", "01/02"], "d": ["12/31"]}.items():
        write(f"{name}.csv", HEADER + "".join(f"c1,1,,{day}/2024,1\n" for day in days))
    days = [(1, 31), (1, 2), (1, 31), (2, 1), (12, 31)]
    assert [row[3] for row in land(is_mapped=False).rows] == [date(2024, *each) for each in days]


def test_parquet_files_of_other_types_are_not_cast_to_the_first_ones():
    write("a.parquet", "")
    for name, amount in {"a": "1", "b": "2", "c": "2.5"}.items():
        duckdb.sql(f"SELECT '{name}' AS claim_id, {amount} AS paid_amount").to_parquet(f"in/{name}.parquet")
    assert land().rows == [("a", "1"), ("b", "2"), ("c", "2.5")]
    with pytest.raises(TuvaDqError, match=r"a\.parquet and c\.parquet differ"):
        land(is_mapped=False)


def test_a_column_may_have_the_name_by_which_duckdb_numbers_files():
    for name in "ab":
        write(f"{name}.csv", "claim_id,line,name,File_Index\nc1,1,,7\n")
    assert [each.records for each in land().files] == [1, 1]


@pytest.mark.parametrize("step", ["readable", "open_file", "take_rejects"])
@pytest.mark.parametrize("more", ["c2,1,,,1\n", 'c2,1,"Do'])
def test_a_file_that_grows_while_it_is_read_is_refused(monkeypatch, step, more):
    path, original = write("a.csv", HEADER + "c1,1,,,1\n"), getattr(landing, step)

    def after_growing(*arguments, **options):
        with path.open("a") as file:
            file.write(more)
        return original(*arguments, **options)

    monkeypatch.setattr(landing, step, after_growing)
    with pytest.raises(TuvaDqError, match=r"a\.csv changed while it was being read"):
        land()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_over_the_limit_of_columns_is_refused(suffix):
    path = write(f"a.{suffix}", HEADER.strip() + "".join(f",c{each}" for each in range(1996)))
    if suffix == "parquet":
        duckdb.sql("SELECT " + ",".join(f"1 AS c{each}" for each in range(2001))).to_parquet(str(path))
    with pytest.raises(TuvaDqError, match="has 2,001 columns, which is over the limit of 2,000"):
        land()
