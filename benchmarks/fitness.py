"""Scores fitness against the truth: three figures, computed from each feed with and without a fault.

python benchmarks/fitness.py [FIRST_SEED [FEEDS]]
"""

import random
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from scorecard import TABLES, TODAY, Case, case_of, faults_of, feed_of

from tuva_dq_assets.advice.fitness.records import MONTHS, REASONS
from tuva_dq_assets.contract.loading import load_contract
from tuva_dq_assets.demo.feeds import Feed, create_feeds
from tuva_dq_assets.pipeline.check import check
from tuva_dq_assets.settings import Request
from tuva_dq_assets.suites.analytical.records import PERIODS
from tuva_dq_assets_tests.generators.faults import MEDICAL, SET, SHARES, Fault, plant

MOST_MEMBER_MONTHS = 150_000
MOST_FAULTS = 12
OFF = 0.1

# Those that only the Logical tests see.
OF_RECORDS = [
    Fault("wrong diagnosis code type", "", MEDICAL, SET("diagnosis_code_type = 'icd-10-pcs'"), SHARES, "since"),
    Fault("no diagnoses", "", MEDICAL, SET(", ".join(f"diagnosis_code_{n} = NULL" for n in range(1, 5))), SHARES),
    Fault("paid amounts null", "", MEDICAL, SET("paid_amount = NULL"), SHARES),
    Fault("plan spelled otherwise", "", MEDICAL, SET("plan = 'other'"), SHARES),
    Fault("no bill types", "", MEDICAL, SET("bill_type_code = NULL"), SHARES),
]
MEMBERS = """
    SELECT DISTINCT person_id, plan, unnest(generate_series(
        date_trunc('month', enrollment_start_date), least(enrollment_end_date, $today::DATE), INTERVAL 1 MONTH
    ))::DATE AS month FROM eligibility
"""
FIGURES = {
    "financial_pmpm": f"""
        WITH members AS ({MEMBERS}), paid AS (
            SELECT person_id, plan, date_trunc('month', day) AS month, sum(paid_amount) AS paid FROM (
                SELECT person_id, plan, claim_start_date AS day, paid_amount FROM medical_claim
                UNION ALL SELECT person_id, plan, dispensing_date, paid_amount FROM pharmacy_claim
            ) GROUP BY ALL
        )
        SELECT month, coalesce(sum(paid), 0) / count(*) FROM members LEFT JOIN paid USING (person_id, plan, month)
        GROUP BY month
    """,
    "readmissions": """
        SELECT date_trunc('month', claim_start_date)::DATE, count(DISTINCT claim_id) FROM medical_claim
        WHERE bill_type_code = '111' AND claim_start_date <= $today GROUP BY ALL
    """,
    # Each member's different diagnoses so far in the year.
    "cms_hccs": f"""
        WITH members AS ({MEMBERS}), firsts AS (
            SELECT person_id, code, year(claim_end_date) AS year, date_trunc('month', min(claim_end_date)) AS since
            FROM (
                SELECT *, unnest([diagnosis_code_1, diagnosis_code_2, diagnosis_code_3, diagnosis_code_4]) AS code
                FROM medical_claim WHERE diagnosis_code_type LIKE '%-cm'
            ) WHERE code <> 'R69' GROUP BY ALL
        )
        SELECT month, count(code) / count(DISTINCT members.person_id) FROM members
        LEFT JOIN firsts ON firsts.person_id = members.person_id AND year = year(month) AND since <= month
        GROUP BY month
    """,
}


