"""What a run that could evaluate leaves for people and scripts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.history.records import MartStatus
from tuva_dq_assets.names import some, source_name
from tuva_dq_assets.results.causes import CAUSES
from tuva_dq_assets.results.checks import Change, Incident, Kind
from tuva_dq_assets.results.extents import EXCEL, QUARANTINE
from tuva_dq_assets.results.gate import ABSENT_SOURCES
from tuva_dq_assets.results.lineage import Lineage
from tuva_dq_assets.results.mapping import MAPPED_COLUMNS, REFUSED_FILES, SHOWN_TOTALS, RefusedFile
from tuva_dq_assets.results.structural import MATRIX
from tuva_dq_assets.results.ties import CONTROL_TOTAL
from tuva_dq_assets.results.vocabulary import Record, Relation, Results, RunStatus, Severity
from tuva_dq_assets.results.wording import care_in_words, sentence
from tuva_dq_assets.settings import Request
from tuva_dq_assets.suite.blaming import filtered_table
from tuva_dq_assets.suite.headline import Headline
from tuva_dq_assets.suite.priority import Priority, Urgency
from tuva_dq_assets.suite.ranking import ranked
from tuva_dq_assets.suite.result import Result, run_result
from tuva_dq_assets.suite.suite import Judged, Suite
from tuva_dq_assets.suite.usability import Usability

_IN_THE_DEMO = "Outside the demo, it would hold the release."


@dataclass
class Outcome:
    status: RunStatus
    request: Request
    suites: Sequence[Suite]
    relations: Results
    """All that may be shown."""
    samples: Results = field(default_factory=dict)
    """Apart, so that nothing but `--json` comes upon them."""
    changes: Sequence[Change] = ()
    only_source: str | None = None
    mart_changes: Sequence[MartStatus] = ()
    incidents: Sequence[Incident] = ()

    def rows(self, relation: Relation[Record]) -> Sequence[Record]:
        return self.relations[relation]

    @cached_property
    def by_suite(self) -> list[Judged]:
        return [suite.judged(self.rows, self.request, self.only_source) for suite in self.suites]

    @cached_property
    def results(self) -> list[Result]:
        """A result that has no owner of its own has its source's."""
        owners = {each.name: each.owner for each in self.request.sources if each.owner}
        own = (
            replace(each, owner=owners[each.data_source]) if not each.owner and each.data_source in owners else each
            for judged in self.by_suite
            for each in judged.results
        )
        return [run_result(self.status), *own]

    @property
    def is_tested(self) -> bool:
        return any(each.failed_count is not None and each.tested_count is not None for each in self.results)

    def incident_of(self, priority: Priority) -> Incident | None:
        """Returns the open one, which has the owner and the note."""
        result, ongoing = priority.result, (each for each in self.incidents if not each.closed_at)
        own = (each for each in ongoing if (each.key == result.key if result else each.place == priority.place))
        return next(own, None)

    @property
    def unopened(self) -> list[Incident]:
        """Returns the incidents that a note would open, for the things to fix that no check fails for."""
        owners, run = {each.name: each.owner for each in self.request.sources}, self.status
        return [
            Incident(
                *(Kind.NOTED, *each.place, Severity.INFO, Severity.INFO, run.as_of, run.run_id, None),
                observed=each.sentences[0],
                owner=owners.get(str(each.data_source)),
                is_screened=True,
            )
            for each in self.priorities
            if not (each.result or each.fix)
        ]

    def is_rid_of(self, noted: Incident) -> bool:
        """Only a load's faults can be told without judging the source's marts, which a closed gate prevents."""
        if noted.check_name in (QUARANTINE, EXCEL):
            sources = {each.data_source for each in self.rows(MATRIX)}
        else:
            sources = {each.data_source for each in self.headlines if each.is_judged}
        is_judged = any(noted.data_source in (None, each) for each in sources)
        return is_judged and all(each.place != noted.place for each in self.priorities)

    def owner_of(self, priority: Priority, now: datetime) -> str:
        """Says whose it is and what was noted, if either is known. Without an incident, it is its source's owner's."""
        if incident := self.incident_of(priority):
            words = f"{sentence(incident.owner or 'None')} {care_in_words(replace(incident, owner=None), now)}"
            return words if incident.owner or incident.note else ""
        owner = next((each.owner for each in self.request.sources if each.name == priority.data_source), None)
        return sentence(owner) if owner and self.only_source is None else ""

    @cached_property
    def headlines(self) -> list[Headline]:
        return [each for judged in self.by_suite for each in judged.headlines]

    @cached_property
    def usability(self) -> Usability:
        return Usability.of(self.headlines)

    @cached_property
    def priorities(self) -> list[Priority]:
        own = (each for judged in self.by_suite for each in judged.suite.priorities(judged))
        ordered = ranked(own, self.results, self.rows(CAUSES), self.lineage, theirs_alone=self.only_source is not None)
        loads, rules = self.rows(SHOWN_TOTALS), self.request.rules
        ordered = [replace(each, filtered_table=filtered_table(each, loads, rules)) for each in ordered]
        return [
            replace(each, stakes=f"{each.stakes} {_IN_THE_DEMO}".strip())
            if self.request.demo and each.check_name == CONTROL_TOTAL and each.urgency is not Urgency.HOLDS
            else each
            for each in ordered
        ]

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.rows(MAPPED_COLUMNS))

    @property
    def refused_files(self) -> list[RefusedFile]:
        return [each for each in self.rows(REFUSED_FILES) if each.run_id == self.status.run_id]

    def require_source(self, source: str | None) -> None:
        known = {each.data_source for each in self.rows(MATRIX)}
        known |= {each.data_source for each in self.rows(ABSENT_SOURCES)}
        known |= {each.data_source for each in self.refused_files if each.data_source is not None}
        known |= {each.data_source for each in self.results if each.data_source and each.kind != Kind.SOURCE}
        if source is not None and source not in known:
            names = some(sorted(map(source_name, known)), 10)
            raise TuvaDqError(f"The last results have no source {source!r}.", f"They have: {names}.")
