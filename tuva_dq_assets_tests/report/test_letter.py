"""The letter says only what was tested, and blames a source only for what it sent."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from tuva_dq_assets.report.letter.requests import Sender, requests_of
from tuva_dq_assets.results.lineage import Lineage
from tuva_dq_assets.results.mapping import LoadOutcome, LoadTotal, MappedColumn
from tuva_dq_assets.suite.blaming import filtered_table
from tuva_dq_assets.suite.priority import Priority, Urgency
from tuva_dq_assets_tests.support import acme, extracts
from tuva_dq_assets_tests.support.claims import CLAIM, check, configure, create_claims, write_claims_files
from tuva_dq_assets_tests.support.commands import tuva_dq


def report(*options):
    assert tuva_dq("report", *options).status == 0
    return Path("tuva_dq_report.html").read_text()


def test_untested_records_are_not_said_to_need_nothing(duck):
    create_claims(duck, "ab")
    duck.create("pharmacy_claim", CLAIM, [("c", 1, None, "a"), *[("c", 1, None, "b")] * 2])
    check(duck)
    text = report("--source", "a", *duck.options)
    assert ("nothing to ask" in text, "Your records have not been tested in detail" in text) == (False, True)


def test_a_source_does_not_answer_for_the_columns_of_a_table_that_only_another_sends(duck):
    create_claims(duck, "ab")
    duck.create("pharmacy_claim", "claim_id varchar, claim_line_number integer, data_source varchar", [("c", 1, "b")])
    check(duck)
    assert "missing: paid_date" in report("--source", "b", *duck.options)
    text = report("--source", "a", *duck.options)
    assert ("missing: paid_date" in text, "or tell us that you have none" in text) == (False, True)


@pytest.mark.slow
def test_a_refused_file_is_in_the_letter_of_its_source_alone_until_it_is_mended():
    extracts.map_claims(extracts.ENTRY, extracts.with_columns(data_source="'b'") | {"match": "B_CLAIMS_*.txt"})
    line = "c1|1|P|2024-01-05|10"
    extracts.send("CLAIMS_1.txt", line)
    extracts.send("B_CLAIMS_1.txt", line, "TRAILER|000000007")
    extracts.check().refused("B_CLAIMS_1.txt")
    text = report("--source", "b")
    assert ("The trailer of B_CLAIMS_1.txt counts 7 records" in text, "nothing to ask" in text) == (True, False)

    extracts.send("B_CLAIMS_1.txt", line)
    assert extracts.check().status == 1
    assert "B_CLAIMS_1.txt" not in report("--source", "b")

    extracts.send("B_CLAIMS_1.txt", line, "TRAILER|000000007")
    Path("in/eligibility.csv").write_bytes(b"person_id,data_source\n\xff\xfa,a\n")
    extracts.check().refused("B_CLAIMS_1.txt", "eligibility.csv")
    texts = [report("--source", source) for source in "ab"]
    assert [("eligibility.csv" in each, "B_CLAIMS" in each) for each in texts] == [(True, False), (False, True)]


def test_a_failure_of_severity_1_is_to_be_fixed_though_no_mart_was_weighed(duck):
    create_claims(duck)
    check(duck)
    fixes = report(*duck.options).partition('id="fixes"')[2].partition("</section>")[0]
    assert "pharmacy_claim__paid_date_null" in fixes


def test_the_letter_tells_of_unread_rows_and_of_what_a_rule_requires():
    options = write_claims_files()
    for table in ("eligibility", "pharmacy_claim"):
        path = Path(f"in/{table}.csv")
        path.write_text(path.read_text() + path.read_text().splitlines()[1].replace(",a", ",Rival") + "\n")
    rows = ["c1,9,,a", "c2,x,,a", "c3,x,,a", "c4,1,,a,extra", "c1,1,,Rival", "c2,1,never,Rival", "c3,1,never,SECRET"]
    Path("in/medical_claim.csv").write_text("\n".join(["claim_id,claim_line_number,paid_date,data_source", *rows]))
    rule = {"name": "few_lines", "table": "medical_claim", "type": "range", "column": "claim_line_number", "max": 5}
    configure(files={"max_reject_rate": 1}, rules=[rule | {"where": "data_source IN ('a', 'Rival')"}])
    assert tuva_dq("check", *options).status == 0

    text = report("--source", "a", *options)
    assert "2 rows could not be read: claim_line_number is not a whole number" in text
    assert ("1 row could not be read: too many fields" in text, "medical_claim.csv, rows 2, 3" in text) == (True, True)
    assert "In some records, claim_line_number is above 5" in text
    assert ("Rival" in text, "paid_date is not a" in text, "SECRET" in text) == (False, False, False)


def send_by_half_year(header, lines):
    halves = {}
    for cells in lines:
        month, year = cells[4].split("-")[1:]
        halves.setdefault(f"{year}H{1 + (month not in 'JanFebMarAprMayJun')}", []).append("|".join(cells))
    for name, own in halves.items():
        Path(f"inbox/CLAIMS_{name}.txt").write_text("\n".join([header, *own, f"TRAILER|{len(own):09}", ""]))


def test_a_payer_gets_one_request_for_each_cause_with_its_own_files_and_none_of_our_words(page):
    acme.deliver(claim_lines=12_000)
    header, *lines, _ = (sent := Path("inbox/CLAIMS_202401.txt")).read_text().splitlines()
    sent.unlink()
    send_by_half_year(header, lines := [each.split("|") for each in lines])
    tuva_dq("map", "inbox", "--source", "Acme")
    for number, cells in enumerate(lines):
        cells[10] = cells[10].lstrip("0")
        cells[7] = re.sub("[.,]", "", cells[7]) if cells[4].endswith(("Mar-2023", "Apr-2023")) else cells[7]
        cells[15] = "ZZ9ZZ" if cells[4].endswith("May-2024") else cells[15]
        cells[16] = "12345" if cells[4].endswith("Jan-2024") else cells[16]
        cells[7] = "n.a.x" if number == 7 else cells[7]
        cells[14] = "" if cells[4].endswith("2024") and not cells[4].endswith(("Jan-2024", "Feb-2024")) else cells[14]
    send_by_half_year(header, lines)
    tuva_dq("check")
    report("--source", "Acme")
    page.goto(Path("tuva_dq_report.html").resolve().as_uri())

    asked = [" ".join(each.split()) for each in page.locator("#letter ol > li").all_inner_texts()]
    (cents,), (empty,), (unread,), (junk,), (npi,) = (
        [each for each in asked if each.startswith(title)] for title in ("Paid", "DX1", "Some rows", "DX2", "REND_NPI")
    )
    assert (len(asked), "in May 2024, with DX2" in junk, "in January 2024, with REND_NPI" in npi) == (5, True, True)
    assert re.search("are in cents, .* CLAIMS_2023H1.txt Service months From March 2023 to April 2023.* PD_AMT", cents)
    assert re.search("^DX1 is empty .* CLAIMS_2024H1.txt; CLAIMS_2024H2.txt Service months From March 2024 to", empty)
    assert re.search(r"PD_AMT is not a number.* CLAIMS_202\dH\d.txt, row \d+ ", unread)
    ours = r"(?i)tuva|\bmarts?\b|\bgate\b|\bnull\b|\bcast\b|mapping|quarantine|[a-z]_(code|claim|amount)|[?]|Likewise"
    assert re.findall(ours, page.inner_text("body")) == []


def test_a_file_that_may_be_named_after_a_patient_or_another_payer_is_not_named(duck):
    create_claims(duck, ["a", "Rival"])
    rows = [
        (f"{name} {number}", 1, None, source, f"p{number}", name)
        for name, count in {"claims.txt": 11, "SECRET_ccd.xml": 10, "a_and_rival.txt": 11}.items()
        for number in range(count)
        for source in ("a", "Rival")
    ]
    duck.create("medical_claim", f"{CLAIM}, person_id varchar, file_name varchar", rows)
    configure(rules=[{"name": "paid", "table": "medical_claim", "type": "not_null", "column": "paid_date"}])
    check(duck)
    assert set(re.findall("Your files</dt><dd>([^<]*)", report("--source", "a", *duck.options))) == {"claims.txt"}


def test_the_type_of_a_column_in_our_warehouse_is_not_the_payers(duck):
    create_claims(duck)
    duck.create("medical_claim", CLAIM.replace("paid_date date", "paid_date varchar"), [("c", 1, None, "a")])
    assert check(duck).status == 1
    assert not re.search("paid_date|resend|gate", report("--source", "a", *duck.options).partition("<main>")[2])


def test_each_rule_has_its_request_and_none_quotes_sql_or_another_payer(duck):
    create_claims(duck, ["a", "Rival"])
    duck.create(
        "medical_claim", f"{CLAIM}, plan varchar", [("c", 1, "2020-01-01", name, "x") for name in ("a", "Rival")]
    )
    rules = [
        {"name": "sql", "type": "expression", "fails_when": "claim_id <> 'SECRET'"},
        {"name": "ids", "type": "accepted_values", "column": "claim_id", "values": ["SECRET"]},
        {"name": "plans", "type": "accepted_values", "column": "plan", "values": ["Rival Gold"]},
        {"name": "fresh", "type": "freshness", "column": "paid_date", "max_age": "2 days"},
    ]
    configure(rules=[each | {"table": "medical_claim", "block_on_failure": True} for each in rules])
    check(duck)
    text = report("--source", "a", *duck.options)
    assert (text.count("do not pass a check of ours"), "Please send the newer medical claims" in text) == (3, True)
    assert not re.search("SECRET|Rival", text)


@pytest.mark.parametrize(("aspect", "count"), [("records", 1), ("", 2)])
def test_a_total_joins_only_the_request_for_missing_records_and_is_still_told(aspect, count):
    about, months = (Urgency.HARMS, "a", "medical_claim"), frozenset([400])
    fault = Priority(*about, "any", "It is off.", months=months, paid_amount=9000, aspect=aspect)
    total = Priority(*about, "control_total", "It is $7,335 short.", months=months)
    requests = requests_of([total, fault], Sender(lambda _: {}))
    assert (len(requests), "$7,335 short" in requests[0].received) == (count, True)


def requests_in(text):
    items = re.findall(r"<li><h2>.*?</li>", text, re.DOTALL)
    return [" ".join(re.sub("<[^>]*>", " ", each).split()) for each in items]


def deliver_acme(change=lambda _: None, where=None, **settings):
    acme.deliver(claim_lines=12_000)
    header, *lines, _ = (sent := Path("inbox/CLAIMS_202401.txt")).read_text().splitlines()
    tuva_dq("map", "inbox", "--source", "Acme")
    lines = [each.split("|") for each in lines]
    for cells in lines:
        change(cells)
    sent.unlink()
    send_by_half_year(header, lines)
    mapped = yaml.safe_load(Path("tuva_dq.yml").read_text())
    mapped["files"]["tables"]["medical_claim"] |= {"where": where} if where else {}
    configure(**mapped | settings)
    tuva_dq("check")
    return requests_in(report("--source", "Acme"))


@pytest.mark.slow
def test_a_rule_does_not_ask_again_for_what_another_request_puts_right():
    def change(cells):
        cells[7] = re.sub("[.,]", "", cells[7]) if cells[4].endswith("Mar-2024") else cells[7]
        cells[14] = "" if cells[4].endswith("Jun-2024") else cells[14]

    rules = [
        {"name": "in_range", "table": "medical_claim", "type": "range", "column": "paid_amount", "min": 0, "max": 5000},
        {"name": "diagnosed", "table": "medical_claim", "type": "not_null", "column": "diagnosis_code_1"},
    ]
    asked = deliver_acme(change, rules=rules)
    (cents,), (limits,), (empty,), (places,) = (
        [each for each in asked if each.startswith(title)] for title in ("Paid", "PD_AMT is outside", "DX1", "POS_CD")
    )
    assert f"counting those that request {asked.index(cents) + 1} may put right" in limits
    assert ("$" in limits, "If they are right as they are" in limits) == (False, True)
    assert "We received In some records, DX1 is empty." in empty
    assert re.search("leading zeros that do not belong there.* We expected Codes that are two digits", places)


@pytest.mark.slow
def test_a_month_that_our_own_filter_removes_is_not_laid_to_the_payer():
    (request,) = (each for each in deliver_acme(where="SVC_FROM_DT NOT LIKE '%Mar-2024'") if "March 2024." in each)
    assert "we left out some of your rows on purpose" in request
    assert not re.search("resend|missing|Was a file", request)
    (card,) = (each for each in report().split('<li id="fix-') if "explain volume_drop" in each)
    assert ("Perhaps ours" in card, "in what it sent" in card) == (True, False)
    said = " ".join(tuva_dq("explain", "volume_drop").stdout.split())
    assert ("filter leaves out rows of medical_claim" in said, "the payer sent wrong" in said) == (True, False)
    assert "acknowledge unmapped --source Acme" in " ".join(tuva_dq("explain", "pharmacy_claim").stdout.split())


@pytest.mark.parametrize(
    ("table", "paid", "is_theirs"),
    [("medical_claim", 40_000, False), ("medical_claim", None, False), ("medical_claim", 0, True), ("pharmacy_claim", 40_000, True)],
)  # fmt: skip
def test_missing_claims_are_asked_for_unless_our_filter_could_have_them(table, paid, is_theirs):
    drop = Priority(Urgency.HARMS, "a", "medical_claim", "volume_drop", "There are none.", paid_amount=50_000)
    filtered = filtered_table(drop, [LoadTotal("a", table, LoadOutcome.FILTERED, 300, paid)], ())
    (request,) = requests_of([replace(drop, filtered_table=filtered)], Sender(lambda _: {}))
    assert ("Please resend" in request.send) is is_theirs


@pytest.mark.parametrize(("plan", "match"), [(None, "MBR"), ("PLN", "MBR and plan")])
def test_a_payer_is_not_asked_for_a_constant_of_our_mapping(plan, match):
    columns = {"member_id": "MBR", "payer": None, "plan": plan}
    mapped = [
        MappedColumn("a", table, *each, 0) for table in ("medical_claim", "eligibility") for each in columns.items()
    ]
    problem = "No eligibility span of this member, payer and plan covers the month of service."
    fault = Priority(Urgency.HARMS, "a", "medical_claim", "any", problem, aspect="enrolled")
    (request,) = requests_of([fault], Sender(lambda _: {}, lineage=Lineage(mapped)))
    assert request.received == f"No enrollment record with the same {match} covers the month of service."
    assert (f"with the {match} of their enrollment" in request.send, "payer" in str(request)) == (True, False)


def test_a_field_that_is_never_filled_is_counted_exactly_and_asked_for_where_it_applies():
    about = (Urgency.HARMS, "a", "encounter", "absent", "drg_code is never filled.")
    fault = Priority(*about, record_count=180, columns=["drg_code"])
    (request,) = requests_of([fault], Sender(lambda _: {}, row_counts={"encounter": 183}))
    assert request.title == "drg_code is empty in all your encounter records"
    assert (request.size, "inpatient stay" in request.expected) == ("183 records, which is all that we hold.", True)


@pytest.mark.parametrize(
    ("months", "words"),
    [([400], "in May 2023"), ([400, 402, 404, 406, 407], "5 months between May 2023 and December 2023")],
)
def test_months_have_their_names_and_a_guess_at_our_own_loading_is_left_out(months, words):
    problem = "Medical claims are 95% above normal in 2023-05. Was a file loaded twice?"
    fault = Priority(Urgency.HARMS, "a", "medical_claim", "volume_spike", problem, months=frozenset(months))
    (request,) = requests_of([fault], Sender(lambda _: {}))
    assert (request.received, request.months) == ("Medical claims are 95% above normal in May 2023.", words)
