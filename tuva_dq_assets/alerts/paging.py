"""A run opens at most one PagerDuty incident, which is resolved when all that it told of is closed or waived."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from more_itertools import flatten

from tuva_dq_assets.alerts.channels import Answer, fits, send, service_of
from tuva_dq_assets.alerts.message import Alert, Message, message
from tuva_dq_assets.results.checks import Incident, Kind
from tuva_dq_assets.results.vocabulary import Severity, State
from tuva_dq_assets.settings import Channel

if TYPE_CHECKING:
    from apprise import Apprise

_ERRORS = "error"
"""In place of a run's id: runs that cannot evaluate share one incident."""
_RESOLVED = Message("", "resolved", "success")


def is_pager(service: "Apprise") -> bool:
    """A URL with a `dedup` or an `action` of its own is sent to as any other channel is."""
    (plugin,) = service
    return (getattr(plugin, "action", None), getattr(plugin, "dedup", "")) == ("trigger", None)


def page(channel: Channel, results: str, alert: Alert, offer: Callable[["Apprise", Message], Answer]) -> Answer:
    """Each event may be sent twice, so after any failure all are."""

    def service(action: str, run_id: str) -> "Apprise":
        (plugin,) = made = service_of(channel)
        vars(plugin).update(action=action, dedup=f"tuva-dq-{results}-{run_id}")
        return made

    least = Severity(channel.min_severity)
    if any(send(service("resolve", each), _RESOLVED) is not Answer.TAKEN for each in runs_to_resolve(alert, least)):
        return Answer.BUSY
    trigger = service("trigger", _ERRORS if alert.run.state is State.ERROR else alert.run.run_id)
    opening = replace(alert, changes=[each for each in alert.changes if not each.turn.closes])
    worded = message(opening, least, partial(fits, trigger))
    return offer(trigger, worded) if worded else Answer.TAKEN


def open_by_run(incidents: Iterable[Incident]) -> dict[str, Severity]:
    """For each run, the present severity of the worst open incident that it announced. A waiver makes that `info`."""
    mildest_first = sorted((each for each in incidents if not each.closed_at), key=lambda each: each.severity.rank)
    return {run_id: each.severity for each in mildest_first for run_id in _announcing_runs(each)}


def eased_runs(before: Iterable[Incident], after: Iterable[Incident]) -> dict[str, Severity]:
    """The entries of `open_by_run(before)` that are milder or gone afterwards."""
    still_open = open_by_run(after)
    failing_checks = (each for each in before if each.kind != Kind.RUN)
    return {
        run_id: severity
        for run_id, severity in open_by_run(failing_checks).items()
        if run_id not in still_open or still_open[run_id].rank < severity.rank
    }


def runs_to_resolve(alert: Alert, least: Severity) -> Iterator[str]:
    """The runs that paged a channel of that `min_severity`, and have nothing left open that would page it."""
    closed = [each.incident for each in alert.changes if each.turn.closes]
    if any(each.kind == Kind.RUN for each in closed):
        yield _ERRORS
    announced = (each for each in closed if each.kind != Kind.RUN and each.worst_severity.rank >= least.rank)
    eased = (run_id for run_id, severity in alert.eased.items() if severity.rank >= least.rank)
    for run_id in dict.fromkeys([*flatten(map(_announcing_runs, announced)), *eased]):
        if alert.still_open is not None and (
            run_id not in alert.still_open or alert.still_open[run_id].rank < least.rank
        ):
            yield run_id


def _announcing_runs(incident: Incident) -> list[str]:
    return [run_id for run_id in (incident.opened_run_id, incident.escalated_run_id) if run_id]
