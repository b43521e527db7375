"""A true set of claims, sent as a payer might under each convention, loads as that truth.

The payer here is plain Python, and knows nothing of the loader.
"""

import random
from dataclasses import dataclass, replace
from decimal import Decimal

import pytest

from tuva_dq_assets_tests.support.loader import deliver, load

MONTHS, NEW_CLAIMS, MOST_LINES = 4, 12, 4
SEEDS = (1, 2, 3)


@dataclass(frozen=True)
class Row:
    claim: str
    line: int
    member: str
    day: str
    code: str
    cents: int
    original: str = ""
    sequence: int = 0
    status: str = "P"


def history(chance, *, loses_lines=True):
    """Returns the payer's true claims at the end of each month. Any may be changed, or voided and so be gone."""
    states, claims = [], {}

    def line(claim, number, member, day):
        return Row(claim, number, member, day, str(chance.randrange(10_000, 99_999)), chance.randrange(1, 300_000))

    for month in range(1, MONTHS + 1):
        claims = dict(claims)
        for name in chance.sample(sorted(claims), len(claims) // 3):
            first, count = claims[name][0], len(claims[name])
            count = chance.randint(0 if loses_lines else count, max(count, MOST_LINES))
            claims[name] = [line(name, number + 1, first.member, first.day) for number in range(count)]
        for place in range(NEW_CLAIMS):
            name, member, day = f"00{month}{place:02}", f"m{chance.randrange(9)}", f"2024-{month:02}-{place + 13}"
            claims[name] = [line(name, number + 1, member, day) for number in range(chance.randint(1, MOST_LINES))]
        claims = {name: lines for name, lines in claims.items() if lines}
        states.append(claims)
    return states


def changes(states):
    """Yields, for each month, the claims that differ from the month before: their old lines and their new."""
    for before, after in zip([{}, *states], states, strict=False):
        names = sorted({*before, *after})
        yield [(before.get(name, []), after.get(name, [])) for name in names if before.get(name) != after.get(name)]


def negated(rows, **others):
    return [replace(row, cents=-row.cents, **others) for row in rows]


def changed_lines(states):
    return [[row for old, new in month for row in new if row not in old] for month in changes(states)]


def whole_claims(states):
    """A claim that is gone comes once more, as denied."""
    return [[row for old, new in month for row in new or [replace(old[0], status="D")]] for month in changes(states)]


def reversals(states):
    return [[row for old, new in month for row in (*negated(old), *new)] for month in changes(states)]


def snapshots(states):
    return [[row for lines in state.values() for row in lines] for state in states]


def windows(states):
    """Each file starts with the earliest month of service in which something changed."""
    starts = (min((old or new)[0].day[:7] for old, new in month) for month in changes(states))
    return [[row for row in rows if row.day >= start] for rows, start in zip(snapshots(states), starts, strict=True)]


def numbered(states, rows_of):
    """Each version has a claim number of its own, and names the original. Sequences go past 9."""
    return [
        [
            replace(row, claim=f"{row.claim}-{month}", original=row.claim, sequence=month + 8) if old else row
            for old, new in changed
            for row in rows_of(old, new)
        ]
        for month, changed in enumerate(changes(states))
    ]


def new_versions(states):
    return numbered(states, lambda old, new: new or negated(old, status="V"))


def differences(states):
    """A version has every line of the claim as it now is, with what it pays more than before."""

    def rows_of(old, new):
        before = {row.line: row.cents for row in old}
        return [replace(row, cents=row.cents - before.get(row.line, 0)) for row in new]

    return numbered(states, rows_of)


VERSIONS = {"of": "ORIG_NBR", "order": "ADJ_SEQ", "void": "CLM_STS = 'V'"}
CONVENTIONS = {
    changed_lines: {"repeats": "latest"},
    whole_claims: {"repeats": "claim", "where": "CLM_STS <> 'D'"},
    reversals: {"repeats": "add"},
    snapshots: {"repeats": "all"},
    windows: {"repeats": "months"},
    new_versions: {"versions": VERSIONS},
    differences: {"versions": VERSIONS | {"add": True}},
}
OF_THE_HEADER, OF_THE_LINE = "CLM_NBR|MBR_ID|SVC_DT|ORIG_NBR|ADJ_SEQ|CLM_STS", "LINE_NBR|PROC_CD|PD_AMT"


def written(cents, chance):
    amount = Decimal(abs(cents)) / 100
    return chance.choice(
        [f"-{amount}", f"({amount:,.2f})", f"{amount}-"] if cents < 0 else [f"{amount}", f"${amount:,.2f}"]
    )


def header_of(row):
    return f"{row.claim}|{row.member}|{row.day}|{row.original}|{row.sequence}|{row.status}"


def flat(month, rows, chance):
    lines = (f"{header_of(row)}|{row.line}|{row.code}|{written(row.cents, chance)}" for row in rows)
    deliver(f"CLM_2024{month:02}.txt", f"{OF_THE_HEADER}|{OF_THE_LINE}", *lines, f"TRAILER|{len(rows)}")
    return {}


def headers_and_lines(month, rows, chance):
    deliver(f"CLM_2024{month:02}.txt", OF_THE_HEADER, *dict.fromkeys(map(header_of, rows)))
    lines = (f"{row.claim}|{row.line}|{row.code}|{written(row.cents, chance)}" for row in rows)
    deliver(f"LINE_2024{month:02}.txt", f"CLM_NBR|{OF_THE_LINE}", *lines)
    return {"join": [{"match": "LINE_*", "using": ["CLM_NBR"]}]}


def side_by_side(month, rows, chance):
    claims = {}
    for row in rows:
        cells = claims.setdefault((header_of(row), row.cents < 0 and not row.original), MOST_LINES * ["|0.00"])
        cells[row.line - 1] = f"{row.code}|{written(row.cents, chance)}"
    names = (f"PROC_{place}|PD_{place}" for place in range(1, MOST_LINES + 1))
    lines = ("|".join([header, *cells]) for (header, _), cells in claims.items())
    deliver(f"CLM_2024{month:02}.txt", "|".join([OF_THE_HEADER, *names]), *lines)
    return {"lines": {"PROC_CD": "PROC_*", "PD_AMT": "PD_*"}}


@pytest.mark.parametrize(("seed", "shape"), list(zip(SEEDS, (flat, headers_and_lines, side_by_side), strict=True)))
@pytest.mark.parametrize("convention", CONVENTIONS)
def test_the_truth_comes_back_and_every_row_and_cent_is_accounted_for(convention, shape, seed):
    chance = random.Random(f"{convention.__name__} {seed}")
    states = history(chance, loses_lines=convention not in (changed_lines, differences))
    files = convention(states)
    for month, rows in enumerate(files, start=1):
        settings = shape(month, chance.sample(rows, len(rows)), chance)
    columns = {
        "claim_id": "CLM_NBR",
        "claim_line_number": "line_number" if shape is side_by_side else "LINE_NBR",
        "person_id": "MBR_ID",
        "claim_start_date": "SVC_DT",
        "hcpcs_code": "PROC_CD",
        "paid_amount": "PD_AMT",
        "data_source": "'payer'",
    }
    result = load({"match": "CLM_*", "columns": columns, **settings, **CONVENTIONS[convention]})

    shown = (
        "split_part(claim_id, '-', 1), claim_line_number, person_id, claim_start_date::text, hcpcs_code, paid_amount"
    )
    truth = [(row.claim, row.line, row.member, row.day, row.code, row.cents / 100) for row in snapshots(states)[-1]]
    assert result.rows(shown) == sorted(truth)
    sent = [row for rows in files for row in rows]
    assert len(sent) > len(truth)
    assert sum(rows for rows, _ in result.totals.values()) == len(sent)
    assert sum(round(100 * paid) for _, paid in result.totals.values()) == sum(row.cents for row in sent)
    assert result.told["load_holds"] == []
