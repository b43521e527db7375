"""Files without a header, delimited or of fixed width, and the layouts that name their columns."""

import gzip
from datetime import date
from pathlib import Path
from zipfile import ZipFile

import pytest

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.land.layouts import read_layout
from tuva_dq_assets_tests.support.extracts import ENTRY, check, loaded, map_claims
from tuva_dq_assets_tests.support.landing import land, write

FIXED = "name,start,length\nclaim_id,1,6\nline,7,2\nname,9,6\npaid_date,15,8\npaid_amount,23,8\n"
NAMES = "name\nclaim_id\nline\nname\npaid_date\npaid_amount\n"
LINES = ["007    1O'Neil20240131   10.50", 'H20001 2"Jo, A20240201  -20.00', "T3     1Lee   20240202  300.25"]
ROWS = [
    ("007", "1", "O'Neil", "20240131", "10.50"),
    ("H20001", "2", '"Jo, A', "20240201", "-20.00"),
    ("T3", "1", "Lee", "20240202", "300.25"),
]
UNPAID = ("c4", "1", "Kim", None, None)
WRONG_LENGTH = "its length does not fit the layout"


def through(layout, *lines, end="\n", **series):
    Path("layout.csv").write_text(layout)
    if lines:
        write("CLAIMS", "\n".join(lines) + end, series.get("encoding", "utf-8"))
    return land(layout=Path("layout.csv").resolve(), **series)


@pytest.mark.parametrize(
    "lines",
    [
        pytest.param(LINES, id="plain"),
        pytest.param(["\ufeff" + LINES[0], "", LINES[1], "  ", LINES[2], "\x1a"], id="marks and empty lines"),
        pytest.param([f"{line}\r" for line in LINES], id="CRLF"),
        pytest.param([f"{line}  more" for line in LINES], id="longer than the layout"),
        pytest.param(["HDR20240301".ljust(30), *LINES, "TRL000000003".ljust(30)], id="padded control records"),
        pytest.param(["H20240301", *LINES, "T000000003"], id="letters for labels"),
        pytest.param(["0020240301", *LINES, "99000000003"], id="numbers for labels"),
        pytest.param(["CLAIM_LINAME  PAID_DATPAID_AMO", "------ - ----- ------- -------", *LINES], id="names"),
    ],
)
def test_fixed_width_is_cut_at_the_layouts_places(lines):
    landed = through(FIXED, *lines)
    assert (landed.rows, landed.rejected, landed.files[0].records) == (ROWS, [], 3)


@pytest.mark.parametrize("rest", ["5", "-", "CR", "E"])
def test_a_figure_that_runs_on_beyond_the_layout_is_refused_until_a_filler_follows(rest):
    lines = [line + rest for line in LINES]
    with pytest.raises(TuvaDqError, match="run on beyond paid_amount"):
        through(FIXED, *lines)
    assert [row[:5] for row in through(FIXED + "FILLER,31,2\n", *lines).rows] == ROWS


def test_a_record_that_starts_as_a_label_does_is_a_record():
    assert through(FIXED, *LINES[1:]).rows == ROWS[1:]
    lines = [f"TRL00{number} 1Lee   20240202  300.25" for number in range(3)]
    assert len(through(FIXED, *lines).rows) == 3


def test_a_trailer_of_fixed_width_is_reconciled():
    with pytest.raises(TuvaDqError, match="counts 4 records, but the file has 3"):
        through(FIXED, *LINES, "99000000004".ljust(30))


def test_files_in_the_contracts_columns_are_cast():
    assert through(FIXED, LINES[0], is_mapped=False).rows == [("007", 1, "O'Neil", date(2024, 1, 31), 10.5)]


def test_trailing_blanks_may_be_trimmed():
    assert through(FIXED, LINES[0], "c4     1Kim", *LINES[1:]).rows == [ROWS[0], UNPAID, *ROWS[1:]]


@pytest.mark.parametrize(
    ("lines", "end"),
    [
        pytest.param([*LINES, LINES[2][:-3]], "\n", id="cut in an amount"),
        pytest.param([*LINES, LINES[2][:-11]], "\n", id="cut in a date"),
        pytest.param([*LINES, LINES[0][:22]], "", id="cut at the end of the file"),
        pytest.param([*LINES[:2], "c4     1Kim".ljust(30), "c5     1Kim"], "\n", id="short among padded lines"),
        pytest.param([*LINES, LINES[0].replace("O'Neil", "O'Neill")], "\n", id="shifted"),
    ],
)
def test_a_line_that_was_cut_or_shifted_is_quarantined(lines, end):
    landed = through(FIXED, *lines, end=end)
    assert (len(landed.rows), landed.rejected) == (3, [("CLAIMS", 4, WRONG_LENGTH)])


def test_records_without_line_ends_are_refused():
    with pytest.raises(TuvaDqError, match="one line of 90 characters"):
        through(FIXED, "".join(LINES))


@pytest.mark.parametrize(
    ("name", "encoding"), [("Peña  ", "utf-8"), ("Peña ", "utf-8"), ("Peña  ", "cp1252"), ("Peña  ", "utf-16")]
)
def test_places_count_characters_or_bytes_as_the_lines_show(name, encoding):
    rows = through(FIXED, *LINES, f"c4     1{name}20240131    1.00", encoding=encoding).rows
    assert rows == [*ROWS, ("c4", "1", "Peña", "20240131", "1.00")]


