"""A user's own measure is measured, judged, published, charted, explained, waived and weighed like the catalog's."""

from contextlib import chdir

import duckdb
import pytest

from tuva_dq_assets_tests.generators.deliveries import check, deliver, months, serious, warehouse
from tuva_dq_assets_tests.support.commands import tuva_dq

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("measures")]

IN_SPRING = "claim_start_date BETWEEN '2024-03-01' AND '2024-04-30'"
USUAL = "UPDATE medical_claim SET in_network_flag = (md5(claim_id) >= '2')::INT"
SOURCES = {
    "sound": USUAL,
    "shifted": f"{USUAL}; UPDATE medical_claim SET in_network_flag = 0 WHERE {IN_SPRING} AND md5(claim_id) < 'a'",
    "with copayments": f"{USUAL}; UPDATE medical_claim SET copayment_amount = IF({IN_SPRING}, 20, 0)",
    "copied": f"{USUAL}; INSERT INTO medical_claim SELECT * REPLACE (claim_id || 'x' AS claim_id) FROM medical_claim WHERE md5(claim_id) < '2'",
}
OUT_OF_NETWORK = {
    "name": "out_of_network",
    "table": "medical_claim",
    "value": "in_network_flag = 0",
    "marts": ["financial_pmpm"],
}
OF_ONE_PERSON = {"name": "of_one", "table": "medical_claim", "value": "paid_amount", "per": "member_month"}
WAIVER = {"source": "shifted", "check": "measure_shift", "reason": "A hospital left the network."}
OPTIONS = [*warehouse.options, "--domains", "claims"]


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("measures")):
        deliver(SOURCES)
        ((person,),) = warehouse.sql(f"SELECT mode(person_id) FROM {warehouse.wrapper('medical_claim')}")
        measures = [OUT_OF_NETWORK, OF_ONE_PERSON | {"where": f"person_id = '{person}'"}]
        measures += [OF_ONE_PERSON | {"name": "copayments", "value": "copayment_amount"}]
        waivers = [WAIVER | {"measure": "lines_per_claim"}]
        return folder, check("--json", analytical={"measures": measures}, waivers=waivers)


@pytest.fixture
def result(checked, monkeypatch):
    monkeypatch.chdir(checked[0])
    return checked[1]


def measured(result, source, name):
    rows = (each for each in result.json["analytical_measures"] if each["data_source"] == source)
    return {each["month"][:7]: each for each in rows if (each["measure"], each["segment"]) == (name, None)}


def of_pmpm(result, source):
    own = (each for each in result.json["fitness_months"] if each["data_source"] == source)
    return {(each["mart"], each["month"][:7]): each["status"] for each in own}


def test_its_values_are_what_a_plain_query_gives_and_only_the_shifted_months_fail(result):
    expected = dict(
        warehouse.sql(f"""SELECT strftime(claim_start_date, '%Y-%m'), avg((in_network_flag = 0)::INT)
        FROM {warehouse.wrapper("medical_claim")} WHERE data_source = 'shifted' AND claim_start_date < '2024-11-01' GROUP BY 1""")
    )
    own = measured(result, "shifted", "out_of_network")
    assert {month: own[month]["value"] for month in expected} == pytest.approx(expected, rel=1e-4)
    assert [month for month, each in own.items() if each["status"] == "fail"] == ["2024-03", "2024-04"]
    assert own["2024-03"]["value"] > own["2024-03"]["high"] > own["2024-03"]["expected"] > own["2024-03"]["low"]


def test_its_shift_is_one_finding_that_harms_the_marts_that_it_names_and_no_others(result):
    assert serious(result, "sound") == []
    (finding,) = serious(result, "shifted")
    assert (finding["kind"], finding["measure"], months(finding)) == (
        "measure_shift",
        "out_of_network",
        ("2024-03", "2024-04"),
    )
    sound, shifted = of_pmpm(result, "sound"), of_pmpm(result, "shifted")
    assert {key: status for key, status in shifted.items() if status != sound[key]} == {
        ("financial_pmpm", "2024-03"): "not usable",
        ("financial_pmpm", "2024-04"): "not usable",
    }


