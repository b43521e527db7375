"""Settles what decides an entry's totals, by trying each answer on all its files."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from tuva_dq_assets.contract.model import Table
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.discovery import Batch
from tuva_dq_assets.files.holds import is_met
from tuva_dq_assets.files.name_dates import delivery_of, order_of, out_of_order
from tuva_dq_assets.files.parts import Part
from tuva_dq_assets.files.select.months import END
from tuva_dq_assets.proposal.adjustments import settle_denials, settle_paid_twice, settle_versions
from tuva_dq_assets.proposal.amounts import ask_about_cents, ask_about_claim_totals
from tuva_dq_assets.proposal.choices import Choice, Decision, Finding, Proposal, Setting
from tuva_dq_assets.proposal.matching import ask_about_renaming
from tuva_dq_assets.proposal.members import ask_about_the_end, settle_void_members
from tuva_dq_assets.proposal.payments import ask_about_the_payment, weigh_other_payments
from tuva_dq_assets.proposal.repeats import settle_repeats
from tuva_dq_assets.proposal.signs import notice
from tuva_dq_assets.proposal.trials import Trial, trial_of
from tuva_dq_assets.settings import Entry, Request

_DECISIVE = ("paid_amount", END)
"""Left null, these would give a wrong total of dollars or of member months, and yet pass the gate."""

log = logging.getLogger(__name__)


def settle(proposal: Proposal, request: Request, encoding: str | None, parts: Collection[Part]) -> None:
    """`parts` are all that were delivered."""
    for name in _DECISIVE:
        ask_about_renaming(proposal, name)
    ask_about_the_end(proposal)
    ask_about_the_payment(proposal)
    weigh_other_payments(proposal)
    for name in (each for each in _DECISIVE if each in proposal.questions):
        asked = proposal.questions.pop(name)
        proposal.decisions[name] = Decision(asked.text, [*map(Setting, asked.options), Setting(None, "none of them")])
    proposal.settings |= _file_order(proposal.layout.parts)
    batch = _batch(proposal, request, encoding)
    try:
        with trial_of(proposal.table, batch, request) as trial:
            for key, found in _tried(trial, _findings(proposal, trial)).items():
                _record(proposal, key, found)
    except TuvaDqError as error:
        text = (
            f"The files could not be read whole, so nothing was proved of their totals. {error.cause} {error.next_step}"
        )
        # In other tables only `repeats` is tried, which the key or a hold will ask for.
        if proposal.has("claim_id"):
            text += " Then take this entry out, and run `tuva-dq map` again."
            proposal.decisions["repeats"] = Decision(text, [Setting("keep", "every row counts")])
        else:
            log.warning("%s: %s", proposal.layout.name, text)
    if sum(part.fits(proposal.layout.match) for part in parts) > len(batch.parts):
        # Nothing is proved while one of the files cannot be read.
        proposal.settings = {key: each for key, each in proposal.settings.items() if not key.startswith("repeats")}


def settle_saved(table: Table, batch: Batch, request: Request) -> Mapping[str, Setting | Decision]:
    """Returns what to add to a saved entry that has no `repeats`, now that it has more files."""
    order = {} if "file_order" in batch.entry.model_fields_set else _file_order(batch.parts)
    entry = batch.entry.model_copy(update={key: each.value for key, each in order.items()})
    with trial_of(table, replace(batch, entry=entry), request) as trial:
        found = _tried(trial, settle_repeats(trial))
    return {**order, **found} if found else {}


def _findings(proposal: Proposal, trial: Trial) -> Iterator[Finding]:
    """Each step is tried with what the earlier ones have found."""
    yield from list(proposal.decisions.items())
    trial.trying({}).require_rows()
    noticed, versions = notice(proposal), dict[str, Setting | Decision]()
    if proposal.has("claim_id"):
        yield from ask_about_cents(proposal)
        yield from ask_about_claim_totals(proposal, trial)
        yield from settle_denials(proposal, noticed, trial)
        versions |= settle_versions(proposal, noticed, trial)
        yield from versions.items()
    elif proposal.has(END):
        yield from settle_void_members(proposal, trial)
    line = proposal.choices.get("claim_line_number")
    yield from settle_repeats(
        trial, has_made_up_lines=bool(line and not line.column and "lines" not in proposal.settings)
    )
    if proposal.column("claim_id"):
        yield from settle_paid_twice(proposal, noticed, trial, versions.get("versions"))


def _tried(trial: Trial, findings: Iterable[Finding]) -> dict[str, Setting | Decision]:
    """Until a question is answered, its first answer is assumed."""
    found = {}
    for key, each in findings:
        first = each if isinstance(each, Setting) else each.options[0]
        is_proved = first.unless and not is_met(trial.under({}), *first.unless.values())
        found[key] = first if is_proved else each
        if isinstance(each, Setting) or not each.when:
            trial.assumed[key] = first.value
    asked = {key: each for key, each in found.items() if isinstance(each, Decision) and not each.when}
    for key, decision in asked.items():
        amount = key if key.endswith("_amount") else "paid_amount"
        tries = [trial.trying({key: each.value}, amount) for each in decision.options]
        options = [
            Setting(each.value, ": ".join(filter(None, [each.remark, total])))
            for each, total in zip(decision.options, trial.in_words(tries, amount), strict=True)
        ]
        beside = " The totals take the first answer to each other question." if len(asked) > 1 else ""
        found[key] = replace(decision, text=decision.text + beside, options=options)
    return found


def _file_order(parts: Sequence[Part]) -> dict[str, Setting]:
    is_needed = out_of_order(sorted(parts, key=order_of)) and all("-" in delivery_of(each) for each in parts)
    return {"file_order": Setting("date", "the order of the names is not that of their dates")} if is_needed else {}


def _record(proposal: Proposal, key: str, found: Setting | Decision) -> None:
    proposal.decisions.pop(key, None)
    proposal.hold_when |= found.unless if isinstance(found, Setting) else {}
    if isinstance(found, Decision):
        proposal.choices.pop(key, None)
        proposal.decisions[key] = found
    elif key in proposal.choices and proposal.choices[key].sql == found.value:
        return
    elif proposal.has(key):
        proposal.choices[key] = Choice(str(found.value), note=found.remark)
    else:
        proposal.settings[key] = found


def _batch(proposal: Proposal, request: Request, encoding: str | None) -> Batch:
    layout, date_format = proposal.layout, proposal.date_format
    keys = {"sheet": layout.sheet, "encoding": encoding, "date_format": date_format and date_format.sql}
    columns = {name: each.sql for name, each in proposal.choices.items()}
    written = {name: each.value for name, each in proposal.settings.items()} | {
        name: each for name, each in keys.items() if each
    }
    entry = request.files.completed(Entry.model_validate({"match": layout.match, **written, "columns": columns}))
    own, *joined = (sorted(each.parts, key=order_of) for each in (layout, *layout.joined))
    return Batch(entry, own, layout.name, joined)
