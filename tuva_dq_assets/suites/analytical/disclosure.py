"""Applies the rule on small cells to one source's table. Every relation and the history hide the same cells."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tuva_dq_assets.engine.view import OTHER
from tuva_dq_assets.results.small_cells import MIN_PEOPLE, cells_to_hide, coarsened, is_small, people_behind
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.counts import TableCounts, Totals
from tuva_dq_assets.suites.analytical.finding import Finding
from tuva_dq_assets.suites.analytical.series import Mask, Series, Span

# These count failing records, and have no amounts.
_OF_THE_LAYOUT = (FindingKind.CODE_FORMAT, FindingKind.PLACEHOLDER_VALUES, FindingKind.COMPLETENESS_SHIFT)
# Apart from their dollars, these count failing records too.
_OF_FAILING_RECORDS = (FindingKind.DUPLICATE_CLAIMS, FindingKind.HEADER_AMOUNT_REPEATED, FindingKind.COVERAGE_MISMATCH)
# The values of these columns divide up a claim type, so their sum would give away a hidden one.
_WITHIN_CLAIM_TYPES = ("place_of_service_code", "bill_type_code")

Segment = str | tuple[str, str] | None
"""A claim type, a column of `analytical.segments` with its value, or None for the whole table."""


@dataclass(frozen=True)
class Cells:
    """The months of one segment."""

    people: Series
    """The number of people whom each month's figures describe."""
    is_hidden: Mask


def cells_of(counts: TableCounts, period: Span | None) -> dict[Segment, Cells]:
    """Claim types add up to a month, as do the values of a column, and the months add up to the table's profile."""
    if counts.roster:
        return {None: Cells(counts.roster.members, are_small(counts.roster.members))}
    if not counts.people:
        everyone = np.array([counts.person_count])
        return {None: Cells(everyone, are_small(everyone))}
    whole = _whole_table(_people(counts.people), counts.undated_people, period)
    claim_types = _parts({name: _people(each) for name, each in counts.claims.items()}, whole.is_hidden)
    hides_a_type = np.any([whole.is_hidden, *(each.is_hidden for each in claim_types.values())], axis=0)
    cells = {None: whole, **claim_types}
    for column in {column for column, _ in counts.parts}:
        values = {key: _people(part.claims[OTHER]) for key, part in counts.parts.items() if key[0] == column}
        cells |= _parts(dict(values.items()), hides_a_type if column in _WITHIN_CLAIM_TYPES else whole.is_hidden)
    return cells


def is_of_few_people(found: Finding, cells: Mapping[Segment, Cells]) -> bool:
    """Says whether its dollars would describe 1 to 10 people, as they stand or once the shown months are subtracted."""
    return found.kind not in _OF_THE_LAYOUT and (is_small(found.people) or is_small(_hidden_people(found, cells)))


def published(found: Finding, cells: Mapping[Segment, Cells]) -> Finding:
    """Returns the finding as it may be shown. Its kind and its severity are never changed."""
    if found.kind in _OF_THE_LAYOUT:
        return found
    hidden_people = _hidden_people(found, cells)
    if not is_of_few_people(found, cells):
        return _coarsened(found) if hidden_people else found
    if found.kind in _OF_FAILING_RECORDS and not is_small(hidden_people):
        return replace(found, paid_impact=None)
    hidden = replace(found, what=found.without_figures or found.what, observed=None, expected=None, paid_impact=None)
    if found.kind is FindingKind.VOLUME_DROP and not is_small(_own_cells(found, cells).people.max()):
        # What is missing is estimated from the months of many people.
        return _coarsened(replace(hidden, expected=found.expected, paid_impact=found.paid_impact))
    return replace(hidden, cause=f"{found.cause} The people are too few for figures.")


def people_in(totals: Totals) -> Series:
    return totals["people"] if "people" in totals else totals.people("claims")


def _people(totals: Totals) -> Series:
    return np.array(list(map(people_behind, people_in(totals).tolist(), totals.people("paid").tolist())))


def are_small(people: Series) -> Mask:
    return np.asarray((people > 0) & (people < MIN_PEOPLE))


def _whole_table(people: Series, undated_people: float, period: Span | None) -> Cells:
    """The complement is a month that is not shown anyway, or else the latest, which is the least complete."""
    months = sorted(range(len(people)), key=lambda at: (bool(period and period.first <= at <= period.last), -at))
    hidden = cells_to_hide({None: undated_people, **{month: people[month] for month in months}})
    return Cells(people, np.array([month in hidden for month in range(len(people))]))


def _parts(people: Mapping[Segment, Series], all_hidden: Mask) -> dict[Segment, Cells]:
    """The complement is the smallest part that would be shown. In the months of `all_hidden`, no part is shown."""
    is_hidden = {name: all_hidden & (each > 0) for name, each in people.items()}
    # The records that have no value are not shown, and so can be worked out like any other single part.
    names = sorted(people, key=lambda name: (isinstance(name, tuple) and not name[1], people[name].sum(), str(name)))
    for month in np.flatnonzero(sum(people.values())):
        for name in cells_to_hide({name: people[name][month] for name in names}):
            is_hidden[name][month] = True
    return {name: Cells(people[name], is_hidden[name]) for name in people}


def _own_cells(found: Finding, cells: Mapping[Segment, Cells]) -> Cells:
    return cells.get((str(found.column), str(found.segment))) or cells.get(found.segment) or cells[None]


def _hidden_people(found: Finding, cells: Mapping[Segment, Cells]) -> float:
    """Returns the people of the fullest hidden month that the finding covers. They may be in all the others too."""
    own = _own_cells(found, cells)
    hidden = own.people * own.is_hidden
    if found.span:
        return found.span.max(hidden)
    return float(hidden.max() if is_small(own.people.max()) else 0)


def _coarsened(found: Finding) -> Finding:
    observed, expected, impact = (
        each and coarsened(each) for each in (found.observed, found.expected, found.paid_impact)
    )
    return replace(found, observed=observed, expected=expected, paid_impact=impact)
