"""What can be done about a check that fails, with which `explain` ends."""

import json
from collections.abc import Iterator

from rich.text import Text

from tuva_dq_assets.history.history import History
from tuva_dq_assets.history.records import INCIDENTS
from tuva_dq_assets.names import printable
from tuva_dq_assets.report.commands import acknowledging, suggestion
from tuva_dq_assets.report.layout import Paragraph, Part
from tuva_dq_assets.suite.outcome import Outcome


def remedies(outcome: Outcome, history: History, check: str, source: str | None) -> Iterator[Part]:
    """They are for one source, so there are none if the check is something to fix in several."""
    of_source = [each for each in outcome.priorities if source in (None, each.data_source)]
    own = [each for each in of_source if each.check_name == check]
    # What no check fails for is explained by its mart or its table.
    own = own or [each for each in of_source if not (each.result or each.fix) and check in each.explained_by[:1]]
    if len({each.data_source for each in own}) != 1 or (source := own[0].data_source) is None:
        return
    ongoing = (each for each in (*history.readable.read(INCIDENTS), *outcome.unopened) if not each.closed_at)
    incident = next((each for each in ongoing if each.place == own[0].place), None)
    is_asked = any(each.is_asked for each in own)
    steps = {
        "Ask the payer": is_asked and suggestion("report", "--source", source, "-o", "letter.html"),
        "Say who is fixing it": incident and acknowledging(incident),
    }
    lines: list[Part] = [Paragraph(f"{words}: {command}", indent=2) for words, command in steps.items() if command]
    is_waivable = any(check in suite.waivable for suite in outcome.suites)
    # Without its months, a waiver would also hide the next failure of this check.
    if is_waivable and (months := own[0].result and own[0].result.months):
        where = f"source: {json.dumps(source, ensure_ascii=False)}, tables: [{own[0].table_name}], check: {check}"
        waiver = f"waivers:\n  - {{{where}, months: [{months[0]:%Y-%m}, {months[1]:%Y-%m}], reason: TEXT}}"
        lines += [Paragraph("Or accept it, in the settings:", indent=2), Text(printable(waiver), "cyan")]
    yield from (Text("What you can do", "bold"), *lines) if lines else ()
