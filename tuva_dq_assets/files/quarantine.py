"""The rows of one table that are not loaded, each with where it came from and why."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction

import duckdb
from sqlglot import exp

from tuva_dq_assets.engine.binding import UNIT
from tuva_dq_assets.engine.queries import failures_query
from tuva_dq_assets.engine.rule import ROW_NUMBER, Readable, Rule
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.footers import FOOTER, NO_RECORD
from tuva_dq_assets.files.reading import CLOSE_QUOTES
from tuva_dq_assets.files.statements import count, create, filled, run
from tuva_dq_assets.files.text import MAX_LINE_BYTES
from tuva_dq_assets.warehouse.engines.duckdb import DuckDB
from tuva_dq_assets.warehouse.sql import Expression, quoted

# A staged table has these beside the file's own columns.
FAULTS, RECORD, FILE, ROWS_BEFORE = "tuva_dq_faults", "tuva_dq_record", "tuva_dq_file", "tuva_dq_rows_before"
POSITION, NULLED = "tuva_dq_position", "tuva_dq_nulled"
"""Of a mapped row alone: its place in its file, and the columns in which the mapping made null of a value."""
BOOKKEEPING = (FAULTS, RECORD, FILE, ROWS_BEFORE, POSITION, NULLED)
SEPARATOR = "; "
NO_HEADER = "it is a line without a header"
"""Such rows do not count towards the reject rate. Too many of them hold the gate instead."""
TOO_FEW, TOO_MANY, SWALLOWS = "too few fields", "too many fields", "a field holds other rows"
WRONG_LENGTH = "its length does not fit the layout"

_EMPTY = """
    SELECT '' AS file, 0::BIGINT AS "position", '' AS position_unit, '' AS reason, '' AS run_id,
        NULL::TIMESTAMP AS quarantined_at, '' AS record
    LIMIT 0
"""
# A line of nothing but spaces, delimiters or an end-of-file mark is an empty row.
_UNPARSED = r"""
    SELECT line AS "position", 'line' AS position_unit, min(trim(csv_line, chr(13) || chr(10))) AS record,
        CASE max(error_type::VARCHAR)
            WHEN 'MISSING COLUMNS' THEN $too_few WHEN 'TOO MANY COLUMNS' THEN $too_many
            ELSE 'a misplaced quote' END AS reason,
        list(error_type::VARCHAR) AS kinds, $file AS file,
        bool_or(regexp_full_match(csv_line, $no_record)) AS is_footer
    FROM reject_errors WHERE NOT regexp_full_match(csv_line, '[\s,;|\x1a]*') GROUP BY line
"""
_UNTRUSTED = """
    SELECT min("position") FILTER (WHERE list_contains(kinds, 'LINE SIZE OVER MAXIMUM')),
        min("position") FILTER (WHERE contains(record, chr(10))),
        COUNT(*) FILTER (WHERE NOT is_footer), list(record ORDER BY "position") FILTER (WHERE is_footer)
    FROM $unparsed
"""
_FAULTY = """
    SELECT tuva_dq_file AS file, COALESCE(tuva_dq_position, rowid - tuva_dq_rows_before + 1) AS "position",
        'row' AS position_unit, tuva_dq_faults AS reason, tuva_dq_record AS record
    FROM $staged WHERE tuva_dq_faults <> ''
"""
_FIRST_WITH = """
    SELECT tuva_dq_file, min(rowid - tuva_dq_rows_before + 1) FROM $staged
    WHERE contains(tuva_dq_faults, $fault) GROUP BY 1 ORDER BY 1
"""
_FOOTERS = """
    SELECT array_to_string(json_extract_string(tuva_dq_record, '$.*'), '|') FROM $staged
    WHERE tuva_dq_faults = $fault AND tuva_dq_file = $file AND rowid >= $start ORDER BY rowid
"""
_MARK = """
    UPDATE $staged SET tuva_dq_faults = concat_ws('; ', NULLIF(tuva_dq_faults, ''), failing.reason),
        tuva_dq_record = CAST(to_json($record) AS VARCHAR)
    FROM (SELECT row_id, string_agg('it fails the rule ' || rule_name, '; ' ORDER BY rule_name) AS reason
          FROM $failures GROUP BY row_id) AS failing
    WHERE rowid = failing.row_id
"""
_BY_REASON = """
    SELECT cause, COUNT(*), first(position_unit || ' ' || "position" || ' of ' || file ORDER BY file, "position")
    FROM (SELECT unnest(string_split(reason, '; ')) AS cause, * FROM $rejected) GROUP BY cause ORDER BY 2 DESC, 1
