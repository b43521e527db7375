"""A claims contract small enough to read, and data that passes it."""

from pathlib import Path

import yaml

from tuva_dq_assets_tests.support.commands import tuva_dq

ELIGIBILITY = "person_id varchar, data_source varchar"
CLAIM = "claim_id varchar, claim_line_number integer, paid_date date, data_source varchar"

_KEY = "{{name: {}, config: {{meta: {{data_type: {}, is_primary_key: true}}}}}}"
_SOURCE = _KEY.format("data_source", "varchar")
_CLAIM = f"""[{_KEY.format("claim_id", "varchar")}, {_KEY.format("claim_line_number", "integer")},
      {{name: paid_date, config: {{meta: {{data_type: date}}}}}}, {_SOURCE}]"""
CONTRACT = f"""
models:
  - name: input_layer__eligibility
    columns: [{_KEY.format("person_id", "varchar")}, {_SOURCE}]
  - name: input_layer__medical_claim
    columns: {_CLAIM}
  - name: input_layer__pharmacy_claim
    columns: {_CLAIM}
"""

ONLY_TESTS_AND_RULES = {"analytical": {"enabled": False}, "monitors": {"enabled": False}, "causes": {"checks": 0}}
"""Settings for a test on Spark that looks at no other suite. There, each query takes a large part of a second."""


def contract():
    Path("contract.yml").write_text(CONTRACT)
    return ["--contract", "contract.yml"]


def create_claims(database, sources=("a",)):
    database.create("eligibility", ELIGIBILITY, [("p1", source) for source in sources])
    for table in ("medical_claim", "pharmacy_claim"):
        database.create(table, CLAIM, [("c1", 1, None, source) for source in sources])


def check(database, *options):
    return tuva_dq("check", *database.options, *contract(), "--json", *options)


def write_claims_files(folder="in"):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "eligibility.csv").write_text("person_id,data_source\np1,a\n")
    for table in ("medical_claim", "pharmacy_claim"):
        Path(folder, f"{table}.csv").write_text("claim_id,claim_line_number,paid_date,data_source\nc1,1,,a\n")
    return ["--files", folder, *contract()]


def configure(**settings):
    Path("tuva_dq.yml").write_text(yaml.safe_dump(settings))
