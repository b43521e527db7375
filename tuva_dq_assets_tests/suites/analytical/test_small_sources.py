"""Chance in a small source is no fault. One sound lifelike feed is divided by member, so that no part has any."""

from datetime import date

import duckdb
import pytest

from tuva_dq_assets.suites.analytical.judging import analyse
from tuva_dq_assets_tests.generators.judging import TABLES, counts_in
from tuva_dq_assets_tests.generators.lifelike import Population, create_population

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("small sources")]

SOURCES = 16
FAULTS = {
    "cents": """UPDATE all_pharmacy_claim SET paid_amount = 100 * paid_amount, allowed_amount = 100 * allowed_amount
        WHERE data_source = 'cents' AND dispensing_date BETWEEN '2024-02-01' AND '2024-05-31'""",
    "dear stays": """UPDATE all_medical_claim SET paid_amount = 10 * paid_amount, allowed_amount = 10 * allowed_amount
        WHERE data_source = 'dear stays' AND claim_type = 'institutional' AND claim_start_date BETWEEN '2024-02-01' AND '2024-07-31'""",
    "gap": "DELETE FROM all_medical_claim WHERE data_source = 'gap' AND claim_start_date BETWEEN '2024-03-01' AND '2024-04-30'",
}


@pytest.fixture(scope="module")
def findings():
    """By source, those of severity 1 and 2. Each source has about 60 members."""
    with duckdb.connect() as database:
        create_population(database, Population("commercial", 60 * SOURCES, date(2023, 1, 1), 24, seed=502))
        for table in TABLES:
            part = f"CAST(CAST('0x' || md5(person_id)[:4] AS INTEGER) % {SOURCES} AS TEXT)"
            database.execute(f"CREATE TABLE all_{table} AS SELECT * REPLACE ({part} AS data_source) FROM clean_{table}")
            for name in FAULTS:
                # One part alone has too few institutional claims for any test of their prices.
                own = "'0', '1', '2', '3'" if name == "dear stays" else "'0'"
                copy = f"SELECT * REPLACE ('{name}' AS data_source) FROM all_{table} WHERE data_source IN ({own})"
                database.execute(f"INSERT INTO all_{table} {copy}")
        database.execute(";".join(FAULTS.values()))
        counts = counts_in(database, date(2025, 2, 1))
    return {
        source: [each for table in analyse(own).values() for each in table.found() if each.severity < 3]
        for source, own in counts.items()
    }


def test_at_most_one_sound_source_in_sixteen_raises_an_alarm(findings):
    alarms = {source: [each.what for each in own] for source, own in findings.items() if own and source not in FAULTS}
    assert len(findings) == SOURCES + len(FAULTS)
    assert len(alarms) <= 1, alarms


@pytest.mark.parametrize(
    ("fault", "kind"), [("cents", "amount_shift"), ("dear stays", "amount_shift"), ("gap", "volume_drop")]
)
def test_a_gross_fault_is_a_finding_however_few_the_people(findings, fault, kind):
    assert kind in {each.kind for each in findings[fault] if each.severity == 1}
