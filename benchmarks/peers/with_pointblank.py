"""The structural job as pointblank validations, which Ibis runs inside DuckDB."""

import json
import sys
from collections import Counter
from pathlib import Path

import ibis
import pointblank as pb

TYPES = {"varchar": "string", "integer": "int", "double": "float", "float": "float"}


def main(path, tables):
    database, failed = ibis.duckdb.connect(path, read_only=True), Counter()
    frames = {table: database.table(table, database="input_layer") for table in tables}
    sources = sorted(
        {name for frame in frames.values() for name in frame[["data_source"]].distinct().execute().iloc[:, 0]}
    )
    for table, stated in tables.items():
        schema = pb.Schema([(name, TYPES.get(kind, kind)) for name, kind in stated["types"].items()])
        plan = (
            pb.Validate(frames[table])
            .col_schema_match(schema, complete=False, in_order=False, full_match_dtypes=False)
            .col_vals_not_null(stated["key"], segments=("data_source", sources))
            .rows_distinct(stated["key"], segments=("data_source", sources))
            .interrogate(collect_extracts=False, collect_tbl_checked=False)
        )
        for step in plan.validation_info:
            assert step.n, "a source has no records"
            if step.n_failed:
                assert step.assertion_type == "rows_distinct", step.assertion_type
                failed[step.segments[1]] += int(step.n_failed)
    print(json.dumps(failed))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(Path(sys.argv[2]).read_text()))