def test_compressed_and_empty_files_are_read():
    write("a.gz", gzip.compress(f"{LINES[0]}\n".encode()))
    write("b", "")
    with ZipFile("in/c.zip", "w") as archive:
        archive.writestr("P.A1.ZC1Y24.D240131.T1", "\n".join(LINES[1:]))
    landed = through(FIXED)
    assert (landed.rows, [each.records for each in landed.files]) == (ROWS, [1, 0, 2])


@pytest.mark.parametrize(
    ("delimiter", "top"),
    [
        (",", []),
        ("|", ["HDR,20240301"]),
        ("\t", ["00,20240301,,,"]),
        (";", ["Claims", "CLAIM_ID,line,name,paid_date,paid_amount"]),
    ],
)
def test_a_delimited_file_takes_the_layouts_names(delimiter, top):
    lines = [*top, "1,1,Lee,20240131,10.50", "2,1,Kim,,", "3,1,Lee,20240131,1"]
    landed = through(NAMES, *(line.replace(",", delimiter) for line in lines))
    assert landed.rows == [
        ("1", "1", "Lee", "20240131", "10.50"),
        ("2", *UNPAID[1:]),
        ("3", "1", "Lee", "20240131", "1"),
    ]


@pytest.mark.parametrize("first", ["01|1|||", "H|1|||"])
def test_a_sparse_first_record_is_no_header_record(first):
    assert len(through(NAMES, first, "7|1|Lee|20240131|1").rows) == 2


def test_a_delimited_file_is_not_cut_at_fixed_places():
    with pytest.raises(TuvaDqError, match="is delimited, but the layout"):
        through(FIXED, "c1|1|Lee|20240131|1", "c2|1|Lee|20240131|1")


def test_a_delimiter_may_end_every_line():
    assert through(NAMES, "\ufeffc4|1|Kim|||").rows == [UNPAID]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["c1|1|Lee"], "have 3 fields, but the layout layout.csv has 5 columns"),
        (LINES[:1], "add `start` and `length`"),
        (["line|claim_id|name|paid_date|paid_amount", "1|c1|Lee|20240131|1"], "starts with column names"),
        (["CLM_NBR|LN|MBR_NM|PD_DT|PD_AMT", "c1|1|Lee|20240131|1"], "starts with column names"),
    ],
)
def test_a_file_that_does_not_fit_its_layout_is_refused(lines, said):
    with pytest.raises(TuvaDqError, match=said):
        through(NAMES, *lines)


def test_a_layout_is_read_as_people_save_it():
    text = (
        "\ufeffClaims layout\r\n\r\nType; Length ;NAME;Start\r\nX;2.0; id ;1\r\n;;;\r\nX;1;Filler;3\r\nX;1;FILLER;4\r\n"
    )
    Path("layout.csv").write_text(text, newline="")
    layout = read_layout(Path("layout.csv"))
    assert (layout.names, layout.spans) == (["id", "Filler_6", "FILLER_7"], [slice(0, 2), slice(2, 3), slice(3, 4)])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "There is no layout file"),
        (b"PK\xff\x01", "not a CSV in UTF-8"),
        (b"field,start,length\na,1,2\n", "no column `name`"),
        (b"name\n", "fewer than two columns"),
        (b"name,start,length\na,1,2\n,3,1\n", "Line 3 of the layout layout.csv has no `name`"),
        (b"name\na\nb\nA\n", "Lines 2, 4 of the layout layout.csv have the same `name`"),
        (b"name,start,length\na,0,2\nb,2,1\n", "line 2 of the layout layout.csv, `start` is not a whole number from 1"),
        (b"name,start,end\na,1,2\nb,3,4\n", "`length` is not a whole number"),
        (b"name,start,length\na,1,2\nb,3,4\nc,5,6\n", "lines 3 and 4 of the layout layout.csv overlap"),
        (b"name\n" + b"".join(b"c%d\n" % each for each in range(2001)), "2,001 columns, which is over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_layout_is_refused(content, said):
    if content:
        Path("layout.csv").write_bytes(content)
    with pytest.raises(TuvaDqError, match=said):
        read_layout(Path("layout.csv"))


def test_a_mapping_reads_through_a_layout():
    map_claims(ENTRY | {"match": "CLAIMS.D*", "layout": "layout.csv"})
    Path("layout.csv").write_text("name,start,length\nCLM_NBR,1,3\nLINE_NBR,4,1\nCLM_TYP,5,1\nPD_DT,6,8\nPD_AMT,14,6\n")
    write("CLAIMS.D240131", "0011P20240131 10.50\n0012P20240131 -2.00\n")
    assert check().status == 0
    assert loaded("claim_id, claim_line_number, paid_amount") == [("001", 1, 10.5), ("001", 2, -2)]


def test_a_column_that_the_layout_lacks_may_follow_a_date():
    lines = [f"{line}2024012020240125" for line in LINES]
    assert [row[:5] for row in through(FIXED + "LOAD_DT,31,8\n", *lines).rows] == ROWS
