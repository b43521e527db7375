"""Where DuckDB's connection departs from the DB-API.

duckdb-engine covers this too, but loading it, with PostgreSQL's dialect, takes a tenth of a short run.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import duckdb
from sqlalchemy.engine.default import DefaultDialect, DefaultExecutionContext


@dataclass
class _Cursor:
    """DuckDB's own are new connections, outside this one's transaction and settings."""

    connection: Any

    def __getattr__(self, name: str) -> Any:
        return getattr(self.connection, name)

    def close(self) -> None:
        pass


class _OnTheConnection(DefaultExecutionContext):
    def create_cursor(self) -> Any:
        return _Cursor(self.connection.connection.driver_connection)


class DuckDBDialect(DefaultDialect):
    execution_ctx_cls = _OnTheConnection

    def do_begin(self, dbapi_connection: Any) -> None:
        dbapi_connection.begin()

    def do_rollback(self, dbapi_connection: Any) -> None:
        # A commit that fails has already ended the transaction.
        with suppress(duckdb.TransactionException):
            dbapi_connection.rollback()
