"""The structural job as Great Expectations suites, on pandas. Of the records, only the key columns are fetched."""

import json
import sys
from collections import Counter
from pathlib import Path

import duckdb
import great_expectations as gx
from great_expectations import expectations as gxe

TYPES = {"varchar": "object", "integer": "int32", "double": "float64", "float": "float32", "boolean": "bool"}


def main(path, tables):
    database, failed = duckdb.connect(path, read_only=True), Counter()
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    batches = context.data_sources.add_pandas("claims").add_dataframe_asset("table")
    whole = batches.add_batch_definition_whole_dataframe("whole")

    def validate(frame, expectations):
        return whole.get_batch({"dataframe": frame}).validate(gx.ExpectationSuite("job", expectations)).results

    named = " UNION ".join(f"SELECT DISTINCT data_source FROM input_layer.{table}" for table in tables)
    sources = [name for (name,) in database.execute(named).fetchall()]
    for table, stated in tables.items():
        rows, key = database.table(f"input_layer.{table}"), stated["key"]
        columns = [
            gxe.ExpectTableColumnsToMatchSet(column_set=list(stated["types"]), exact_match=False),
            *(
                gxe.ExpectColumnValuesToBeOfType(column=name, type_=TYPES.get(kind, "datetime64"))
                for name, kind in stated["types"].items()
            ),
        ]
        assert all(result.success for result in validate(rows.limit(0).df(), columns))
        for source in sources:
            keys = [
                gxe.ExpectTableRowCountToBeBetween(min_value=1),
                *(gxe.ExpectColumnValuesToNotBeNull(column=name) for name in key),
                gxe.ExpectCompoundColumnsToBeUnique(column_list=key),
            ]
            for result in validate(rows.filter(f"data_source = '{source}'").select(*key).df(), keys):
                if not result.success:
                    assert result.expectation_config.type == "expect_compound_columns_to_be_unique"
                    failed[source] += result.result["unexpected_count"]
    print(json.dumps(failed))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(Path(sys.argv[2]).read_text()))
