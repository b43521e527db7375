import pytest
import sqlalchemy as sa

from tuva_dq_assets_tests.support.claims import check, create_claims


def test_a_users_view_on_the_results_survives_a_refresh(postgres):
    create_claims(postgres)
    check(postgres)
    postgres.sql(
        f"CREATE VIEW {postgres.prefix}_board AS SELECT DISTINCT data_source FROM {postgres.result('structural')}"
    )
    create_claims(postgres, ["b"])
    assert check(postgres).status == 0
    assert postgres.sql(f"SELECT * FROM {postgres.prefix}_board") == [("b",)]


@pytest.mark.xdist_group("spark")
def test_a_publish_torn_on_spark_never_reads_as_ready(spark):
    create_claims(spark)
    assert check(spark, "--structural-only").status == 0
    create_claims(spark, ["b"])
    seen = []

    def look_after_each_rename(connection, cursor, statement, *_):
        if "RENAME" in statement:
            sources = (
                spark.read("structural", "DISTINCT data_source"),
                spark.read("structural_test_results", "DISTINCT data_source"),
            )
            seen.append((spark.read("run_status", "state")[0][0], sources))

    sa.event.listen(sa.Engine, "after_cursor_execute", look_after_each_rename)
    try:
        assert check(spark, "--structural-only").status == 0
    finally:
        sa.event.remove(sa.Engine, "after_cursor_execute", look_after_each_rename)
    assert ("running", ([("b",)], [("a",)])) in seen
    assert {str(sources) for state, sources in seen if state != "running"} == {str(([("b",)], [("b",)]))}
    assert seen[-1][0] == "ready"
