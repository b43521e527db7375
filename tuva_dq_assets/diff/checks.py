"""Which checks differ, and which of them got worse. A check that a side does not have is not evaluated there."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from more_itertools import map_reduce

from tuva_dq_assets.contract.model import DOMAIN_OF_TABLE
from tuva_dq_assets.diff.findings import Finding, count_new, unwaived_findings
from tuva_dq_assets.diff.records import CheckDiff, Movement
from tuva_dq_assets.results.checks import Kind
from tuva_dq_assets.results.gate import GATE_HOLDS
from tuva_dq_assets.results.structural import KEY_FAILURE_COUNTS, MATRIX, Check
from tuva_dq_assets.results.vocabulary import QUERY_FAILED, Severity, Status
from tuva_dq_assets.structural.gate import decide
from tuva_dq_assets.suite.outcome import Outcome
from tuva_dq_assets.suite.result import Result, worst_first

_OF_THE_GATE = (Kind.STRUCTURAL, Kind.SOURCE)
_LEAST_RISE, _SURE_RISE = 0.01, 0.05
"""Of a failure rate. Between the two, it must double."""
_FEW_RECORDS = 10


@dataclass(frozen=True)
class _Judged:
    outcome: Outcome

    @cached_property
    def results(self) -> dict[tuple[str, str, str | None, str | None], Result]:
        """The run's own result and the evaluations only repeat what the others say."""
        own = (each for each in self.outcome.results if each.kind not in (Kind.RUN, Kind.EVALUATION))
        alike = map_reduce(own, lambda each: each.key, self._counted)
        return {key: worst_first(same)[0] for key, same in alike.items()}

    def findings(self, check: Result) -> list[Finding]:
        return self._findings.get((check.check_name, check.table_name, check.data_source), [])

    def holds_back(self, check: Result) -> bool:
        """Whether the gate kept it from running."""
        is_held = check.data_source in self._held if check.data_source is not None else not self._ready
        return is_held and check.kind not in _OF_THE_GATE

    def explains_the_absence_of(self, check: Result) -> bool:
        """Whether the gate does, or a source or table that is not there. Of those, one check is left to tell."""
        sources, tables = self._present
        if check.data_source is not None and check.data_source not in sources:
            return check.kind != Kind.SOURCE
        if check.table_name is not None and check.table_name in DOMAIN_OF_TABLE.keys() - tables:
            return check.check_name != Check.TABLE_POPULATED
        return self.holds_back(check)

    def cannot_run(self, check: Result) -> bool:
        """A check that can run on no source has one result for them all."""
        own = self.results.get(check.key)
        if own and own.data_source is not None:
            return own.blocks or str(own.observed).startswith(QUERY_FAILED)
        shared = self.results.get((check.kind, check.check_name, check.table_name, None))
        return bool(shared and shared.status is Status.NOT_EVALUATED and check.kind not in _OF_THE_GATE)

    @cached_property
    def _findings(self) -> dict[tuple[str, str | None, str | None], list[Finding]]:
        return dict(map_reduce(unwaived_findings(self.outcome), lambda each: each.check))

    @cached_property
    def _ready(self) -> frozenset[str]:
        rows, request, today = self.outcome.rows, self.outcome.request, self.outcome.status.as_of.date()
        return decide(rows(MATRIX), rows(KEY_FAILURE_COUNTS), request, today, rows(GATE_HOLDS)).ready_sources

    @cached_property
    def _held(self) -> set[str | None]:
        return self._present[0] - self._ready

    @cached_property
    def _present(self) -> tuple[set[str | None], set[str]]:
        matrix = self.outcome.rows(MATRIX)
        return {row.data_source for row in matrix}, {row.input_table_name for row in matrix}

    @cached_property
    def _key_failures(self) -> Counter[tuple[str | None, str | None]]:
        failed = Counter[tuple[str | None, str | None]]()
        for each in self.outcome.rows(KEY_FAILURE_COUNTS):
            failed[each.data_source, each.input_table_name] += each.failed_record_count
        return failed

    def _counted(self, result: Result) -> Result:
        if (result.kind, result.check_name) != (Kind.STRUCTURAL, Check.PRIMARY_KEY_CORRECT):
            return result
        return replace(result, failed_count=self._key_failures[result.data_source, result.table_name])


