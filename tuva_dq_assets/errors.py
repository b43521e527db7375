"""Why a run could not go on. No message holds a record value or a secret."""

import errno
import logging
import os
import traceback
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""The errors of a full disk, and of a quota that is used up."""


class TuvaDqError(Exception):
    """Nothing could be evaluated: exit status 2."""

    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(f"{cause}\n{next_step}")
        self.cause = cause
        self.next_step = next_step


class QueryError(TuvaDqError):
    """The warehouse refused one statement, and the connection is still good."""

    def __init__(self, cause: str, next_step: str, *, is_fatal: bool = False) -> None:
        super().__init__(cause, next_step)
        self._is_fatal = is_fatal

    def raise_if_fatal(self) -> None:
        """A denied right or a cancellation is no fault of one test or rule, and no reason to go on without it."""
        if self._is_fatal:
            raise self


class LockedError(TuvaDqError):
    """Another program or run has the warehouse, and will not be waited for any longer."""


class HeldError(TuvaDqError):
    """A step was asked for while the gate is closed or its evidence is out of date. Nothing was changed."""


class ChangedError(TuvaDqError):
    """Two scans of one table did not see the same records."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Wait until nothing writes to it, then run everything again.")


class TooManySourcesError(TuvaDqError):
    def __init__(self, subject: str, max_sources: int) -> None:
        super().__init__(
            f"{subject} has more than {max_sources:,} data sources. "
            "An identifier may be mapped to data_source, so none is shown.",
            "Map data_source to the name of the feed, or raise `max_sources`.",
        )


def is_interruption(error: BaseException) -> bool:
    """DuckDB turns Ctrl-C into a RuntimeError, and Dagster into an error that is no Exception."""
    is_wrapped = isinstance(error.__cause__, KeyboardInterrupt) or str(error) == "Query interrupted"
    return is_wrapped or not isinstance(error, Exception)


def sanitize_error(error: BaseException) -> TuvaDqError:
    """Any exception as one that is safe to show: a stranger's message could quote a record."""
    if isinstance(error, TuvaDqError):
        return error
    if isinstance(error, OSError):
        return TuvaDqError(f"The system refused: {error}.", "Check the path, its rights and the free space.")
    if is_interruption(error):
        return TuvaDqError("The run was interrupted.", "Run it again.")
    # DuckDB tells of it only in words.
    if any(os.strerror(number) in str(error) for number in NO_ROOM):
        return TuvaDqError("The disk is full.", "Make room on it, and run again.")
    logging.getLogger(__name__).debug("%s", "".join(traceback.format_tb(error.__traceback__)))
    return TuvaDqError(
        f"tuva-dq met an unexpected {type(error).__name__}.",
        "Run again with `--verbose` to see where, and report it as a bug.",
    )


def refuse_unknown_names(setting: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            (nearest,) = get_close_matches(name, known, n=1, cutoff=0)
            raise TuvaDqError(f"`{setting}` has the unknown name {name}.", f"The nearest is {nearest}.")


@contextmanager
def telling_no_secret() -> Iterator[None]:
    """Dagster shows an error's context even when it is suppressed, and a parser's quotes the line with the mistake."""
    try:
        yield
    except TuvaDqError as error:
        error.__context__ = None
        raise
