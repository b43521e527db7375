"""Reads text as numbers and dates in warehouses other than DuckDB.

It takes fewer forms than the loader does. What it does not take is null, and so a fault that the dbt tests count.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import reduce
from itertools import product

from sqlglot import UnsupportedError, exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import Column
from tuva_dq_assets.files.casting import BIRTH_DATE, LAST_ENROLLMENT_END, MAY_BE_OPEN, YEARS_AHEAD, Casting
from tuva_dq_assets.files.nulls import MARKERS, NULLS
from tuva_dq_assets.files.select.steps import where
from tuva_dq_assets.files.statements import filled
from tuva_dq_assets.warehouse.engines.base import Engine
from tuva_dq_assets.warehouse.sql import Expression, literal

_PADDING = " \t\N{NO-BREAK SPACE}"
_BOOLEAN = """CASE WHEN LOWER($text) IN ('true', 't', 'yes', 'y', '1', '1.0') THEN TRUE
    WHEN LOWER($text) IN ('false', 'f', 'no', 'n', '0', '0.0') THEN FALSE END"""

# The bounds keep a number within a float's range.
_FLOAT = r"[+-]?(\d{1,30}(\.\d{0,30})?|\.\d{1,30})([eE][+-]?\d\d?)?"
_DIGITS = r"((\d{1,30}|[1-9]\d{0,2}(,\d{3}){1,9})(\.\d*)?|\.\d+)"
_NUMBER = """CASE WHEN $is_plain THEN $text WHEN $is_positive THEN $digits WHEN $is_negative THEN '-' || $digits
    WHEN REPLACE($text, ' ', '') = $dash THEN '0' END"""
_AMOUNTS = {
    "is_plain": _FLOAT,
    "is_positive": rf"[+]?[$]? *{_DIGITS}|[$]? *{_DIGITS} *DR",
    "is_negative": rf"(-[$]? *|[$] *-){_DIGITS}|[$]? *{_DIGITS}(-| *CR)|[$]? *[(] *[$]? *{_DIGITS} *[)]",
}
# A float holds 15 digits exactly.
_IS_WHOLE = """STRPOS($text || '.', '.') BETWEEN 2 AND 16 AND UPPER($text) NOT LIKE '%E%'
    AND ($text NOT LIKE '%.%' OR RTRIM($text, '0)- CDR') LIKE '%.')"""

_USUAL_DAYS = ("%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%d-%b-%Y", "%d%b%Y")
_WIDTHS = {"%Y": 4, "%y": 2, "%m": 2, "%d": 2, "%b": 3}
_MONTHS = "JAN01FEB02MAR03APR04MAY05JUN06JUL07AUG08SEP09OCT10NOV11DEC12"
_REAL_DAY = (
    r"(\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
    r"|(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29)"
)
_LAST_DAYS = {"enrollment_end_date": LAST_ENROLLMENT_END, "": date(2068, 12, 31)}
_CENTURY = """CASE WHEN $short = $open_end OR '20' || $short <= $last THEN '20'
    WHEN '19' || $short <= $last THEN '19' ELSE '18' END"""
_MINUTES = r":[0-5]\d(:[0-5]\d(\.\d{1,6})?)?"
_CLOCK = rf"((0?[1-9]|1[0-2]){_MINUTES} ?[AP]M|([01]?\d|2[0-3]){_MINUTES}(Z|ZONE)?)"
# A date is the day as it is written, whatever the zone. A timestamp is read only in UTC.
_TIMES = {
    Family.DATE: "[ T:]" + _CLOCK.replace("ZONE", r"[+-]\d\d(:?\d\d)?"),
    Family.TIMESTAMP: "[ T]" + _CLOCK.replace("ZONE", "[+]00(:00)?"),
}
_HOUR = "CAST(LTRIM(SUBSTRING($text, STRPOS($text, ':') - 2, 2), 'T ') AS INT)"
_TIME = """CASE WHEN $text LIKE '%:%' THEN ' ' || CAST(CASE WHEN $text LIKE '%AM' THEN $hour % 12
        WHEN $text LIKE '%PM' THEN $hour % 12 + 12 ELSE $hour END AS TEXT)
    || RTRIM(REPLACE(REPLACE(SUBSTRING($text, STRPOS($text, ':'), 30), '+00:00', ''), '+00', ''), 'AMPZ ')
    || CASE WHEN REPLACE($text, '+00:00', '') LIKE '%:%:%' THEN '' ELSE ':00' END ELSE '' END"""


@dataclass(frozen=True)
class WarehouseCasts:
    """The `Casts` of one entry. No text makes any of them raise an error."""

    engine: Engine
    casting: Casting

    def cleaned(self, text: Expression, null_values: Sequence[str]) -> Expression:
        trimmed = filled("TRIM($text, $padding)", text=text, padding=_PADDING)
        return exp.case().when(trimmed.isin(*NULLS, *null_values), exp.null()).else_(trimmed)

    def fault(self, text: Expression, value: Expression, reason: str | Expression) -> Expression:
        nulls = exp.convert(("", *MARKERS, *self.casting.null_values))
        is_lost = filled("$value IS NULL AND TRIM($text) NOT IN $nulls", value=value, text=text, nulls=nulls)
        return where(is_lost, reason)

    def value(self, text: Expression, column: Column) -> Expression:
        if column.family is Family.BOOLEAN:
            value = filled(_BOOLEAN, text=text)
        elif column.family is Family.NUMERIC:
            value = self._amount(text)
        elif column.family is Family.INTEGER:
            value = where(filled(_IS_WHOLE, text=text), exp.cast(self._amount(text), "bigint"))
        else:
            # The time of a stated format is read as any other is.
            stated = re.sub("[ T:]%-?[HI].*", "", self.casting.date_format or "")
            layouts = [*_layouts(stated, pads=False), *(each for day in _USUAL_DAYS for each in _layouts(day))]
            value = self._moment(text, layouts, column, _TIMES[column.family])
        return where(exp.not_(text.isin(*self.casting.null_values)), value) if self.casting.null_values else value

    def number(self, text: Expression) -> Expression:
        """Returns what DuckDB's `try_cast(text as double)` does."""
        return self.engine.try_cast(where(self._fits(text, _FLOAT) or exp.true(), text), "double", _FLOAT)

    def strptime(self, text: Expression, date_format: str, timed_as: Family | None = None) -> Expression:
        """Returns what DuckDB's `try_strptime` does, or with `timed_as` its `try_cast` to that type."""
        column, text = Column("", timed_as or Family.DATE), exp.cast(text, "text")
        return self._moment(text, [*_layouts(date_format, pads=False)], column, _TIMES[timed_as] if timed_as else "")

    def _amount(self, text: Expression) -> Expression:
        forms = {name: self._fits(text, pattern) for name, pattern in _AMOUNTS.items()}
        if None in forms.values():
            return self.number(text)
        digits = filled("REPLACE(TRIM($text, $signs), ',', '')", text=text, signs="$()+- CDR")
        number = filled(_NUMBER, text=text, digits=digits, dash="$-", **forms)
        if not self.casting.grouped:
            number = where(exp.not_(self._fits(text, "[^.$,]*,[^.,]*") or exp.false()), number)
        return self.engine.try_cast(number, "double", _FLOAT)

    def _moment(self, text: Expression, layouts: Sequence["_Layout"], column: Column, time: str) -> Expression:
        """The text's shape, which has a zero for each digit, says where its year, month and day stand."""
        fits = self._fits(text, f"({'|'.join(each.pattern for each in layouts)})" + (f"({time})?" if time else ""))
        shape = filled("TRANSLATE($text, '123456789', '000000000')", text=text)
        if fits:
            shape, end = filled("TRANSLATE($text || ' ', '123456789T:', '000000000  ')", text=text), " %"
        else:
            shape, end = filled("REPLACE(REPLACE($shape, ' 00:00:00', ''), '.000000', '')", shape=shape), ""
        days = [
            exp.If(this=shape.like(literal(each.shape + end)), true=self._day(text, each, column)) for each in layouts
        ]
        moment: Expression = exp.Case(ifs=days)
        if column.family is Family.TIMESTAMP:
            hour = filled(_HOUR, text=text)
            moment = concatenated(moment, filled(_TIME, text=text, hour=hour))
        return self.engine.try_cast(where(fits, moment) if fits else moment, column.family, f"{_REAL_DAY}( .*)?")

    def _day(self, text: Expression, layout: "_Layout", column: Column) -> Expression:
        """Returns it as ISO text."""
        parts = {"%m": literal("01"), "%d": literal("01")}
        for name, (start, width) in layout.places.items():
            part = exp.Substring(this=text.copy(), start=literal(start), length=literal(width))
            parts[name] = concatenated(literal("0"), part) if width == 1 else part
        if "%b" in parts:
            template = "SUBSTRING($months, NULLIF(STRPOS($months, UPPER($name)), 0) + 3, 2)"
            parts["%m"] = filled(template, months=_MONTHS, name=parts["%b"])
        rest = concatenated(literal("-"), parts["%m"], literal("-"), parts["%d"])
        if "%Y" in parts:
            return concatenated(filled("NULLIF($year, '0000')", year=parts["%Y"]), rest)
        short = exp.paren(concatenated(parts["%y"], rest))
        return concatenated(self._century(short, column), short)

    def _century(self, short: Expression, column: Column) -> Expression:
        """Follows `Casting.in_century` for a day such as 50-01-31. A column without a name follows strptime."""
        today, first_year = exp.cast(exp.CurrentDate(), "date"), self.casting.first_birth_year
        last: Expression = exp.DateAdd(this=today, expression=literal(YEARS_AHEAD), unit=exp.var("YEAR"))
        if column.name == BIRTH_DATE:
            latest = date(first_year + 99, 12, 31) if first_year else date.max
            last = filled("LEAST($today, $latest)", today=today, latest=latest)
        elif column.name in _LAST_DAYS:
            last = literal(_LAST_DAYS[column.name])
        open_end = "99-12-31" if MAY_BE_OPEN.search(column.name) else ""
        return filled(_CENTURY, short=short, open_end=open_end, last=exp.cast(exp.cast(last, "date"), "text"))

    def _fits(self, text: Expression, pattern: str) -> Expression | None:
        return self.engine.search(text.copy(), f"^({pattern}){self.engine.end_of_text}")


