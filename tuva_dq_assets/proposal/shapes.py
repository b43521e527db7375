"""What the values of a column look like. Only shares and the words of our own lists leave this module."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from tuva_dq_assets.contract.codes import ICD_10_CM_CATEGORY, stands_for_null
from tuva_dq_assets.files.nulls import MARKERS

MOST = 0.8
NO_DATES = ("0", "00000000", "0000-00-00", "00/00/0000", "99999999", "~", "-")
"""How some systems write that there is none."""

_DATE_FORMATS = (
    *("%Y-%m-%d", "%Y%m%d", "%m/%d/%Y", "%d/%m/%Y", "%Y/%m/%d", "%d-%b-%Y", "%d%b%Y", "%b %d, %Y", "%d %b %Y"),
    *("%m%d%Y", "%m-%d-%Y", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%y", "%d%b%y", "%m-%d-%y"),
)
_TIME = re.compile(r"([T :]\d\d?:\d\d.*|(?<=^\d{8})T?\d{6})$")
_NUMBER = r"[-+(]?\$? ?[-(]?(\d[\d,]*\.?\d*|\.\d+)[-)]?|\$ *-"
_ICD_10 = ICD_10_CM_CATEGORY + r"\.?[0-9A-Z]{0,4}"
_ICD_9 = r"(\d{3}|V\d\d|E\d{3})\.?\d{0,2}"
_PCS = r"[0-9BCDFGHX][0-9A-HJ-NP-Z]{6}"
# Excel's damage and lost zeros are for the checks to report, so they do not count against a column.
_DAMAGED = r"|\d\.\d+E\+\d\d"


def _matching(pattern: str) -> Callable[[str], object]:
    return re.compile(rf"({pattern})(\.0)?", re.IGNORECASE).fullmatch


def has_check_digit(value: str) -> bool:
    """Luhn's, over the prefix 80840, which adds 24."""
    if not re.fullmatch("[0-9]{10}", value):
        return False
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in value[::2])
    return (24 + sum(doubled) + sum(map(int, value[1::2]))) % 10 == 0


def is_date(value: str, date_format: str) -> bool:
    day = _TIME.sub("", value)
    if date_format in ("%Y%m%d", "%m%d%Y"):
        # strptime takes a month or a day of one digit.
        day = day if len(day) == 8 else ""
    with suppress(ValueError):
        year = datetime.strptime(day, date_format).year  # noqa: DTZ007
        return 1850 <= year <= 2200 or year in (1, 1000, 2999, 3000, 9999)
    return False


@dataclass(frozen=True)
class Shape:
    in_words: str
    fits: Callable[[str], object]
    proves: Callable[[str], object] | None = None
    """A stricter test, for a column whose name says nothing."""
    allows: str = "code"
    """The entry of `allowed_by_shape`."""


SHAPES = {
    "id": Shape("identifiers", _matching(r"\S{1,80}"), allows="id"),
    "text": Shape("text", bool, allows="text"),
    "label": Shape("a few labels", bool),
    "code": Shape("codes", bool),
    "money": Shape("amounts", _matching(_NUMBER), re.compile(r".*(\$.*|\.\d\d?[-)]?)").fullmatch, "money"),
    "count": Shape("numbers", _matching(_NUMBER), allows="count"),
    "line": Shape("small whole numbers", _matching(r"0*\d{1,4}"), allows="count"),
    "month": Shape("months", _matching(r"(19|20)\d\d-?(0[1-9]|1[0-2])"), allows="month"),
    "year": Shape("years", _matching(r"(19|20)\d\d")),
    "npi": Shape("NPIs", _matching(rf"\d{{10}}{_DAMAGED}"), has_check_digit),
    "nine_digits": Shape("nine digits", _matching(r"\d{7,9}|\d\d-\d{7}|\d{3}-\d\d-\d{4}")),
    "zip": Shape("ZIP codes", _matching(r"\d{3,5}(-?\d{4})?")),
    "state": Shape("states", _matching(r"[a-z][a-z .]+")),
    "short_code": Shape("codes of one or two characters", _matching(r"\w\w?")),
    "place": Shape("place of service codes", _matching(r"\d\d?")),
    "bill_type": Shape("bill types", _matching(r"0?\d\d\w?")),
    "drg": Shape("DRGs", _matching(r"\d{1,4}(-\d)?")),
    "revenue": Shape("revenue codes", _matching(r"\d{1,4}"), _matching(r"0[1-9]\d\d|0001|002\d")),
    "hcpcs": Shape(
        "HCPCS codes", _matching(r"\w\d{3}\w|\d{3,4}"), _matching(r"[ACEGJQ]\d{4}|99[2-4]\d\d|[378]\d{4}|9\d{4}")
    ),
    "modifier": Shape("modifiers", _matching(r"\w\w")),
    "diagnosis": Shape("ICD diagnosis codes", _matching(f"{_ICD_10}|{_ICD_9}"), _matching(_ICD_10)),
    "icd_9": Shape("ICD-9 codes", _matching(_ICD_9)),
    "procedure": Shape("ICD procedure codes", _matching(rf"{_PCS}|\d\d\.?\d\d?"), _matching(_PCS)),
    "poa": Shape("present on admission codes", _matching(r"[YNUWXZE01]")),
    "ndc": Shape(
        "NDCs", _matching(rf"\d{{7,11}}|\d{{4,5}}-\d{{3,4}}-\d\d?{_DAMAGED}"), _matching(r"\d{11}|\d{5}-\d{4}-\d\d")
    ),
}


class Values:
    """Of one column, in a sample. Nulls are left out."""

    def __init__(self, cells: Iterable[str | None], column: str = "") -> None:
        self.cells = Counter(filter(None, cells))
        self.counts = self.cells.copy()
        for marker in MARKERS:
            if stands_for_null(marker, column):
                del self.counts[marker]
        self._shares: dict[object, float] = {}

    def read_as(self, column: str) -> "Values":
        """The same values, with those words for null that are codes in that column of the contract."""
        has_such_code = any(each in self.cells and not stands_for_null(each, column) for each in MARKERS)
        return Values(self.cells.elements(), column) if has_such_code else self

    def __bool__(self) -> bool:
        return bool(self.counts)

    def share(self, test: Callable[[str], object]) -> float:
        if test not in self._shares:
            self._shares[test] = sum(count for value, count in self.counts.items() if test(value)) / (
                self.counts.total() or 1
            )
        return self._shares[test]

    def are(self, shape: str) -> bool:
        return self.share(SHAPES[shape].fits) >= MOST

    @cached_property
    def no_dates(self) -> list[str]:
        return [each for each in NO_DATES if each in self.counts]

    @cached_property
    def date_formats(self) -> list[str]:
        """Those that read the most values, if that is most of them. Day and month may be open."""
        days = [value for value in self.counts if value not in NO_DATES]
        tried = days[:: 1 + len(days) // 300]
        if sum(len(re.findall(r"\d", each)) >= 4 for each in tried) < MOST * len(tried):
            return []
        likely = [each for each in _DATE_FORMATS if any(is_date(day, each) for day in tried[:8])]
        read = {each: sum(is_date(day, each) for day in tried) for each in likely}
        return [each for each, count in read.items() if count == max(read.values()) and count >= MOST * len(tried)]
