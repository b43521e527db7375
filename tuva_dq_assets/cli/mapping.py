"""`tuva-dq map` and `tuva-dq land`."""

import shlex
from pathlib import Path

import click
from rich.text import Text

from tuva_dq_assets.cli.output import exiting_on_error, print_parts, showing_progress
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.names import printable
from tuva_dq_assets.report.layout import fix_block
from tuva_dq_assets.settings import Request, load_request, settings_file
from tuva_dq_assets.warehouse.engines import engine_of_adapter


@click.command("map")
@click.argument("folder", metavar="DIR", type=Path)
@click.option("--dbt", "as_connector", is_flag=True, help="Write the saved mapping to DIR, as a dbt connector.")
@click.option("--adapter", metavar="NAME", help="With --dbt, the warehouse as dbt calls it. Default: duckdb.")
@click.option("--source", metavar="NAME", help="The data source of the new files. Default: a guess from their names.")
@click.option("--encoding", metavar="NAME", help="Of the new files, such as windows-1252. Default: `files.encoding`.")
@click.option("--config", type=Path, metavar="FILE", help="Settings. Default: $TUVA_DQ_CONFIG, else ./tuva_dq.yml.")
def map_files(
    folder: Path, as_connector: bool, adapter: str | None, source: str | None, encoding: str | None, config: Path | None
) -> None:
    """Propose a mapping for a payer's files in DIR, and add it to tuva_dq.yml. No record is shown."""
    # Other commands should not wait for these.
    from tuva_dq_assets.connector.writing import write_connector
    from tuva_dq_assets.proposal.folders import map_folder

    with exiting_on_error():
        path = config or settings_file() or Path("tuva_dq.yml")
        with showing_progress():
            request = load_request(path, {}) if path.exists() else Request()
            if adapter and not as_connector:
                raise TuvaDqError("`--adapter` names the warehouse of a connector.", "Add `--dbt`, or leave it out.")
            if not as_connector:
                blocks, lines = map_folder(folder, path, request, source, encoding)
                lines.append(f"Next: tuva-dq check{f' --config {shlex.quote(str(config))}' if config else ''}")
                lines[-1] += "" if path.exists() else f" --files {shlex.quote(str(folder))}"
            elif source or encoding:
                raise TuvaDqError(
                    "`--dbt` writes the mapping as it is saved.", "Leave out `--source` and `--encoding`."
                )
            else:
                engine = engine_of_adapter(adapter or "duckdb")
                blocks, lines = {}, [*write_connector(folder, request, engine)]
                first = (
                    "" if engine.is_embedded else "load the tables of sources.yml, set what profiles.yml reads, and "
                )
                lines.append(f"Next: {first}cd {shlex.quote(str(folder))} && tuva-dq run")
        print_parts(part for title, own in blocks.items() for part in fix_block(title, own, None))
        print_parts(Text(printable(line)) for line in lines)


@click.command()
@click.option("--csv", "as_csv", is_flag=True, help="Write CSV files beside the Parquet files.")
@click.option("--config", type=Path, metavar="FILE", help="Settings. Default: $TUVA_DQ_CONFIG, else ./tuva_dq.yml.")
def land(as_csv: bool, config: Path | None) -> None:
    """Copy the mapped files as text for a dbt connector, unless a load would refuse them. Prints the copies' paths."""
    from tuva_dq_assets.connector.landing import COPIES, landing

    with exiting_on_error():
        request = load_request(config, {})
        with showing_progress(), landing(request, as_csv=as_csv) as landed:
            names = [f"{name}.{'csv' if as_csv else 'parquet'}" for name in landed.names]
        click.echo("\n".join(str(request.state.path(COPIES, name)) for name in names))
