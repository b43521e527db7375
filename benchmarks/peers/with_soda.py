"""The structural job as Soda Core contracts. Soda counts the surplus copies of a key, not all of them."""

import json
import sys
from collections import Counter
from pathlib import Path

import duckdb
from soda_core.contracts import verify_contract_locally
from soda_duckdb import DuckDBDataSource


def per_source(kind, sources, **arguments):
    return [{kind: {"qualifier": name, "filter": f"data_source = '{name}'", **arguments}} for name in sources]


def main(path, tables):
    database, failed = duckdb.connect(path, read_only=True), Counter()
    named = " UNION ".join(f"SELECT DISTINCT data_source FROM input_layer.{table}" for table in tables)
    sources = [name for (name,) in database.execute(named).fetchall()]
    warehouse = DuckDBDataSource.from_existing_cursor(database, "claims")
    no_nulls = {"checks": per_source("missing", sources)}
    for table, stated in tables.items():
        contract = {
            "dataset": f"claims/input_layer/{table}",
            "columns": [
                {"name": name, "data_type": kind, **(no_nulls if name in stated["key"] else {})}
                for name, kind in stated["types"].items()
            ],
            "checks": [
                {"schema": {"allow_extra_columns": True, "allow_other_column_order": True}},
                *per_source("row_count", sources),
                *per_source("duplicate", sources, columns=stated["key"]),
            ],
        }
        Path("soda.yml").write_text(json.dumps(contract))
        verified = verify_contract_locally(data_sources=[warehouse], contract_file_path="soda.yml")
        assert not verified.has_errors, verified.get_errors_str()
        for result in verified.contract_verification_results[0].check_results:
            if not result.is_passed:
                assert result.check.type == "duplicate", result.check.type
                failed[result.check.qualifier] += result.threshold_value
    print(json.dumps(failed))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(Path(sys.argv[2]).read_text()))
