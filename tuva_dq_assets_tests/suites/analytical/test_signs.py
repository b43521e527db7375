"""Faults of the whole that no record test sees, each in its own copy of a lifelike Medicare feed."""

from contextlib import chdir
from datetime import date

import duckdb
import pytest

from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets_tests.generators.deliveries import APART, UNWATCHED, deliver_copies, months, serious, warehouse
from tuva_dq_assets_tests.generators.lifelike import Population, create_population
from tuva_dq_assets_tests.suites.fitness.reading import Fitness
from tuva_dq_assets_tests.suites.fitness.reading import months as between
from tuva_dq_assets_tests.support.claims import configure
from tuva_dq_assets_tests.support.commands import tuva_dq

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("signs")]

POPULATION = Population("medicare", 450, date(2023, 1, 1), 24, seed=2)
ALWAYS, SINCE_MARCH = ("2023-01", "2024-12"), ("2024-03", "2024-12")
FROM_MARCH = "claim_start_date >= '2024-03-01'"
SOME_LINES = "claim_line_number > 1 AND drg_code IS NULL AND md5(claim_id || claim_line_number) < 'b'"
OPIOID = "md5(person_id) < '18' AND (drg_code IS NOT NULL OR md5(claim_id) < '55')"
DIAGNOSES = ", ".join(f"diagnosis_code_{place}" for place in range(1, 13))
LARGEST_GROUP = "(SELECT mode(billing_npi) FROM medical_claim WHERE claim_type = 'professional')"
PMPM, UNUSABLE, LOWERED = "financial_pmpm", {"not usable"}, {"caution", "not usable"}
# The SQL, what its one finding must have, and the statuses that a mart may then have in the finding's months.
CASES = {
    "members whose claims go elsewhere": (
        """INSERT INTO eligibility
        SELECT * REPLACE (person_id || 'A' AS person_id, member_id || 'A' AS member_id, birth_date - 9 AS birth_date)
        FROM eligibility WHERE md5(person_id) < '9'""",
        {"kind": "implausible_level", "measure": "never_user_share", "months": ALWAYS},
        {PMPM: UNUSABLE, "claims_enrollment": UNUSABLE},
    ),
    "lines lost": (
        f"DELETE FROM medical_claim WHERE {SOME_LINES} AND {FROM_MARCH}",
        {"kind": "volume_drop", "measure": "skipped_line_share", "months": SINCE_MARCH},
        {PMPM: UNUSABLE},
    ),
    "lines always lost": (
        f"DELETE FROM medical_claim WHERE {SOME_LINES}",
        {"kind": "volume_drop", "measure": "skipped_line_share", "months": ALWAYS},
        {PMPM: UNUSABLE},
    ),
    "a claim id for each line": (
        f"""UPDATE medical_claim SET claim_id = claim_id || '-' || claim_line_number, claim_line_number = 1
        WHERE claim_type = 'professional' AND {FROM_MARCH}""",
        {"kind": "measure_shift", "column_name": "claim_id", "paid_impact": None, "months": SINCE_MARCH},
        {PMPM: {"caution"}},
    ),
    "diagnoses withheld": (
        f"""UPDATE medical_claim SET diagnosis_code_1 = 'F1120' WHERE {OPIOID};
        DELETE FROM medical_claim WHERE concat_ws(' ', '', {DIAGNOSES}) LIKE '% F1%' AND {FROM_MARCH}""",
        {"kind": "mix_shift", "months": SINCE_MARCH},
        {"cms_hccs": LOWERED, "ccsr": LOWERED, "cms_chronic_conditions": LOWERED},
    ),
    "a narrow field": (
        "UPDATE medical_claim SET paid_amount = least(paid_amount, 4999.99), allowed_amount = least(allowed_amount, 5999.99)",
        {"kind": "measure_shift", "column_name": "paid_amount", "months": ALWAYS},
        {PMPM: UNUSABLE},
    ),
    "a narrow field that one stay a month escapes": (
        """UPDATE medical_claim SET paid_amount = least(paid_amount, 4999.99), allowed_amount = least(allowed_amount, 5999.99)
        WHERE claim_id NOT IN (SELECT arg_max(claim_id, paid_amount) FROM medical_claim GROUP BY date_trunc('month', claim_start_date))""",
        {"kind": "measure_shift", "column_name": "paid_amount"},
        {PMPM: UNUSABLE},
    ),
    "a sex as a default in new spans": (
        """INSERT INTO eligibility SELECT * REPLACE (DATE '2024-03-01' AS enrollment_start_date, 'male' AS sex)
        FROM eligibility WHERE enrollment_start_date < '2024-03-01' AND enrollment_end_date >= '2024-03-01';
        UPDATE eligibility SET enrollment_end_date = '2024-02-29'
        WHERE enrollment_start_date < '2024-03-01' AND enrollment_end_date >= '2024-03-01'""",
        {"kind": "mix_shift", "column_name": "sex", "months": SINCE_MARCH},
        {"cms_hccs": UNUSABLE},
    ),
    "a join doubles the lines of some members": (
        """INSERT INTO medical_claim SELECT * REPLACE (claim_line_number + 100 AS claim_line_number)
        FROM medical_claim WHERE md5(person_id) < '5'""",
        {"kind": "implausible_level", "measure": "identical_line_share", "months": ALWAYS},
        {PMPM: UNUSABLE},
    ),
    "the group for the doctor": (
        "UPDATE medical_claim SET rendering_npi = billing_npi",
        {"kind": "implausible_level", "column_name": "rendering_npi", "months": ALWAYS},
        {"provider_attribution": UNUSABLE, PMPM: {"usable"}},
    ),
    "reversals without their sign": (
        """INSERT INTO medical_claim SELECT claims.* REPLACE (claim_id || copy AS claim_id)
        FROM medical_claim AS claims, (VALUES ('a'), ('b')) AS copies(copy) WHERE md5(claim_id) < '14'""",
        {"kind": "duplicate_claims", "months": ALWAYS},
        {PMPM: UNUSABLE},
    ),
    "a slow loss": (
        """DELETE FROM medical_claim WHERE hash(claim_id) % 100 < 6 * datediff('month', DATE '2023-12-01', claim_start_date);
        UPDATE medical_claim SET paid_date = NULL""",
        {"kind": "volume_drop"},
        {PMPM: UNUSABLE},
    ),
    "a third of a month": (
        "DELETE FROM medical_claim WHERE strftime(claim_start_date, '%Y-%m') = '2024-05' AND md5(claim_id) < '55'",
        {"kind": "volume_drop", "months": ("2024-05", "2024-05")},
        {PMPM: UNUSABLE},
    ),
    "a week of payments": (
        "DELETE FROM medical_claim WHERE paid_date BETWEEN '2024-04-08' AND '2024-04-14'",
        {"kind": "volume_drop", "measure": "missing_days"},
        {PMPM: LOWERED},
    ),
    "originals beside their replacements": (
        """INSERT INTO medical_claim SELECT * REPLACE (
            claim_id || 'r' AS claim_id, bill_type_code[:2] || '7' AS bill_type_code, paid_date + 1 AS paid_date,
            1.03 * paid_amount AS paid_amount, 1.03 * allowed_amount AS allowed_amount
        ) FROM medical_claim WHERE claim_type = 'institutional' AND md5(claim_id) < '14'""",
        {"kind": "duplicate_claims", "measure": "kept_original_share"},
        {},
    ),
    "a provider drops out": (
        f"DELETE FROM medical_claim WHERE billing_npi = {LARGEST_GROUP} AND {FROM_MARCH}",
        {"kind": "mix_shift", "column_name": "billing_npi", "months": SINCE_MARCH},
        {"ccsr": LOWERED},
    ),
    "a place as a default": (
        f"UPDATE medical_claim SET place_of_service_code = '99' WHERE claim_type = 'professional' AND md5(claim_id) < '6' AND {FROM_MARCH}",
        {"kind": "mix_shift", "column_name": "place_of_service_code", "months": SINCE_MARCH},
        {"service_categories": UNUSABLE},
    ),
    "stays that do not last": (
        "UPDATE medical_claim SET discharge_date = admission_date",
        {"kind": "implausible_level", "months": ALWAYS},
        {"readmissions": UNUSABLE, PMPM: {"usable"}},
    ),
    "no claims of the oldest": (
        """DELETE FROM medical_claim WHERE person_id IN (SELECT person_id FROM eligibility WHERE birth_date < '1945-01-01')""",
        {"kind": "implausible_level", "months": ALWAYS},
        {PMPM: UNUSABLE},
    ),
}
FIRST_LINES = (
    "(SELECT arg_min({}, claim_line_number) FROM medical_claim AS own WHERE own.claim_id = medical_claim.claim_id)"
)
LEAVERS = "(SELECT person_id FROM eligibility GROUP BY ALL HAVING max(enrollment_end_date) < '2024-12-01')"
# These may be so for some payer, and so raise no alarm. The SQL, words of the reason, and a mart that is lowered.
DOUBTS = {
    "paid after a cut-off": ("DELETE FROM medical_claim WHERE paid_date > claim_start_date + 60", "cut-off", PMPM),
    "no ends of months": ("DELETE FROM medical_claim WHERE day(claim_start_date) > 28", "last days of a month", PMPM),
    "no weekends": ("DELETE FROM medical_claim WHERE isodow(claim_start_date) > 5", "on a weekend", PMPM),
    "survivors": (
        "".join(
            f"DELETE FROM {table} WHERE person_id IN {LEAVERS};"
            for table in ("medical_claim", "pharmacy_claim", "eligibility")
        ),
        "no member dies or leaves",
        "claims_enrollment",
    ),
    "behavioral health withheld": ("DELETE FROM medical_claim WHERE diagnosis_code_1 LIKE 'F%'", "behavioral", "ccsr"),
    "stays lost": (
        "DELETE FROM medical_claim WHERE bill_type_code = '111' AND md5(claim_id) < '9'",
        "in a hospital bed",
        "readmissions",
    ),
    "prices masked": (
        """UPDATE medical_claim SET paid_amount = 0, allowed_amount = 0, charge_amount = 0
        WHERE claim_type = 'professional' AND md5(claim_id) < '3'""",
        "neither charged nor paid",
        PMPM,
    ),
    "discharged when paid": (
        """UPDATE medical_claim SET discharge_date = paid_date, claim_end_date = paid_date
        WHERE bill_type_code = '111' AND md5(claim_id) < '5'""",
        "over three weeks",
        "readmissions",
    ),
    "the office as a default": (
        "UPDATE medical_claim SET place_of_service_code = '11' WHERE claim_type = 'professional' AND md5(claim_id) < '5'",
        "whose place of service is an office",
        "service_categories",
    ),
    "a cold as a filler": (
        "UPDATE medical_claim SET diagnosis_code_1 = 'J069' WHERE md5(claim_id) < '6'",
        "respiratory or ear infection",
        "cms_hccs",
    ),
    "the first line's revenue code": (
        f"UPDATE medical_claim SET revenue_center_code = {FIRST_LINES.format('revenue_center_code')}",
        "one revenue code",
        "ed_classification",
    ),
}
DEAR_DRUG = """
    INSERT INTO medical_claim BY NAME SELECT * EXCLUDE (month) REPLACE (
        'dear' || month AS claim_id, 1 AS claim_line_number, IF(year(month) = 2023, 'J3590', 'J9271') AS hcpcs_code,
        11000 AS paid_amount, 11000 AS allowed_amount, 30000 AS charge_amount
    ) FROM (
        SELECT *, date_trunc('month', claim_start_date) AS month FROM medical_claim
        WHERE claim_type = 'professional' AND person_id = (SELECT mode(person_id) FROM medical_claim)
        QUALIFY row_number() OVER (PARTITION BY month ORDER BY claim_id, claim_line_number) = 1
    )
"""


