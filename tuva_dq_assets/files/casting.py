"""From a CSV's text to the contract's types, without DuckDB's guesses.

Left alone, its casts round `1.5` to an integer and read `01/02/03` as a day in the year 1.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import Column
from tuva_dq_assets.files.nulls import MARKERS, PADDING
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
_PLAIN = {
    Family.INTEGER: r"IF(regexp_full_match($text, ' *[+-]?\d+(\.0*)? *'), TRY_CAST($text AS BIGINT), NULL)",
    Family.NUMERIC: "IF(isfinite(TRY_CAST($text AS DOUBLE)), TRY_CAST($text AS DOUBLE), NULL)",
    Family.BOOLEAN: r"TRY_CAST(regexp_replace(trim($text), '\.0+$', '') AS BOOLEAN)",
    # Not with a zone's name, which DuckDB 1.4 would go on to apply to the next rows.
    Family.DATE: "IF(regexp_full_match($text, $iso), TRY_CAST($text AS DATE), NULL)",
    Family.TIMESTAMP: "IF(regexp_full_match($text, $iso), TRY_CAST($text AS TIMESTAMPTZ)::TIMESTAMP, NULL)",
}
USUAL = {
    Family.INTEGER: "IF(ltrim($text, '0123456789') = '', TRY_CAST($text AS BIGINT), NULL)",
    Family.NUMERIC: _PLAIN[Family.NUMERIC],
    Family.DATE: "IF($text >= '1' AND $text LIKE '____-__-__', TRY_CAST($text AS DATE), NULL)",
    Family.TIMESTAMP: """IF($text >= '1' AND ($text LIKE '____-__-__ __:__:__' OR $text LIKE '____-__-__'),
        TRY_CAST($text AS TIMESTAMP), NULL)""",
}
"""Where one of these gives a value, so does a plain cast. The other forms cost several times as much."""
_ISO = r" *\d{4}[-/][\d/-]+([T ][\d:.+-]*Z?)? *"

_DIGITS = r"(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+"
_AMOUNT = rf"[+-]?\$? *({_DIGITS})|\$ *-({_DIGITS})|\$? *({_DIGITS})(-| *[CD]R)|\$? *\( *\$? *({_DIGITS}) *\)"
# A spreadsheet's accounting format writes zero as `$ -`.
_WITHOUT_FORMAT = r"""CASE
    WHEN regexp_full_match(trim($text), $amount)
        THEN IF(regexp_matches($text, '[(C-]'), '-', '') || regexp_replace($text, '[^\d.]', '', 'g')
    WHEN regexp_full_match($text, ' *\$ *- *') THEN '0' END"""

_COMPACT = (r"^ *\d{8}(T?\d{6})? *$", ("%Y%m%d", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%S"))
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d-%b-%Y", "%d%b%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y")
_TIMES = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%n", "%I:%M:%S%p", "%I:%M%p", "%I:%M:%S.%n%p")
_DAY_TIME_ZONE = (
    r"(?i)^ *(.*?)(?:[ T:,]+(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) *([AP]M\b)? *([+-]\d\d(?::?\d\d)?|[a-z_/]+)?)? *$"
)
# Other abbreviations mean several zones: DuckDB takes BST for Bangladesh.
_OFFSETS = {"": "+00", "Z": "+00", "UTC": "+00", "GMT": "+00", "EDT": "-04", "EST": "-05", "CDT": "-05", "CST": "-06"}
_OFFSETS |= {"MDT": "-06", "MST": "-07", "PDT": "-07", "PST": "-08"}
_OTHER_ZONE = "CASE WHEN $zone < 'A' THEN $zone WHEN contains($zone, '/') THEN ' ' || $zone END"
# A date is the day as it is written, whatever the zone.
_FROM_PARTS = {
    Family.DATE: "IF($time IS NULL, NULL, CAST($day AS DATE))",
    Family.TIMESTAMP: """TRY_CAST(CAST(CAST($day AS DATE) + CAST($time AS TIME) AS VARCHAR)
        || $zone AS TIMESTAMPTZ)::TIMESTAMP""",
}
_UNCAST = """IF($value IS NULL AND $text IS NOT NULL,
    IF(list_contains($nulls, trim($text, $padding)), NULL, $fault), NULL)"""

BIRTH_DATE = "birth_date"
YEARS_AHEAD = 10
"""A two-digit year of an event may be this far in the future, where the checks find it, before it is a past one."""
LAST_ENROLLMENT_END = date(2079, 12, 31)
"""Open ends are written as days in 2049, 2050, 2078 or 2079, too."""
MAY_BE_OPEN = re.compile("(end|discharge|death|resolved)_date(time)?$")
# strptime puts two-digit years between 1969 and 2068.
_IN_CENTURY = """$day + to_years(CASE WHEN $may_be_open AND CAST($day AS DATE) = DATE '1999-12-31' THEN 100
    WHEN CAST($day AS DATE) > $last THEN -100 WHEN $day + INTERVAL 100 YEAR <= $last THEN 100 ELSE 0 END)"""


@dataclass(frozen=True)
class Casting:
    """How one file's text is read."""

    date_format: str | None
    """It is tried before the forms that need no setting."""
    null_values: Collection[str]
    grouped: bool
    """Unless numbers can be grouped, the comma of a bare `1,200` may be a decimal one."""
    today: Expression | date
    first_birth_year: int | None = None
    """The first of the hundred years that a birth's two digits stand for. By default, they end today."""

    def value(self, text: Expression, column: Column) -> Expression:
        """Returns null where the text is blank or cannot be read as the column's type."""
        value = typed(text, column.family, None if self.has_short_years else self.date_format, grouped=self.grouped)
        if self.has_short_years and column.family in _FROM_PARTS:
            stated = _as_stated(text, column.family, str(self.date_format))
            value = _first_of(text, self.in_century(stated, column), value)
        if self.null_values:
            # DuckDB makes a join of a long IN, which changes the order of the rows.
            is_null = filled("list_contains($nulls, trim($text))", nulls=list(self.null_values), text=text)
            value = exp.case().when(is_null, exp.null()).else_(value, copy=False)
        return value

    def fault(self, text: Expression, value: Expression, fault: str | Expression) -> Expression:
        nulls = ["", *MARKERS, *self.null_values]
        return filled(_UNCAST, value=value, text=text, nulls=nulls, padding=PADDING, fault=fault)

    def in_century(self, day: Expression, column: Column) -> Expression:
        """Moves a day that was read from a two-digit year into the century that the column's meaning calls for."""
        last: Expression | date
        if column.name == BIRTH_DATE:
            last_year = date(self.first_birth_year + 99, 12, 31) if self.first_birth_year else date.max
            last = filled("LEAST($today, $last)", today=self.today, last=last_year)
        elif column.name == "enrollment_end_date":
            last = LAST_ENROLLMENT_END
        else:
            last = filled("$today + to_years($years)", today=self.today, years=YEARS_AHEAD)
        moved = filled(_IN_CENTURY, day=day, last=last, may_be_open=bool(MAY_BE_OPEN.search(column.name)))
        return exp.cast(moved, TYPES[column.family], dialect="duckdb")

    @property
    def has_short_years(self) -> bool:
        return "%y" in (self.date_format or "")


