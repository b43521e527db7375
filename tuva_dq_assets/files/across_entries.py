"""What one entry sends again of another's. `repeats` and `versions` see one entry, so nothing nets it."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from tuva_dq_assets.files.holds import MANY
from tuva_dq_assets.files.paid_twice import DAYS, LEAST_CLAIMS, LEAST_PART, TELLING_APART, PaidTwice
from tuva_dq_assets.files.quarantine import FAULTS, ROWS_BEFORE
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.compiling import OUTCOME
from tuva_dq_assets.files.select.mapping import fixed_source
from tuva_dq_assets.files.select.months import END, START
from tuva_dq_assets.files.select.repeats import PAID
from tuva_dq_assets.files.statements import call, columns_or_nulls, filled, run
from tuva_dq_assets.files.tracing import CODES
from tuva_dq_assets.names import counted
from tuva_dq_assets.results.mapping import LoadHold, LoadOutcome
from tuva_dq_assets.warehouse.sql import Expression, quoted

# Layouts differ in their columns, so one that tells two services apart counts only where both have it.
# A void is bare if it took back no row of its own entry, and it has missed if the other entry lost none either.
_SHARED_SERVICES = """
    WITH lines AS (
        SELECT hash($service) AS service, $entry AS entry, $order AS file_order, claim_id AS claim, $others AS others,
            $outcome AS outcome, $paid AS amount
        FROM $rows WHERE $is_known AND $faults = ''
    ), payments AS (
        SELECT service, entry, others, max(file_order) AS file_order, max(claim) AS claim,
            SUM(amount) FILTER (WHERE outcome = $loaded) AS amount,
            bool_and(outcome = $voided) AND (min(amount) < 0 AND max(amount) > 0) IS NOT TRUE AS is_bare_void,
            bool_or(outcome <> $loaded) AS has_lost_rows
        FROM lines WHERE service IN (SELECT service FROM lines GROUP BY service HAVING min(entry) <> max(entry))
        GROUP BY service, entry, others
    ), shared AS (
        SELECT own.file_order, own.claim, own.amount, own.is_bare_void, min(other.entry) AS other_entry
        FROM payments AS own JOIN payments AS other ON own.service = other.service AND own.entry <> other.entry
        WHERE other.amount > 0 AND ($agree)
            AND (own.is_bare_void AND NOT other.has_lost_rows
                OR own.amount > 0 AND least(own.amount, other.amount) >= $part * greatest(own.amount, other.amount))
        GROUP BY own.service, own.entry, own.others, own.file_order, own.claim, own.amount, own.is_bare_void
    )
    SELECT file_order, min(other_entry), COUNT(DISTINCT claim) FILTER (WHERE is_bare_void), SUM(amount) / max(dollars)
    FROM shared LEFT JOIN (
        SELECT file_order, SUM(amount) AS dollars FROM lines WHERE outcome = $loaded AND amount > 0 GROUP BY 1
    ) USING (file_order)
    GROUP BY file_order HAVING bool_or(is_bare_void) OR COUNT(DISTINCT claim) >= $least_claims ORDER BY file_order DESC
"""
_SERVICE = "row(data_source, person_id, $day, COALESCE($code, CAST(abs($paid) AS TEXT)))"
_VOIDED_AGAIN = """
    WITH voids AS (
        SELECT hash(data_source, claim_id) AS claim, $entry AS entry, COUNT(DISTINCT $order) AS files,
            COUNT(DISTINCT $order) FILTER (WHERE $outcome = $voided) AS voided_in
        FROM $rows WHERE $outcome <> $loaded GROUP BY 1, 2
    )
    SELECT own.entry, other.entry, COUNT(*) FROM voids AS own JOIN voids AS other USING (claim)
    WHERE own.voided_in > other.files GROUP BY 1, 2 ORDER BY 1, 2
"""
_IN_BOTH_TABLES = """
    SELECT data_source, min($order), COUNT(DISTINCT claim_id) AS claims FROM (FROM $medical) AS own
    JOIN (FROM $pharmacy) AS fill USING (data_source, claim_id, person_id)
    WHERE own.paid_amount <> 0 AND fill.paid_amount <> 0 AND (own.paid_amount = fill.paid_amount OR $day = $filled_on)
    GROUP BY 1 HAVING claims >= $least_claims ORDER BY 1
