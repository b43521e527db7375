"""The Logical tests in the terminal, and as asset checks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from tuva_dq_assets.names import counted, source_name
from tuva_dq_assets.results.vocabulary import RUN_STATUS, Status
from tuva_dq_assets.results.wording import share
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.result import Result
from tuva_dq_assets.suite.sections import Listing, Section
from tuva_dq_assets.suite.step import AssetCheck, Summary
from tuva_dq_assets.suite.suite import Judged
from tuva_dq_assets.suites.logical.catalog import tests_of
from tuva_dq_assets.suites.logical.loads import LOGICAL_LOADS
from tuva_dq_assets.suites.logical.losses import loss_sections
from tuva_dq_assets.suites.logical.measuring import counts_relation
from tuva_dq_assets.suites.logical.relations import logical_relations
from tuva_dq_assets.suites.logical.results import KIND, could_not_run, failures, logical_results

MAX_FAILURES = 8
MAX_REASONS = 4


def logical_sections(judged: Judged) -> Iterator[Section]:
    if not judged.read(RUN_STATUS)[0].covers(KIND):
        return
    results = judged.results
    ran = {each.check_name for each in results if each.tested_count is not None}
    failed, skipped = failures(results), could_not_run(results)
    idle = len(ran - {each.check_name for each in results if each.tested_count})
    rows = [
        (each.level, each.check_name, source_name(each.data_source), f"{each.failed_count:,}", share(each.rate))
        for each in failed
    ]
    failing = len({each.check_name for each in failed})
    tolerated = len({each.check_name for each in results if each.failed_count and each.status is Status.PASS})
    within = f"{tolerated} within tolerance, " if tolerated else ""
    scope = " (of single records: the latest loads only)" if judged.read(LOGICAL_LOADS) else ""
    yield Section(
        f"Logical tests{scope}: {len(ran)} ran, {failing} found failures, {within}{len(skipped)} not evaluated",
        most=MAX_FAILURES,
        lead=f"Of those that ran, {idle} applied to no record, which is no pass." if idle else "",
        listing=Listing(("severity", "test", "source", "failed", "rate"), rows, numbers=2),
        rest="are in `logical_test_results`. Try `tuva-dq explain TABLE`.",
    )
    if skipped:
        yield Section(
            "Not evaluated (all are in `logical_tests_not_evaluated`)", by_reason(skipped), MAX_REASONS, brief=None
        )
    yield from loss_sections(judged)


def by_reason(skipped: Iterable[Result]) -> list[str]:
    reasons = Counter(each.observed for each in skipped).most_common()
    return [f"{counted(count, 'test')}: {reason}" for reason, count in reasons]


def severity_checks(table: str) -> Iterator[AssetCheck]:
    for severity in sorted({test.severity for test in tests_of(table)}):
        description = f"No Logical test of severity {severity} finds a failure."
        yield AssetCheck(f"severity_{severity}", description, partial(_summary, table, severity))


def _summary(table: str, severity: int, context: Context, _: Sequence[Result]) -> Summary:
    """From the table's own counts, as the results are published only after the last table."""
    own = logical_relations([table], context.read(counts_relation(table)))
    read = {**own, LOGICAL_LOADS: context.read(LOGICAL_LOADS)}.__getitem__
    results = [each for each in logical_results(read, context.plan.request) if each.level == severity]
    failed, skipped, tests = failures(results), could_not_run(results), len({each.check_name for each in results})
    rows = [(each.check_name, source_name(each.data_source), each.count_in_words, share(each.rate)) for each in failed]
    details = [Listing(("test", "source", "failed", "rate"), rows)]
    if skipped:
        details.append(Listing(("not evaluated", "reason"), [(each.check_name, each.observed) for each in skipped]))
    if failed:
        reason = f"{len({each.check_name for each in failed})} of {tests} tests found failures"
        return Summary(Status.FAIL, reason, details, failed[0].blocks)
    if skipped:
        return Summary(Status.NOT_EVALUATED, f"{len(skipped)} of {tests} tests could not run", details, is_error=False)
    if not any(each.tested_count for each in results):
        return Summary(Status.NOT_EVALUATED, "no test applies to any record", details, is_error=False)
    return Summary(Status.PASS, "", details)