def test_it_is_charted_and_explained_with_sql_for_its_rows(result):
    marked = [
        row[3]
        for row in warehouse.read("analytical_chart_points")
        if row[::2][:2] == ("shifted", "out_of_network") and row[7]
    ]
    assert len(marked) == 2
    query = tuva_dq("explain", "measure_shift", "--sql", "--source", "shifted", *OPTIONS).stdout
    with duckdb.connect(warehouse.url) as database:
        listed = len(database.sql(query).fetchall())
    failing = f"data_source = 'shifted' AND {IN_SPRING}"
    assert [(listed,)] == warehouse.sql(f"SELECT count(*) FROM {warehouse.wrapper('medical_claim')} WHERE {failing}")


def test_a_measure_of_one_person_has_no_figures(result):
    own = measured(result, "sound", "of_one").values()
    assert {each[name] for each in own for name in ("value", "expected", "low", "high")} == {None}


def test_a_rate_that_is_normally_nothing_fails_only_where_it_is_not(result):
    own = measured(result, "with copayments", "copayments")
    assert [month for month, each in own.items() if each["status"] == "fail"] == ["2024-03", "2024-04"]


def test_the_cause_of_copies_counts_the_copies(result):
    ((copies,),) = warehouse.sql(f"""SELECT count(*) FROM (SELECT 1 FROM {warehouse.wrapper("medical_claim")}
        WHERE claim_id LIKE '%x' GROUP BY claim_id HAVING sum(paid_amount) > 0)""")
    (cause, *_) = tuva_dq("explain", "duplicate_claims", "--json", *OPTIONS).json["causes"] or [None]
    query = tuva_dq("explain", "duplicate_claims", "--sql", *OPTIONS).stdout
    with duckdb.connect(warehouse.url) as database:
        listed = len(database.sql(query).select("claim_id").distinct().fetchall())
    assert listed == pytest.approx(copies, rel=0.02)
    assert cause is None or cause["failed_count"] == listed


@pytest.fixture(scope="module")
def checked_for_gaps(tmp_path_factory):
    steady = """SELECT person_id FROM medical_claim GROUP BY 1
        HAVING count(DISTINCT date_trunc('month', claim_start_date)) >= 22 ORDER BY 1 LIMIT {}""".format
    usual = "UPDATE medical_claim SET in_network_flag = 1, copayment_amount = 20, coinsurance_amount = 0, deductible_amount = 0"
    faults = {
        "emptied": f"copayment_amount = NULL WHERE {IN_SPRING}",
        "of three": f"coinsurance_amount = 137 WHERE person_id IN ({steady(3)}) AND claim_start_date < '2024-04-01'",
        "of one": f"in_network_flag = 0 WHERE person_id IN ({steady(1)})",
        "two shifts": f"copayment_amount = 60, in_network_flag = (md5(claim_id) < '8')::INT WHERE {IN_SPRING}",
    }
    measures = {
        "copayment": {"value": "copayment_amount", "marts": ["ccsr"]},
        "coinsurance": {"value": "coinsurance_amount", "per": "member_month"},
        "in_network": {"value": "in_network_flag = 1"},
        "infinite": {"value": "(1 + ABS(paid_amount)) / deductible_amount", "max": 1},
        "as_ratio": {"value": "copayment_amount / (100 + deductible_amount)"},
    }
    with chdir(folder := tmp_path_factory.mktemp("gaps")):
        deliver({name: f"{usual}; UPDATE medical_claim SET {change}" for name, change in faults.items()})
        own = [{"name": name, "table": "medical_claim", **each} for name, each in measures.items()]
        return folder, check("--json", analytical={"measures": own})


@pytest.fixture
def with_gaps(checked_for_gaps, monkeypatch):
    monkeypatch.chdir(checked_for_gaps[0])
    return checked_for_gaps[1]


def test_its_marts_are_not_evaluated_in_the_months_in_which_it_has_no_value(with_gaps):
    statuses = of_pmpm(with_gaps, "emptied").items()
    assert [key for key, status in statuses if key[0] == "ccsr" and status == "not evaluated"] == [
        ("ccsr", "2024-03"),
        ("ccsr", "2024-04"),
    ]


def test_a_division_by_zero_is_no_value(with_gaps):
    assert {(each["value"], each["status"]) for each in measured(with_gaps, "of one", "infinite").values()} <= {
        (None, "not evaluated")
    }
    own = [row for row in with_gaps.rows("analytical_results") if row[1:3] == ("medical_claim", "implausible_level")]
    assert {row[3] for row in own} == {"not evaluated"}


