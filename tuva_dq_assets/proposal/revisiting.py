"""Proves or asks the `repeats` of saved entries, since a first delivery cannot show what a second one does."""

from pathlib import Path

from tuva_dq_assets.contract.model import DOMAIN_OF_TABLE, Contract
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.discovery import find_files
from tuva_dq_assets.proposal.saving import with_findings
from tuva_dq_assets.proposal.settling import settle_saved
from tuva_dq_assets.proposal.wording import told
from tuva_dq_assets.settings import Request


def revisit(text: str, folder: Path, request: Request, contract: Contract) -> tuple[str, dict[str, list[str]]]:
    """Returns the settings' text with what is added to it, and lines to tell by their title."""
    blocks: dict[str, list[str]] = {}
    batches = find_files(folder, DOMAIN_OF_TABLE, request.files).batches if request.files.tables else {}
    for table in (each for each in contract.tables if request.files.tables.get(each.name)):
        for place, batch in enumerate(batches[table.name]):
            entry, title = batch.entry, f"{batch.entry.match}, which is saved as {table.name}"
            if not entry.columns or not batch.parts[1:] or "repeats" in {*entry.model_fields_set, *entry.questions}:
                continue
            try:
                found = settle_saved(table, batch, request)
            except TuvaDqError as error:
                blocks[title] = [f"Its files could not be read whole. {error.cause} {error.next_step}"]
                continue
            if found:
                longer = with_findings(text, table.name, place, found)
                by_hand = [] if longer else ["Add that yourself: the entry is laid out so that it can take no line."]
                text, blocks[title] = longer or text, [*told(found), *by_hand]
    return text, blocks
