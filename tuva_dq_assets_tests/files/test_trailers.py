"""The counts and amounts that header records, trailers and rows of totals state."""

import pytest

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets_tests.files.test_layouts import FIXED, NAMES, through
from tuva_dq_assets_tests.support.landing import land, write

HEADER = "claim_id|line|name|paid_date|paid_amount|charge_amount"
# 40 rows, which pay 4,010.00 of 8,000.00.
ROWS = [f"C{number}|1|Lee|2024-01-31|100.25|200.00" for number in range(40)]


def sent(*lines, title=(), delimiter="|", **options):
    write("CLAIMS.txt", "".join(f"{line}\n" for line in (*title, HEADER, *lines)).replace("|", delimiter))
    return land(**options)


def refusal(*lines, **options):
    with pytest.raises(TuvaDqError) as refused:
        sent(*lines, **options)
    return refused.value.cause


@pytest.mark.parametrize(
    "trailer",
    [
        "99|40",
        "99|40||||",
        "99999999|40||||",
        "99|20240131|ACME|40|4010.00|8000.00",
        "99|000040||||\nEOF",
        "9|20240131|40",
        "ZZ|ACME|40|||",
        "T|ACME|40",
        '"99"|"40"|""|""|""|""',
    ],
)
def test_a_numbered_trailer_is_reconciled(trailer):
    landed = sent(*ROWS, trailer, is_mapped=trailer != "99|40||||")
    assert (len(landed.rows), landed.rejected, landed.files[0].records) == (40, [], 40)
    assert refusal(*ROWS[:30], trailer) == "The trailer of CLAIMS.txt counts 40 records, but the file has 30."


@pytest.mark.parametrize(
    "lines",
    [
        [*ROWS, "99|1|Lee|2024-01-31|100.25|200.00"],
        [*ROWS, "99|1|Lee|2024-01-31|100.25|"],
        ["97|1|Lee|2024-01-31|1|2", "98|1|Lee|2024-01-31|1|2", "99|1||||"],
        ["C1|1||||", "99|1||||"],
        ["99|1||||", *ROWS],
    ],
)
def test_a_claim_numbered_as_a_trailer_is_a_record(lines):
    assert len(sent(*lines).rows) == len(lines)


@pytest.mark.parametrize(
    "title", ["HDR|20240131|40", "H|40|20240131", "00|ACME|20240131|000040", "HDR20240131000000040", "Record count: 40"]
)
def test_a_header_records_count_is_reconciled(title):
    assert len(sent(*ROWS, title=[title], trailer="records").rows) == 40
    said = "The header record of CLAIMS.txt counts 40 records, but the file has 30."
    assert refusal(*ROWS[:30], title=[title]) == refusal(*ROWS[:30], "TRL|30", title=[title]) == said
    assert len(sent(*ROWS[:30], title=[title], trailer="unchecked").rows) == 30


def test_a_file_cut_to_nothing_is_refused():
    assert "counts 400 records, but the file has 0" in refusal(title=["HDR|20240131|400"])
    assert "counts 400 records, but the file has 3" in refusal(*ROWS[:3], title=["HDR|20240131|400|ACME"])


@pytest.mark.parametrize("amount", ["$86,771", "PAID=86771", "86771.00", "000008677100", "$401,000"])
def test_what_is_written_as_an_amount_is_reconciled_however_far_off(amount):
    assert "sum of none" in refusal(*ROWS, f"TRL|40|{amount}")


@pytest.mark.parametrize(
    "title",
    [
        "HDR|ACME|20240131|001",
        "HDR|20240131|103000",
        "HDR|2024-01-31|0830",
        "HDR|54321|20240131",
        "HDR|ACME|202401",
        "HDR|20240131|5.01",
        "HDR|20240131|1234567893",
        "HDR|5010|CLAIMS|v2.10",
        "Claims of group 50 for 2024",
    ],
)
def test_a_header_records_other_numbers_are_no_counts(title):
    assert len(sent(*ROWS, title=[title]).rows) == 40


@pytest.mark.parametrize(
    "line",
    [
        "TRAILER|40|4010.00",
        "TRAILER|40|$4,010",
        "TRL|40|401000",
        "TRL|40|4010",
        "99|40|000000401000|||",
        "TRL|40|8000.00|4010.00",
        "TRL|4010.00",
        "TRL|40|00000040100{",
        "Total paid||||4010.00|",
        "TRL00000004000000401000",
        "Total||||4010.00|8000.00",
        "Total||||4010|",
        "Grand Total: $4,010.00",
    ],
)
def test_an_amount_is_the_sum_of_some_column(line):
    is_mapped = line != "TRAILER|40|4010.00"
    assert len(sent(*ROWS, line, is_mapped=is_mapped).rows) == 40
    lower = [row.replace("100.25", "75.25").replace("200.00", "200") for row in ROWS]
    said = refusal(*lower, line, is_mapped=is_mapped)
    assert said.endswith("sum of none of its columns. It says 4,010.00, and the nearest sum is 3,010.00.")


