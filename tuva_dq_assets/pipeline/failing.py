"""The one way in which a run becomes `error`, wherever it failed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal

from tuva_dq_assets.contract.model import tables_of
from tuva_dq_assets.errors import LockedError, TuvaDqError, is_interruption, sanitize_error
from tuva_dq_assets.history.history import History
from tuva_dq_assets.history.records import INCIDENTS
from tuva_dq_assets.paths.full_disk import free_reserved_room
from tuva_dq_assets.pipeline.build_state import EVIDENCE, BuildState
from tuva_dq_assets.pipeline.finishing import Finisher, never_failing
from tuva_dq_assets.pipeline.invalidation import invalidated
from tuva_dq_assets.pipeline.lock import lock
from tuva_dq_assets.pipeline.ownership import is_unowned, other_input_layer
from tuva_dq_assets.pipeline.reading import all_relations, last_status
from tuva_dq_assets.plan.location import Location, NothingToBuildError, locate
from tuva_dq_assets.results.gate import SOURCE_STATUS
from tuva_dq_assets.results.vocabulary import RUN_STATUS, Gate, RunStatus, State
from tuva_dq_assets.settings import Request
from tuva_dq_assets.suite.result import run_result
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.store import Store


def failed_status(request: Request, run_id: str, error: TuvaDqError, started_at: datetime | None = None) -> RunStatus:
    now = datetime.now(UTC)
    start = started_at or now
    return RunStatus(run_id, State.ERROR, Gate.CLOSED, "", "", "", request.as_of or start, start, now, error.cause)


def record_error(
    finisher: Finisher, failed: RunStatus, warehouse: Warehouse | None, build: BuildState | None = None
) -> bool:
    """The caller holds the lock, or gives no `warehouse`. A run that has begun gives its `build`.

    False if the results are a later run's, and stand.
    """
    history = None
    if not finisher.request.no_publish:
        free_reserved_room(finisher.request.state)
    # If the warehouse has gone, a status that stays `running` closes the gate just as well.
    with suppress(TuvaDqError):
        if warehouse and finisher.location and not finisher.request.no_publish:
            # Stores of their own: what was about to be stored when the run failed must not be stored with it.
            schema = finisher.location.output_schema
            store, past = Store(warehouse, schema), History(warehouse, schema)
            last = last_status(store)
            if last and last.run_id != failed.run_id and (build or last.started_at > failed.started_at):
                finisher.queue(failed, [])
                with never_failing("The failed run could not be recorded"):
                    past.add_run(failed, [run_result(failed)], past.writable.read(INCIDENTS))
                return False
            if last:
                # The domains stay, for the next run to be compared with.
                _close_gate(store, replace(failed, domains=last.domains, contract=last.contract), build)
                history = past
    finisher.record_error(history, failed)
    return True


def _close_gate(store: Store, failed: RunStatus, build: BuildState | None) -> None:
    """The smallest and most urgent first: what stopped the run may be a full disk, and stop these too."""
    store.put({RUN_STATUS: [failed], SOURCE_STATUS: [], **(build.rows() if build else {}), EVIDENCE: []})
    store.publish()
    store.inspect(all_relations())
    rest = invalidated(store, {}, Gate.CLOSED, tables_of(failed.domains.split(",")), None)
    for contents in ({relation: rows for relation, rows in rest.items() if not rows}, rest):
        store.put(contents)
        store.publish()


def record_without_a_run(
    request: Request, failed: RunStatus, location: Location | None, *, if_locked: Literal["wait", "note", "raise"]
) -> bool:
    """For one that failed before it had a plan, or died. It is told even if its results cannot be reached."""
    finisher, warehouse = Finisher(request, location), None
    with ExitStack() as held:
        held.callback(finisher.deliver)
        try:
            if location and not request.no_publish:
                held.enter_context(lock(location, request, waits=if_locked == "wait"))
                store = Store(opened := held.enter_context(Warehouse(location.address)), location.output_schema)
                if not request.input_layer_moved and other_input_layer(location, store):
                    finisher.queue(failed, [])
                    return False
                # Without a plan it cannot be told whose the results of release 0.1.0 are, so a note has to do.
                warehouse = None if is_unowned(store) else opened
                if History(opened, location.output_schema).has_run(failed.run_id):
                    return False
        except (TuvaDqError, OSError) as error:
            if isinstance(error, LockedError) and if_locked == "raise":
                raise
        return record_error(finisher, failed, warehouse)


def located(request: Request, *, builds: bool) -> Location | None:
    with suppress(TuvaDqError, OSError):
        return locate(request, builds=builds)
    return None


@contextmanager
def recording_failure(request: Request, run_id: str, *, builds: bool) -> Iterator[None]:
    try:
        yield
    except NothingToBuildError as error:
        # It names no input, so it is no attempt on the results that this folder may know of.
        finisher = Finisher(request, None)
        finisher.queue(failed := failed_status(request, run_id, error), [])
        if request.report:
            finisher.outdate_report(failed)
        finisher.deliver()
        raise
    except (Exception, KeyboardInterrupt) as error:
        location = located(request, builds=builds)
        # There is no Dagster run yet for an alert to link to.
        location = location and replace(location, builds=False)
        failed = failed_status(request, run_id, sanitize_error(error))
        if isinstance(error, LockedError):
            record_error(finisher := Finisher(request, location), failed, None)
            finisher.deliver()
        else:
            # Whoever pressed Ctrl-C may have done so to stop waiting for another run.
            record_without_a_run(request, failed, location, if_locked="note" if is_interruption(error) else "wait")
        raise
