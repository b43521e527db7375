"""No output of `diff` gives the amounts of 1 to 10 people: not on a side, not as a change, not by subtraction."""

import random
from collections import Counter
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from tuva_dq_assets_tests.diff.oracle import diff, line, store


def said(base, this):
    return diff(base, this, "--markdown", "comment.md").stdout + Path("comment.md").read_text()


@pytest.mark.parametrize(("people", "is_shown"), [(10, False), (11, True)])
def test_the_amounts_of_a_few_people_are_withheld(base, duck, people, is_shown):
    for database, paid in ((base, 70), (duck, 77)):
        store(database, [line(f"c{n}", person_id=f"p{n % people}", paid_amount=Decimal(paid)) for n in range(20)])
    text = said(base, duck)
    assert [figure in text for figure in ("1,540", "140", "$140")] == [is_shown] * 3
    assert ("withheld" in text) != is_shown
    amounts = (1400, 1540) if is_shown else (None, None)
    assert diff(base, duck, "--json").rows("months") == [("a", "medical_claim", "2024-05-01", *amounts)]


@pytest.mark.parametrize("engine", ["duck", "postgres"])
def test_one_changed_claim_is_withheld_even_if_every_id_changes_too(engine, base, request):
    store(base, [line(f"c{n}") for n in range(50)])
    after = [line(f"new{n}") for n in range(50)]
    store(this := request.getfixturevalue(engine), [after[0] | {"paid_amount": Decimal(37_223)}, *after[1:]])
    text = said(base, this)
    assert [figure for figure in ("37,123", "$37K", "42,123") if figure in text] == []
    assert diff(base, this, "--json").rows("months") == [("a", "medical_claim", "2024-05-01", None, None)]


@pytest.mark.slow
def test_a_year_is_shown_if_its_months_together_change_for_enough_people(base, duck):
    before = [line(f"c{n}", claim_start_date=date(2024, n % 12 + 1, 5)) for n in range(240)]
    store(base, before)
    store(duck, [each | {"paid_amount": Decimal(150)} for each in before[:12]] + before[12:])
    assert "raises 2024 paid by $600" in said(base, duck)
    assert {row[3:] for row in diff(base, duck, "--json").rows("months")} == {(None, None)}


@pytest.mark.slow
def test_a_year_less_its_shown_months_is_never_of_a_few_people(base, duck):
    chance, sides = random.Random(11), ([], [])
    for source in map(str, range(15)):
        for month in range(1, 5):
            people, changed = chance.choice([1, 10, 15, 15, 30, 30]), chance.choice([0, 0, 1, 10, 30, 30])
            for person in range(people):
                values = {"person_id": f"p{person}", "claim_start_date": date(2024, month, 5)}
                paid = Decimal(chance.randint(1, 9999))
                for records, amount in zip(
                    sides, (paid, paid + (person < changed) * chance.randint(1, 99)), strict=True
                ):
                    records.append(line(f"{month}-{person}", source, paid_amount=amount, **values))
    for database, records in zip((base, duck), sides, strict=True):
        store(database, records)
    text, months = said(base, duck), diff(base, duck, "--json").rows("months")

    shown = Counter()
    for source in map(str, range(15)):
        own = [pair for pair in zip(*sides, strict=True) if pair[0]["data_source"] == source]
        public = {row[2] for row in months if row[0] == source and row[3] is not None}
        by_month = [(old["claim_start_date"].strftime("%Y-%m-01"), old, new) for old, new in own]
        derived = [[each for each in by_month if each[0] == month] for month in public]
        if has_year := f"| {source} | medical" in "".join(
            row for row in text.splitlines() if "2024" in row and "withheld" not in row
        ):
            derived += [by_month, [each for each in by_month if each[0] not in public]]
        for records in derived:
            people = {old["person_id"] for _, old, _ in records}
            changed = {old["person_id"] for _, old, new in records if old != new}
            assert not {len(people), len(changed)} & {*range(1, 11)}, source
        shown.update(months=len(public), years=has_year)
    assert min(shown.values()) >= 5
