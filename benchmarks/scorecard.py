"""Scores Analytical DQ on generated feeds, clean and with faults planted.

python benchmarks/scorecard.py [FIRST_SEED [FEEDS]]
"""

import math
import random
import statistics
import sys
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

import duckdb

from tuva_dq_assets.demo.feeds import Feed, create_feeds
from tuva_dq_assets.suites.analytical.counts import TableCounts
from tuva_dq_assets.suites.analytical.judging import analyse
from tuva_dq_assets.suites.analytical.publishing import Rows
from tuva_dq_assets_tests.generators.faults import FAULTS, Fault, plant
from tuva_dq_assets_tests.generators.judging import TABLES, counts_in

TODAY = date(2026, 6, 30)
MOST_MEMBER_MONTHS = 80_000
"""Of all the faulty copies of one feed, which always has one."""
MOST_FAULTS = 14
# By the lags of all claims, paid or not, so that one large claim does not decide a month.
COMPLETE_AFTER = """
    WITH lags AS (
        SELECT datediff('month', started, paid_date) AS lag, sum(price * IF(kind = 'inpatient', 1, line_count)) AS paid
        FROM incurred WHERE kind <> 'fill' AND sign > 0 GROUP BY ALL
    )
    SELECT min(lag) FROM (SELECT lag, sum(paid) OVER (ORDER BY lag) / sum(paid) OVER () AS share FROM lags)
    WHERE share >= 0.95
"""


@dataclass(frozen=True)
class Case:
    fault: Fault
    size: float
    first: date
    last: date


