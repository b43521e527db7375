"""Where a rule's failures lie: in which months, and in which care setting. They are counted in the rule's own scan."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from sqlglot import exp

from tuva_dq_assets.engine.rule import Cell, Counts
from tuva_dq_assets.engine.view import ELIGIBILITY, EVENT_DATES, MEDICAL, View, month_number, sql
from tuva_dq_assets.engine.weights import LINE_PRICES
from tuva_dq_assets.results.extents import NEGLIGIBLE, Extent
from tuva_dq_assets.results.months import first_day, month_of
from tuva_dq_assets.warehouse.sql import Expression, literal

PROFESSIONAL, OUTPATIENT, INPATIENT = range(3)
"""All that is not a medical claim counts as the first."""

_MARK_A_STAY = ("claim_type", "bill_type_code")
_HAS_LOST_ITS_BILL_TYPE = "NOT :admitted IS NULL AND COALESCE(SUBSTRING(:bill, 1, 1), 'X') NOT BETWEEN '0' AND '8'"
_BUNCH = 3
"""Lines fail a claim at a time, which makes their chance so many times as large."""

Shares = tuple[float, float, float]


def places_of(view: View, *, is_grouped: bool) -> list[Expression]:
    """The first three fields of a `Cell`."""
    # To read a line's own date would make more variants of each claim.
    dates = EVENT_DATES.get(view.table, ("",))[: 1 if is_grouped else None]
    setting = sql("CAST(0 AS INT)")
    first = last = month_number(view.day(*dates))
    if view.table == MEDICAL:
        settings = f"WHEN :stay THEN {INPATIENT} WHEN :kind = 'professional' THEN {PROFESSIONAL} ELSE {OUTPATIENT}"
        marks = {"admitted": view.column("admission_date", "date"), "bill": view.column("bill_type_code")}
        is_stay = view.is_inpatient.or_(sql(_HAS_LOST_ITS_BILL_TYPE, **marks))
        setting = sql(f"CASE {settings} END", stay=is_stay, kind=view.column("claim_type"))
    elif view.table == ELIGIBILITY:
        first, end = (month_number(view.day(f"enrollment_{side}_date")) for side in ("start", "end"))
        last = exp.func("coalesce", end, literal(month_of(view.today)))
    if is_grouped:
        return [exp.Max(this=setting), exp.Min(this=first), exp.Max(this=last.copy())]
    return [setting, first, last]


def extents_of(fault: Extent, counts: Counts, *, spares_facilities: bool = False) -> Iterator[Extent]:
    """`fault` with its months and shares. If it `spares_facilities`, their failing lines do not count."""
    cells = [cell._replace(failed=0) if spares_facilities and cell.setting else cell for cell in counts.cells]
    totals, failures = _by_month(cells, "total"), _by_month(cells, "failed")
    by_setting = [[cell for cell in cells if cell.setting == each] for each in range(len(LINE_PRICES))]
    sizes = [sum(cell.total for cell in own) for own in by_setting]
    overall = [sum(cell.failed for cell in own) / (size or 1) for own, size in zip(by_setting, sizes, strict=True)]
    undated = [sum(cell.failed for cell in own if not _is_dated(cell)) for own in by_setting]
    fault = replace(fault, digests=" ".join(filter(None, map(_digest, by_setting))))
    hides_stays = fault.column_names.split()[0] in _MARK_A_STAY

    def shares(month: int) -> Shares:
        rates = [
            _credible(failures[each][month], totals[each][month], overall[each]) + undated[each] / (size or 1)
            for each, size in enumerate(sizes)
        ]
        return _shares(rates, [each[month] for each in totals], hides_stays)

    months = sorted({month for each in totals for month, count in each.items() if count})
    if not months:
        whole = _shares(overall, sizes, hides_stays)
        if max(whole) >= NEGLIGIBLE:
            yield replace(fault, row_share=whole[0], paid_share=whole[1], stay_share=whole[2])
    for (rows, paid, stays), run in groupby(months, shares):
        if max(rows, paid, stays) >= NEGLIGIBLE:
            first, *later = map(first_day, run)
            dated = replace(fault, first_month=first, last_month=max([first, *later]))
            yield replace(dated, row_share=rows, paid_share=paid, stay_share=stays)


def _digest(cells: Sequence[Cell]) -> str:
    failing = sorted(
        repr((cell.setting, cell.first_month, cell.last_month, cell.failed)) for cell in cells if cell.failed
    )
    return hashlib.blake2b("".join(failing).encode(), digest_size=4).hexdigest() if failing else ""


def _is_dated(cell: Cell) -> bool:
    return cell.first_month is not None and cell.last_month is not None and cell.first_month <= cell.last_month


def _by_month(cells: Sequence[Cell], name: str) -> list[Counter[int]]:
    """For each setting. An enrollment span counts in each of its months."""
    counts = [Counter[int]() for _ in LINE_PRICES]
    for cell in filter(_is_dated, cells):
        if count := getattr(cell, name):
            assert cell.first_month is not None and cell.last_month is not None
            counts[cell.setting].update(dict.fromkeys(range(cell.first_month, cell.last_month + 1), count))
    return counts


def _credible(failed: int, total: int, overall: float) -> float:
    """A month's rate, without what chance could have added to the `overall` one.

    By chance or not, those records are wrong. So half of it stays, and a month that is a tenth wrong is not `usable`.
    """
    if not total:
        return 0
    rate = failed / total
    return max(min(rate, overall), rate / 2, rate - 2 * math.sqrt(_BUNCH * rate * (1 - rate) / total))


def _shares(rates: Sequence[float], sizes: Sequence[int], hides_stays: bool) -> Shares:
    """Of the records, of the paid amount and of the stays."""

    def mean(weights: Sequence[int]) -> float:
        weighted = [size * weight for size, weight in zip(sizes, weights, strict=True)]
        return round(sum(rate * each for rate, each in zip(rates, weighted, strict=True)) / (sum(weighted) or 1), 3)

    return mean((1, 1, 1)), mean(LINE_PRICES), max(mean((0, 0, 1)), mean((0, 1, 1)) if hides_stays else 0)
