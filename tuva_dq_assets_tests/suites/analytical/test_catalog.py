"""A new measure is one entry in the catalog, with no other edit."""

import shutil

import duckdb
import pytest

from tuva_dq_assets.suites.analytical import catalog
from tuva_dq_assets_tests.generators.deliveries import check, deliver, months, serious, warehouse
from tuva_dq_assets_tests.support.commands import tuva_dq

pytestmark = pytest.mark.slow

ENTRY = """
out_of_network_share:
  title: Lines that are out of network
  tables: medical_claim
  of: row
  value: in_network_flag = 0
  says: "{share} of the lines of {claims} are out of network, against {expected} as normal,"
  column: in_network_flag
  marts: ccsr
  rises: {beyond: 0.3, cause: "Has the network changed?"}
  range: {max: 0.8}
"""
IN_SPRING = "claim_start_date BETWEEN '2024-03-01' AND '2024-04-30'"
USUAL = "UPDATE medical_claim SET in_network_flag = (md5(claim_id) >= '2')::INT"
SOURCES = {
    "sound": USUAL,
    "shifted": f"{USUAL}; UPDATE medical_claim SET in_network_flag = 0 WHERE {IN_SPRING} AND md5(claim_id) < 'a'",
    "unfilled": "UPDATE medical_claim SET in_network_flag = NULL",
    "turned round, and in cents": "UPDATE medical_claim SET in_network_flag = 0, paid_amount = paid_amount * 100",
}


@pytest.fixture(autouse=True)
def one_more_entry(tmp_path, monkeypatch):
    folder = shutil.copytree(catalog._FOLDER, tmp_path / "catalog")
    with (folder / "measures.yml").open("a") as file:
        file.write(ENTRY)
    monkeypatch.setattr(catalog, "_FOLDER", folder)
    catalog.shipped_measures.cache_clear()
    yield
    catalog.shipped_measures.cache_clear()


def test_an_entry_is_judged_published_charted_explained_waived_and_weighed():
    deliver(SOURCES)
    result = check("--json")

    def of_ccsr(result, source, month):
        rows = result.json["fitness_months"]
        return [
            row["status"] for row in rows if (row["data_source"], row["mart"], row["month"]) == (source, "ccsr", month)
        ]

    assert serious(result, "sound") == []
    (finding,) = serious(result, "shifted")
    assert (finding["measure"], months(finding)) == ("out_of_network_share", ("2024-03", "2024-04"))
    published = (row for row in result.json["analytical_measures"] if row["measure"] == "out_of_network_share")
    failed = [
        row["month"]
        for row in published
        if (row["data_source"], row["segment"], row["status"]) == ("shifted", None, "fail")
    ]
    assert failed == ["2024-03-01", "2024-04-01"]
    assert ("shifted", "medical_claim", "Lines that are out of network") in {
        row[:3] for row in warehouse.read("analytical_chart_points")
    }
    assert [of_ccsr(result, source, "2024-03-01") for source in SOURCES] == [
        ["usable"],
        ["not usable"],
        ["not evaluated"],
        ["not usable"],
    ]

    query = tuva_dq(
        "explain", "measure_shift", "--sql", "--source", "shifted", *warehouse.options, "--domains", "claims"
    )
    with duckdb.connect(warehouse.url) as database:
        ((listed,),) = database.sql(query.stdout).aggregate("avg((in_network_flag = 0)::INT)").fetchall()
    assert listed == pytest.approx(finding["observed"], abs=1e-4)

    waiver = {"source": "shifted", "check": "measure_shift", "measure": "out_of_network_share", "reason": "Known."}
    assert of_ccsr(check("--json", waivers=[waiver]), "shifted", "2024-03-01") == ["caution"]