def typed(text: Expression, family: Family, date_format: str | None = None, *, grouped: bool = True) -> Expression:
    """Returns the text as that type, or null. The other arguments are as in `Casting`."""
    if family is Family.BOOLEAN:
        return filled(_PLAIN[family], text=text)
    plain = [filled(form, text=text, iso=_ISO) for form in dict.fromkeys([USUAL[family], _PLAIN[family]])]
    if family in (Family.INTEGER, Family.NUMERIC):
        digits = filled(_WITHOUT_FORMAT, text=text, amount=_AMOUNT)
        if not grouped:
            digits = filled(r"IF(regexp_matches($text, '^[^.$,]*,[^.,]*$'), NULL, $digits)", text=text, digits=digits)
        return _first_of(text, *plain, filled(_PLAIN[family], text=digits))
    stated = [_as_stated(text, family, date_format)] if date_format else []
    compact = exp.cast(_parsed(text, *_COMPACT), TYPES[family], dialect="duckdb")
    spelled = _from_parts(text, family, _parsed(_part(text, 1), r"\d{4}", _DAYS))
    usual, *others = plain
    return _first_of(
        text, *([*stated, usual] if may_fit_iso(date_format) else [usual, *stated]), *others, compact, spelled
    )


def may_fit_iso(date_format: str | None) -> bool:
    """Says whether the format may read a text such as 2024-01-02, and as another day."""
    return bool(re.search("(?<!%)-", date_format or ""))


def _first_of(text: Expression, *readings: Expression) -> Expression:
    return filled("IF($text IS NULL, NULL, $value)", text=text, value=exp.func("coalesce", *readings, copy=False))


def _as_stated(text: Expression, family: Family, date_format: str) -> Expression:
    shape = r"^ *\d{8}" if re.match("(%[Ymd]){3}", date_format) else r"\d{4}" if "%Y" in date_format else ""
    whole = exp.cast(_parsed(text, shape, (date_format,)), TYPES[family], dialect="duckdb")
    return exp.func("coalesce", whole, _from_parts(text, family, _parsed(_part(text, 1), shape, (date_format,))))


def _from_parts(text: Expression, family: Family, day: Expression) -> Expression:
    clock = filled("COALESCE(NULLIF($time || $half, ''), '0:00')", time=_part(text, 2), half=_part(text, 3))
    zone = filled(
        "COALESCE(list_extract($offsets, list_position($names, upper($zone))), $other)",
        offsets=list(_OFFSETS.values()),
        names=list(_OFFSETS),
        zone=_part(text, 4),
        other=filled(_OTHER_ZONE, zone=_part(text, 4)),
    )
    return filled(_FROM_PARTS[family], day=day, time=_strptime(clock, _TIMES), zone=zone)


def _part(text: Expression, group: int) -> Expression:
    return exp.Anonymous(this="regexp_extract", expressions=[text.copy(), literal(_DAY_TIME_ZONE), literal(group)])


def _parsed(text: Expression, shape: str, formats: tuple[str, ...]) -> Expression:
    """strptime's %Y takes any number of digits, so the text's shape is checked first."""
    parsed = _strptime(exp.Trim(this=text.copy()), formats)
    return filled("IF(regexp_matches($text, $shape), $parsed, NULL)", text=text, shape=shape, parsed=parsed)


def _strptime(text: Expression, formats: tuple[str, ...]) -> Expression:
    return exp.Anonymous(this="try_strptime", expressions=[text, exp.array(*map(literal, formats))])
