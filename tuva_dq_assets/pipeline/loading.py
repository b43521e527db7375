"""Builds the input layer from files."""

import shutil
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from functools import partial

import duckdb

from tuva_dq_assets.demo.writing import write_demo
from tuva_dq_assets.files.loading import Loader
from tuva_dq_assets.logical.code_sets import code_set_files
from tuva_dq_assets.pipeline.run import Run
from tuva_dq_assets.results import FILE_LOADS, FileLoad
from tuva_dq_assets.rules.quarantining import quarantining_rules

FILES = "the files"


def load_files(
    run: Run, opening: Callable[[], AbstractContextManager[duckdb.DuckDBPyConnection]], known: Collection[str]
) -> list[FileLoad]:
    """A build of its own. Failed dbt models stay unbuilt only if `known`: `check` makes the wrappers without them."""
    plan, folder = run.plan, run.plan.location.files
    assert folder
    # Dagster's resource leaves its connection open if the body raises; the connection's own block does not.
    with run.building([FILES], known) as unbuilt, opening() as database, database:
        if plan.request.demo:
            shutil.rmtree(folder, ignore_errors=True)
            write_demo(folder, plan.contract)
        loader = Loader(database, plan.location.schema, plan.request.files, run.run_id, run.started_at)
        rules_of = partial(quarantining_rules, plan.rules, run.as_of)
        loads = loader.load(folder, plan.contract, code_set_files(), rules_of)
        run.store.put({FILE_LOADS: loads})
        unbuilt.remove(FILES)
    return loads