def check(faults, population=POPULATION, **settings):
    with duckdb.connect() as database:
        create_population(database, population)
        deliver_copies(database, faults)
    configure(**UNWATCHED, causes={"checks": 0}, **settings)
    return tuva_dq("check", *warehouse.options, "--domains", "claims", "--as-of", "2025-02-01", "--json")


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("signs")):
        return folder, check(
            {"clean": None, "one dear drug": DEAR_DRUG} | {name: sql for name, (sql, *_) in (CASES | DOUBTS).items()},
            analytical=APART,
        )


@pytest.fixture
def result(checked, monkeypatch):
    monkeypatch.chdir(checked[0])
    return checked[1]


def paid(source, where="true"):
    table = warehouse.wrapper("medical_claim")
    return warehouse.sql(f"SELECT sum(paid_amount) FROM {table} WHERE data_source = '{source}' AND {where}")[0][0]


def test_the_clean_feed_has_no_finding_and_every_complete_month_is_usable_with_a_margin(result):
    assert serious(result, "clean") == []
    rows = [row for row in result.json["fitness_months"] if row["data_source"] == "clean" and row["month"] < "2024-09"]
    assert len(rows) == 17 * 20
    assert {row["status"] for row in rows} == {"usable"}
    assert all(0 < row["margin"] <= 1 for row in rows)


