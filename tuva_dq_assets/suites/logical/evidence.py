"""The Logical tests for fitness and causes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from tuva_dq_assets.contract.model import DATA_SOURCE
from tuva_dq_assets.engine.binding import bind
from tuva_dq_assets.engine.rule import NotEvaluated, Readables, Rule
from tuva_dq_assets.engine.view import sql
from tuva_dq_assets.results.extents import Extent
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.evidence import MOST_COLUMNS, Case, Evidence, Records, failing_sources
from tuva_dq_assets.suite.explaining import no_longer_runs
from tuva_dq_assets.suite.result import Read, Result
from tuva_dq_assets.suites.logical.catalog import LogicalTest, tests_of
from tuva_dq_assets.suites.logical.coding import rule_of
from tuva_dq_assets.suites.logical.coverage import COVERED, MEMBER, parts_of, undated, without
from tuva_dq_assets.suites.logical.measuring import LOGICAL_EXTENTS, untested
from tuva_dq_assets.suites.logical.relations import LOGICAL_NOT_EVALUATED, LOGICAL_RESULTS
from tuva_dq_assets.suites.logical.steps import readables_of


@dataclass(frozen=True)
class Cases:
    """Makes the cases of one table."""

    context: Context
    records: Records

    def of_test(self, test: LogicalTest, sources: Collection[str | None]) -> Case:
        rule, view = test.rule(self.context.as_of.date()), self.records.view
        reads = rule.columns
        columns = [name for name in test.input_columns if name != DATA_SOURCE and view.has(name)][:MOST_COLUMNS]
        # A test for one claim type alone fails also on claims that have been given the wrong one.
        columns += ["claim_type"] if "claim_type" in reads - {*columns} and test.test_type != "invalid" else []
        about = (test.name, self.records, lambda: self._bound(rule_of(test, view.today, self._readables)), sources)
        case = Case(*about, [] if rule.group_by and columns[1:] else columns, reads, code_sets=test.code_sets)
        return self._as_join(case, rule, MEMBER) if test.flag_column_name == COVERED else case

    def of_linkage(self, result: Result) -> Case:
        """Returns the test of coverage on the person's id alone, for a finding that people are not enrolled."""
        view, keys = self.records.view, MEMBER[:1]
        (test,) = (each for each in tests_of(view.table) if each.flag_column_name == COVERED)
        covered = without(test.rule(view.today), MEMBER[1:])
        # Of what the test needs, only the last part, a plausible date.
        covered = replace(covered, applies_when=sql("person_id IS NOT NULL").and_(covered.applies_when.expression))
        about = (result.check_name, self.records, partial(self._bound, covered), [result.data_source])
        return self._as_join(Case(*about, keys, keys, result.finding), covered, keys)

    @cached_property
    def _readables(self) -> Readables:
        return readables_of(self.context, self.records.view.table)

    def _bound(self, rule: Rule) -> Rule:
        bound = bind(rule, self._readables, self.context.warehouse.engine)
        if isinstance(bound, NotEvaluated):
            raise no_longer_runs(rule.name, bound.reason)
        return bound

    def _as_join(self, case: Case, covered: Rule, keys: Sequence[str]) -> Case:
        """`covered` is its rule, which matches claims with enrollment on `keys` and a date."""
        day = "claim_start_date" if self.records.view.has("claim_start_date") else "paid_date"
        return replace(
            case,
            parts=lambda: [each._replace(rule=self._bound(each.rule)) for each in parts_of(covered, keys, day)],
            bind_sketch=lambda: self._bound(undated(covered, keys)),
        )


def _cases(context: Context, records: Records, results: Sequence[Result]) -> Iterator[Case]:
    sources, cases = failing_sources(results), Cases(context, records)
    tests = tests_of(records.view.table) if sources else ()
    return (cases.of_test(test, sources[test.name]) for test in tests if test.name in sources)


def _extents(read: Read, sources: Collection[str]) -> Iterator[Extent]:
    yield from read(LOGICAL_EXTENTS)
    reasons = {each.test_name: each.reason for each in read(LOGICAL_NOT_EVALUATED)}
    tables = dict.fromkeys(each.input_table_name for each in read(LOGICAL_NOT_EVALUATED))
    for test in (test for table in tables for test in tests_of(table) if test.name in reasons):
        yield from (each for source in sources for each in untested(test, source, reasons[test.name]))


EVIDENCE = Evidence(LOGICAL_RESULTS, _extents, cases=_cases)
