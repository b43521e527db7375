"""Finds the claim's and the person's id by how their values repeat, where no name says which they are."""

from collections.abc import Iterator, Sequence

from tuva_dq_assets.lexicon.targets import targets_of
from tuva_dq_assets.lexicon.words import name_of
from tuva_dq_assets.names import some
from tuva_dq_assets.proposal.choices import Choice, Proposal, Question, as_sql
from tuva_dq_assets.proposal.naming import telling_words

_LEAST_DISTINCT = 10


def find_identifiers(proposal: Proposal) -> None:
    def is_open(*targets: str) -> bool:
        return proposal.has(targets[0]) and not {*targets} & {*proposal.choices, *proposal.questions}

    rows, line = proposal.layout.first_rows, proposal.column("claim_line_number")
    candidates = list(_unclaimed(proposal))
    if is_open("claim_id"):
        unique = [name for name in candidates if len({(row[name], line and row[line]) for row in rows}) == len(rows)]
        _settle(proposal, "claim_id", unique, f"{'with ' + line + ' it' if line else 'it'} tells all rows apart")
    if is_open("member_id", "person_id"):
        others = [name for name in candidates if name != proposal.column("claim_id") and _may_be_a_persons(name)]
        repeated = [name for name in others if len({row[name] for row in rows}) < len(rows)]
        is_claims = proposal.has("claim_id")
        evidence = "it is an id that every row has" + (", and that repeats" if is_claims else "")
        _settle(proposal, "member_id", repeated if is_claims else others, evidence)


def _unclaimed(proposal: Proposal) -> Iterator[str]:
    """Ids that every row has, of which the name does not say whose they are."""
    layout, taken = proposal.layout, {choice.column for choice in proposal.choices.values()}
    telling = telling_words(targets_of(proposal.table).values())
    for name in layout.columns:
        words, cells = name_of(name).words, {row[name] for row in layout.first_rows}
        is_id = "id" in words and not words & telling and name not in taken
        if is_id and None not in cells and len(cells) >= _LEAST_DISTINCT and min(len(str(each)) for each in cells) > 3:
            yield name


def _may_be_a_persons(name: str) -> bool:
    return not name_of(name).words & {"claim", "line", "provider", "facility", "pharmacy", "record"}


def _settle(proposal: Proposal, target: str, columns: Sequence[str], evidence: str) -> None:
    if columns[1:]:
        proposal.questions[target] = Question(
            f"No name says, but it may be {some(columns, 6)}.", [*map(as_sql, columns)][:6]
        )
    elif columns:
        proposal.choices[target] = Choice(as_sql(columns[0]), columns[0], f"its name says nothing, but {evidence}")