def test_the_order_in_which_the_warehouse_returns_rows_decides_nothing(result, monkeypatch):
    """The lost group is one doctor's, so two columns show the loss equally well."""
    fetch, source = Warehouse.fetch, "a provider drops out"

    def findings(order):
        def ordered(self, query):
            return fetch(self, query) if query.args.get("order") else sorted(fetch(self, query), key=repr)[::order]

        monkeypatch.setattr(Warehouse, "fetch", ordered)
        options = ("--domains", "claims", "--as-of", "2025-02-01", "--source", source, "--json")
        return tuva_dq("check", *warehouse.options, *options).rows("analytical_findings")

    assert findings(1) == findings(-1) == [each for each in result.rows("analytical_findings") if each[0] == source]


def test_one_member_whose_dear_drug_changes_its_code_is_no_ceiling(result):
    assert paid("one dear drug") > paid("clean") + 11 * 11000
    assert serious(result, "one dear drug") == []


@pytest.mark.parametrize("source", CASES)
def test_a_case_gives_one_finding_and_lowers_its_marts(result, source):
    _, expected, marts = CASES[source]
    found = [each | {"months": months(each)} for each in serious(result, source)]
    assert [{name: each[name] for name in expected} for each in found] == [expected], found
    first, last = found[0]["months"]
    for mart, allowed in marts.items():
        statuses = Fitness(result, source).by_month(mart)
        assert {statuses[month] for month in between(first, min(last, "2024-08"))} <= allowed, (mart, statuses)


