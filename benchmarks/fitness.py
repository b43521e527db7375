"""Counts the complete months of clean feeds that fitness calls `usable`. `tuva_marts.py` scores it on faulty ones.

python benchmarks/fitness.py [FIRST_SEED [FEEDS]]
"""

import random
import sys
from collections import Counter
from contextlib import chdir
from dataclasses import replace
from tempfile import TemporaryDirectory

from scorecard import TODAY, feed_of

from tuva_dq_assets_tests.generators.deliveries import UNWATCHED, deliver, warehouse
from tuva_dq_assets_tests.generators.faults import MEDICAL
from tuva_dq_assets_tests.support.claims import configure
from tuva_dq_assets_tests.support.commands import tuva_dq


def main(first_seed: int, feed_count: int) -> None:
    complete, usable = Counter(), Counter()
    for seed in range(first_seed, first_seed + feed_count):
        rng = random.Random(seed)
        feed = feed_of(rng, seed)
        feed = replace(feed, member_count=round(300 * 10 ** rng.random()), months=max(feed.months, 12))
        # Several marts are rightly not usable with ICD-9.
        year = min(max(feed.first_month.year, 2016), 2024)
        feed = replace(feed, open_end=None, first_month=feed.first_month.replace(year))
        with TemporaryDirectory() as folder, chdir(folder):
            deliver({"clean": None}, feed)
            configure(**UNWATCHED)
            options = ("--domains", "claims", "--as-of", str(TODAY), "--no-publish", "--json")
            printed = tuva_dq("check", *warehouse.options, *options).json
        (period,) = (each for each in printed["analytical_periods"] if each["input_table_name"] == MEDICAL)
        for each in printed["fitness_months"]:
            if period["first_month"] <= each["month"] <= period["complete_through"]:
                complete[each["mart"]] += 1
                usable[each["mart"]] += each["status"] == "usable"
        for reason in {each["reason"] for each in printed["fitness"] if each["reason"]}:
            print(f"seed {seed}, {feed.member_count} {feed.payer_type}: {reason}", file=sys.stderr)

    print("| Mart | Complete clean months that are `usable` |\n|---|---|")
    rows = {f"`{mart}`": (usable[mart], count) for mart, count in complete.items()}
    for name, (part, count) in {**rows, "All": (usable.total(), complete.total())}.items():
        print(f"| {name} | {part:,} of {count:,} ({part / count:.1%}) |")


if __name__ == "__main__":
    main(*map(int, (sys.argv[1:] + ["2000", "40"][len(sys.argv) - 1 :])))
