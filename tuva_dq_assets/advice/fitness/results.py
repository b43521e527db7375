"""The required marts as results. The others raise no alarm: their causes have raised their own."""

from collections.abc import Iterator

from tuva_dq_assets.advice.fitness.evidence import tables_by_source
from tuva_dq_assets.advice.fitness.records import FITNESS, Fitness
from tuva_dq_assets.contract.mart_homes import marts_by_name
from tuva_dq_assets.contract.marts import catalog, has_claims
from tuva_dq_assets.names import source_name
from tuva_dq_assets.results.checks import Subject
from tuva_dq_assets.results.extents import Fit
from tuva_dq_assets.results.vocabulary import Severity, Status
from tuva_dq_assets.settings import Request
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.result import GATE_IS_CLOSED, NOT_RUN, Read, Result

KIND = "fitness"
STOPPED = "the run stopped after the gate"

_STATUSES = {Fit.NOT_USABLE: Status.FAIL, Fit.NOT_EVALUATED: Status.NOT_EVALUATED}


def fitness_results(read: Read, request: Request) -> Iterator[Result]:
    """Each goes by the name that the settings give it, so that an upgrade of Tuva renames no check or incident."""
    rows = {(each.mart, each.data_source): each for each in read(FITNESS)}
    unrun = "there is no such source" if rows else NOT_RUN
    for name, source in dict.fromkeys(_required(read, request)):
        unknown = Fitness(source, name, Fit.NOT_EVALUATED, None, None, unrun)
        row = max((rows.get((mart, source), unknown) for mart in marts_of(name)), key=lambda each: each.status.rank)
        # The verdict is reached before the rows that say so are stored.
        yield _result(name, row, STOPPED if request.structural_only and row.reason == NOT_RUN else row.reason)


def marts_of(name: str) -> tuple[str, ...]:
    """`report` does not validate the settings, so a name that no version has stands for itself, and has no rows."""
    return marts_by_name().get(name, (name,))


def asset_check_name(name: str) -> str:
    """Dagster allows no dot."""
    return name.replace(".", "_")


def has_check(context: Context, subject: Subject) -> bool:
    required = (each for each in context.plan.request.fitness.require if each.mart == subject.check_name)
    return any(subject.kind != KIND or each.source in (None, subject.data_source) for each in required)


def _required(read: Read, request: Request) -> Iterator[tuple[str, str | None]]:
    """A clinical feed is not held to a mart that is made from claims, unless no source has any."""
    tables = tables_by_source(read) if request.fitness.require and read(FITNESS) else {}
    for each in request.fitness.require:
        is_clinical = all(
            mart in catalog().marts and catalog().marts[mart].without_claims for mart in marts_of(each.mart)
        )
        able = [name for name, own in tables.items() if is_clinical or has_claims(own)]
        # The sources that have claims may be those that were left out.
        able = able if able or request.only_sources else list(tables)
        if tables and each.source is None:
            yield from ((each.mart, name) for name in able)
        else:
            yield each.mart, each.source


def _result(name: str, row: Fitness, reason: str | None) -> Result:
    status = _STATUSES.get(row.status, Status.PASS)
    observed = reason if status is Status.NOT_EVALUATED else ": ".join(filter(None, [row.status, reason]))
    return Result(
        *(KIND, name, None, row.data_source, status, Severity.ERROR, observed, "It is `usable` or `caution`."),
        # The release waits for a step that has not run, and a closed gate has its own alarm.
        is_required=reason not in (NOT_RUN, GATE_IS_CLOSED),
        asset_check=asset_check_name(name),
        note=str(row.status) if row.data_source is None else f"{row.status} for {source_name(row.data_source)}",
    )
