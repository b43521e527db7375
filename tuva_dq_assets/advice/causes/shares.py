"""How much a cause must explain, and how that is told."""

GOOD_SHARE = 0.25
"""Of the failures. What explains fewer is no cause."""


def out_of(explained: int, failed: int) -> str:
    return f"{explained:,} of {failed:,}"
