"""From a CSV's text to the contract's types, without DuckDB's guesses.

Left alone, its casts round `1.5` to an integer and read `01/02/03` as a day in the year 1.
"""

import re

from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.files.statements import filled
from tuva_dq_assets.warehouse.sql import Expression, literal

TYPES = {
    Family.STRING: "VARCHAR",
    Family.INTEGER: "BIGINT",
    Family.NUMERIC: "DOUBLE",
    Family.BOOLEAN: "BOOLEAN",
    Family.DATE: "DATE",
    Family.TIMESTAMP: "TIMESTAMP",
}
_CASTS = {
    Family.INTEGER: r"IF(regexp_full_match($text, ' *[+-]?\d+(\.0*)? *'), TRY_CAST($text AS BIGINT), NULL)",
    Family.NUMERIC: "IF(isfinite(TRY_CAST($text AS DOUBLE)), TRY_CAST($text AS DOUBLE), NULL)",
    Family.BOOLEAN: r"TRY_CAST(regexp_replace(trim($text), '\.0+$', '') AS BOOLEAN)",
    Family.DATE: r"IF(regexp_matches($text, '^ *\d{4}[-/]'), TRY_CAST($text AS DATE), NULL)",
    Family.TIMESTAMP: r"IF(regexp_matches($text, '^ *\d{4}[-/]'), TRY_CAST($text AS TIMESTAMPTZ)::TIMESTAMP, NULL)",
}
# strptime's %Y takes any number of digits, so the text's shape is checked first.
_BY_FORMAT = "IF(regexp_matches($text, $shape), $parsed, NULL)"
_COMPACT = (r"^ *\d{8}(T?\d{6})? *$", ("%Y%m%d", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%S"))
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")


def typed(text: Expression, family: Family, date_format: str | None = None) -> Expression:
    """Null where the text is blank or cannot be read as that type. `date_format` is tried first."""
    value = filled(_CASTS[family], text=text)
    if family not in (Family.DATE, Family.TIMESTAMP):
        return value

    def by_format(shape: str, formats: tuple[str, ...]) -> Expression:
        arguments = [exp.Trim(this=text.copy()), exp.array(*map(literal, formats))]
        parsed = exp.cast(exp.Anonymous(this="try_strptime", expressions=arguments), TYPES[family], dialect="duckdb")
        return filled(_BY_FORMAT, text=text, shape=shape, parsed=parsed)

    stated = []
    if date_format:
        times = ("",) if "%M" in date_format else _TIMES
        shape = r"^ *\d{8}" if re.match("(%[Ymd]){3}", date_format) else r"\d{4}" if "%Y" in date_format else ""
        stated = [by_format(shape, tuple(date_format + time for time in times))]
    return exp.func("coalesce", *stated, value, by_format(*_COMPACT))
