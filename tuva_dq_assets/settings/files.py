"""How files are read and mapped; see docs/files.md and docs/extracts.md."""

import codecs
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from tuva_dq_assets.settings.fields import AnchoredPath, Rate, Section, Text, one_or_many


def _date_format(value: str) -> str:
    if not all(re.search(f"%-?[{letters}]", value) for letters in ("Yy", "mbB", "d")):
        raise ValueError('it must hold a year, a month and a day, as "%m/%d/%Y" does')
    return value


def _encoding(value: str) -> str:
    try:
        "".encode(value)
    except LookupError:
        raise ValueError("name one that Python knows, such as windows-1252, latin-1 or utf-16") from None
    return codecs.lookup(value).name


def _not_yamls_null(value: object) -> object:
    if value is None:
        raise ValueError('YAML reads a bare NULL as no value, so write "NULL"')
    return value


def _within_the_folder(value: str) -> str:
    if PurePosixPath(value).is_absolute() or ".." in PurePosixPath(value).parts:
        raise ValueError("it must name files within `files.dir`, as CLAIMS_*.txt does")
    return value


def _paired(value: object) -> object:
    """A name alone stands for a column that both sides have."""
    if isinstance(value, dict):
        return value
    return {str(name): str(name) for name in (value if isinstance(value, list | tuple) else [value])}


def _numbered(value: str) -> str:
    if value.count("*") != 1:
        raise ValueError("it must have one * where the line's number stands, as PAID_AMT_* does")
    return value


Texts = Annotated[tuple[Text, ...], BeforeValidator(one_or_many), Field(min_length=1)]
NullValue = Annotated[Text, BeforeValidator(_not_yamls_null)]
Pattern = Annotated[Text, AfterValidator(_within_the_folder)]


class Reading(Section):
    """What `files` says for all files, and an entry for its own."""

    date_format: Annotated[Text, AfterValidator(_date_format)] | None = None
    encoding: Annotated[Text, AfterValidator(_encoding)] = "utf-8"
    first_birth_year: Annotated[int, Field(ge=1850, le=2100)] | None = None
    """The first of the hundred years that a birth's two-digit year stands for."""
    null_values: Annotated[tuple[NullValue, ...], BeforeValidator(one_or_many)] | None = None
    """Even an empty list says that the user has decided."""
    quoted: bool | None = None
    """Unset, quotes enclose fields, but a field that reads as several rows is refused."""
    trailer: Literal["records", "records and header", "lines", "unchecked"] | None = None
    """What a trailer counts. Unset, it counts records, and a file need not have one."""


class Series(Reading):
    """The files of one layout."""

    match: Pattern
    sheet: Text | None = None
    layout: AnchoredPath | None = None
    """A CSV that names the columns of files that have no header."""


class Join(Series):
    """Further files, whose columns an entry can map too."""

    using: Annotated[dict[Text, Text], BeforeValidator(_paired), Field(min_length=1)]
    """For each of the entry's columns, the column of these files that must equal it."""
    name: Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")] | None = None
    where: Text | None = None
    across: Text | None = None
    """SQL that numbers a key's rows. They become one row, whose columns end in `_1`, `_2` and so on."""
    order: Texts | None = None
    """Of a key's rows in all these files, only the one with the highest is joined."""
    optional: bool = False
    """Says that a row without a partner is no fault."""


class Versions(Section):
    """Of the claims that share `of`, only the lines with the highest `order` are loaded."""

    of: Texts
    order: Texts
    void: Text | None = None
    add: bool = False
    """Says that a version's amounts are changes, so that those of all versions are added up."""


class Entry(Series):
    """The files of one layout, and how their rows become those of an input table."""

    join: Annotated[tuple[Join, ...], BeforeValidator(one_or_many)] = ()
    lines: dict[Text, Annotated[Text, AfterValidator(_numbered)]] = Field(default_factory=dict)
    """For lines that lie side by side, a name for each series of numbered columns."""
    where: Text | None = None
    versions: Versions | None = None
    repeats: Literal["keep", "latest", "claim", "add", "months", "all", "roster"] = "keep"
    month: Text | None = None
    """The contract's date column by which `repeats: months` goes."""
    file_order: Literal["name", "date"] = "name"
    """Whether the files follow each other in the order of their names, or of the dates in their names."""
    amounts: Literal["dollars", "cents"] = "dollars"
    may_shrink: bool = False
    """Says that a later file may have under half of the rows that it replaces, or an archive lack its file."""
    person_may_change: bool = False
    """Says that a claim may be sent again for another person."""
    max_paid_twice: Rate = 0.02
    """The share of a file's dollars that may be for services which are paid more than once."""
    questions: dict[str, Text] = Field(default_factory=dict)
    """Each is under the name of the entry's key, or of the column, that answers it."""
    ask_when: dict[str, Text] = Field(default_factory=dict)
    """For a question that matters only once some row is of a kind, the SQL that says so."""
    hold_when: dict[str, Text] = Field(default_factory=dict)
    """By what it would mean, SQL for a row that would undo what `map` proved."""
    repeats_proved: Literal["latest", "claim", "add", "months", "roster"] | None = None
    """While `repeats` has this value, it is `map`'s and no answer, and every load proves it again."""
    unread: Annotated[tuple[Text, ...], BeforeValidator(one_or_many)] = ()
    """Columns, and words in the names of files, that look like markers but are known to decide no total."""
    columns: Annotated[dict[str, Text | None], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.join or self.lines) and not self.columns:
            raise ValueError("with `join` or `lines`, `columns` must say which column feeds which")
        if self.month and self.repeats != "months":
            raise ValueError("`month` is for `repeats: months`")
        if any(each.across and {*(each.order or ())} - {"file_date"} for each in self.join):
            raise ValueError("beside `across`, a join's `order` can only be `file_date`")
        return self


def open_questions(entry: Entry, is_met: Callable[[str], bool] = lambda _: False) -> Iterator[tuple[str, str]]:
    """Yields the reason and the next step for each question whose key the entry lacks. Even a null is an answer.

    `is_met` says whether any row meets a condition of `ask_when`.
    """
    for key, question in entry.questions.items():
        is_answered = key in entry.model_fields_set or key in (entry.columns or {})
        if not is_answered and (key not in entry.ask_when or is_met(entry.ask_when[key])):
            yield (
                f"the mapping of {entry.match} has an open question. {question}",
                f"Give that entry in tuva_dq.yml its `{key}`: take the `#` off one of the lines under the question.",
            )


class FilesSettings(Reading):
    dir: AnchoredPath | None = None
    max_reject_rate: Rate = 0.01
    tables: dict[str, Annotated[tuple[Entry, ...], BeforeValidator(one_or_many)]] = Field(default_factory=dict)
    ignore: Annotated[tuple[Pattern, ...], BeforeValidator(one_or_many)] = ()

    def completed(self, entry: Entry) -> Entry:
        """Returns the entry with what it takes from `files`, and its joins with what they take from it."""
        entry = entry.model_copy(update=_inherited(self, entry))
        joins = (
            each.model_copy(update=_inherited(entry, each) | {"name": each.name or f"join{place}"})
            for place, each in enumerate(entry.join, start=1)
        )
        return entry.model_copy(update={"join": tuple(joins)}) if entry.join else entry


def _inherited(outer: Reading, inner: Reading) -> dict[str, object]:
    return {name: getattr(outer, name) for name in Reading.model_fields if name not in inner.model_fields_set}