"""
_SHARED_MEMBERS = """
    WITH spans AS (
        SELECT hash($member) AS member, $entry AS entry, $start AS since, COALESCE($end, 'infinity'::DATE) AS until_day
        FROM $rows WHERE $outcome = $loaded
    )
    SELECT entry, other_entry FROM (
        SELECT own.entry, other.entry AS other_entry, COUNT(DISTINCT own.member) AS shared
        FROM spans AS own JOIN spans AS other ON own.member = other.member AND own.entry <> other.entry
        WHERE own.since <= other.until_day AND other.since <= own.until_day GROUP BY 1, 2
    ) JOIN (SELECT entry, COUNT(DISTINCT member) AS members FROM spans GROUP BY 1) USING (entry)
    WHERE shared > $many * members ORDER BY 1 DESC, 2 LIMIT 1
"""
OF_A_PAYMENT = {"data_source", "person_id", "claim_id", PAID}
_AS_ONE = "If the files can be read with one mapping, give them one entry, with its `repeats` or `versions`."
_JOIN_THE_VOIDS = (
    "Take both entries out and run `tuva-dq map DIR`, which joins voids that keep their claim's id. "
    "For others, `join` them yourself, and leave their claims out with `where`."
)


def holds_across(entries: Sequence[EntryRun], staged: exp.Table, set_aside: exp.Table) -> Iterator[LoadHold]:
    """`set_aside` has the rows of all the entries that were replaced or voided, and `staged` those that stay."""
    places = [place for place, each in enumerate(entries) for _ in each.files]
    # Only a mapping is sure to give the contract's columns in their types.
    if not places or not any(each.batch.entry.columns for each in entries):
        return
    given: dict[str, object] = {
        "rows": filled("(FROM $staged UNION ALL BY NAME FROM $set_aside)", staged=staged, set_aside=set_aside),
        "entry": filled("list_extract($places, $order + 1)", places=places, order=quoted(ROWS_BEFORE)),
        "outcome": quoted(OUTCOME),
        "order": quoted(ROWS_BEFORE),
        "loaded": LoadOutcome.LOADED,
        "voided": LoadOutcome.VOIDED,
    }
    names = {each.name for each in entries[0].table.columns}
    found = [*_shared_members(entries, given)] if {START, END, "person_id"} <= names else []
    found += _shared_services(entries, names, given) if entries[1:] and names >= OF_A_PAYMENT else ()
    for entry, reason, next_step in found:
        yield LoadHold(fixed_source(entry.batch.entry), entry.table.name, reason, next_step)


def _shared_services(
    entries: Sequence[EntryRun], names: set[str], given: dict[str, object]
) -> Iterator[tuple[EntryRun, str, str]]:
    def first(columns: Sequence[str]) -> Expression:
        return call("coalesce", exp.null(), *(quoted(name) for name in columns if name in names))

    day, code, others = first(DAYS), first((*CODES, "drg_code")), [name for name in TELLING_APART if name in names]
    same = "(list_extract(own.others, $place) = list_extract(other.others, $place)) IS NOT FALSE"
    by_service = {
        "service": filled(_SERVICE, day=day, code=code, paid=quoted(PAID)),
        "is_known": filled("person_id IS NOT NULL AND $day IS NOT NULL", day=day),
        "others": exp.array(*(exp.cast(quoted(name), "text") for name in others)),
        "agree": exp.and_(exp.true(), *(filled(same, place=place) for place, _ in enumerate(others, start=1))),
    }
    # A list of voids seldom has the service's code, but has the claim's id.
    by_claim = {"service": filled("row(data_source, claim_id)"), "is_known": filled("claim_id IS NOT NULL")}
    by_claim |= {"others": exp.null(), "agree": filled("own.is_bare_void")}
    # A claim's header has none of its lines' codes, and need not have their sum. One file may pad the id.
    by_header = by_claim | {
        "service": filled("row(data_source, ltrim(CAST(claim_id AS TEXT), '0'))"),
        "others": exp.array(filled("ltrim(CAST(person_id AS TEXT), '0')")),
        "agree": exp.or_(filled(same, place=1), filled("round(own.amount, 2) = round(other.amount, 2)")),
        "part": 0,
    }
    given = given | {"paid": quoted(PAID), "faults": quoted(FAULTS), "part": LEAST_PART, "least_claims": LEAST_CLAIMS}
    database, owners = entries[0].database, {order: each for each in entries for order in each.files}
    ways = (by_service, by_claim, by_header)
    found = ((how, *row) for how in ways for row in run(database, filled(_SHARED_SERVICES, **given | how)))
    for how, order, other, voids, share in found:
        entry, theirs = owners[order], entries[other].batch.entry
        file = entry.files[order].part.name
        # An entry that looks its claims up in the other's files voids those that the other replaces.
        if voids and not _joins(entry, entries[other]):
            yield entry, f"{file} voids {counted(voids, 'claim')} that {theirs.match} still pays.", _JOIN_THE_VOIDS
            return
        if (share or 0) > max(entry.batch.entry.max_paid_twice, theirs.max_paid_twice):
            of_claims = f"{share:.1%} of the dollars in {file} are on claims whose id another file pays on too"
            twice = of_claims if how is by_header else PaidTwice(file, share)
            reason = f"{twice}. The other is in {theirs.match}, so the total may be too high."
            next_step = (
                "If one has the headers of the other's lines, `join` them in one entry. Otherwise leave one's rows "
                "out with `where`. If both were paid, raise either's `max_paid_twice`."
            )
            yield entry, reason, f"{_AS_ONE} {next_step}"
            return
    for own, other, claims in run(database, filled(_VOIDED_AGAIN, **given)):
        if _joins(entries[own], entries[other]):
            yield (
                entries[own],
                f"{counted(claims, 'claim')} of {entries[own].batch.entry.match} came in more files than "
                f"{entries[other].batch.entry.match} voids them in, and none of their payments is left.",
                "If a claim is paid anew in the delivery that voids it, change `<` to `<=` in the entry's `versions`. "
                "If the files are copies, set `repeats: claim`.",
            )


def _joins(entry: EntryRun, other: EntryRun) -> bool:
    return other.batch.entry.match in (each.match for each in entry.batch.entry.join)


def _shared_members(entries: Sequence[EntryRun], given: dict[str, object]) -> Iterator[tuple[EntryRun, str, str]]:
    key = {"person_id", *(each.name for each in entries[0].table.columns if each.is_primary_key)} - {START, END}
    query = filled(
        _SHARED_MEMBERS,
        **given,
        member=call("row", *map(quoted, sorted(key))),
        start=quoted(START),
        end=quoted(END),
        many=MANY,
    )
    for own, other in run(entries[0].database, query):
        yield (
            entries[own],
            f"{entries[own].batch.entry.match} and {entries[other].batch.entry.match} enroll many members in the same "
            "months, and one whom the later files drop would stay enrolled.",
            f"{_AS_ONE} If not, end the earlier entry's spans where the later one's files begin, in its `{END}`.",
        )


def drugs_in_both_tables(medical: Sequence[EntryRun], staged: exp.Table, pharmacy: exp.Table) -> Iterator[LoadHold]:
    """A payer's file of all claims may have the fills that its pharmacy file has too."""
    owners = {order: each for each in medical for order in each.files}
    given: dict[str, object] = {"medical": staged, "pharmacy": pharmacy, "order": exp.column(ROWS_BEFORE, "own")}
    for name, table in (("day", staged), ("filled_on", pharmacy)):
        given[name] = call("coalesce", *columns_or_nulls(medical[0].database, table, DAYS).values())
    for source, order, claims in run(medical[0].database, filled(_IN_BOTH_TABLES, **given, least_claims=LEAST_CLAIMS)):
        yield LoadHold(
            source,
            medical[0].table.name,
            f"{counted(claims, 'claim')} of {owners[order].batch.entry.match} are in pharmacy_claim too, with the same "
            "id and person, and the same amount or day. They would count twice.",
            "Leave them out of one entry with `where`, as in `where: CLM_TYP is distinct from 'RX'`.",
        )