def month(start: date, later: int) -> date:
    return date(start.year + (start.month - 1 + later) // 12, (start.month - 1 + later) % 12 + 1, 1)


def apart(one: date, other: date) -> int:
    return abs(12 * (one.year - other.year) + one.month - other.month)


def feed_of(rng: random.Random, seed: int) -> Feed:
    months = rng.choice([6, 9, 12, 18, 24, 24, 36, 36, 48, 60])
    start = month(date(rng.choice([2016, 2025, 2025, 2026]), rng.choice([1, 1, 4, 6]), 1), -months)
    members = round(50 * 1000 ** (rng.random() ** 1.5))
    return Feed(
        *("clean", rng.choice(["medicare", "commercial", "medicaid"]), members, start, months, seed),
        usage=rng.uniform(0.7, 1.4),
        lag_days=rng.uniform(12, 45),
        winter=rng.uniform(0.02, 0.2),
        growth=rng.uniform(-0.03, 0.08),
        inflation=rng.uniform(0, 0.09),
        open_end=rng.choice([None, date(9999, 12, 31), month(start, months) - timedelta(1)]),
        group_share=rng.choice([0, 0, 0.1, 0.3, 0.5]),
        group_month=rng.randrange(1, months),
        group_risk=rng.uniform(0.7, 1.3),
        group_has_drugs=rng.random() < 0.6,
    )


def faults_of(feed: Feed) -> list[Fault]:
    """Few members die, and none has an entitlement reason, outside Medicare."""
    left_out = () if feed.payer_type == "medicare" else ("no entitlement reason", "spans never closed")
    return [each for each in FAULTS if each.name not in left_out]


def case_of(rng: random.Random, feed: Feed, fault: Fault) -> Case:
    """A fault of some months lies before the last three, which are in runout."""
    length = rng.randint(1, min(4, feed.months // 3))
    third = rng.randint(max(2, feed.months // 5), feed.months // 3)
    first, last = {
        "some": (start := rng.randint(1, feed.months - 3 - length), start + length - 1),
        "since": (feed.months - max(third, 4), feed.months - 1),
        "until": (0, third - 1),
    }.get(fault.months, (0, feed.months - 1))
    size = fault.sizes[0] if rng.random() < 0.5 else rng.choice(fault.sizes)
    return Case(fault, size, month(feed.first_month, first), month(feed.first_month, last + 1) - timedelta(1))


def measured(feed: Feed, cases: list[Case]) -> tuple[date, dict[str, dict[str, TableCounts]]]:
    """The last month that is truly complete, and the counts of the feed and of a copy for each case."""
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        create_feeds(database, [feed])
        for table in TABLES:
            database.execute(
                f"CREATE TABLE clean_{table} AS FROM feed_{table}; CREATE TABLE all_{table} AS FROM clean_{table}"
            )
        for number, case in enumerate(cases):
            table = case.fault.table
            database.execute(f"CREATE OR REPLACE TABLE {table} AS FROM clean_{table}")
            plant(database, case.fault, case.size, case.first, case.last)
            # Another table's counts depend on it only if it is the roster.
            for each in TABLES if table == "eligibility" else ("eligibility", table):
                copy = each if each == table else f"clean_{each}"
                database.execute(f"INSERT INTO all_{each} SELECT * REPLACE ('{number}' AS data_source) FROM {copy}")
        sources = counts_in(database, TODAY)
        ((lag,),) = database.sql(COMPLETE_AFTER).fetchall()
    whole = {
        source: {table: own.get(table, sources["clean"][table]) for table in TABLES} for source, own in sources.items()
    }
    return month(feed.first_month, feed.months - 1 - lag), whole


def is_material(feed: Feed, case: Case) -> bool:
    return case.size == case.fault.sizes[0] and feed.member_count >= 300 and feed.months >= 12


def main(first_seed: int, feed_count: int) -> None:
    alarms, right_months, scores, false_kinds = 0, 0, [], Counter()
    for seed in range(first_seed, first_seed + feed_count):
        rng = random.Random(seed)
        feed = feed_of(rng, seed)
        count = min(MOST_FAULTS, math.ceil(MOST_MEMBER_MONTHS / feed.member_count / feed.months))
        cases = [case_of(rng, feed, fault) for fault in rng.sample(faults_of(feed), count)]
        complete, sources = measured(feed, cases)
        rows = {source: [Rows(source, each, ()) for each in analyse(own).values()] for source, own in sources.items()}
        findings = {
            source: [each for part in parts for each in part.findings() if each.severity < 3]
            for source, parts in rows.items()
        }
        about = (
            f"seed {seed}, {feed.member_count} {feed.payer_type}, {feed.months} months from {feed.first_month:%Y-%m}"
        )
        alarms += bool(findings["clean"])
        false_kinds.update({each.kind for each in findings["clean"]})
        for each in findings["clean"]:
            print(f"{about}: false alarm: {each.message}", file=sys.stderr)
        (through,) = (
            each.complete_through
            for part in rows["clean"]
            for each in part.periods()
            if each.input_table_name == "medical_claim"
        )
        right_months += apart(through or month(feed.first_month, -1), complete) <= 1
        for number, case in enumerate(cases):
            own = findings[str(number)]
            is_found = any(
                each.kind == case.fault.kind
                and (
                    case.fault.months == "none"
                    or (
                        each.first_month
                        and max(apart(each.first_month, case.first), apart(each.last_month, case.last)) <= 1
                    )
                )
                for each in own
            )
            scores.append((case, is_material(feed, case), is_found, len(own)))
            if is_material(feed, case) and (not is_found or len(own) > 2):
                planted = f"{case.fault.name} {case.first:%Y-%m} to {case.last:%Y-%m}"
                print(f"{about}: {planted}: {[each.message for each in own]}", file=sys.stderr)

    print("| Kind | Material faults found | All faults found | Smallest found | False alarms |\n|---|---|---|---|---|")
    for kind in dict.fromkeys(fault.kind for fault in FAULTS):
        own = [each for each in scores if each[0].fault.kind == kind]
        material, found = [each[2] for each in own if each[1]], [each[0] for each in own if each[2]]
        sized = [case for case in found if len(case.fault.sizes) > 1]
        smallest = min(
            sized,
            key=lambda case: (
                abs(math.log(case.size)) if max(case.fault.sizes) > 1 or "collapses" in case.fault.name else case.size
            ),
            default=None,
        )
        least = f"{smallest.fault.name}, {smallest.size:g}" if smallest else ""
        shares = f"{sum(material)} of {len(material)} | {len(found)} of {len(own)}"
        print(f"| `{kind}` | {shares} | {least} | {false_kinds[kind]} |")
    material = [each for each in scores if each[1]]
    print(f"Material faults found: {sum(each[2] for each in material)} of {len(material)}")
    print(f"Clean feeds with a finding of severity 1 or 2: {alarms} of {feed_count}")
    print(f"Median findings per cause: {statistics.median(each[3] for each in material)}")
    print(f"complete_through right to within a month: {right_months} of {feed_count}")


if __name__ == "__main__":
    main(*map(int, (sys.argv[1:] + ["1000", "150"][len(sys.argv) - 1 :])))
