"""Sends a payer's files, runs `map` on them, answers its questions and loads."""

import re
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from tuva_dq_assets.contract.loading import load_contract
from tuva_dq_assets.files.loading import Loader
from tuva_dq_assets.settings import load_request
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.loader import Load, deliver

SETTINGS = Path("tuva_dq.yml")
PEOPLE = range(20)
HEADER = "CLM_NBR|LINE_NBR|MBR_ID|SVC_FROM_DT|PROC_CD|PD_AMT"
UNNUMBERED = "CLM_NBR|MBR_ID|SVC_FROM_DT|PROC_CD|PD_AMT"
MEMBERS = "MBR_ID|DOB|ELIG_EFF_DT|ELIG_TERM_DT"


def send(name, header, *rows, people=PEOPLE):
    """Each of the rows for each person, whose number stands for `{n}`."""
    deliver(name, header, *(row.format(n=100 + person) for person in people for row in rows))


def line(paid, *more, claim="C", number=1):
    return "|".join([f"{claim}{{n}}|{number}|M{{n}}|2024-01-05|99213|{paid:.2f}", *more])


def propose():
    result = tuva_dq("map", "in", "--source", "Acme")
    assert result.status == 0, result.stderr
    return " ".join(result.stdout.split())


def options(key):
    """By each answer, what its line says of it."""
    return dict(re.findall(rf"^ *# {key}: (.*?)(?:  # (.*))?$", SETTINGS.read_text(), re.MULTILINE))


def answer(key, start):
    text, found = re.subn(rf"# ({key}: {re.escape(start)})", r"\1", SETTINGS.read_text(), count=1)
    assert found
    SETTINGS.write_text(text)


def load(table="medical_claim"):
    database, contract = duckdb.connect(), load_contract("1.0", [table])
    loader = Loader(database, str, load_request(None, {}), "", datetime.now(UTC))
    told = loader.load(Path("in"), contract, {}, lambda *_: [])
    return Load(database, contract.tables[0], {relation.name: rows for relation, rows in told.items()})


def grouped(loaded, columns):
    return loaded.database.sql(f"SELECT {columns} FROM raw.{loaded.table.name} GROUP BY ALL ORDER BY ALL").fetchall()


def paid():
    """The total, or None while a hold or the key keeps the gate closed."""
    loaded = load()
    ((total, is_unique),) = loaded.rows("sum(paid_amount), count(*) = count(DISTINCT (claim_id, claim_line_number))")
    return round(total, 2) if is_unique and not loaded.told["load_holds"] else None


def held(table="medical_claim"):
    return " ".join(each.reason for each in load(table).told["load_holds"])


def add_to_entry(setting):
    SETTINGS.write_text(re.sub(r"(?m)^( *)columns:", rf"\1{setting}\n\1columns:", SETTINGS.read_text()))
