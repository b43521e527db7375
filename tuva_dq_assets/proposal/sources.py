"""Names each proposal's data source, and makes the tables of one source agree."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from more_itertools import map_reduce

from tuva_dq_assets.contract.model import DATA_SOURCE
from tuva_dq_assets.lexicon.words import lexicon, name_of
from tuva_dq_assets.proposal.choices import Choice, Proposal, as_text
from tuva_dq_assets.settings import FilesSettings

_JOINED_BY = ("payer", "plan")


def name_sources(proposals: Sequence[Proposal], source: str | None, folder: str, settings: FilesSettings) -> None:
    """Without a `source`, it is guessed: from the files' names, from the one saved source, or from the `folder`."""
    saved = _saved_sources(settings)
    is_cms = all(each.known_as for each in proposals)
    fallback = next(iter(saved)) if len(saved) == 1 else as_text("medicare" if is_cms else folder)
    named = {as_text(source): proposals} if source else _by_own_word(proposals) or {fallback: proposals}
    for name, own in named.items():
        if source or not all(DATA_SOURCE in each.choices for each in own):
            for proposal in own:
                proposal.choices[DATA_SOURCE] = Choice(name, doubt="" if source else "no column or `--source` names it")
        for target in _JOINED_BY:
            _agree(own, target, name, saved.get(name, {}).get(target))
        _agree_on_people(own)


def sources_left(source: str, settings: FilesSettings, present: Collection[str]) -> Iterator[str]:
    """Says which of the tables that had their files already are not named `source`."""
    if unmapped := sorted({*present} - {*settings.tables}):
        yield (
            f"`--source` left {', '.join(unmapped)}: files in the contract's columns load with the `data_source` "
            f"that they hold. Unless that is {source}, they are another source's."
        )
    saved = [
        f"{table} ({entry.match})"
        for table, own in settings.tables.items()
        for entry in own
        if (entry.columns or {}).get(DATA_SOURCE) != as_text(source)
    ]
    if saved:
        yield f"`--source` left the saved entries of {', '.join(saved)}. To rename those, edit their `data_source`."


def _saved_sources(settings: FilesSettings) -> dict[str, dict[str, str]]:
    """By the fixed text that names each, the other fixed texts of its entries."""
    saved: dict[str, dict[str, str]] = {}
    for entry in (entry for own in settings.tables.values() for entry in own):
        fixed = {name: sql for name, sql in (entry.columns or {}).items() if sql and re.fullmatch("'([^']|'')*'", sql)}
        if DATA_SOURCE in fixed:
            saved.setdefault(fixed[DATA_SOURCE], {}).update(fixed)
    return saved


def _by_own_word(proposals: Sequence[Proposal]) -> Mapping[str, Sequence[Proposal]]:
    """ACME_CLAIMS and BETA_CLAIMS are two sources, but EDW_CLAIMS and HR_MEMBERS may well be one."""
    named = map_reduce(proposals, lambda each: next(_own_words(each), ""))
    tables = [table for own in named.values() for table in {each.table.name for each in own}]
    is_telling = "" not in named and (len(named) == 1 or len(tables) > len({*tables}))
    return {as_text(word): own for word, own in named.items()} if is_telling else {}


def _own_words(proposal: Proposal) -> Iterator[str]:
    """Those of its files' names that say nothing of claims."""
    stem = re.sub(r"\.\w+(\.gz)?$", "", proposal.layout.match)
    for word in () if proposal.known_as else re.findall(r"[^\W\d_]{3,}", stem):
        if not name_of(word).words <= {*lexicon().meanings}:
            yield word


def _agree(proposals: Sequence[Proposal], target: str, source: str, saved: str | None) -> None:
    """Claims find their enrollment by payer and plan, so a column for one is of use only if every table has it."""
    having = [each for each in proposals if each.has(target)]
    for proposal in having if saved or not all(target in each.choices for each in having) else ():
        proposal.questions.pop(target, None)
        unused = proposal.column(target)
        doubt = f"{unused} fits, but not every table has such a column" if unused else "no column names it"
        proposal.choices[target] = Choice(saved or source, doubt=doubt)


def _agree_on_people(proposals: Sequence[Proposal]) -> None:
    """Were the person an id of its own in one table and the member's id in another, no claim would find its person."""
    having = [each for each in proposals if each.column("person_id") and each.column("member_id")]
    distinct = [each for each in having if each.column("person_id") != each.column("member_id")]
    for proposal in distinct if len(distinct) < len(having) else ():
        doubt = f"{proposal.column('person_id')} fits, but not every table has such a column"
        proposal.choices["person_id"] = replace(proposal.choices["member_id"], doubt=doubt)