def test_a_finding_does_not_say_what_was_normal_for_three_people(with_gaps):
    (finding,) = serious(with_gaps, "of three")
    assert (finding["measure"], finding["observed"], finding["expected"]) == ("coinsurance", None, None)
    assert "$" not in finding["message"]


def test_a_share_that_leaves_out_one_person_has_no_figures(with_gaps):
    assert {each["value"] for each in measured(with_gaps, "of one", "in_network").values()} == {None}
    assert measured(with_gaps, "emptied", "in_network")["2023-06"]["value"] == 1


def test_only_an_amount_is_worded_as_dollars(with_gaps):
    said = {each["measure"]: each["message"] for each in serious(with_gaps, "two shifts")}
    assert "is $60 among the medical claims, against $20 as normal" in said["copayment"]
    assert "is 0.6 among the medical claims, against 0.2 as normal" in said["as_ratio"]


@pytest.mark.parametrize("named_by", ["finding_id", "measure"])
def test_each_finding_of_a_kind_has_sql_that_gives_its_figure(with_gaps, named_by):
    findings = {each["measure"]: each for each in serious(with_gaps, "two shifts")}
    for name, figure in {"copayment": "avg(copayment_amount)", "in_network": "avg(in_network_flag)"}.items():
        query = tuva_dq("explain", findings[name][named_by], "--sql", "--source", "two shifts", *OPTIONS).stdout
        with duckdb.connect(warehouse.url) as database:
            assert database.sql(query).aggregate(figure).fetchall()[0][0] == pytest.approx(
                findings[name]["observed"], abs=1e-4
            )


def test_the_rows_of_a_fan_out_give_its_dollars():
    deliver(
        {
            "a": f"INSERT INTO medical_claim SELECT * REPLACE (claim_line_number + 100 AS claim_line_number) FROM medical_claim WHERE {IN_SPRING}"
        }
    )
    (finding,) = serious(check("--json"), "a")
    query = tuva_dq("explain", "volume_spike", "--sql", *OPTIONS).stdout
    with duckdb.connect(warehouse.url) as database:
        ((listed,),) = database.sql(query).aggregate("sum(paid_amount)").fetchall()
    assert finding["paid_impact"] == pytest.approx(listed / 2, rel=0.01)


def test_a_range_finds_what_is_in_every_month_and_a_waiver_may_name_the_measure():
    deliver({"shifted": SOURCES["shifted"]})
    settings = {"measures": [OUT_OF_NETWORK | {"max": 0.05}], "block_on_severity": 2}
    result = check("--json", analytical=settings, waivers=[WAIVER | {"measure": "out_of_network"}])
    assert "implausible_level" in [each["kind"] for each in serious(result, "shifted")]
    assert result.status == 1
    waivers = [WAIVER | {"check": kind, "measure": "out_of_network"} for kind in ("measure_shift", "implausible_level")]
    assert check(analytical=settings, waivers=waivers).status == 0


def test_a_measure_that_the_warehouse_refuses_is_no_pass_and_spares_the_others():
    deliver({"a": SOURCES["shifted"]})
    mistyped = OUT_OF_NETWORK | {"name": "mistyped", "value": "no_such_column = 0", "max": 1, "marts": ["cms_hccs"]}
    result = check("--json", analytical={"measures": [mistyped, OUT_OF_NETWORK]})
    statuses = {row[2]: row[3] for row in result.rows("analytical_results") if row[1] == "medical_claim"}
    assert (statuses["implausible_level"], statuses["measure_shift"]) == ("not evaluated", "fail")
    assert of_pmpm(result, "a")["cms_hccs", "2023-06"] == "not evaluated"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"value": "sum(paid_amount)"}, "no aggregate"),
        ({"value": "paid_amount >"}, "is not valid duckdb SQL"),
        ({"name": "lines_per_claim"}, "has this name"),
        ({"name": "claims"}, "has this name"),
        ({"marts": ["financial"]}, "financial_pmpm"),
        ({"table": "eligibility"}, "its `table` must be one of"),
    ],
)
def test_a_mistaken_measure_is_refused(change, said):
    result = check(analytical={"measures": [OUT_OF_NETWORK | change]})
    assert (result.status, said in " ".join(result.stderr.split())) == (2, True)
