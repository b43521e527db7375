"""`run_status`, also for an attempt that fails before it has a plan."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

from tuva_dq_assets.contract.model import tables_of
from tuva_dq_assets.errors import LockedError, TuvaDqError, foreseen
from tuva_dq_assets.pipeline.ledger import EVIDENCE
from tuva_dq_assets.pipeline.location import locate, turn
from tuva_dq_assets.pipeline.withdrawal import withdrawn
from tuva_dq_assets.results import RUN_STATUS, Gate, RunStatus, State
from tuva_dq_assets.settings import Request
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.store import Store


def last_status(store: Store) -> RunStatus | None:
    return next(iter(store.read_afresh(RUN_STATUS)), None)


def mark_failed(store: Store, run_id: str, error: TuvaDqError) -> None:
    """Closes the gate of an earlier run. Its domains stay, for the next run to be compared with."""
    if last := last_status(store):
        now = datetime.now(UTC)
        failed = replace(
            last,
            run_id=run_id,
            state=State.ERROR,
            gate=Gate.CLOSED,
            stages="",
            started_at=now,
            finished_at=now,
            message=error.cause,
        )
        store.put({RUN_STATUS: [failed]})
        store.publish()
        store.put({**withdrawn(store, (), Gate.CLOSED, tables_of(last.domains.split(","))), EVIDENCE: []})
        store.publish()


def record_failure(request: Request, run_id: str, error: TuvaDqError, *, builds: bool) -> None:
    """Where the results can still be found; where they cannot, `error` already says why."""
    if request.no_publish or isinstance(error, LockedError):
        return
    with suppress(TuvaDqError, OSError):
        location = locate(request, builds=builds)
        with turn(location, request), Warehouse(location.address) as warehouse:
            mark_failed(Store(warehouse, location.output_schema), run_id, error)


@contextmanager
def recording_failure(request: Request, run_id: str, *, builds: bool) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        record_failure(request, run_id, foreseen(error), builds=builds)
        raise