@dataclass(frozen=True)
class _Layout:
    """One way to write a date, in which each part has a fixed place."""

    shape: str
    pattern: str
    places: dict[str, tuple[int, int]]


def _layouts(date_format: str, *, pads: bool = True) -> Iterator[_Layout]:
    """Unless the format `pads` them, a day or month with no number beside it may have one digit."""
    parts = re.findall("%.|.", date_format.replace("%-", "%"))
    if any(not re.fullmatch("%[Yymdb]|[ ,./-]", each) for each in parts) or (parts and {"%Y", "%y"}.isdisjoint(parts)):
        raise UnsupportedError(f"the date format {date_format}")

    def widths(part: str) -> list[int]:
        is_alone = not re.search(f"%[Yymd]{part}|{part}%[Yymd]", "".join(parts)) if part in ("%m", "%d") else False
        return [2, 1] if is_alone and not pads else [_WIDTHS.get(part, 1)]

    for chosen in product(*map(widths, parts)) if parts else ():
        shape, pattern, places = "", "", {}
        for part, width in zip(parts, chosen, strict=True):
            places[part] = len(shape) + 1, width
            shape += "___" if part == "%b" else "0" * width if part in _WIDTHS else part
            pattern += (
                "[A-Za-z]{3}" if part == "%b" else rf"\d{{{width}}}" if part in _WIDTHS else part.replace(".", "[.]")
            )
        yield _Layout(shape, pattern, places)


def concatenated(*texts: Expression) -> Expression:
    return reduce(lambda left, right: exp.DPipe(this=left, expression=right.copy()), texts)
