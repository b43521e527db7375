"""What the loader, `map` and the checks must agree on about public code sets."""

ICD_10_CM_CATEGORY = "([A-Z][0-9][0-9A-Z]|QA[0-9])"
"""A pattern for a code's first three characters. QA0, of October 2025, is the first with a letter in second place."""

_CODES_LIKE_NULL = {
    # CMS's code for "Non-Medicaid".
    "dual_status_code": ("NA",),
    # The symbol of sodium, which is a large share of any laboratory's results.
    "source_component_code": ("NA",),
    "source_component_description": ("NA",),
}


def stands_for_null(word: str, column: str) -> bool:
    """Whether a word that exports write for null can mean that in this column, and is not one of its codes."""
    return word not in _CODES_LIKE_NULL.get(column, ())
