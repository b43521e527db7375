"""One connection to a warehouse, whose errors are safe to show."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, Self, cast

import sqlalchemy as sa
from more_itertools import constrained_batches
from sqlglot import exp
from sqlglot.errors import UnsupportedError

from tuva_dq_assets.errors import QueryError, TuvaDqError, is_interruption
from tuva_dq_assets.paths.privacy import creating_privately, is_private
from tuva_dq_assets.results.vocabulary import TableName
from tuva_dq_assets.warehouse import logins
from tuva_dq_assets.warehouse.address import Address
from tuva_dq_assets.warehouse.catalog import Catalog
from tuva_dq_assets.warehouse.engines import engine_of_url
from tuva_dq_assets.warehouse.engines.base import PhysicalColumn
from tuva_dq_assets.warehouse.engines.duckdb import DAMAGE, RESTORE
from tuva_dq_assets.warehouse.sql import Expression

if TYPE_CHECKING:
    from numpy.typing import NDArray

# What an error's words show, what to do about it, and whether the run must stop.
_CAUSES = (
    (r"\bdenied\b|permission_denied|insufficient.(priv|perm)|not authorized", "Give this user the right.", True),
    (r"\b(cancell?(ed|ing)|interrupted)\b|^\w*(cancel|interrupt)", "If a timeout did this, raise it. Run again.", True),
    (DAMAGE, RESTORE, True),
    (r"no space left|disk full|file too large", "Make room on the disk, and run again.", False),
    (r"out of memory", "Give the warehouse more memory, or room to spill to disk.", False),
)
_NAMES = re.compile(r"""`[^`]*`|"[^"]*"|'\S*'|\bname:? \S+|\S+\.\S+""")
BETWEEN_STATEMENTS = ";\n\n"
# In characters. Snowflake and BigQuery take 1 MB.
_SCRIPT_LENGTH = 500_000

log = logging.getLogger(__name__)


class Warehouse:
    """Connects on first use, and again after `close`, so that dbt can have a DuckDB file in between."""

    def __init__(self, address: Address, *, read_only: bool = False, threads: int | None = 1) -> None:
        self.address = address
        self.engine = engine_of_url(address.url)
        self.threads = 1 if self.engine.is_embedded else threads or self.engine.default_threads(address)
        self._readers: list[Warehouse] = []
        self._is_abandoned = False
        self._read_only = read_only
        self._connection: sa.Connection | None = None
        self._answered_at = 0.0
        self._catalog = Catalog(self.engine, self.fetch)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Whoever has it next may change any table. A connection that holds a lock is really closed."""
        self._catalog.clear()
        while self._readers:
            self._readers.pop().close()
        if self._connection and self.engine.keeps_login and not self._connection.in_transaction():
            logins.keep(self.address, self._connection, self._answered_at)
            self._connection = None
        self._disconnect()

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            # Nothing is left to save, and a server that has gone would raise in place of the first error.
            with suppress(Exception):
                connection.close()

    @contextmanager
    def lending_readers(self, most: int) -> Iterator[Sequence["Warehouse"]]:
        """One for each thread. The first borrows this connection. After an error, their queries are stopped."""
        first = Warehouse(self.address, read_only=self._read_only)
        first._connection, self._connection = self._open(), None
        try:
            while len(self._readers) + 1 < min(most, self.threads):
                self._add_reader()
            yield [first, *self._readers]
        except BaseException:
            for reader in [first, *self._readers]:
                reader._abandon()
            self._readers.clear()
            raise
        self._connection, self._answered_at = first._connection, max(self._answered_at, first._answered_at)

    def _add_reader(self) -> None:
        reader = Warehouse(self.address, read_only=self._read_only)
        try:
            reader._open()
            self._readers.append(reader)
        except TuvaDqError:
            # As when the user may have no more connections.
            self.threads = len(self._readers) + 1

    def _abandon(self) -> None:
        """From another thread than the one that is using it."""
        self._is_abandoned = True
        if connection := self._connection:
            with suppress(Exception):
                self.engine.cancel(_driver(connection))
            with suppress(Exception):
                connection.invalidate()

    def table(self, name: TableName) -> exp.Table:
        parts = [name.database or self.engine.default_database(self.address), name.schema, name.name]
        database, schema, table = (part if name.quoted or not part else self.engine.fold(part) for part in parts)
        return exp.table_(str(table), schema, database, quoted=True)

    def existing(self, names: Sequence[TableName]) -> list[TableName]:
        """Those of `names` that are tables or views, at one query per schema."""
        return [name for name in names if self._catalog.has(self.table(name))]

    def has_schema(self, of: TableName) -> bool:
        """Asked before creating one, which takes a right that the user of an existing schema may lack."""
        table = self.table(of)
        return table.db.lower() in {name.lower() for name in self.engine.schemas(self.fetch, table)}

    def columns(self, name: TableName) -> list[PhysicalColumn]:
        return self._catalog.columns(self.table(name))

    def fetch_once(self, query: exp.Query) -> Sequence[Sequence[Any]]:
        """For what does not change during a run, such as a code set."""
        return self._catalog.fetch_once(query)

    def fetch(self, query: Expression) -> Sequence[Sequence[Any]]:
        return self.fetch_named(query)[1]

    def fetch_named(self, query: Expression) -> tuple[list[str], Sequence[Sequence[Any]]]:
        """The names of the columns, and the rows."""
        sql = self._render(query)
        with self._transaction() as connection:
            result = connection.exec_driver_sql(sql)
            # After the block, DuckDB would return no rows, which reads as no failures.
            return list(result.keys()), result.fetchall()

    def fetch_array(self, query: Expression) -> "NDArray[Any]":
        """The first column, from an embedded engine."""
        sql = self._render(query)
        with self._transaction() as connection:
            (column, *_) = _driver(connection).execute(sql).fetchnumpy().values()
            return cast("NDArray[Any]", column)

    @contextmanager
    def lending_array(self, values: "NDArray[Any]") -> Iterator[exp.Table]:
        """As a table of one column, which an embedded engine reads in place."""
        with self._transaction() as connection:
            _driver(connection).register("tuva_dq_array", {"value": values})
        try:
            yield exp.table_("tuva_dq_array")
        finally:
            with suppress(Exception):
                _driver(connection).unregister("tuva_dq_array")

    def scan(self, table: TableName, query: Expression) -> Sequence[Sequence[Any]]:
        """Fetches a query over the records of `table`, which progress and errors then name."""
        log.info("Scanning %s", table.name)
        try:
            return self.fetch(query)
        except QueryError as error:
            raise QueryError(f"{table} cannot be read. {error.cause}", error.next_step) from None

    def execute(self, statements: Sequence[Expression]) -> None:
        """All or nothing, where the engine has transactions."""
        rendered = [self._render(statement) for statement in statements]
        if definitions := [each for each in statements if not isinstance(each, exp.Insert | exp.Delete)]:
            self._catalog.forget(table for each in definitions for table in each.find_all(exp.Table))
        elif rendered and (around := self.engine.around_changes):
            rendered = [around[0], *rendered, around[1]]
        with self._transaction() as connection:
            self._send(connection, rendered)

    def try_lock(self, name: str) -> bool:
        """Held until `close`, before which nothing else may be asked. True also if the engine has no locks."""
        if not (statements := self.engine.try_lock(name)):
            return True
        with self._connected() as connection:
            results = [connection.exec_driver_sql(self._render(each)) for each in statements]
            return bool(results[-1].scalar())

    def lock_holder(self, name: str) -> str:
        """Who has the lock that `try_lock` did not get, as far as the server tells."""
        with suppress(TuvaDqError), Warehouse(self.address) as other:
            if query := self.engine.lock_holder(name):
                return "; ".join(holder for (holder,) in other.fetch(query))
        return ""

    def _send(self, connection: sa.Connection, statements: Sequence[str]) -> None:
        most = None if self.engine.takes_scripts else 1
        for script in constrained_batches(statements, _SCRIPT_LENGTH, most, strict=False):
            connection.exec_driver_sql(
                BETWEEN_STATEMENTS.join(script), execution_options={"is_script": len(script) > 1}
            )

    def _render(self, statement: Expression) -> str:
        try:
            return self.engine.render(statement)
        except UnsupportedError as error:
            raise QueryError(f"{self.engine.name} has no way to say this: {error}", "Say it another way.") from None

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        with self._connected() as connection, connection.begin():
            yield connection

    @contextmanager
    def _connected(self) -> Iterator[sa.Connection]:
        connection = self._open()
        try:
            with self._as_private_as_its_file(), self.engine.interruptible(_driver(connection)):
                yield connection
            self._answered_at = monotonic()
        except KeyboardInterrupt:
            # SQLAlchemy has given the connection up, and the interruption is still to be recorded.
            self._disconnect()
            raise
        except Exception as error:
            cause = _unwrapped(error)
            if is_interruption(cause):
                raise KeyboardInterrupt from None
            reported = self._tell(cause)
            if self._is_alive(connection):
                raise _refusal(reported) from None
            self._disconnect()
            logins.note_loss(self.address)
            lost = f"The connection to {self.address} was lost: {reported}"
            raise TuvaDqError(lost, "Check the server, then run again.") from None

    def _as_private_as_its_file(self) -> AbstractContextManager[None]:
        """An embedded database writes records to a log and to spill files, and does not give them its own mode."""
        is_closed = self.engine.is_embedded and is_private(Path(str(self.address.url.database)))
        return creating_privately() if is_closed else nullcontext()

    def _open(self) -> sa.Connection:
        if self._is_abandoned:
            raise KeyboardInterrupt
        self._connection = self._connection or self._kept() or self._connect()
        return self._connection

    def _kept(self) -> sa.Connection | None:
        while idle := logins.take(self.address):
            if idle.is_surely_alive or self._is_alive(idle.connection):
                self._answered_at = idle.answered_at
                return idle.connection
            with suppress(Exception):
                idle.connection.close()
        return None

    def _connect(self) -> sa.Connection:
        try:
            connection = self.engine.connect(self.address, self._read_only)
            # Otherwise the driver takes `:x` and `%` inside a literal for parameters.
            connection = connection.execution_options(no_parameters=True)
            with connection.begin():
                self._send(connection, [*self.engine.session, *map(self.engine.render, self.address.session)])
        except TuvaDqError:
            raise
        except (ImportError, sa.exc.NoSuchModuleError):
            raise missing_driver(self.engine.name) from None
        except Exception as error:
            reported = self.address.redact(" ".join(str(_unwrapped(error)).split()))
            raise TuvaDqError(
                f"Cannot connect to {self.address}: {reported}",
                "Check that the server is running, and the host, user and password.",
            ) from None
        return connection

    def _is_alive(self, connection: sa.Connection) -> bool:
        try:
            # SQLAlchemy would reconnect by itself, without this session's settings.
            if connection.invalidated:
                return False
            connection.rollback()
            with connection.begin():
                connection.exec_driver_sql("SELECT 1").fetchall()
        except Exception:
            return False
        return True

    def _tell(self, cause: BaseException) -> str:
        """A database quotes the value that it could not read, so only known kinds of error are shown."""
        code = getattr(cause, "pgcode", None) or getattr(cause, "sqlstate", None) or ""
        kind, message = f"{type(cause).__name__} {code}", self.engine.message(cause)
        if re.match(self.engine.safe_errors, f"{kind}: {message}"):
            return self.address.redact(message)
        return f"{kind.strip()} (its text is withheld, because it may quote a record)."


def _refusal(reported: str) -> QueryError:
    # In claims data, a table or a column may well be named `denied`.
    words = _NAMES.sub("", reported)
    for pattern, next_step, is_fatal in _CAUSES:
        if re.search(pattern, words, re.IGNORECASE):
            return QueryError(f"The warehouse refused a query: {reported}", next_step, is_fatal=is_fatal)
    return QueryError(f"The warehouse refused a query: {reported}", "Check that the relation builds and can be read.")


def _unwrapped(error: BaseException) -> BaseException:
    """The driver's own error, without SQLAlchemy's around it."""
    return getattr(error, "orig", None) or error


def _driver(connection: sa.Connection) -> Any:
    return connection.connection.driver_connection


def missing_driver(extra: str) -> TuvaDqError:
    return TuvaDqError(
        f"The driver for {extra} is not installed.",
        f"Install tuva-dq with its `{extra}` extra: in a checkout, `pip install '.[{extra}]'`.",
    )