def deliver(path: Path, feed: Feed, cases: list[Case]) -> dict[str, dict]:
    """A source for the feed and for each case. Returns each one's figures, by mart and month."""
    figures, contract = {}, load_contract("1.0", TABLES)
    with duckdb.connect() as database:
        database.execute(f"SET enable_progress_bar = false; ATTACH '{path}' AS out; CREATE SCHEMA out.input_layer")
        create_feeds(database, [feed])
        for table in contract.tables:
            types = {"number": "double", "float": "double"}
            columns = ", ".join(f'"{each.name}" {types.get(each.data_type, each.data_type)}' for each in table.columns)
            database.execute(f"CREATE TABLE out.input_layer.input_layer__{table.name} ({columns})")
            kept = {each.name for each in table.columns}.intersection(database.table(f"feed_{table.name}").columns)
            database.execute(f"CREATE TABLE clean_{table.name} AS SELECT {', '.join(kept)} FROM feed_{table.name}")
        for source, case in {"clean": None, **{str(number): each for number, each in enumerate(cases)}}.items():
            for table in TABLES:
                database.execute(f"CREATE OR REPLACE TABLE {table} AS FROM clean_{table}")
            if case:
                plant(database, case.fault, case.size, case.first, case.last)
            for table in TABLES:
                rows = f"SELECT * REPLACE ('{source}' AS data_source) FROM {table}"
                database.execute(f"INSERT INTO out.input_layer.input_layer__{table} BY NAME {rows}")
            figures[source] = {
                mart: dict(database.execute(query, {"today": TODAY}).fetchall()) for mart, query in FIGURES.items()
            }
    return figures


def main(first_seed: int, feed_count: int) -> None:
    counts = Counter()
    for seed in range(first_seed, first_seed + feed_count):
        rng = random.Random(seed)
        feed = feed_of(rng, seed)
        feed = replace(feed, member_count=round(300 * 10 ** rng.random()), months=max(feed.months, 12))
        feed = replace(feed, open_end=None, first_month=min(feed.first_month, feed.first_month.replace(2024)))
        count = min(MOST_FAULTS, max(2, MOST_MEMBER_MONTHS // feed.member_count // feed.months))
        cases = [case_of(rng, feed, fault) for fault in rng.sample([*faults_of(feed), *OF_RECORDS], count)]
        with TemporaryDirectory() as folder:
            figures = deliver(path := Path(folder, "feed.duckdb"), feed, cases)
            settings = {"domains": "claims", "gate": "per_source", "monitors": {"enabled": False}}
            outcome = check(Request(warehouse=str(path), no_publish=True, as_of=str(TODAY), **settings), "benchmark")
        statuses = {(each.data_source, each.mart, each.month): each.status for each in outcome.rows(MONTHS)}
        (period,) = (
            each for each in outcome.rows(PERIODS) if (each.data_source, each.input_table_name) == ("clean", MEDICAL)
        )
        about = f"seed {seed}, {feed.member_count} {feed.payer_type}, {feed.months} months"
        for each in outcome.rows(REASONS):
            if each.data_source == "clean" and each.mart in FIGURES and each.check_name != "runout":
                print(
                    f"{about}: clean: {each.mart} {each.first_month} {each.last_month} {each.message}", file=sys.stderr
                )
        for mart, truth in figures["clean"].items():
            complete = [month for month in truth if period.first_month <= month <= period.complete_through]
            counts[mart, "clean"] += len(complete)
            counts[mart, "usable"] += sum(statuses.get(("clean", mart, month)) == "usable" for month in complete)
            for number, case in enumerate(cases):
                own = figures[str(number)][mart]
                off = [month for month in complete if abs(own.get(month, 0) - truth[month]) > OFF * abs(truth[month])]
                passed = [month for month in off if statuses.get((str(number), mart, month)) == "usable"]
                counts.update({(mart, "off"): len(off), (mart, "caught"): len(off) - len(passed)})
                if passed:
                    print(
                        f"{about}: {case.fault.name}, {case.size}: {mart}, {len(passed)} of {len(off)} passed",
                        file=sys.stderr,
                    )

    print("| Mart | Months off by over 10% that are not `usable` | Complete clean months that are |\n|---|---|---|")
    for name, marts in {**{f"`{mart}`": [mart] for mart in FIGURES}, "All three": FIGURES}.items():
        caught, off, usable, clean = (
            sum(counts[mart, each] for mart in marts) for each in ("caught", "off", "usable", "clean")
        )
        print(
            f"| {name} | {caught:,} of {off:,} ({caught / off:.1%}) | {usable:,} of {clean:,} ({usable / clean:.1%}) |"
        )


if __name__ == "__main__":
    main(*map(int, (sys.argv[1:] + ["2000", "40"][len(sys.argv) - 1 :])))
