"""Files and the demo load only into a database that this product made for them."""

from pathlib import Path

import duckdb

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.paths.privacy import creating_privately, make_private
from tuva_dq_assets.warehouse.engines.duckdb import open_file


def claim_database(path: Path, holds: str) -> None:
    """Creates a private database, marked as holding `files` or the `demo`, or makes sure that it is one."""
    if not path.exists():
        # Made under another name, so that an interruption cannot leave a file without its mark.
        unmarked = path.with_name(f"{path.name}.new")
        with creating_privately(), duckdb.connect(unmarked) as database:
            database.execute("CREATE OR REPLACE TABLE tuva_dq_owner AS SELECT ? AS holds", [holds])
        unmarked.replace(path)
    with open_file(path, read_only=True) as database:
        try:
            marks = database.execute("SELECT holds FROM main.tuva_dq_owner").fetchall()
        except duckdb.CatalogException:
            marks = []
    if marks != [(holds,)]:
        raise TuvaDqError(
            f"{path} was not created by tuva-dq for --{holds}, and loading would replace its input layer.",
            "Leave `--warehouse` out, or name a file that does not exist yet.",
        )
    # Releases up to 0.2.0 left them open to all.
    for suffix in ("", ".wal", ".tmp"):
        make_private(path.with_name(path.name + suffix))