@pytest.mark.parametrize("source", DOUBTS)
def test_a_doubt_in_every_month_is_a_reason_and_lowers_its_mart(result, source):
    _, words, mart = DOUBTS[source]
    reasons = [each for each in result.json["fitness_reasons"] if (each["data_source"], each["mart"]) == (source, mart)]
    assert [each for each in reasons if words in each["message"]], reasons
    assert {Fitness(result, source).by_month(mart)[month] for month in between("2023-01", "2024-06")} <= LOWERED


def test_new_claim_ids_for_the_same_lines_leave_the_earlier_months_usable(result):
    assert paid(source := "a claim id for each line") == pytest.approx(paid("clean"))
    assert Fitness(result, source).unusable(PMPM, between("2023-01", "2023-12")) == {}


def test_a_lost_week_of_payments_costs_only_the_months_whose_claims_it_held(result):
    (found,) = serious(result, "a week of payments")
    assert "for about 7 days in 2024-04" in found["message"]
    assert "2024-01" <= months(found)[0] <= "2024-03" <= months(found)[1] <= "2024-04"
    assert Fitness(result, "a week of payments").unusable(PMPM, between("2023-01", "2023-12")) == {}


@pytest.mark.parametrize("source", ["lines lost", "a provider drops out", "a place as a default", "diagnoses withheld"])
def test_the_months_before_a_fault_stay_usable(result, source):
    assert Fitness(result, source).unusable("ccsr", between("2023-01", "2024-02")) == {}


