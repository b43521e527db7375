"""Which part of a claim's match with its enrollment fails."""

from collections.abc import Iterator, Sequence

from more_itertools import unique_everseen

from tuva_dq_assets.advice.causes.samples import Sample
from tuva_dq_assets.advice.causes.scans import Scans, Tally
from tuva_dq_assets.advice.causes.shares import GOOD_SHARE, out_of
from tuva_dq_assets.results.causes import Cause, CauseKind
from tuva_dq_assets.suite.evidence import Case, Part


def joins(scans: Scans, case: Case, sample: Sample) -> Iterator[tuple[Part, Cause]]:
    def counted(parts: Sequence[Part], of: Sample) -> list[tuple[Part, str | None, Tally]]:
        tallies = zip(parts, scans.tallies(of, [(case.rule, part.rule) for part in parts]), strict=True)
        by_source = ((part, source, own[source]) for part, own in tallies for source in of.sources or ())
        return [each for each in by_source if each[2].fixed >= max(GOOD_SHARE * each[2].failed, 1)]

    telling = counted(case.parts(), sample)
    if sample.one_in > 1:
        telling = counted(list(unique_everseen((part for part, *_ in telling), id)), sample.exact)
    for part, source, tally in telling:
        message = f"For {out_of(tally.fixed, tally.failed)}, {part.words}."
        cause = case.cause(source, CauseKind.JOIN, part.columns[0])
        yield part, cause(message, tally.failed, tally.fixed, identity=f"join {part.columns[0]}")
