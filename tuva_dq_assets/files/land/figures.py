"""The numbers in a header record, a trailer or a row of totals, whose meanings no file states."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from tuva_dq_assets.files.land.control_records import DATE, DAY

_NUMBER = re.compile(
    r"(?<![\w./])(?<!\d:)(?<!\w-)(?P<mark>[$+-]*) *(?P<digits>\d+(\.\d+)?)(?P<credit> ?CR)?(?![\w./%]|[:-]\d)"
)
_WITH_THOUSANDS = re.compile(r"(?<=[$:=|;\t\"( -])\d{1,3}(,\d{3})+(?!\d)")
_WITH_DECIMAL_COMMA = re.compile(r"(?<=[;|])[-\d.]+,\d\d(?=[;|]|$)")
_DATE = re.compile(rf"{DAY}(\d{{4}}|\d{{6}})?|(0[1-9]|1[0-2])[0-3]\d(19|20)\d\d")
_YEAR_OR_MONTH = re.compile(r"20[1-3]\d(0[1-9]|1[0-2])?")
_TIME = re.compile(r"(0[1-9]|1\d|2[0-3])[0-5]\d[0-5]\d|0[1-9][0-5]\d")
# A record of fixed width runs its label, perhaps a date and a time, and its count together.
_RUN_TOGETHER = re.compile(
    rf"^(\W*[A-Za-z]+(?: +[A-Za-z]+)*) *(?=\d)(({DAY})([0-2]\d{{5}}(?=\d{{7}}|$))?(?=\d{{6}}|$))?"
)
_WITH_SIGNED_DIGIT = re.compile(r"(?<![\w.])(\d{7,})([{}A-R])(?!\w)")
_MONEY_LABEL = re.compile(r"(?i)(paid|amt|amount|dollars)\W+$")
SIGNED_DIGITS = "{ABCDEFGHI}JKLMNOPQR"
"""COBOL writes an amount's sign into its last digit. These are 0 to 9, and then their negatives."""
_FIELD_DIGITS = 7
"""An amount has at least so many in a record of fixed width."""


@dataclass(frozen=True)
class Figure:
    digits: str
    is_amount: bool
    """It is written as one, with cents, a sign, a dollar sign or a label. A whole number may be one too."""
    is_in_dollars: bool
    follows_date: bool
    may_be_time: bool
    """It reads as a year, a month or a time of day."""
    sign: int | None
    """None where a dash or brackets may be a minus or mere punctuation."""

    @property
    def value(self) -> Decimal:
        return Decimal(self.digits)

    @property
    def is_whole(self) -> bool:
        return self.digits.isdigit()


def figures_in(line: str, records: int | None = None) -> list[Figure]:
    """Returns the numbers that are no dates.

    The number of `records` shows where a count ends that runs on into an amount.
    """
    line = _WITH_DECIMAL_COMMA.sub(lambda found: found[0].replace(".", "").replace(",", "."), line)
    line = _WITH_THOUSANDS.sub(lambda found: found[0].replace(",", ""), line)
    if records:
        # The zeros before a count would otherwise be taken for midnight.
        line = re.sub(rf"({DAY})(0+{records})(?=[0+-]\d{{{_FIELD_DIGITS}}})", r"\1 \2", line, count=1)
    line = _RUN_TOGETHER.sub(r"\1 \3 ", line)
    if records:
        line = re.sub(rf"(?<= )(0+{records})(?=[0+-]\d{{{_FIELD_DIGITS}}})", r"\1 ", line, count=1)
    line = _WITH_SIGNED_DIGIT.sub(lambda found: _with_sign(*found.groups()), line)
    figures = []
    for found in _NUMBER.finditer(line):
        mark, digits, before = found["mark"], found["digits"], line[: found.start("digits")]
        if mark or not _DATE.fullmatch(digits):
            is_amount = bool(
                mark or found["credit"] or re.search(r"\.\d\d|\d{3}\.\d", digits) or _MONEY_LABEL.search(before)
            )
            follows_date = bool(re.search(rf"({DATE})\W+$", before))
            may_be_time = bool((follows_date and _TIME.fullmatch(digits)) or _YEAR_OR_MONTH.fullmatch(digits))
            figures.append(Figure(digits, is_amount, "$" in mark, follows_date, may_be_time, _sign(found)))
    return figures


def sum_of(figures: Sequence[Figure]) -> Figure:
    total = sum(each.value * (each.sign or 1) for each in figures)
    sign = None if any(each.sign is None for each in figures) else -1 if total < 0 else 1
    return replace(figures[-1], digits=f"{abs(total):f}", sign=sign)


def _with_sign(digits: str, last: str) -> str:
    is_negative, digit = divmod(SIGNED_DIGITS.index(last), 10)
    return f"{'-' if is_negative else '+'}{digits}{digit}"


def _sign(found: re.Match[str]) -> int | None:
    before, after = found.string[: found.start("digits")], found.string[found.end() :]
    if found["credit"] or re.search(r"-\$?$", before) or re.match(r"-(?![-\w])", after):
        return -1
    return None if "-" in found["mark"] or re.search(r"\([ $]*$", before) else 1
