"""What `contract diff` prints."""

from collections.abc import Iterator

from tuva_dq_assets.contract.diff import Difference


def difference_lines(difference: Difference) -> Iterator[str]:
    changes = sorted(difference.changes, key=lambda change: not change.is_breaking)
    for change in changes:
        yield f"{'breaking' if change.is_breaking else 'additive'}  {change.subject}: {change.words}"
    breaking = sum(change.is_breaking for change in changes)
    yield f"{breaking} breaking and {len(changes) - breaking} additive change(s)."
    if breaking:
        versions = f"{difference.old_version or 'none'} to {difference.new_version or 'none'}"
        yield f"The version goes from {versions}." + ("" if difference.is_bumped else " It must be raised.")
