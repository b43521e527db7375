"""Opens what earlier runs have stored, for the commands that measure nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.history.history import History
from tuva_dq_assets.pipeline.location import Location, locate
from tuva_dq_assets.pipeline.status import last_status
from tuva_dq_assets.pipeline.turns import turn
from tuva_dq_assets.results import RunStatus
from tuva_dq_assets.settings import Request
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.store import Store


@dataclass(frozen=True)
class Stored:
    location: Location
    warehouse: Warehouse
    store: Store
    history: History


def require_results(stored: Stored) -> RunStatus:
    if not (status := last_status(stored.store)):
        raise TuvaDqError(
            f"There are no results in {stored.location.output_schema} of {stored.location.address}.",
            "Run `tuva-dq run` or `tuva-dq check` first, with the same options.",
        )
    return status


@contextmanager
def opened(request: Request, *, writes: bool = False) -> Iterator[Stored]:
    """Waits for a run that is going, so that two runs' results are never mixed."""
    location = locate(request, builds=False)
    with turn(replace(location, files=None), request), Warehouse(location.address, read_only=not writes) as warehouse:
        schema = location.output_schema
        yield Stored(location, warehouse, Store(warehouse, schema), History(warehouse, schema))
