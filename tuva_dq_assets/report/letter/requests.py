"""One request for each cause: what we received, what we expected, in which files and months, and what to send."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tuva_dq_assets.contract.model import DOMAIN_OF_TABLE
from tuva_dq_assets.engine.view import ELIGIBILITY
from tuva_dq_assets.names import counted, some
from tuva_dq_assets.report.letter.words import in_their_words, service_months, table_in_words, with_month_names, wording
from tuva_dq_assets.results.extents import ABSENT, COPIES, RECORDS
from tuva_dq_assets.results.lineage import Lineage
from tuva_dq_assets.results.ties import CONTROL_TOTAL, LEFT_OUT
from tuva_dq_assets.results.wording import sentence
from tuva_dq_assets.settings import RuleSettings, RuleType
from tuva_dq_assets.suite.priority import Priority

UNTOLD = "Records that do not pass one of our checks."
MOST_FILES = 8
_RULE, _HAVE_SQL = "rule", (RuleType.EXPRESSION, RuleType.CUSTOM_SQL)
_MOST_FIELDS = 6

FilesOf = Callable[[str], Mapping[str, frozenset[int]]]
"""Returns the payer's own files of a table, each with the service months that it holds."""


@dataclass(frozen=True)
class Sender:
    """What the letter knows of its source, beside the faults."""

    files_of: FilesOf
    rules: Sequence[RuleSettings] = ()
    lineage: Lineage = field(default_factory=lambda: Lineage(()))
    row_counts: Mapping[str, int] = field(default_factory=dict)
    """By table."""
    names_another: Callable[[str], bool] = lambda _: False
    """Whether a text has another source's name in it. A shared file may be named so, and a rule may list it."""


@dataclass(frozen=True)
class Request:
    table: str | None
    title: str
    received: str
    size: str
    expected: str
    files: Sequence[str]
    months: str
    send: str


def requests_of(priorities: Sequence[Priority], sender: Sender) -> list[Request]:
    """The priorities are one source's."""
    causes = by_cause(priorities)
    return [_request(own, _overlaps(own[0], causes), sender) for own in causes]


def by_cause(priorities: Sequence[Priority]) -> list[list[Priority]]:
    """What would come right with the files that another asks for joins its request. Nothing is left out."""
    asked = [each for each in priorities if each.is_asked]
    causes = list[list[Priority]]()
    # A rule says less about why than a test or a finding does, and a total that is off says least.
    for each in sorted(asked, key=lambda each: (each.check_name == CONTROL_TOTAL, _is_of_a_rule(each))):
        if cause := next((own for own in causes if _goes_with(each, own[0])), None):
            cause.append(each)
        else:
            causes.append([each])
    return sorted(causes, key=lambda own: min(map(asked.index, own)))


def _goes_with(later: Priority, earlier: Priority) -> bool:
    is_within = bool(later.months) and later.months <= earlier.months
    if later.check_name == CONTROL_TOTAL:
        is_of_records = earlier.aspect in (RECORDS, COPIES) and earlier.check_name != CONTROL_TOTAL
        return later.table_name == earlier.table_name and is_within and is_of_records
    are_as_many = bool(later.tested_count and earlier.tested_count) and later.record_count == earlier.record_count
    return _shares_a_field(later, earlier) and (is_within or (_is_of_a_rule(later) and are_as_many))


def _shares_a_field(later: Priority, earlier: Priority) -> bool:
    """No rule stands for another fault, since its words may have to be withheld."""
    is_alike = bool(_fields(later)) and _fields(later)[:1] == _fields(earlier)[:1]
    return is_alike and later.table_name == earlier.table_name and not _is_of_a_rule(earlier)


def _overlaps(priority: Priority, causes: Sequence[Sequence[Priority]]) -> dict[int, Priority]:
    """Returns the requests, by number, that ask for a rule's field in some of the rule's months."""
    return {
        number: other
        for number, (other, *_) in enumerate(causes, 1)
        if _is_of_a_rule(priority) and _shares_a_field(priority, other) and priority.months & other.months
    }


def _is_of_a_rule(priority: Priority) -> bool:
    return bool(priority.result and priority.result.kind == _RULE)


def _rule(priority: Priority, sender: Sender) -> RuleSettings | None:
    return next((each for each in sender.rules if _is_of_a_rule(priority) and each.name == priority.check_name), None)


def _fields(priority: Priority) -> list[str]:
    theirs = [name for names in priority.file_columns for name in names.split(", ")]
    return list(dict.fromkeys(theirs or priority.columns))


def _request(cause: Sequence[Priority], overlaps: Mapping[int, Priority], sender: Sender) -> Request:
    priority = cause[0]
    if rest := priority.months.difference(*(each.months for each in overlaps.values())):
        priority = replace(priority, months=rest)
    entries, fields = wording().requests, _fields(priority)
    entry = entries["other"] | entries[next(each for each in _entry_names(priority, sender) if each in entries)]
    months, those_months = service_months(priority.months)
    form = re.search(r" are not (.+?)(?: from \d| in \d|[.,])", priority.problem)
    terms = {
        "records": " and ".join(map(table_in_words, str(priority.table_name or "").split(", "))),
        "some": "your" if _fails_all(priority) else "some",
        "field": next(iter(fields), "a field"),
        "fields": some(fields, _MOST_FIELDS) or "that",
        "months": those_months,
        "match": _match(priority, sender.lineage),
        "form": form[1] if form else "as their code system writes them",
        "applies": wording().applies_to.get(next(iter(priority.columns), ""), "wherever the field applies"),
    }
    title, expected, send = (
        re.sub(" (?=[ ,])", "", entry[part].format(**terms)) for part in ("title", "expected", "send")
    )
    title = title if fields and title.startswith(fields[0]) else title[0].upper() + title[1:]
    told = [*dict.fromkeys(_received(each, sender) for each in cause), entry["remark"]]
    size = _size(priority, list(overlaps), sender) if not entry["remark"] else ""
    files = _files(priority, sender)
    return Request(priority.table_name, title, " ".join(filter(None, told)), size, expected, files, months, send)