"""
_ADVICE = {
    "cannot be cast": "Other forms of date need `files.date_format`, and other words for null `files.null_values`.",
    "a misplaced quote": "If the file is written without quoting, set `files.quoted: false`.",
    WRONG_LENGTH: "If the file is whole, check `layout`, which should reach the end of the lines, and `encoding`.",
    TOO_MANY: "Quote values that hold the delimiter; if every row ends with one, end the header with one too.",
}


@dataclass(frozen=True)
class Quarantine:
    database: duckdb.DuckDBPyConnection
    staged: exp.Table
    rejected: exp.Table
    run_id: str
    time: datetime

    def begin(self) -> None:
        create(self.database, self.rejected, filled(_EMPTY))

    def take_unparsed(self, file: str, too_few: str = TOO_FEW) -> tuple[int, list[str]]:
        """The lines that DuckDB's reader has just rejected: how many are records, and those that are footers."""
        unparsed = exp.Subquery(
            this=filled(_UNPARSED, file=file, too_few=too_few, too_many=TOO_MANY, no_record=NO_RECORD)
        )
        ((long, unclosed, lines, footers),) = run(self.database, filled(_UNTRUSTED, unparsed=unparsed))
        if long:
            cause = f"Line {long:,} of {file} is over the limit of {MAX_LINE_BYTES:,} bytes."
            raise TuvaDqError(cause, "Check its line ends and quotes.")
        if unclosed:
            cause = f"A quote in line {unclosed:,} of {file} is not closed in it, and may have swallowed other rows."
            raise TuvaDqError(cause, CLOSE_QUOTES)
        if lines:
            self._add(exp.select("*").from_(unparsed).where("NOT is_footer").subquery())
        self.database.execute("DELETE FROM reject_errors")
        return int(lines), footers or []

    def refuse_swallowing(self) -> None:
        """Quarantined, such a row would count as one, and the rows in it would be lost without a word."""
        for file, row in run(self.database, filled(_FIRST_WITH, staged=self.staged, fault=SWALLOWS)):
            raise TuvaDqError(
                f"In row {row:,} of {file}, a quote opens a field that seems to have swallowed other rows.",
                "If the file is written without quoting, set `files.quoted: false`. "
                "If the field really has several lines, set `files.quoted: true`.",
            )

    def footers(self, file: str, rows_before: int) -> list[str]:
        query = filled(_FOOTERS, staged=self.staged, fault=FOOTER, file=file, start=rows_before)
        return [line for (line,) in run(self.database, query)]

    def drop_footers(self) -> None:
        run(
            self.database, filled("DELETE FROM $staged WHERE tuva_dq_faults = $fault", staged=self.staged, fault=FOOTER)
        )

    def take_faulty(self) -> None:
        self._add(exp.Subquery(this=filled(_FAULTY, staged=self.staged)))
        run(self.database, filled("DELETE FROM $staged WHERE tuva_dq_faults <> ''", staged=self.staged))

    def take_failing(self, rules: Sequence[Rule], table: Readable) -> None:
        """A rule whose query fails quarantines nothing. It is run again after the load, and then says why."""
        names = [field.physical_name for name, field in table.fields.items() if name != ROW_NUMBER]
        cells = [
            exp.PropertyEQ(this=quoted(name).this, expression=exp.column(name, self.staged.name, quoted=True))
            for name in names
        ]

        def mark(some_rules: Sequence[Rule]) -> bool:
            failures = failures_query(DuckDB(), some_rules, table, {"row_id": exp.column(ROW_NUMBER, UNIT)}).subquery()
            with suppress(duckdb.ProgrammingError, duckdb.DataError):
                run(
                    self.database,
                    filled(_MARK, staged=self.staged, failures=failures, record=exp.Struct(expressions=cells)),
                )
                return True
            return False

        if not mark(rules):
            for rule in rules:
                mark([rule])
        self.take_faulty()

    def refuse_above(
        self, max_reject_rate: float, table: str, rows_read: int, in_words: Callable[[str], str] = str
    ) -> None:
        query = filled("SELECT * FROM $rows WHERE NOT starts_with(reason, $aside)", rows=self.rejected, aside=NO_HEADER)
        rejected = count(self.database, rows_at_fault := exp.Subquery(this=query))
        if rejected > Fraction(str(max_reject_rate)) * rows_read:
            causes = run(self.database, filled(_BY_REASON, rejected=rows_at_fault))
            headline = (
                f"Nothing was loaded: {rejected:,} of the {rows_read:,} rows of {table} were rejected, "
                f"and at most {100 * max_reject_rate:g}% may be."
            )
            lines = [f"{in_words(cause)}: {rows:,} row(s), the first at {place}" for cause, rows, place in causes]
            advice = [words for fault, words in _ADVICE.items() if any(fault in cause for cause, *_ in causes)]
            raise TuvaDqError(
                "\n  ".join([headline, *lines, *advice]),
                "Correct the file, or raise `files.max_reject_rate` to quarantine these rows.",
            )

    def _add(self, rows: Expression) -> None:
        template = 'SELECT file, "position", position_unit, reason, $run_id, $time, record FROM $rows'
        query = filled(template, rows=rows, run_id=self.run_id, time=self.time)
        run(self.database, exp.insert(query, self.rejected))
