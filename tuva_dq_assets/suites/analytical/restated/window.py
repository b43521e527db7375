"""The months that a delivery has dropped off the front, as a history window that rolls forward does."""

import numpy as np

from tuva_dq_assets.suites.analytical.restated.snapshots import Snapshot
from tuva_dq_assets.suites.analytical.series import Mask, Series, Span, ratio
from tuva_dq_assets.suites.analytical.thresholds import thresholds

_TUNED = thresholds("restated")


def rolled_off(before: Snapshot, after: Snapshot) -> Mask:
    """With the first months that remain, if they are clipped."""
    old, new, months = before.whole.count, after.whole.count, np.arange(after.month_count)
    had, has = (Span.around(each.whole.completion > 0) for each in (before, after))
    if not (had and has) or len(has) < min(_TUNED.least_window, len(had) / 2):
        return months < 0
    if has.first < had.first:
        # The window reaches further back, so it may be the old one whose first month was clipped.
        return months <= had.first
    kept = ratio(new, old)
    is_gone = (new < _TUNED.gone * np.median(old[had.first : had.last + 1])) & (kept < 1 - _TUNED.clipped)
    is_clipped = kept < np.minimum(np.append(kept[1:], 0), 1) - _TUNED.clipped
    first = _first_without(is_gone | is_clipped | (months < has.first))
    return months < max(first, _after_the_leavers(kept, new, has.first) if after.is_roster else 0)


def _after_the_leavers(kept: Series, members: Series, first: int) -> int:
    """A roster may drop who left before the window, and keep the others' spans whole. Until then nobody leaves."""
    is_rising = (np.diff(members, prepend=0) >= 0) | (np.arange(len(members)) <= first)
    is_whole = kept[first : _first_without(is_rising)] >= 1 - _TUNED.clipped / 2
    return first + int(is_whole.argmax()) if is_whole.any() else 0


def _first_without(months: Mask) -> int:
    return int(np.argmin(np.append(months, False)))
