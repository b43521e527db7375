from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.discovery import delivered
from tuva_dq_assets.files.name_dates import delivery_of, order_of, out_of_order
from tuva_dq_assets.files.parts import Part


def parts(names):
    return sorted((Part(name, Path(name)) for name in names.split()), key=order_of)


@pytest.mark.parametrize(
    ("day", "names"),
    [
        ("2024-01-31", "C_20240131.txt C_2024-01-31 C_01312024 C_31012024 C_1-31-2024 C_31JAN2024 C_Jan_31_2024"),
        ("2024-01-31", "C_240131 C_013124 C_20240131235959 C_20240131_2030 C_20230201_20240131 2024/01/31/C.txt"),
        ("2024-02-01", "C_202402.txt C_2024_02 C_022024 C_Feb2024 ClaimsFebruary2024 C_2024-FEB H2025_202402_001"),
        ("2024-02-01", "Feb2024.zip/C.txt 2024/02/C.txt 2024/C_feb.txt 202402.zip/C_2024.txt Mar2024.zip/C_202402"),
        ("2024-04-01", "C_2024Q2 C_Q2_2024 P.A2025.ACO.QALR.2024Q2.D249999.T0100000_1-1.csv"),
        (
            "2024-01-01",
            "bene_2024.csv DE1_0_2024_Beneficiary_Sample_2.csv 2025-03.zip/bene_2024.csv CY2024.txt CCLF8_2024",
        ),
        ("2024-02-15", "P.A2031.ACO.ZCY24.D240215.T1200000/P.A2031.ACO.ZC1Y24.D240215.T1201240"),
        ("2016-11-20", "T.BCD.A0001.ZC1Y16.D161120.T1000000"),
    ],
)
def test_the_date_in_a_name(day, names):
    assert {part.name: delivery_of(part) for part in parts(names)} == dict.fromkeys(names.split(), day)


@pytest.mark.parametrize("name", ["H2024_CLAIMS.txt", "C_000123.txt", "C_123456.txt", "C_99202401.txt", "market.csv"])
def test_a_contract_or_a_serial_is_no_date(name):
    assert "-" not in delivery_of(*parts(name))


def test_numbered_deliveries_sort_as_numbers():
    assert delivery_of(*parts("LINE_9.txt")) == delivery_of(*parts("HDR_09.txt")) < delivery_of(*parts("HDR_10.txt"))


@pytest.mark.parametrize(
    "names",
    [
        "Feb2024.zip/C.txt Jan2024.zip/C.txt",
        "Feb2024.zip/C_202401.txt Jan2024.zip/C_202401.txt",
        "2024-03.zip/C_202401.txt 2024-02.zip/C_202402.txt",
        "C_01312024.txt C_12312023.txt",
        "C_010124.txt C_120123.txt",
        "C_01022024.txt C_15012024.txt",
        "C_Q1_2024.txt C_Q4_2023.txt",
        "C_10.txt C_9.txt",
        "C_202401_v10.txt C_202401_v9.txt",
        "10.zip/C.txt 9.zip/C.txt",
        "C_nov.txt C_oct.txt",
        "new/C.txt old/C.txt",
        "C_202401.txt C_history.txt",
    ],
)
def test_names_that_are_not_in_order_of_time(names):
    assert [part.name for part in out_of_order(parts(names))] == names.split()


@pytest.mark.parametrize(
    "names",
    [
        "C_202312.txt C_202401.txt C_202401_fixed.txt C_202402.txt",
        "2024-01.zip/C.txt 2024-02.zip/C.txt",
        "C.txt C_2.txt C_3.txt",
        "C_a.txt C_b.txt",
        "C_100239.txt C_100240.txt",
        "C_01312024.txt C_02292024.txt",
        "P.A1.ZC1Y24.D241215.T1200001 P.A1.ZC1R24.D250215.T0900001 P.A1.ZC1Y25.D250215.T0800001",
    ],
)
def test_names_that_are_in_order_of_time(names):
    assert [part.name for part in parts(names)] == names.split()
    assert out_of_order(parts(names)) is None


def test_a_zip_is_an_archive_whatever_its_name_and_a_workbook_is_not(tmp_path):
    for name in ("P.ZCY24.D240115.T1234567", "feb"):
        with ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("P.ZC1Y24", "1")
    openpyxl.Workbook().save(tmp_path / "book.xlsm")
    (tmp_path / "keys.csv").write_text("PK,name\n")
    names = [part.name for part in delivered(tmp_path, [])]
    assert names == ["P.ZCY24.D240115.T1234567/P.ZC1Y24", "book.xlsm", "feb/P.ZC1Y24", "keys.csv"]

    (tmp_path / "feb").write_bytes((tmp_path / "feb").read_bytes()[:40])
    with pytest.raises(TuvaDqError, match="feb is a damaged or incomplete zip"):
        delivered(tmp_path, [])
