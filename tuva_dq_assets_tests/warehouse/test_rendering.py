"""What an engine rewrites in any statement. `make test-clouds` holds the same to the clouds' analyzers."""

import pytest
import sqlglot

from tuva_dq_assets.warehouse.engines import engine_of_adapter


@pytest.mark.parametrize(
    ("cloud", "statement", "expected"),
    [
        ("redshift", "SELECT k FROM (SELECT 'a' AS k, 1 AS n) AS t GROUP BY k", "SELECT k FROM (SELECT CAST('a' AS VARCHAR(MAX)) AS k, 1 AS n) AS t GROUP BY k"),
        ("redshift", "WITH t AS (SELECT ('a') AS k) SELECT k FROM t", "WITH t AS (SELECT (CAST('a' AS VARCHAR(MAX))) AS k) SELECT k FROM t"),
        ("redshift", "SELECT d FROM (SELECT '2025-01-01' AS d UNION ALL SELECT paid_date FROM c) AS t", None),
        ("bigquery", "SELECT COUNT(*) OVER (PARTITION BY id, SIGN(CAST(paid AS DOUBLE))) FROM c", "SELECT COUNT(*) OVER (PARTITION BY id, CAST(SIGN(CAST(paid AS FLOAT64)) AS STRING)) FROM c"),
    ],
)  # fmt: skip
def test_a_statement_is_rewritten_only_where_the_cloud_would_refuse_it(cloud, statement, expected):
    parsed = sqlglot.parse_one(statement)
    assert engine_of_adapter(cloud).render(parsed) == (expected or statement)
    assert parsed.sql() == statement
