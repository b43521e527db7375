"""Every statement that the commands send to a cloud goes through the nearest thing to that cloud's own analyzer."""

import duckdb
import pytest

from tuva_dq_assets_tests.analyzers.analyzers import ANALYZERS, refusals
from tuva_dq_assets_tests.analyzers.commands import build_input_layers, run_commands
from tuva_dq_assets_tests.analyzers.stand_in import DATABASE, URLS, standing_in

# A statement that the cloud refuses, and the analyzer's words for it.
KNOWN_REFUSALS = {
    "redshift": ("SELECT kind FROM (SELECT 'other' AS kind) AS kinds GROUP BY kind", "from unknown to text"),
    "bigquery": ("SELECT ROW_NUMBER() OVER (PARTITION BY paid) FROM (SELECT 1.5 AS paid)", "FLOAT64 is not allowed"),
    "databricks": ("SELECT CAST(DATE '2025-01-01' AS INT)", "cannot cast"),
}


# Spark's client leaves its sockets to the garbage collector.
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("cloud", ANALYZERS)
def test_the_analyzer_takes_every_statement(cloud):
    build_input_layers()
    with duckdb.connect(f"{DATABASE}.duckdb") as database, standing_in(cloud, database) as recording:
        recording.note_tables()
        printed = run_commands(URLS[cloud])
    assert recording.unanswered == []

    wrong, words = KNOWN_REFUSALS[cloud]
    with ANALYZERS[cloud]() as analyze:
        (refusal,) = refusals(analyze, [wrong])
        refused = refusals(analyze, [*recording.statements, *printed])
    assert words in refusal
    assert not refused, "\n\n".join([f"{len(refused)} statements are refused.", *refused[:20]])
