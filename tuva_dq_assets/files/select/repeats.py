"""`repeats`: what a later file does to the rows of earlier ones."""

from collections.abc import Sequence

from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import DATA_SOURCE
from tuva_dq_assets.files.quarantine import POSITION
from tuva_dq_assets.files.select.mapping import BoundEntry
from tuva_dq_assets.files.select.steps import (
    FILE_ORDER,
    Doubt,
    Steps,
    aliased,
    comparable,
    descending,
    flag,
    over,
    where,
)
from tuva_dq_assets.files.statements import filled
from tuva_dq_assets.warehouse.sql import Expression, is_null, literal, quoted

VOID = "tuva_dq_void"
"""1 for a row that `versions.void` holds for, and else 0."""
PAID, LINE_NUMBER = "paid_amount", "claim_line_number"
_QUANTITIES = ("service_unit_quantity", "quantity", "days_supply")

_NEGATED = Doubt(
    "would be replaced by their own paid amount, negated, or by another negative one, and the total would be too low.",
    "If a later file holds reversals or changes, set `repeats: add`. If a column marks a voided claim, use `versions`.",
)
_OTHER_PERSON = Doubt(
    "would be replaced by another person's, or merged with it, and so be lost.",
    "If the files reuse claim numbers, add what tells them apart, such as the year, to claim_id. "
    "If the payer does move claims between people, set `person_may_change: true`.",
)
_OTHER_SERVICE = Doubt(
    "would be replaced by another service of their claim, since no column of the files numbers the lines.",
    "If a claim is sent again whole, set `repeats: claim`. "
    "If later files add to it, set `repeats: keep` and `claim_line_number: line_number`.",
)
_GOES_ON = Doubt(
    "would be replaced by further lines of their claim, which a later file numbers on from the earlier ones.",
    "If later files add lines to a claim, or are parts of one delivery, set `repeats: latest`. "
    "If the payer numbers a resent claim's lines anew, set `claim_line_number: line_number`.",
)
_SENT_TWICE = Doubt(
    "repeat a key, a paid amount and a paid date, with no reversal between, and `repeats: add` would count them twice.",
    "If the files overlap, leave the copies out with `where` or `files.ignore`. "
    "If they are separate payments, map the paid_date or the claim_line_number that tells them apart.",
)
_IS_NEGATED = """
    next_paid < 0 AND paid > 0 OR next_paid = -paid AND paid <> 0
    OR next_reversed = -paid AND paid > 0 AND next_paid <> 0 AND next_row_count <= 2 * row_count
"""
"""The last is a reversal with its replacement, but not with the original, which would make three times the rows."""


def money(value: Expression) -> Expression:
    """Returns the amount as a decimal, whose sums are exact in any order."""
    return exp.cast(value, "decimal(28, 6)")


def amounts(steps: Steps) -> list[str]:
    return [name for name in steps.values if name.endswith("_amount")]


def source_of(steps: Steps) -> Expression:
    """Returns the row's source, by which files replace each other. Unlike the column, it is never null."""
    return filled("COALESCE(CAST($source AS TEXT), '')", source=steps.values.get(DATA_SOURCE))


def replace_by_key(steps: Steps, bound: BoundEntry) -> None:
    """Adds `latest` or `claim`. Only the keys are sorted, which costs far less than the rows would."""
    whole_claim, values = bound.entry.repeats == "claim", steps.values
    key = {f"key_{place}": each for place, each in enumerate(_key(steps, bound, with_line=not whole_claim))}
    is_telling = exp.and_(steps.counts, quoted(VOID).eq(0))
    paid = where(is_telling, money(values.get(PAID, exp.null())))
    facts = {
        "row_count": filled("COUNT(*)"),
        "paid": exp.Sum(this=paid),
        "reversed": exp.Sum(this=where(paid < 0, paid)),
    }
    doubts = {_NEGATED: filled(_IS_NEGATED)}
    if whole_claim and LINE_NUMBER in values:
        numbers = where(is_telling, values[LINE_NUMBER])
        facts |= {"first_line": exp.Min(this=numbers), "last_line": exp.Max(this=numbers.copy())}
        doubts[_GOES_ON] = filled("next_first_line > last_line")
    identities = {} if bound.entry.person_may_change else {"person_id": _OTHER_PERSON}
    if not whole_claim and (line := bound.columns.get(LINE_NUMBER)) and line.sql.find(exp.Window):
        identities |= {"hcpcs_code" if "hcpcs_code" in values else "ndc_code": _OTHER_SERVICE}
    for name in (each for each in identities if each in values):
        facts[name] = exp.Max(this=comparable(values[name]))
        doubts[identities[name]] = exp.column(name).neq(exp.column(f"next_{name}"))

    named = {**key, "file_order": quoted(FILE_ORDER)}
    sendings = exp.select(*(value.as_(name) for name, value in (named | facts).items())).from_(steps.last)
    sendings = sendings.where(steps.stands).group_by(*named.values())
    following = (
        over(exp.Lead(this=exp.column(name)), map(exp.column, key), [exp.column("file_order")]).as_(f"next_{name}")
        for name in facts
    )
    successions = exp.select("*", *following).from_(steps.beside("sendings", sendings))
    marks = {f"tuva_dq_doubt_{place}": flag(each) for place, each in enumerate(doubts.values())}
    superseded = exp.select(*(exp.column(name).as_(f"tuva_dq_{name}") for name in named), *aliased(marks))
    superseded = superseded.from_(steps.beside("successions", successions)).where("next_row_count > 0")
    # A null key equals no other.
    is_superseded = exp.and_(*(value.eq(exp.column(f"tuva_dq_{name}", "superseded")) for name, value in named.items()))
    found = exp.not_(is_null(exp.column("tuva_dq_file_order", "superseded")))
    steps.doubts |= {
        doubt: exp.and_(steps.counts, quoted(mark).eq(1)) for doubt, mark in zip(doubts, marks, strict=True)
    }
    _join_back(steps, steps.beside("superseded", superseded), is_superseded, found, [*marks])


