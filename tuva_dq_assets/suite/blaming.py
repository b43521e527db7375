"""With a mapping, a failure is the payer's or our own, and is told in the payer's column names."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from more_itertools import map_reduce

from tuva_dq_assets.results.gate import MAPPING_SETTLED
from tuva_dq_assets.results.lineage import Blame, Lineage
from tuva_dq_assets.results.vocabulary import Status
from tuva_dq_assets.suite.answer import Priority
from tuva_dq_assets.suite.result import Result


def our_part(lineage: Lineage, result: Result) -> str:
    missing_count = (result.failed_count or 0) if result.is_about_nulls else None
    return lineage.our_part(result.data_source, result.table_name, result.columns, missing_count)


def blame(lineage: Lineage, result: Result) -> Blame:
    if result.status is Status.NOT_EVALUATED:
        return Blame.NOT_EVALUATED
    return Blame.UNMAPPED if result.check_name == MAPPING_SETTLED or our_part(lineage, result) else Blame.SENT


def with_blame(
    priorities: Iterable[Priority], results: Sequence[Result], lineage: Lineage, *, theirs_alone: bool
) -> Iterator[Priority]:
    """Nothing is asked of the payer for what is ours."""
    failed = (each for each in results if each.status is Status.FAIL)
    by_check = map_reduce(failed, lambda each: (each.data_source, each.table_name, each.check_name))
    for each in priorities:
        place = (each.data_source, each.table_name)
        own = by_check.get((*place, each.check_name), [])
        result = next((one for one in own if not own[1:] or str(one.observed) in each.problem), None)
        columns = result.columns if result else each.columns
        ours = each.our_part or (our_part(lineage, result) if result else lineage.our_part(*place, columns))
        problem, resend = (
            lineage.worded(text, *place, theirs_alone=theirs_alone) for text in (each.problem, each.resend)
        )
        names = lineage.names(*place)
        if unsaid := [names[name] for name in columns if name in names and names[name] not in problem]:
            problem = f"{problem.removesuffix('.')}. In the file: {', '.join(dict.fromkeys(unsaid))}."
        if result and result.is_about_nulls and not ours and (nulled := lineage.nulled_count(*place, columns)):
            problem += f" Up to {nulled:,} of them were sent, as values that the mapping does not know."
        fix = each.fix and replace(each.fix, problem=f"{problem.removesuffix('.')}. {ours}" if ours else problem)
        yield replace(each, problem=problem, resend="" if ours else resend, our_part=ours, fix=fix)