def differing_checks(base: Outcome, this: Outcome) -> list[CheckDiff]:
    return sorted(
        _differing(_Judged(base), _Judged(this)),
        key=lambda each: (each.movement.rank, _weight(each), str(each.data_source), str(each.table_name)),
    )


def _differing(base: _Judged, this: _Judged) -> Iterator[CheckDiff]:
    for key, check in (base.results | this.results).items():
        before, after = base.results.get(key), this.results.get(key)
        if check.is_routine and not (before and after):
            continue
        movement = _movement(before, after, was_held=base.holds_back(check), is_lost=this.cannot_run(check))
        new_findings = count_new(base.findings(check), this.findings(check)) if _status(before) is Status.FAIL else 0
        if not (movement := Movement.WORSE if new_findings else movement):
            continue
        blind = [side for side, own in ((base, before), (this, after)) if _status(own) is Status.NOT_EVALUATED]
        is_consequence = any(side.explains_the_absence_of(check) for side in blind)
        yield CheckDiff(
            *(check.data_source, str(check.check_name), _status(before), _status(after)),
            table_name=check.table_name,
            movement=movement,
            base_result=before,
            result=after,
            new_findings=new_findings,
            is_consequence=is_consequence and _status(after) is not Status.FAIL,
        )


def _movement(before: Result | None, after: Result | None, *, was_held: bool, is_lost: bool) -> Movement | None:
    newly_blocks = bool(after and after.blocks and not (before and before.blocks))
    match _status(before), _status(after):
        case Status.FAIL, Status.PASS:
            return Movement.FIXED
        case Status.NOT_EVALUATED, Status.PASS:
            return Movement.EVALUATED
        case Status.PASS, Status.FAIL | Status.NOT_EVALUATED:
            return Movement.WORSE
        case Status.NOT_EVALUATED, Status.FAIL:
            # A change that opens the gate did not cause what is then found behind it.
            return Movement.REVEALED if was_held else Movement.WORSE
        case Status.FAIL, Status.NOT_EVALUATED:
            return Movement.WORSE if is_lost else Movement.UNSEEN
        case Status.FAIL, Status.FAIL:
            assert before and after
            if newly_blocks or _is_much_worse(before, after):
                return Movement.WORSE
            return Movement.GROWN if _has_grown(before, after) else None
    return Movement.WORSE if newly_blocks and not was_held else None


def _is_much_worse(before: Result, after: Result) -> bool:
    """Every real feed fails some tests at a low rate, which must not excuse a change that fails them throughout."""
    if after.severity is Severity.INFO:
        return False
    has_risen = after.rate - before.rate >= min(max(before.rate, _LEAST_RISE), _SURE_RISE)
    return after.severity.rank > before.severity.rank or (has_risen and _more_failed(before, after) >= _FEW_RECORDS)


def _has_grown(before: Result, after: Result) -> bool:
    """A larger delivery has more failures at the same rate."""
    has_risen = after.rate > before.rate or not after.tested_count
    return after.level < before.level or (has_risen and _more_failed(before, after) > 0)


def _more_failed(before: Result, after: Result) -> int:
    return (after.failed_count or 0) - (before.failed_count or 0)


def _status(result: Result | None) -> Status:
    return result.status if result else Status.NOT_EVALUATED


def _weight(check: CheckDiff) -> tuple[bool, bool, int]:
    result = check.result or check.base_result
    assert result
    return result.kind not in _OF_THE_GATE, check.status is not Status.FAIL, result.level