def _join_back(steps: Steps, table: exp.Table, on: Expression, found: Expression, marks: Sequence[str]) -> None:
    for column in on.find_all(exp.Column):
        if not column.table:
            column.set("table", steps.last.this.copy())
    everything, is_replaced = exp.Column(this=exp.Star(), table=steps.last.this), "tuva_dq_resent"
    rows = exp.select(everything, *map(quoted, marks), flag(found).as_(is_replaced, quoted=True)).from_(steps.last)
    steps.then("repeats", rows.join(table, on=on, join_type="left"))
    steps.replaced.append(quoted(is_replaced))


def add_up(steps: Steps, bound: BoundEntry) -> None:
    """Adds `add`. A key's sums go to the row that last opened it: its first, or the one after a full reversal."""
    values, key = steps.values, _key(steps, bound, with_line=True)
    summed = [name for name in values if name in (*amounts(steps), *_QUANTITIES)]
    (takes_part,) = steps.adding(
        "addends", adds=flag(exp.and_(steps.counts, *(exp.not_(is_null(each)) for each in key)))
    )
    line, paid = [takes_part, *key], money(exp.func("coalesce", values.get(PAID, exp.null()), literal(0)))
    # Within a file, a reversal comes before its replacement.
    order = [quoted(FILE_ORDER), paid, quoted(POSITION)]
    so_far = over(exp.Sum(this=paid), line, order)
    so_far.set("spec", exp.WindowSpec(kind="ROWS", start="UNBOUNDED", start_side="PRECEDING", end="CURRENT ROW"))
    is_negative = exp.or_(exp.false().eq(exp.true()), *(values[name] < 0 for name in summed))
    opens, copies, unreversed, is_reversed, net, *sums = steps.adding(
        "sums",
        opens=flag(exp.and_(so_far.eq(paid), paid >= 0)),
        copies=over("COUNT(*)", [*line, paid, *(values[name] for name in values if name == "paid_date")]),
        unreversed=over(exp.Sum(this=exp.Sign(this=paid.copy())), [*line, exp.Abs(this=paid.copy())]),
        is_reversed=over(exp.Max(this=flag(is_negative)), line),
        net=over(exp.Sum(this=paid), line),
        **{f"sum_{name}": over(exp.Sum(this=money(values[name])), line) for name in summed},
    )
    if "person_id" in values and not bound.entry.person_may_change:
        people = [over(extreme(this=comparable(values["person_id"])), line) for extreme in (exp.Min, exp.Max)]
        steps.doubts[_OTHER_PERSON] = exp.and_(takes_part.eq(1), people[0].neq(people[1]))
    is_surplus = exp.or_(exp.Abs(this=unreversed) > 1, net < 0)
    steps.doubts[_SENT_TWICE] = exp.and_(takes_part.eq(1), copies > 1, paid.neq(0), is_surplus)
    place = over(
        "ROW_NUMBER()", line, [descending(opens), descending(where(opens.eq(1), order[0])), descending(paid), order[2]]
    )
    is_gone = exp.and_(takes_part.eq(1), net.eq(0), is_reversed.eq(1))
    is_merged = exp.and_(takes_part.eq(1), exp.not_(is_gone), place > 1)
    gone, merged = steps.adding("repeats", gone=flag(is_gone), merged=flag(is_merged))
    for name, total in zip(summed, sums, strict=True):
        values[name] = moved(values[name], total, exp.and_(takes_part.eq(1), gone.eq(0)), merged.eq(1))
    steps.voided.append(gone)
    steps.replaced.append(merged)


def moved(own: Expression, total: Expression, takes_part: Expression, gives: Expression) -> Expression:
    """Returns an amount once a group's are all on the row that stays, so that no dollar is counted twice."""
    template = "CASE WHEN $takes_part THEN CASE WHEN $gives THEN 0 ELSE $total END ELSE $own END"
    return filled(template, takes_part=takes_part, gives=gives, total=total, own=own)


def _key(steps: Steps, bound: BoundEntry, *, with_line: bool) -> list[Expression]:
    columns = [each for each in bound.table.columns if each.is_primary_key and (with_line or each.name != LINE_NUMBER)]
    values = {each: steps.values.get(each.name, exp.cast(exp.null(), "text")) for each in columns}
    return [comparable(value) if each.family is Family.STRING else value for each, value in values.items()]
