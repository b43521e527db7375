"""Builds the input layer, from files or with dbt."""

import logging
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial

import duckdb

from tuva_dq_assets.dbt.invocation import invoke, invoke_on
from tuva_dq_assets.dbt.versions import BUILT, is_same_relation
from tuva_dq_assets.demo.writing import write_demo
from tuva_dq_assets.engine.code_sets import code_set_files
from tuva_dq_assets.engine.rule import Readable, Rule
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.loading import Loader
from tuva_dq_assets.paths.privacy import creating_privately, is_private
from tuva_dq_assets.pipeline.refusing import noting_refused_files
from tuva_dq_assets.pipeline.run import Run
from tuva_dq_assets.plan.model import Plan
from tuva_dq_assets.results.vocabulary import Results
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suites import SUITES

FILES = "the files"

log = logging.getLogger(__name__)


def load_files(
    run: Run, opening: Callable[[], AbstractContextManager[duckdb.DuckDBPyConnection]], known: Collection[str]
) -> Results:
    """A build of its own. Failed dbt models stay unbuilt only if `known`: `check` makes the wrappers without them."""
    plan, folder = run.plan, run.plan.location.files
    assert folder
    # Dagster's resource leaves its connection open if the body raises; the connection's own block does not.
    with (
        noting_refused_files(run, folder),
        run.building([FILES], known),
        creating_privately(),
        opening() as database,
        database,
    ):
        if plan.request.demo:
            shutil.rmtree(folder, ignore_errors=True)
            write_demo(folder, plan.contract)
        loader = Loader(database, plan.location.schema, plan.request, run.run_id, run.started_at)
        accounts = loader.load(folder, plan.contract, code_set_files(), partial(_quarantining, run.context))
        run.store.put(accounts)
        run.built(FILES)
    return accounts


def _quarantining(context: Context, table: str, staged: Mapping[str, Readable]) -> Iterator[Rule]:
    return (rule for suite in SUITES for rule in suite.quarantines(context, table, staged))


def run_models(plan: Plan, unique_ids: Collection[str], selection: Sequence[str] = ()) -> Iterator[str]:
    """Yields each of `unique_ids` once dbt has built it. `dbt run` never loads a seed or runs a test.

    `selection` is a short way to name them all, which always fits one call.
    """
    project, manifest = plan.location.project, plan.manifest
    assert project and manifest
    # What dbt writes beside a private database holds its records too.
    private = is_private(plan.location.duckdb_file)
    if selection:
        results = invoke(project, ["run", *selection], private=private)
    else:
        results = invoke_on(
            project, ["run"], map(manifest.selector, manifest.parents_first(unique_ids)), private=private
        )
    waiting = set(unique_ids)
    for result in results:
        if result.unique_id in waiting and result.status in BUILT:
            node = manifest.models[result.unique_id]
            if not is_same_relation(result.relation_name, node["relation_name"]):
                raise TuvaDqError(
                    f"dbt built {result.relation_name}, but its manifest says {node['relation_name']}.",
                    "Make `dbt.manifest` again, with this target."
                    if project.given_manifest
                    else f"Delete {project.work_dir}, so that the project is parsed again.",
                )
            log.info("Built %s", node["name"])
            waiting.remove(result.unique_id)
            yield result.unique_id
    if waiting:
        raise TuvaDqError(f"dbt did not build {', '.join(sorted(waiting))}.", "Run again with `--verbose` to see why.")