@pytest.mark.parametrize(
    ("amounts", "line"),
    [
        (["1050", "2025"], "TRL|2|30.75"),
        (["0000105{", "0000202N"], "TRL|2|-9.75"),
        (["$1,000.50", "(0.25)", "0.25-"], "TRL|3|1,000.00"),
        (["10.50", "-4.00"], "TRL|2|10.50|4.00|0.00"),
        (["10.50", "20.00"], "Total||||30.50|15.25"),
        (["10.50", "20.00"], "TRL|2|987654321|1"),
        (["10.50", "ten"], "TRL|2|20.50"),
        (["10.50", "10.50", "5|and|more"], "TRL|3|26.00"),
        (["0.1"] * 30, "TRL|30|3.00"),
    ],
)
def test_a_sound_amount_is_accepted_however_it_is_written(amounts, line):
    assert sent(*(f"C1|1|Lee||{each}|" for each in amounts), line).files[0].records == len(amounts)


@pytest.mark.parametrize("stated", ["-4010.00", "4010.00-", "4010.00CR", "-$4,010.00", "00000040100}"])
def test_a_trailers_sign_must_be_that_of_the_rows(stated):
    negated = [row.replace("100.25", "-100.25") for row in ROWS]
    assert len(sent(*negated, f"TRL|40|{stated}").rows) == 40
    assert "It says -4,010.00, and the nearest sum is 4,010.00" in refusal(*ROWS, f"TRL|40|{stated}")
    assert "It says 4,010.00, and the nearest sum is -4,010.00" in refusal(*negated, "TRL|40|4010.00|8000.00")


@pytest.mark.parametrize("line", ["TRL|40|0.00|4010.00", "TRL|40|(4010.00)"])
def test_a_file_of_reversals_may_state_its_credits_beside_its_debits_or_in_brackets(line):
    assert len(sent(*(row.replace("100.25", "-100.25") for row in ROWS), line).rows) == 40


@pytest.mark.parametrize("sound", ["CLAIMS_1.txt", "CLAIMS_3.txt"])
def test_a_bare_number_is_no_id_where_another_file_has_an_amount(sound):
    write("CLAIMS_2.txt", "\n".join([HEADER, *ROWS, "TRL|40|8677100"]))
    assert len(land().rows) == 40
    write(sound, "\n".join([HEADER, *ROWS, "TRL|40|401000"]))
    with pytest.raises(TuvaDqError, match=r"trailer of CLAIMS_2\.txt states an amount"):
        land()


def test_amounts_between_commas_or_semicolons_are_reconciled():
    assert len(sent(*ROWS, "TRL|40|4010.00", delimiter=",").rows) == 40
    assert "sum of none" in refusal(*ROWS, "TRL|40|4010.01", delimiter=",")
    rows = [row.replace(".", ",") for row in ROWS]
    assert len(sent(*rows, "TRL|40|4.010,00", delimiter=";").rows) == 40
    assert "sum of none" in refusal(*rows, "TRL|40|4.010,01", delimiter=";")


def test_subtotals_add_up():
    lines = [*ROWS[:10], "A Total||||1002.50|", *ROWS[10:], "B Total||||3007.50|"]
    assert len(sent(*lines).rows) == len(sent(*lines, "Grand Total||||4010.00|").rows) == 40
    assert "sum of none" in refusal(*lines[1:])


def test_no_sum_of_ten_rows_is_shown():
    said = refusal(*ROWS[:10], "TRL|10|1234.56")
    assert said == "The trailer of CLAIMS.txt states an amount that is the sum of none of its columns."


def test_files_read_through_a_layout_are_reconciled():
    with pytest.raises(TuvaDqError, match="header record of CLAIMS counts 3 records, but the file has 2"):
        through(NAMES, "HDR|20240131|3", "c1|1|Lee|20240131|1", "c2|1|Lee|20240131|1")
    lines = [f"C{number:<5} 1Lee   20240131  100.25" for number in range(40)]
    assert len(through(FIXED, "H20240131000040", *lines, "T0000004000000401000").rows) == 40
    with pytest.raises(TuvaDqError, match=r"It says 4,511\.00, and the nearest sum is 4,010\.00"):
        through(FIXED, *lines, "T0000004000000451100")


def test_sums_that_may_differ_by_one_rows_amount_are_not_shown():
    said = refusal(*ROWS, "TRL|40|4066.03")
    assert ("one row's amount" in said, "4,066" in said, "4,010" in said) == (True, False, False)


@pytest.mark.parametrize("odd", ["C40|1|G0439|20240131|0|0", "C40|1|99213|2024-01|0|0", "C40|1|99213|20240131|N/A|0"])
def test_a_cell_that_is_no_number_does_not_account_for_any_amount(odd):
    rows = [*(row.replace("Lee|2024-01-31", "99213|20240131") for row in ROWS), odd]
    assert "the sum of none of its columns" in refusal(*rows, "TRAILER|41|4,050.00")
    assert len(sent(*rows, "TRAILER|41|4,010.00").rows) == 41


@pytest.mark.parametrize(
    ("title", "trailer"),
    [
        (["HDRACME    20240131000000040"], []),
        (["Acme claims, total paid $4,010.00"], []),
        ([], ["TRL20240131000000040000000401000"]),
    ],
)
def test_figures_that_run_together_or_stand_in_a_title_are_reconciled(title, trailer):
    assert len(sent(*ROWS, *trailer, title=title).rows) == 40
    assert "CLAIMS.txt" in refusal(*ROWS[:30], *trailer, title=title)
