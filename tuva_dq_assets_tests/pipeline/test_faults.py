"""After any fault: no false pass, no mix of two runs, no lost history, and the next run works."""

import resource
import signal
import sys

import pytest

from tuva_dq_assets_tests.support import servers
from tuva_dq_assets_tests.support.claims import CLAIM, check, contract, create_claims
from tuva_dq_assets_tests.support.commands import ended, heed_ctrl_c, start
from tuva_dq_assets_tests.support.database import Database
from tuva_dq_assets_tests.support.statements import before_each_statement

# `tuva-dq`, but it sends itself a signal just before the nth statement that writes.
SIGNALLED = """
import itertools, os, sys, sqlalchemy
from tuva_dq_assets.cli.main import main
number, moment, writes = int(sys.argv.pop(1)), int(sys.argv.pop(1)), itertools.count(1)

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "before_cursor_execute")
def note(connection, cursor, statement, *_):
    if statement.startswith(("DELETE", "INSERT")) and next(writes) == moment:
        os.kill(os.getpid(), number)
main()
"""


def ready_then_broken(database):
    create_claims(database)
    assert check(database).status == 0
    database.create("pharmacy_claim", CLAIM, [("c", 1, None, "a")] * 2)


def past(database, table, columns):
    return database.sql(f"SELECT {columns} FROM {database.prefix}_data_quality_history.{table}")


def assert_whole(database):
    failing = database.sql(f"SELECT COUNT(*) FROM {database.result('structural')} WHERE primary_key_correct = 'fail'")
    assert failing == database.read("structural_primary_key_failure_counts", "COUNT(*)")
    assert failing == database.read("structural_test_results", "SUM(failed_count)")
    assert set(past(database, "results", "DISTINCT run_id")) == set(past(database, "runs", "run_id"))
    ((state, gate),) = database.read("run_status", "state, gate")
    assert (gate == "open") == (state == "ready") == bool(database.read("logical_test_results"))
    return state


def assert_recovers(database):
    assert check(database).status == 1
    assert assert_whole(database) == "not ready"
    assert ("ready",) in past(database, "runs", "state")
    assert [name for (name,) in past(database, "incidents", "check_name")].count("primary_key_correct") == 1


@pytest.mark.parametrize("engine", ["duck", "postgres"])
def test_kill_9_at_many_moments(request, engine):
    database = request.getfixturevalue(engine)
    ready_then_broken(database)
    first = database.read("run_status", "run_id")
    for moment in range(1, 200, 9):
        result = ended(
            start("-c", SIGNALLED, "9", str(moment), "check", *database.options, *contract(), program=sys.executable)
        )
        # Until its first write is whole, the run has not begun, and the one before still stands.
        assert assert_whole(database) != "ready" or database.read("run_status", "run_id") == first
        if result.status != -signal.SIGKILL:
            break
    assert (result.status, moment > 30) == (1, True)
    assert_recovers(database)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_is_exit_2_and_recorded(duck, number):
    ready_then_broken(duck)
    arguments = ["-c", SIGNALLED, str(int(number)), "45", "check", *duck.options, *contract()]
    ended(start(*arguments, program=sys.executable, preexec_fn=heed_ctrl_c)).refused("interrupted")
    assert assert_whole(duck) == "error"
    assert sorted(past(duck, "runs", "state")) == [("error",), ("ready",)]
    assert_recovers(duck)


def test_a_full_disk(duck):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    ready_then_broken(duck)
    ended(start("check", *duck.options, *contract(), preexec_fn=no_room)).refused()
    assert_whole(duck)
    assert_recovers(duck)


def test_the_server_stops_while_publishing():
    with servers.postgres() as server:
        database = Database("postgres", server.url, "p")
        ready_then_broken(database)

        def stop(statement):
            if statement.startswith("INSERT") and '"structural_test_results"' in statement:
                server.stop()

        with before_each_statement(stop):
            check(database).refused("was lost")
        server.start()
        assert assert_whole(database) == "running"
        assert_recovers(database)
        assert sorted(past(database, "runs", "state")) == [("error",), ("not ready",), ("ready",)]
