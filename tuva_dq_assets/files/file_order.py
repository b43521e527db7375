"""What `repeats` takes on trust about the files: their order, and that each is a delivery of its own."""

from itertools import combinations

from more_itertools import map_reduce
from sqlglot import exp

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.name_dates import delivery_of, names_give_order, out_of_order
from tuva_dq_assets.files.parts import Part
from tuva_dq_assets.files.quarantine import ROWS_BEFORE
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.compiling import OUTCOME
from tuva_dq_assets.files.statements import filled, run
from tuva_dq_assets.results.mapping import LoadOutcome
from tuva_dq_assets.warehouse.sql import quoted

_REPLACED_FILES = "SELECT DISTINCT $order FROM $staged WHERE $outcome = $replaced"
_SHARED = (
    "SELECT $id FROM $staged WHERE $order = $earlier INTERSECT SELECT $id FROM $staged WHERE $order = $later LIMIT 1"
)


def refuse_doubtful_files(entry: EntryRun, staged: exp.Table) -> None:
    """`staged` has the entry's rows with their outcomes. A doubt counts only where it decides a total."""
    repeats, label, files = entry.batch.entry.repeats, entry.batch.label, entry.files
    if repeats == "add":
        contents = map_reduce(
            files.values(), lambda each: each.arrival and each.arrival.digest, lambda each: each.part.name
        )
        for first, second, *_ in (names for digest, names in contents.items() if digest and names[1:]):
            raise TuvaDqError(
                f"{label}: {first} and {second} are the same file, and `repeats: add` would count it twice.",
                "List one of them in `files.ignore`.",
            )
    if repeats in ("keep", "add"):
        return
    given = {"staged": staged, "order": quoted(ROWS_BEFORE), "outcome": quoted(OUTCOME)}
    replaced = {
        order for (order,) in run(entry.database, filled(_REPLACED_FILES, **given, replaced=LoadOutcome.REPLACED))
    }
    if replaced and (pair := out_of_order([each.part for each in files.values()])):
        raise TuvaDqError(
            f"{label}: by name {pair[0].name} comes before {pair[1].name}, but it does not seem to be the older, "
            "so an older row could replace a newer one.",
            "If the dates in the names give the right order, set `file_order: date`. "
            "Otherwise rename the files or archives, as with 2024-01 and 2024-02.",
        )
    deliveries = map_reduce(files.items(), lambda each: delivery_of(each[1].part))
    siblings = (pair for own in deliveries.values() for pair in combinations(own, 2))
    ids = [name for name in ("claim_id", "person_id") if name in entry.bound.columns]
    for (order, earlier), (later_order, later) in siblings if ids and replaced else ():
        if order in replaced:
            query = filled(_SHARED, **given, id=quoted(ids[0]), earlier=order, later=later_order)
            _refuse_siblings(entry, earlier.part, later.part, is_sharing=bool(run(entry.database, query)))


def _refuse_siblings(entry: EntryRun, earlier: Part, later: Part, *, is_sharing: bool) -> None:
    """Two files of one date are parts of a delivery if they share no claim or person, and else one is a correction."""
    both, repeats = f"{entry.batch.label}: {earlier.name} and {later.name} are of one date", entry.batch.entry.repeats
    if not is_sharing and repeats in ("months", "all"):
        raise TuvaDqError(
            f"{both} and share nobody's rows. They seem to be parts of one delivery, and `repeats: {repeats}` would "
            "keep only the last.",
            "Give each part an entry of its own. If the first is wrong, list it in `files.ignore`.",
        )
    if is_sharing and not names_give_order(earlier, later):
        raise TuvaDqError(
            f"{both}, and the second would replace rows of the first, but their names do not say which is the later.",
            "List the older in `files.ignore`, or number them, as with `_1` and `_2` after the date.",
        )