@pytest.mark.parametrize("source", ["lines lost", "lines always lost", "a third of a month", "a provider drops out"])
def test_the_dollars_are_near_the_true_loss(result, source):
    (found,) = serious(result, source)
    assert found["paid_impact"] == pytest.approx(paid(source) - paid("clean"), rel=0.4)


def test_a_slow_loss_is_traced_back_to_within_three_months_of_its_start(result):
    (found,) = serious(result, "a slow loss")
    assert "2024-01" <= months(found)[0] <= "2024-04"


def test_a_family_of_a_public_list_is_named_and_a_provider_is_only_counted(result):
    ((withheld,), (provider,)) = (serious(result, name) for name in ("diagnoses withheld", "a provider drops out"))
    assert "F10 to F19 (mental and behavioral disorders)" in withheld["message"]
    assert "1 provider" in provider["message"]
    npis = warehouse.sql(f"SELECT DISTINCT billing_npi FROM {warehouse.wrapper('medical_claim')}")
    assert len(npis) > 20
    assert not [npi for (npi,) in npis if npi and npi in result.stdout]


def test_the_vital_signs_are_what_plain_queries_count(result):
    claims, roster = (
        f"(FROM {warehouse.wrapper(name)} WHERE data_source = 'clean')" for name in ("medical_claim", "eligibility")
    )
    in_may = f"(FROM {claims} WHERE strftime(claim_start_date, '%Y-%m') = '2024-05')"
    enrolled = f"(FROM {roster} WHERE enrollment_start_date <= '2024-05-31' AND enrollment_end_date >= '2024-05-01')"
    members = f"(SELECT count(DISTINCT person_id) FROM {enrolled})"
    queries = {
        "users_per_1000": f"SELECT 1000 * count(DISTINCT person_id) / {members} FROM {in_may}",
        "office_patients_per_1000": f"SELECT 1000 * count(DISTINCT person_id) / {members} FROM {in_may} WHERE place_of_service_code = '11'",
        "paid_to_allowed": f"""SELECT sum(paid / allowed * least(allowed, 20000)) / sum(least(allowed, 20000)) FROM (
            SELECT sum(paid_amount) AS paid, sum(allowed_amount) AS allowed FROM {in_may} GROUP BY claim_id) WHERE allowed > 0""",
        "female_share": f"SELECT avg((sex = 'female')::INT) FROM (SELECT DISTINCT person_id, sex FROM {enrolled})",
    }
    published = {
        row["measure"]: row["value"]
        for row in result.json["analytical_measures"]
        if (row["data_source"], row["segment"], row["month"]) == ("clean", None, "2024-05-01")
    }
    expected = {name: warehouse.sql(query)[0][0] for name, query in queries.items()}
    assert {name: published[name] for name in queries} == pytest.approx(expected, rel=2e-3)


def test_the_margin_is_shown_beside_the_status(result):
    margin = Fitness(result, "clean").rows[PMPM]["margin"]
    told = tuva_dq("explain", PMPM, "--source", "clean", *warehouse.options, "--domains", "claims").stdout
    assert f"a loss of {margin:.0%} would have been detected" in " ".join(told.split())
    # At this size a tenth is within chance, and half is not.
    assert 0.1 < margin < 1 / 2


def test_the_report_shows_each_marts_vital_signs_with_the_failing_ones_first(result, tmp_path):
    options = ("--source", "the group for the doctor", "--full", *warehouse.options, "--domains", "claims")
    assert tuva_dq("report", "--output", tmp_path / "report.html", *options).status == 0
    marts = (tmp_path / "report.html").read_text().split('<details class="signs"')[1:]
    assert len(marts) == 17
    assert marts[0].startswith(' data-mart="provider_attribution" open>\n<summary>Attribution')
    first = marts[0].split("<figure")[1]
    assert "rendering provider is the billing one" in first
    assert all(f'class="{part}"' in first for part in ("band", "line", "failed"))
