"""Puts all suites' priorities in one order, in which each fault stands once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from more_itertools import map_reduce

from tuva_dq_assets.names import counted
from tuva_dq_assets.results.causes import Cause, as_one
from tuva_dq_assets.results.extents import subject_of
from tuva_dq_assets.results.lineage import Lineage
from tuva_dq_assets.results.ties import CONTROL_TOTAL, our_part_of_gaps
from tuva_dq_assets.results.vocabulary import Status
from tuva_dq_assets.suite.blaming import blamed
from tuva_dq_assets.suite.priority import COUNTS, Priority, Urgency
from tuva_dq_assets.suite.result import Result

_LEAST_ALIKE = 20
"""Two smaller counts may be equal by chance."""


def ranked(
    priorities: Iterable[Priority],
    results: Sequence[Result],
    causes: Sequence[Cause],
    lineage: Lineage,
    *,
    theirs_alone: bool,
) -> list[Priority]:
    """Each suite gives its own in order. If `theirs_alone`, columns have only the payer's names."""
    priorities = _with_our_parts(priorities, results) if lineage else priorities
    told = _with_causes(_without_echoes(_with_results(_weighed_once(priorities), results)), causes)
    own = (blamed(each, lineage, theirs_alone=theirs_alone) for each in told) if lineage else told
    return _of_the_same_records(_unmapped_together(sorted(own, key=_place), lineage))


def _with_our_parts(priorities: Iterable[Priority], results: Sequence[Result]) -> Iterator[Priority]:
    """A gap to the control totals that has been weighed is known only by its id."""
    by_gap = {finding: part for each in results for finding, part in each.our_parts.items()}
    for each in priorities:
        ours = our_part_of_gaps(each.result.our_parts.values() if each.result else [by_gap.get(each.finding)])
        yield replace(each, our_part=ours) if ours else each


def _place(priority: Priority) -> tuple[Urgency, bool]:
    """Of what harms a mart, a gap to the payer's totals comes first: it is proven, where the rest is estimated."""
    return priority.urgency, priority.urgency is Urgency.HARMS and priority.check_name != CONTROL_TOTAL


def _unmapped_together(priorities: Iterable[Priority], lineage: Lineage) -> list[Priority]:
    """The columns that one table's mapping leaves out are one thing to fix."""

    def table(each: Priority) -> object:
        place = (each.data_source, each.table_name)
        is_left_out = each.urgency is Urgency.UNMAPPED and lineage.columns(*place).keys().isdisjoint(each.columns)
        return place if is_left_out else id(each)

    def merged(own: Sequence[Priority]) -> Priority:
        columns = list(dict.fromkeys(name for each in own for name in each.columns))
        marts, place = {mart for each in own for mart in each.marts}, (own[0].data_source, own[0].table_name)
        return Priority(
            *(Urgency.UNMAPPED, *place, "unmapped", "The mapping leaves out columns that marts need."),
            stakes=f"It affects {counted(len(marts), 'mart')}." if marts else own[0].stakes,
            record_count=max(each.record_count or 0 for each in own) or None,
            columns=columns,
            is_asked=False,
            our_part=lineage.our_part(*place, columns),
        )

    return [merged(own) if own[1:] else own[0] for own in map_reduce(priorities, table).values()]


def _of_the_same_records(priorities: Iterable[Priority]) -> list[Priority]:
    """Tests that fail for just as many of a table's records, and not for all, have all but certainly one cause."""

    def records(each: Priority) -> object:
        is_telling = each.tested_count and _LEAST_ALIKE <= (each.record_count or 0) < each.tested_count
        is_a_test = each.is_a_test and each.urgency is not Urgency.HOLDS
        alike = (each.data_source, each.table_name, each.record_count, each.tested_count, each.is_asked)
        return alike if is_telling and is_a_test else id(each)

    def merged(first: Priority, *rest: Priority) -> Priority:
        columns = list(dict.fromkeys(name for each in (first, *rest) for name in each.columns))
        theirs = list(dict.fromkeys(name for each in (first, *rest) for name in each.file_columns))
        problem = " ".join([first.problem, *(f"In as many, {each.sentences[0]}" for each in rest)])
        months = first.months.union(*(each.months for each in rest)) if first.months else first.months
        return replace(first, problem=problem, columns=columns, file_columns=theirs, months=months)

    return [merged(*own) if own[1:] else own[0] for own in map_reduce(priorities, records).values()]


