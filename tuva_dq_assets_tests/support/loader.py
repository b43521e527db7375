"""The loader alone, in this process, on narrow tables. It costs a tenth of a `check`."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pytest

from tuva_dq_assets.contract.model import Column, Contract, Table
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.loading import Loader
from tuva_dq_assets.settings import Request


def _table(name, key, **others):
    return Table(name, (*(Column(*each, True) for each in key.items()), *(Column(*each) for each in others.items())))


CLAIMS = _table(
    "medical_claim",
    {"claim_id": "varchar", "claim_line_number": "integer", "data_source": "varchar"},
    person_id="varchar",
    claim_start_date="date",
    paid_date="date",
    hcpcs_code="varchar",
    revenue_center_code="varchar",
    diagnosis_code_1="varchar",
    diagnosis_code_2="varchar",
    service_unit_quantity="number",
    paid_amount="float",
    allowed_amount="float",
    file_name="varchar",
)
MEMBERS = _table(
    "eligibility",
    {"person_id": "varchar", "enrollment_start_date": "date", "enrollment_end_date": "date", "data_source": "varchar"},
)


@dataclass
class Load:
    database: duckdb.DuckDBPyConnection
    table: Table
    told: dict

    def rows(self, columns, schema="raw"):
        return self.database.sql(f"SELECT {columns} FROM {schema}.{self.table.name} ORDER BY ALL").fetchall()

    @property
    def totals(self):
        return {each.outcome: (each.row_count, each.paid_amount) for each in self.told["load_totals"]}


def deliver(name, *lines):
    path = Path("in", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def load(entry, table=CLAIMS, **files):
    request = Request.model_validate({"files": {"tables": {table.name: entry}, **files}})
    database = duckdb.connect()
    loader = Loader(database, str, request, "", datetime.now(UTC))
    told = loader.load(Path("in"), Contract("narrow", (table,)), {}, lambda *_: [])
    return Load(database, table, {relation.name: rows for relation, rows in told.items()})


def refusal(entry, table=CLAIMS, **files):
    with pytest.raises(TuvaDqError) as raised:
        load(entry, table, **files)
    return f"{raised.value.cause} {raised.value.next_step}"
