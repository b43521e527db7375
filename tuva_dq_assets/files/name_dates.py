"""The date that a file's name gives, which says of which delivery it is and which file came first."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from tuva_dq_assets.files.parts import Part

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_WORD = (
    "(?<![a-z])(?P<word>jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    "|oct(ober)?|(nov|dec)(ember)?)(?![a-z])"
)
_CMS_STAMP = r"(?<=\.d)(?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d)(?!\d)"
# These are CMS's contracts and ACOs (H2024, A2024), its times of day (T1201240), and the UUIDs of Spark's parts.
_NO_DATES = r"(?<![a-z0-9])([aehrs]\d{4}|t\d{7}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})(?!\d)"
_PIECES = {
    "Y": r"(?P<year>199\d|20[0-3]\d)",
    # Most serial numbers of six digits would pass for dates if any two digits could be a year.
    "y": r"(?P<year>1[89]|[23]\d)",
    "M": r"(?P<month>\d\d)",
    "m": r"(?P<month>\d\d|(?<![a-z])\d)",
    "D": r"(?P<day>\d\d)",
    "d": r"(?P<day>\d\d|(?<![a-z])\d)",
    "B": _MONTH_WORD,
    "Q": "q(?P<quarter>[1-4])",
    "-": "[-_./ ]",
    "~": "[-_./, ]*",
    "T": r"(?=(\d{4}|\d{6})?(?!\d))",
}
# The more a form says, the earlier it is tried. `T` lets a time of day follow.
_FORMS = "YMDT Y-m-d MDYT m-d-Y DMYT d-m-Y B~d-~Y d~B~Y Y~B~d YM Y-m MY m-Y B~Y Y~B Y~Q Q~Y yMD MDy m-d-y Y"


def _pattern(form: str) -> str:
    return r"(?<!\d)" + "".join(_PIECES[piece] for piece in form) + ("" if form.endswith("T") else r"(?!\d)")


_PATTERNS = [re.compile(each) for each in (_CMS_STAMP, *map(_pattern, _FORMS.split()))]


@dataclass(frozen=True)
class _Time:
    """What a name says of when its file was sent."""

    day: date | None
    """The first day of the latest period that it names."""
    is_year_alone: bool
    numbers: Sequence[int]
    """Those that are no part of a date. A month's name without a year counts as its number."""


def delivery_of(part: Part) -> str:
    """Returns text that sorts deliveries by time: an ISO date if a name has one, and else the padded numbers.

    The file's own name counts before its folder's or archive's. A month, quarter or year is given by its first day.
    """
    own, outer = _times(part)
    day = _day(part, own, outer)
    return day.isoformat() if day else " ".join(f"{number:012}" for number in (*outer.numbers, *own.numbers))


def order_of(part: Part) -> tuple[str, str, str]:
    """Returns what sorts files by name. CMS's go by their date stamp, as run-out files would otherwise come first."""
    stamp = re.search(_CMS_STAMP, part.base_name.lower())
    return stamp[0] if stamp and _date(stamp) else "", part.base_name, part.name


def out_of_order(parts: Sequence[Part]) -> tuple[Part, Part] | None:
    """Returns the first two files of which the second seems the older, or may be, as nothing tells them apart."""
    is_day_first = any(_starts_with_day(part.name) for part in parts)
    times = {part: [*_times(part, is_day_first=is_day_first)] for part in parts}
    for first, second in pairwise(parts):
        (own, outer), (next_own, next_outer) = times[first], times[second]
        day, next_day = _day(first, own, outer), _day(second, next_own, next_outer)
        dates = [(a, b) for a, b in ((day, next_day), (outer.day, next_outer.day)) if a and b and a != b]
        numbers, next_numbers = [*own.numbers, *outer.numbers], [*next_own.numbers, *next_outer.numbers]
        if dates:
            is_in_order = all(a < b for a, b in dates)
        elif bool(day) != bool(next_day):
            # A serial number may happen to read as a date.
            is_in_order = not day or re.sub(r"\d", "0", first.name) == re.sub(r"\d", "0", second.name)
        else:
            is_in_order = numbers < next_numbers or (numbers == next_numbers and first.base_name != second.base_name)
        if not is_in_order:
            return first, second
    return None


def names_give_order(first: Part, second: Part) -> bool:
    """Says whether the second of two files of one date follows by its name: by a number, a letter or an addition."""
    own, other = (part.name.lower().removesuffix(part.suffix) for part in (first, second))
    numbers, other_numbers = ([int(each) for each in re.findall(r"\d+", name)] for name in (own, other))
    return other.startswith(own) or numbers < other_numbers or own[:-1] == other[:-1]


def _day(part: Part, own: _Time, outer: _Time) -> date | None:
    if own.day and not (own.is_year_alone and outer.day and outer.day.year == own.day.year):
        return own.day
    if outer.day and outer.is_year_alone and (month := re.search(_MONTH_WORD, _words(part.base_name))):
        return outer.day.replace(month=_month(month["word"]))
    return outer.day


def _times(part: Part, *, is_day_first: bool = False) -> Iterator[_Time]:
    """Yields what the file's own name says, and then what the names of its folders and archive say."""
    for name in (part.base_name, part.name.removesuffix(part.base_name)):
        text, days = re.sub(_NO_DATES, " ", _words(name)), list[tuple[date, bool]]()
        for pattern in _PATTERNS:
            for found in pattern.finditer(text):
                if day := _date(found, is_day_first=is_day_first):
                    days.append((day, pattern is _PATTERNS[-1]))
                    text = text.replace(found[0], " ", 1)
        others = (each[0] for each in re.finditer(rf"\d+|{_MONTH_WORD}", text))
        numbers = [int(each) if each.isdigit() else _month(each) for each in others]
        # Beside a fuller date, a year is more likely a plan year or a time of day.
        latest, is_year_alone = max([each for each in days if not each[1]] or days, default=(None, False))
        yield _Time(latest, is_year_alone, numbers)


def _date(found: re.Match[str], *, is_day_first: bool = False) -> date | None:
    given = found.groupdict()
    year = int(given["year"]) + (2000 if len(given["year"]) == 2 else 0)
    if is_day_first and "month" in given and "day" in given and found.start() == found.start("month"):
        return None
    month = _month(given["word"]) if "word" in given else int(given.get("month", 3 * int(given.get("quarter", 1)) - 2))
    with suppress(ValueError):
        return date(year, month, int(given.get("day", 1)))
    return None


def _starts_with_day(name: str) -> bool:
    """A day above 12 before its month says that the other names of its series start with the day too."""
    return bool(re.search(r"(?<!\d)(1[3-9]|2\d|3[01])[-_. ]?(0[1-9]|1[0-2])[-_. ]?20[1-3]\d(?!\d)", name))


def _words(name: str) -> str:
    """Returns the name in lower case, with words parted as in `ClaimsJan2024`."""
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()


def _month(word: str) -> int:
    return _MONTHS.index(word[:3]) + 1
