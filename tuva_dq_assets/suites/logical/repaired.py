"""Sizes failures by what is left of them once Tuva has normalized the records."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from tuva_dq_assets.contract.marts import Repair, catalog
from tuva_dq_assets.engine.evaluation import Measured
from tuva_dq_assets.engine.rule import Rule
from tuva_dq_assets.results.extents import Extent, Fit
from tuva_dq_assets.suites.logical.catalog import LogicalTest
from tuva_dq_assets.suites.logical.scanning import Scan, failing


class Normalized(NamedTuple):
    scan: Scan
    measured: Measured
    extents: list[Extent]


def after_repairs(scan: Scan, tests: Sequence[LogicalTest], measured: Measured) -> Normalized:
    """Where a column that Tuva repairs has failures, every test that reads it runs again, on the repaired values.

    That includes the tests that passed: a bill type of `0111` hides its claim from all the tests of stays.
    """
    extents, by_name = scan.extents(tests, measured), {test.name: test for test in tests}
    faulty = {_repairable(by_name[each.check_name]) for each in extents}
    repairs = {name: each for name, each in catalog().repairs.get(scan.view.table, {}).items() if name in faulty}
    if not repairs:
        return Normalized(scan, measured, extents)
    after = scan.after(repairs)
    rules = [rule for rule in map(after.rule, tests) if _columns(rule) & repairs.keys()]
    # A test that cannot run again keeps its first counts.
    again: Measured = {name: counts for name, counts in after.counts(rules).items() if isinstance(counts, list)}
    retested = [by_name[name] for name in again]
    before, since = _failures(retested, measured), _failures(retested, again)
    changed = {key for key in before | since if before[key] != since[key]}
    changes: Measured = {
        test.name: [each for each in failing(again, test) if (test.name, each.data_source) in changed]
        for test in retested
    }
    kept = [each for each in extents if (each.check_name, each.data_source) not in changed]
    left = [
        replace(each, message=f"{each.message.removesuffix('.')} after Tuva's own repairs.")
        for each in after.extents(retested, changes)
    ]
    lessened = before - since
    notes = _notes([each for each in extents if (each.check_name, each.data_source) in lessened], by_name, repairs)
    return Normalized(after, {**measured, **again}, [*kept, *left, *notes])


def _failures(tests: Sequence[LogicalTest], measured: Measured) -> Counter[tuple[str, str | None]]:
    return Counter({(test.name, each.data_source): each.failed for test in tests for each in failing(measured, test)})


def _notes(
    extents: Sequence[Extent], tests: Mapping[str, LogicalTest], repairs: Mapping[str, Repair]
) -> Iterator[Extent]:
    for each in extents:
        if repair := repairs.get(_repairable(tests[each.check_name])):
            yield replace(each, worst=Fit.USABLE, repair=repair.says, marts=" ".join(repair.except_in) or None)
            yield from [replace(each, marts=" ".join(repair.except_in))] if repair.except_in else []


def _repairable(test: LogicalTest) -> str:
    """Returns the column whose repair could mend its failures: a code's system, if Tuva infers it, or else its own."""
    first = test.input_columns[0]
    return first if first in catalog().repairs.get(test.table, {}) else test.subjects[0]


def _columns(rule: Rule) -> set[str]:
    return {each.name for part in (rule.applies_when, rule.fails_when) for each in part.find_all(exp.Column)}
