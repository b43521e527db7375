"""Runs rules on a claims table small enough to count by eye."""

from datetime import date, datetime
from pathlib import Path

import yaml

from tuva_dq_assets_tests.support.claims import CLAIM, check, create_claims

COLUMNS = f"{CLAIM}, person_id varchar, amount double precision, code varchar, units integer, served date, ingest_datetime timestamp"
OLD, NEW = datetime(2025, 1, 1, 8), datetime(2025, 3, 9, 12)  # noqa: DTZ001
LINES = [
    # claim, line, paid, source, person, amount, code, units, served, loaded
    ("c1", 1, date(2025, 1, 1), "a", "p1", 0, "010", 1, date(2025, 1, 1), OLD),
    ("c1", 2, date(2025, 1, 11), "a", "p1", 100, "A10", 2, date(2025, 1, 12), OLD),
    ("c1", 3, date(2025, 1, 11), "a", "p2", 100.5, "a10", 3, date(2025, 1, 1), NEW),
    ("c2", 1, date(2025, 3, 11), "a", "p9", -1, "it's 010\n", None, None, NEW),
    ("c3", 1, None, "a", None, None, None, None, date(2025, 3, 10), NEW),
    ("c1", 1, date(2025, 3, 10), "b", "p2", 5, "010", 1, date(2025, 3, 1), OLD),
]


def create_lines(database):
    create_claims(database, "ab")
    database.create("eligibility", "person_id varchar, data_source varchar", [("p1", "a"), ("p2", "a"), ("p1", "b")])
    database.create("medical_claim", COLUMNS, LINES)


def write_rules(*rules, **settings):
    """A rule is YAML for what stands between its braces. It is on medical_claim unless it names another target."""
    lines = [
        f"  - {{{'' if any(key in rule for key in ('table:', 'dimension:', 'measure:')) else 'table: medical_claim, '}{rule}}}\n"
        for rule in rules
    ]
    Path("tuva_dq.yml").write_text("".join([yaml.safe_dump(settings) if settings else "", "rules:\n", *lines]))


def check_rules(database, *rules, **settings):
    write_rules(*rules, **settings)
    return check(database, "--as-of", "2025-03-10")


def by_source(result, name):
    """`failed/tested` for each source, or else the reason that the rule was not evaluated."""
    assert result.status != 2, result.stderr
    return {
        row["data_source"]: row["reason"]
        if row["status"] == "not evaluated"
        else f"{row['failed_count']}/{row['tested_count']}"
        for row in result.json["rule_results"]
        if row["rule_name"] == name
    }