def _entry_names(priority: Priority, sender: Sender) -> Iterator[str]:
    """Yields those of `wording.yml` that may word it, the most fitting first."""
    rule, result = _rule(priority, sender), priority.result
    if priority.check_name == CONTROL_TOTAL:
        is_partly_ours = any(each in priority.problem.lower() for each in LEFT_OUT)
        yield "control_total, partly ours" if is_partly_ours else CONTROL_TOTAL
    if table := priority.filtered_table:
        yield "records, perhaps filtered" if table == priority.table_name else "enrolled, perhaps filtered"
    if _is_never_filled(priority):
        yield "never filled"
    if rule:
        # The words for a range refer to limits that must have been told.
        yield _RULE if rule.type is RuleType.RANGE and _received(priority, sender) == UNTOLD else f"{rule.type} rule"
        yield _RULE
    yield from (priority.check_name, priority.aspect)
    general = "nulls" if result and result.is_about_nulls else "test" if priority.tested_count else "other"
    yield general if _fields(priority) else "whole"


def _is_never_filled(priority: Priority) -> bool:
    return priority.check_name == ABSENT and "is never filled" in priority.problem


def _fails_all(priority: Priority) -> bool:
    return bool(priority.tested_count) and priority.record_count == priority.tested_count


def _match(priority: Priority, lineage: Lineage) -> str:
    """Returns what a claim shares with its enrollment, without what our mapping makes up for either."""
    source, tables = priority.data_source, (priority.table_name, ELIGIBILITY)
    sent = [name for name in ("payer", "plan") if not any(lineage.our_part(source, each, [name]) for each in tables)]
    *others, last = lineage.names(source, priority.table_name).get("member_id", "member id"), *sent
    return " and ".join(filter(None, [", ".join(others), last]))


def _size(priority: Priority, overlapping: Sequence[int], sender: Sender) -> str:
    if priority.check_name == CONTROL_TOTAL or not (priority.record_count or priority.paid_amount):
        return ""
    if _is_never_filled(priority) and (count := sender.row_counts.get(str(priority.table_name))):
        return f"{counted(count, 'record')}, which is all that we hold."
    if not overlapping:
        return priority.size
    # Its dollars would be those of the other request once more.
    records = replace(priority, paid_amount=None).size.removesuffix(".")
    numbers = " and ".join(map(str, overlapping))
    return f"{records}, counting those that request{'s' if overlapping[1:] else ''} {numbers} may put right."


def _received(priority: Priority, sender: Sender) -> str:
    # A rule's SQL and values are the team's own, and could name a patient.
    rule = _rule(priority, sender)
    if rule and (rule.type in _HAVE_SQL or any(name.endswith("_id") for name in priority.columns)):
        return UNTOLD
    text = " ".join(_sentences(priority)) or UNTOLD
    if _is_of_a_rule(priority):
        # Our own words name no source, though a short name may be one of those words.
        return UNTOLD if sender.names_another(text) else text
    if priority.fix:
        return text if text.startswith("missing") else text[0].upper() + text[1:]
    if priority.is_a_test and priority.tested_count and text != UNTOLD:
        is_a_word = re.match(r"[A-Z][a-z]*(?= )", text) and not text.startswith(tuple(_fields(priority)))
        among = "In all the records that we tested" if _fails_all(priority) else "In some records"
        text = f"{among}, {text[0].lower() if is_a_word else text[0]}{text[1:]}"
    text = text.replace("this member, payer and plan", f"the same {_match(priority, sender.lineage)}")
    return " ".join(filter(None, [with_month_names(text), _proven(priority)]))


def _sentences(priority: Priority) -> list[str]:
    # The gate's problems begin with their table and source.
    sentences = [priority.problem.partition(": ")[2] or priority.problem] if priority.fix else priority.sentences
    told: list[str] = []
    for words in filter(None, map(in_their_words, sentences)):
        if alike := re.fullmatch(r"Likewise: (.*)\.", words):
            said = set(re.findall(r"\w+", " ".join(told)))
            rest = ", ".join(each for each in dict.fromkeys(alike[1].split(", ")) if each not in said)
            words = rest and f"The same goes for {rest}."
        told += [sentence(words)] if words and not re.fullmatch(wording().guess, words) else []
    return told


def _proven(priority: Priority) -> str:
    """Returns what is wrong with the values, if one repair has put them all right."""
    fixes = [each.fix for each in priority.causes if each.fix and each.explained_count == each.failed_count]
    return next((words for fix in fixes for pattern, words in wording().repairs.items() if re.search(pattern, fix)), "")


def _files(priority: Priority, sender: Sender) -> list[str]:
    if priority.places or priority.table_name not in DOMAIN_OF_TABLE:
        names = list(dict.fromkeys(priority.places))
    else:
        files = sender.files_of(str(priority.table_name))
        # A month that is missing belongs in a file that has the months on both sides of it.
        names = [name for name, own in files.items() if not (priority.months and own) or _spans(own, priority.months)]
    names = [name for name in names if not sender.names_another(name)]
    return [*names[:MOST_FILES], *([f"and {len(names) - MOST_FILES:,} more"] if names[MOST_FILES:] else [])]


def _spans(held: frozenset[int], months: frozenset[int]) -> bool:
    return any(min(held) <= month <= max(held) for month in months)
