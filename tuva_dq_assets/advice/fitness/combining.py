"""What several faults do to a mart together, where none of them does it alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from tuva_dq_assets.advice.fitness.evidence import Fault
from tuva_dq_assets.advice.fitness.weighing import CAUTION, Effect, by_size, reached
from tuva_dq_assets.contract.marts import Mart
from tuva_dq_assets.engine.view import ELIGIBILITY
from tuva_dq_assets.results.extents import ABSENT, ENROLLED, EXCESSIVE, NEGATIVE, SCORED, Fit


def combined(effects: Sequence[Effect], mart: Mart, calendar: range) -> list[Effect]:
    """Returns the effects, each made as bad as the sum that it is a part of.

    Shares have no sign, so an overstatement never cancels an understatement. A fault that can give at most `caution`
    counts towards `caution` alone.
    """
    worst_alone = {
        month: max((each.months.get(month, Fit.USABLE).rank for each in effects if each.shares), default=0)
        for month in calendar
    }
    raised: dict[Fault, dict[int, Fit]] = {each.fault: {} for each in effects}
    for limit in (Fit.CAUTION, Fit.NOT_USABLE):
        parts = _counted_once([each for each in effects if each.limit in (limit, Fit.NOT_USABLE)], calendar)
        totals = {month: sum(own.get(month, 0) for own in parts.values()) for month in calendar}
        fits = {
            month: min(by_size(share, totals[month]), limit, key=lambda each: each.rank)
            for month, share in (
                reached(totals, mart.reach, calendar) if max(totals.values()) >= CAUTION else {}
            ).items()
        }
        if worse := {month: fit for month, fit in fits.items() if fit.rank > worst_alone[month]}:
            for fault, own in parts.items():
                shares = reached(own, mart.reach, calendar)
                raised[fault] |= {month: fit for month, fit in worse.items() if shares.get(month)}
    return [
        replace(each, months=dict(sorted({**each.months, **own}.items())), joint_months=frozenset(own))
        for each in effects
        for own in [raised[each.fault]]
    ]


def _counted_once(effects: Sequence[Effect], calendar: range) -> Mapping[Fault, Mapping[int, float]]:
    """Returns each fault's shares, without the months in which a larger one may be the same fault."""
    may_be_one = cache(_may_be_one)
    parts: dict[Fault, dict[int, float]] = {}
    for month in calendar:
        counted: list[Fault] = []
        sizes = {each.fault: share for each in effects if (share := each.shares.get(month))}
        for fault in sorted(sizes, key=sizes.__getitem__, reverse=True):
            if not any(may_be_one(fault, other) for other in counted):
                counted.append(fault)
                parts.setdefault(fault, {})[month] = sizes[fault]
    return parts


def _may_be_one(one: Fault, other: Fault) -> bool:
    """Whether two checks may have failed for the same records, going by their counts and their columns."""
    if one.about.input_table_name != other.about.input_table_name:
        return _may_unlink(one, other) or _may_unlink(other, one)
    if set((one.about.digests or "").split()) & set((other.about.digests or "").split()):
        return True
    if (kind := _kind_of_value(one)) and (other_kind := _kind_of_value(other)) and kind != other_kind:
        return False
    return bool(one.subjects & other.subjects) and not (_sees_only_nulls(one, other) or _sees_only_nulls(other, one))


def _may_unlink(of_roster: Fault, of_claims: Fault) -> bool:
    """A fault in the enrollment shows again as claims that match none."""
    return of_roster.about.input_table_name == ELIGIBILITY and bool({ENROLLED, SCORED} & {*of_claims.columns})


def _kind_of_value(fault: Fault) -> str | None:
    """Returns which of the mutually exclusive kinds of value a fault is confined to, if any."""
    names = (fault.about.check_name, *fault.columns)
    return next((kind for kind in (ABSENT, NEGATIVE, EXCESSIVE) if kind in names), None)


def _sees_only_nulls(one: Fault, other: Fault) -> bool:
    """Whether `one` tests a column for nulls, and `other` looks only at what that test passes over."""
    is_of_values = (other.is_logical and "_null" not in other.about.check_name) or bool(_kind_of_value(other))
    return one.is_logical and one.about.check_name.endswith("_null") and is_of_values
