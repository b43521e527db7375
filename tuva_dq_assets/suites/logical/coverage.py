"""The match of a claim with its enrollment, in parts, so that causes can say which of them fails."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from sqlglot import exp

from tuva_dq_assets.contract.model import DATA_SOURCE
from tuva_dq_assets.engine.rule import Rule
from tuva_dq_assets.engine.view import sql
from tuva_dq_assets.suite.evidence import Part
from tuva_dq_assets.warehouse.sql import Expression

COVERED = "no_matching_eligibility_span"
MEMBER = ("person_id", "member_id", "payer", "plan")


def parts_of(covered: Rule, keys: Sequence[str], day: str) -> Iterator[Part]:
    """`covered` is not bound yet, and matches on `keys`. `day` is its date. No record fails in two parts."""

    def part(columns: Sequence[str], words: str, *conditions: Expression) -> Part:
        return Part(columns, words, replace(covered, fails_when=exp.not_(exp.and_(*conditions))))

    yield part(
        [day], f"eligibility has this {_listed(keys)}, but no span of theirs covers the month of {day}", _is_known(keys)
    )
    if len(keys) == 1:
        yield part(keys, "the person is not in eligibility at all", exp.not_(_is_known(keys)))
        return
    person, member = _is_known(MEMBER[:1]), _is_known(MEMBER[1:2])
    yield part(MEMBER[:2], "the person is not in eligibility at all", exp.not_(person), exp.not_(member))
    yield part(MEMBER[:1], "member_id is enrolled, but under another person_id", exp.not_(person), member)
    earlier = [exp.not_(_is_known(keys))]
    for names in (MEMBER[3:], MEMBER[2:3], MEMBER[1:2], MEMBER[2:], MEMBER[1:]):
        matches = _is_known([name for name in MEMBER if name not in names])
        words = f"the person is enrolled, but {_listed(names)} differ{'' if names[1:] else 's'}"
        yield part(names, words, matches, *earlier)
        earlier.append(exp.not_(matches))


def undated(covered: Rule, keys: Sequence[str]) -> Rule:
    return replace(covered, fails_when=exp.not_(_is_known(keys)))


def without(covered: Rule, names: Collection[str]) -> Rule:
    """So that those columns need not match."""
    fails_when = covered.fails_when.copy()
    for listing in fails_when.find_all(exp.Tuple, exp.Select):
        listing.set("expressions", [each for each in listing.expressions if each.name not in names])
    return replace(covered, fails_when=fails_when)


def _is_known(names: Sequence[str]) -> Expression:
    listed = ", ".join([*names, DATA_SOURCE])
    return sql(f"({listed}) IN (SELECT {listed} FROM eligibility)")


def _listed(names: Collection[str]) -> str:
    *others, last = names
    return " and ".join(filter(None, [", ".join(others), last]))
