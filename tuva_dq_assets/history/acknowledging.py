"""`history acknowledge`: puts a note on open incidents."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from difflib import get_close_matches

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.history.history import History
from tuva_dq_assets.history.records import INCIDENTS
from tuva_dq_assets.names import some
from tuva_dq_assets.results.checks import Incident
from tuva_dq_assets.results.wording import subject_in_words

MAX_NOTE_LENGTH = 500
_MOST_NAMED = 5


def add_note(
    history: History,
    unopened: Sequence[Incident],
    check: str,
    source: str | None,
    table: str | None,
    note: str,
    now: datetime,
) -> list[Incident]:
    """Returns the incidents that have it now. It replaces an earlier note, and opens those of the `unopened`."""
    if not 0 < len(note := " ".join(note.split())) <= MAX_NOTE_LENGTH:
        raise TuvaDqError(f"A note has 1 to {MAX_NOTE_LENGTH} characters, and this has {len(note):,}.", "Reword it.")
    incidents = history.readable.read(INCIDENTS)
    ongoing = [each for each in incidents if not each.closed_at]
    opened = {each.place for each in ongoing}
    ongoing += {each.key: each for each in unopened if each.place not in opened}.values()
    of_check = [each for each in ongoing if each.check_name == check]
    chosen = [each for each in of_check if source in (None, each.data_source) and table in (None, each.table_name)]
    if of_check and not chosen:
        others = some(list(map(subject_in_words, of_check)), _MOST_NAMED)
        raise TuvaDqError(f"No open incident of {check} has that source and table.", f"The open ones are: {others}.")
    if not chosen:
        # Logical tests are many, and mostly small.
        ordered = sorted(ongoing, key=lambda each: ("__" in each.check_name, -each.severity.rank))
        names = list(dict.fromkeys(each.check_name for each in ordered if source in (None, each.data_source)))
        hint = f"These checks have one: {some(names, _MOST_NAMED)}." if names else "`history show` lists any that are."
        if nearest := get_close_matches(check, names, n=1):
            hint = f"The nearest is {nearest[0]}."
        raise TuvaDqError(f"No incident of {check} is open.", hint)
    noted = {each: replace(each, note=note, acknowledged_at=now) for each in chosen}
    history.replace_incidents([*(each for each in incidents if each not in noted), *noted.values()])
    return list(noted.values())
