"""The Logical tests' rows as results."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from tuva_dq_assets.contract.model import DOMAIN_OF_TABLE
from tuva_dq_assets.names import counted
from tuva_dq_assets.results.checks import Subject
from tuva_dq_assets.results.vocabulary import QUERY_FAILED, Results, Severity, Status
from tuva_dq_assets.settings import Request, Scope
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.result import Read, Result
from tuva_dq_assets.suite.suite import Judged
from tuva_dq_assets.suites.logical.catalog import tests_of
from tuva_dq_assets.suites.logical.loads import LOGICAL_LOADS, is_scoped
from tuva_dq_assets.suites.logical.measuring import counts_relation
from tuva_dq_assets.suites.logical.relations import LOGICAL_CATALOG, LOGICAL_NOT_EVALUATED, LOGICAL_RESULTS, Test

KIND = "logical"
LATEST_LOAD_ONLY = "The Logical tests of single records cover the latest loads only."
NOT_APPLICABLE = "it applies to no record"


def logical_results(read: Read, request: Request) -> Iterator[Result]:
    """A test that lacks a column or a code set is not required, since nobody has them all."""

    def result(test: Test, status: Status, observed: str, **more: Any) -> Result:
        source = getattr(test, "data_source", None)
        blocks = request.logical.blocks(test.test_name, test.severity, source)
        severity = Severity.ERROR if blocks else Severity.WARN
        more |= {"description": test.description, "tuva_severity": test.severity}
        more |= about.get(test.test_name, {})
        more["is_required"] = blocks and (status is not Status.NOT_EVALUATED or observed.startswith(QUERY_FAILED))
        return Result(KIND, test.test_name, test.input_table_name, source, status, severity, observed, **more)

    about = {
        test.name: {"columns": test.subjects, "is_about_nulls": test.test_type == "missing"}
        for table in {each.input_table_name for each in read(LOGICAL_RESULTS) if each.failed_count}
        for test in tests_of(table)
    }
    loads = {(each.data_source, each.input_table_name): each for each in read(LOGICAL_LOADS)}
    days = {
        (count.data_source, count.test_name): count.loaded_on
        for table in {each.input_table_name for each in read(LOGICAL_RESULTS) if each.failed_count}
        for count in (read(counts_relation(table)) if request.logical.scope is Scope.LATEST_LOAD else ())
    }
    for each in read(LOGICAL_RESULTS):
        tested, failed = each.tested_count, each.failed_count
        status = Status.FAIL if failed else Status.PASS if tested else Status.NOT_EVALUATED
        observed = f"{failed:,} of {tested:,} failed" if tested else NOT_APPLICABLE
        expected, load = "None fails.", loads.get((each.data_source, each.input_table_name))
        if day := days.get((each.data_source, each.test_name)):
            observed += f" in the load of {day}"
        elif tested and load and is_scoped(each.test_name, each.input_table_name):
            observed += f" in the loads since {load.loaded_on}"
        if tolerance := request.logical.tolerance(each.test_name, each.data_source):
            expected = f"At most {100 * tolerance.max_rate:g}% fail."
            if failed and tolerance.allows(failed, tested):
                status, observed = Status.PASS, f"{observed}, which is within its tolerance"
        yield result(each, status, observed, expected=expected, tested_count=tested, failed_count=failed)
    tests = {test.test_name: test for test in read(LOGICAL_CATALOG)}
    for skipped in read(LOGICAL_NOT_EVALUATED):
        yield result(tests[skipped.test_name], Status.NOT_EVALUATED, skipped.reason)


def has_check(context: Context, subject: Subject) -> bool:
    settings, name, table = context.plan.request.logical, subject.check_name, str(subject.table_name)
    tests = tests_of(table) if table in DOMAIN_OF_TABLE else ()
    is_required = any(test.name == name and settings.blocks(name, test.severity) for test in tests)
    return name not in settings.skip and (subject.kind == KIND or is_required)


def remarks(judged: Judged) -> Iterator[str]:
    skipped = could_not_run(judged.results)
    if judged.read(LOGICAL_LOADS):
        yield LATEST_LOAD_ONLY
    if broken := sum(str(each.observed).startswith(QUERY_FAILED) for each in skipped):
        yield f"The queries of {counted(broken, 'Logical test')} failed."
    if unproven := sum(each.severity is Severity.ERROR for each in skipped):
        yield f"Not evaluated: {counted(unproven, 'blocking Logical test')}."


def shared_tests(source: str, tables: Collection[str], read: Read) -> Results:
    skipped = [each for each in read(LOGICAL_NOT_EVALUATED) if each.input_table_name in tables]
    return {LOGICAL_NOT_EVALUATED: skipped, LOGICAL_CATALOG: read(LOGICAL_CATALOG)}


def could_not_run(results: Iterable[Result]) -> list[Result]:
    return [each for each in results if each.kind == KIND and each.tested_count is None]


def failures(results: Iterable[Result]) -> list[Result]:
    """By severity, and then by rate."""
    failing = (each for each in results if each.failed_count and each.status is Status.FAIL)
    return sorted(failing, key=lambda each: (each.level, -each.rate, each.check_name, str(each.data_source)))