def _weighed_once(priorities: Iterable[Priority]) -> list[Priority]:
    """Where one suite has weighed another's failure, its account is kept."""
    listed = list(priorities)
    alike = map_reduce(listed, lambda each: each.failure[:3])
    kept = []
    for each in listed:
        twins = [other for other in alike[each.failure[:3]] if _is_one_failure(each, other)]
        plain = [other for other in twins if not other.stakes]
        if located := next((other for other in plain if each.stakes and other.places), None):
            # It says which rows and why, where the weighed one has only their share.
            each = replace(located, urgency=each.urgency, stakes=each.stakes, marts=each.marts, anchor=each.anchor)
        if each.stakes or len(plain) == len(twins):
            holds = any(other.urgency is Urgency.HOLDS for other in plain)
            kept.append(replace(each, urgency=Urgency.HOLDS) if holds else each)
    return sorted(kept, key=lambda each: each.urgency)


def _is_one_failure(one: Priority, other: Priority) -> bool:
    """Both are of one check. That Tuva repairs one of its findings says nothing of the others."""
    return Urgency.REPAIRED not in (one.urgency, other.urgency) or one.finding == other.finding


def _with_results(priorities: Iterable[Priority], results: Sequence[Result]) -> Iterator[Priority]:
    """The counts in a weighed test's message are of what Tuva cannot repair, and so come before the result's."""
    failed = map_reduce((each for each in results if each.status is Status.FAIL), lambda each: each.failure)
    for each in priorities:
        own = failed.get(each.failure, [])
        result = each.result or next((one for one in own if not own[1:] or str(one.observed) in each.problem), None)
        if counts := COUNTS.search(each.problem):
            failed_count, tested_count = (int(count.replace(",", "")) for count in counts.groups())
            each = replace(each, record_count=failed_count, tested_count=tested_count)
        elif result and result.failed_count and result.tested_count:
            each = replace(each, record_count=result.failed_count, tested_count=result.tested_count)
        yield replace(each, result=result, columns=result.columns or each.columns) if result else each


def _without_echoes(priorities: Iterable[Priority]) -> Iterator[Priority]:
    """A failure that harms no mart, in the columns and the months of one that does, is that fault seen again."""
    weighed = dict[tuple[str | None, str | None], list[Priority]]()
    for each in priorities:
        earlier = weighed.setdefault((each.data_source, each.table_name), [])
        if each.stakes:
            earlier.append(each)
        if each.urgency is not Urgency.OTHER or not any(_is_echo(each, other) for other in earlier):
            yield each


def _is_echo(later: Priority, earlier: Priority) -> bool:
    """Both are of one source's table."""
    if not (later.months and later.months <= earlier.months and later.columns and earlier.columns):
        return False
    # A code's type goes with its codes, but one position of a code says nothing of another.
    ours = later.columns[0], earlier.columns[0]
    return ours[0] == ours[1] or (subject_of(ours[0]) == subject_of(ours[1]) and "_type" in "".join(ours))


def _with_causes(priorities: Iterable[Priority], causes: Sequence[Cause]) -> Iterator[Priority]:
    """Those that one repair fixes are one thing to fix."""
    ordered = sorted(causes, key=lambda each: (not each.is_main, each.place))
    already_reported = set[object]()
    for priority in priorities:
        own = [each for each in ordered if each.failure == priority.failure and each.kind]
        if own and (first := own[0]).is_main and first.failed_count is not None:
            if first.fix and first.key in already_reported:
                continue
            already_reported.add(first.key)
            alike = (each for each in ordered if each.is_main and each.key == first.key)
            own[0] = as_one(replace(each, place=int(each is not first)) for each in alike)[0]
        yield replace(priority, causes=own)
