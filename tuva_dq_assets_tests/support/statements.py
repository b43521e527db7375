"""Watches the SQL that the product sends."""

from contextlib import contextmanager

import sqlalchemy as sa


@contextmanager
def before_each_statement(act):
    """What `act` returns, if anything, is sent in the statement's place."""

    def listener(connection, cursor, statement, parameters, *_):
        return act(statement) or statement, parameters

    sa.event.listen(sa.Engine, "before_cursor_execute", listener, retval=True)
    try:
        yield
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", listener)
