"""What is no sound row in delimited files that have just been landed: lines that cannot be parsed, and footers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.land.footers import FOOTER, NO_RECORD, is_one_of
from tuva_dq_assets.files.land.reading import CLOSE_QUOTES, Csv
from tuva_dq_assets.files.land.text import MAX_LINE_BYTES
from tuva_dq_assets.files.quarantine import SWALLOWS, TOO_FEW, TOO_MANY, WRONG_LENGTH, Quarantine
from tuva_dq_assets.files.statements import filled, run
from tuva_dq_assets.warehouse.sql import quoted

# A line of nothing but spaces, delimiters or an end-of-file mark is an empty row.
_UNPARSED = r"""
    SELECT line AS "position", 'line' AS position_unit, min(trim(csv_line, chr(13) || chr(10))) AS record,
        CASE max(error_type::VARCHAR) WHEN 'MISSING COLUMNS' THEN $too_few WHEN 'TOO MANY COLUMNS' THEN $too_many
            ELSE 'a misplaced quote' END AS reason,
        list(error_type::VARCHAR) AS kinds, list_extract($names, list_position($paths, file_path)) AS file,
        bool_or(regexp_full_match(csv_line, $no_record) OR $is_trailer) AS is_footer
    FROM reject_errors JOIN reject_scans USING (scan_id, file_id)
    WHERE NOT regexp_full_match(csv_line, '[\s,;|\x1a]*') GROUP BY file_path, line
"""
_UNPARSED_BY_FILE = """
    SELECT file, min("position") FILTER (WHERE list_contains(kinds, 'LINE SIZE OVER MAXIMUM')),
        min("position") FILTER (WHERE contains(record, chr(10))),
        COUNT(*) FILTER (WHERE NOT is_footer), list(record ORDER BY "position") FILTER (WHERE is_footer)
    FROM $unparsed GROUP BY file ORDER BY file
"""
_FAULTY_BY_FILE = """
    SELECT tuva_dq_file, min(rowid - tuva_dq_rows_before + 1) FILTER (WHERE contains(tuva_dq_faults, $swallows)),
        list(array_to_string(json_extract_string(tuva_dq_record, '$.*'), '|') ORDER BY rowid)
            FILTER (WHERE tuva_dq_faults = $footer),
        COUNT(*) FILTER (WHERE tuva_dq_faults <> $footer)
    FROM $staged WHERE rowid >= $start AND tuva_dq_faults <> '' GROUP BY 1 ORDER BY 1
"""


@dataclass
class Rejects:
    """Of one file."""

    unparsed: int = 0
    faulty: int = 0
    footer_rows: Sequence[str] = ()
    footer_lines: Sequence[str] = ()
    """The footers that have too few or too many fields to be rows."""


def take_rejects(quarantine: Quarantine, files: Sequence[Csv], start: int) -> dict[str, Rejects]:
    """Quarantines the lines that DuckDB's reader has rejected in the files, whose rows follow `start` others."""
    database, rejects = quarantine.database, defaultdict[str, Rejects](Rejects)
    unparsed = exp.Subquery(
        this=filled(
            _UNPARSED,
            names=[each.name for each in files],
            paths=[str(each.path) for each in files],
            too_few=WRONG_LENGTH if files[0].header.is_fixed_width else TOO_FEW,
            too_many=TOO_MANY,
            no_record=NO_RECORD,
            is_trailer=is_one_of(quoted("csv_line"), [each.trailer for each in files if each.trailer]),
        )
    )
    for file, long, unclosed, lines, footers in run(database, filled(_UNPARSED_BY_FILE, unparsed=unparsed)):
        if long:
            cause = f"Line {long:,} of {file} is over the limit of {MAX_LINE_BYTES:,} bytes."
            raise TuvaDqError(cause, "Check its line ends and quotes.")
        if unclosed:
            cause = f"A quote in line {unclosed:,} of {file} is not closed in it, and may have swallowed other rows."
            raise TuvaDqError(cause, CLOSE_QUOTES)
        rejects[file] = Rejects(unparsed=lines, footer_lines=footers or ())
    if any(each.unparsed for each in rejects.values()):
        quarantine.add(exp.select("*").from_(unparsed).where("NOT is_footer").subquery())
    database.execute("DELETE FROM reject_errors; DELETE FROM reject_scans")

    faulty = filled(_FAULTY_BY_FILE, staged=quarantine.staged, start=start, swallows=SWALLOWS, footer=FOOTER)
    for file, swallowing, footers, rows in run(database, faulty):
        # Quarantined, such a row would count as one, and the rows in it would be lost without a word.
        if swallowing:
            raise TuvaDqError(
                f"In row {swallowing:,} of {file}, a quote opens a field that seems to have swallowed other rows.",
                "If the file is written without quoting, set `files.quoted: false`. "
                "If the field really has several lines, set `files.quoted: true`.",
            )
        rejects[file].faulty, rejects[file].footer_rows = rows, footers or ()
    return rejects
