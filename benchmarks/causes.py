"""Scores causes on generated feeds with mistakes planted, and times what they add to a run.

python benchmarks/causes.py [FIRST_SEED [FEEDS [CLAIM_LINES]]]
"""

import random
import shutil
import sys
from collections import Counter
from contextlib import chdir
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from logical import demo_warehouse
from measuring import TUVA_DQ, quickest, workspace

from tuva_dq_assets.demo.feeds import Feed
from tuva_dq_assets_tests.generators import feeds
from tuva_dq_assets_tests.generators.deliveries import check
from tuva_dq_assets_tests.generators.mistakes import MISTAKES, SCATTERED

PLANTED, PLANTED_SCATTERED = 16, 3
FAULTS = """UPDATE raw.medical_claim SET revenue_center_code = ltrim(revenue_center_code, '0');
    UPDATE raw.pharmacy_claim SET plan = 'PLAN-1'"""


def score(seed: int, tally: Counter) -> None:
    rng = random.Random(seed)
    payer_type, members = rng.choice(["medicare", "commercial", "medicaid"]), rng.randint(100, 600)
    feed = Feed(
        "feed", payer_type, members, date(2023, 1, 1), rng.choice([12, 18, 24]), seed, usage=rng.uniform(0.7, 1.4)
    )
    mistakes, scattered = rng.sample(MISTAKES, PLANTED), rng.sample(SCATTERED, PLANTED_SCATTERED)
    feeds.deliver({feeds.CLEAN: ""} | {each.name: each.sql for each in mistakes + scattered}, feed)
    before, causes = feeds.failed_counts(check("--json", causes={"checks": 0})), feeds.causes()

    def count(what: str, name: str, is_right: bool, cause: object) -> None:
        tally[what, is_right] += 1
        if not is_right:
            print(f"seed {seed}, {members} {payer_type}, {name}: not {what}: {cause}", file=sys.stderr)

    first, applied = {each["data_source"]: each for each in reversed(causes)}, []
    for mistake in mistakes:
        cause = first.get(mistake.name, {"kind": None, "column_name": None})
        is_right = cause["kind"] == mistake.kind and cause["column_name"] in mistake.columns
        count("the first cause is right", mistake.name, is_right, cause)
        if cause["kind"] == "repair" and (mistake.name, cause["check_name"]) in before:
            feeds.apply(mistake, cause)
            applied.append((mistake.name, cause["check_name"]))
    after = feeds.failed_counts(check("--json", "--no-publish", causes={"checks": 0}))
    for key in applied:
        is_right = before[key] - after[key] == first[key[0]]["explained_count"]
        count("a test's fix makes the stated number pass", key[0], is_right, first[key[0]])
    for mistake in scattered:
        own = [each for each in causes if each["data_source"] == mistake.name and mistake.check_name in str(each)]
        count("scattered failures get no cause", mistake.name, not own, own)


def overhead(claim_lines: int, repeats: int) -> None:
    shutil.copy(demo_warehouse(claim_lines), "mistaken.duckdb")
    with duckdb.connect("mistaken.duckdb") as database:
        database.execute(FAULTS)
    Path("uncaused.yml").write_text("causes: {checks: 0}")
    check = [TUVA_DQ, "check", "--warehouse", "mistaken.duckdb"]
    without, whole = quickest({"without": [*check, "--config", "uncaused.yml"], "with": check}, repeats).values()
    assert "LPAD" in whole.output and "LPAD" not in without.output
    print(
        f"{claim_lines:,} lines, without causes: {without}; with: {whole}; {whole.seconds / without.seconds - 1:+.0%}"
    )
    Path("mistaken.duckdb").unlink()


def main(first_seed: int = 18_000, feed_count: int = 10, claim_lines: int = 5_000_000) -> None:
    tally = Counter()
    for seed in range(first_seed, first_seed + feed_count):
        with TemporaryDirectory() as folder, chdir(folder):
            score(seed, tally)
    for what in dict.fromkeys(what for what, _ in tally):
        print(f"{what}: {tally[what, True]} of {tally[what, True] + tally[what, False]}", flush=True)
    if claim_lines:
        with workspace("logical"):
            overhead(100_000, 3)
            overhead(claim_lines, 3)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
