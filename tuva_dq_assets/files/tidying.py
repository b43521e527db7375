"""Takes out of text columns what only the export put there, and tells of what it cannot be sure about."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import duckdb
from sqlglot import exp

from tuva_dq_assets.contract.codes import stands_for_null
from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import DATA_SOURCE, Table
from tuva_dq_assets.files.forms import forms_of, is_tidy
from tuva_dq_assets.files.land.rows import keeping_order
from tuva_dq_assets.files.nulls import MARKERS, NULLS, PADDING
from tuva_dq_assets.files.quarantine import BOOKKEEPING, FAULTS
from tuva_dq_assets.files.statements import create, filled, run
from tuva_dq_assets.names import some
from tuva_dq_assets.results.mapping import DestroyedCodes
from tuva_dq_assets.warehouse.sql import Expression, quoted

# In these a decimal point never means anything. In a diagnosis code, a dose or a lab result it does.
_WHOLE = re.compile(
    r"(.*_)?(npi|tin|id|phone|year_month|(social_security|accession)_number)"
    r"|(zip|ndc|rxnorm|hcpcs|drg|revenue_center|bill_type|place_of_service|admit_source|admit_type"
    r"|discharge_disposition|dual_status|medicare_status|original_reason_entitlement)_code|hcpcs_modifier_\d"
)
_CODE = re.compile(rf"{_WHOLE.pattern}|.*_code(_\d+)?")
# Nobody pads the word NULL to mean the word.
_IS_NULL = "trim($text, $padding) IN $nulls OR ($text <> trim($text, $padding) AND trim($text, $padding) IN $unquoted)"
_ODDITY = r"""histogram(CASE
    WHEN $text IS NULL THEN NULL
    WHEN $is_null THEN 'blank'
    ELSE concat_ws(' ',
        CASE WHEN trim($text, $padding) IN $markers THEN 'marker' END,
        CASE WHEN ltrim($text, $padding) <> $text THEN 'indented'
            WHEN rtrim($text, $padding) <> $text THEN 'padded' END,
        CASE WHEN regexp_full_match($text, ' *\d+\.0 *') THEN 'float'
            WHEN regexp_matches($text, '\d\.') THEN 'dotted' END,
        CASE WHEN regexp_matches($text, $destroyed) THEN 'destroyed' END)
END)"""
# How Excel writes a number of twelve digits or more. The others are gone.
_DESTROYED = r"^ *\d(\.\d+)?E\+\d\d *$"
_DESTROYED_BY_SOURCE = "SELECT $source, COUNT(*) FROM $staged WHERE regexp_matches($text, $destroyed) GROUP BY 1"
_NAMED = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tidied:
    floats: Collection[str] = ()
    """The columns whose values lost a `.0`."""
    destroyed: Sequence[DestroyedCodes] = ()


def tidy(
    database: duckdb.DuckDBPyConnection,
    staged: exp.Table,
    table: Table,
    nulls: Sequence[str] | None,
    known_tidy: Collection[str] = (),
) -> Tidied:
    """`nulls` is the setting `files.null_values`. The table is rewritten only if there is something to take out."""
    types = {name: kind for name, kind, *_ in run(database, exp.Describe(this=staged.copy()))}
    texts = [name for name, kind in types.items() if kind == "VARCHAR" and name not in (*BOOKKEEPING, *known_tidy)]
    forms = forms_of(database, staged, texts, {"tidy": is_tidy(nulls or ())})
    if not (texts := [name for name in texts if not forms[name]]):
        return Tidied()
    found = _survey(database, staged, texts, nulls or ())
    filled_in = {name: counts["all"] - counts["blank"] for name, counts in found.items()}
    indented = {name for name in texts if 2 * found[name]["indented"] > filled_in[name]}
    floats = {name for name in texts if found[name]["float"] > found[name]["dotted"] and _WHOLE.fullmatch(name)}
    if dirty := indented | floats | {name for name in texts if found[name]["blank"]}:
        columns = (
            _tidied(name, nulls or (), name in indented, name in floats) if name in dirty else quoted(name)
            for name in types
        )
        with keeping_order(database):
            create(database, staged, exp.select(*columns).from_(staged))

    def tell(columns: Collection[str], sentence: str) -> None:
        # Other names are not ours to show.
        if named := [each.name for each in table.columns if each.name in columns and each.family is Family.STRING]:
            log.warning("%s: " + sentence, table.name, some(named, _NAMED))

    tell(indented, "took out the spaces around the values of %s.")
    tell(floats, "took `.0` off the values of %s. They were saved as numbers, so leading zeros may be lost.")
    tell(
        [name for name in texts if name not in floats and 2 * found[name]["float"] > filled_in[name]],
        "most values of %s end in `.0`, which was kept. If they are codes, export them as text.",
    )
    tell(
        [name for name in texts if name not in indented and (found[name]["indented"] or found[name]["padded"])],
        "some values of %s start or end with spaces. They were kept, and equal no value without them.",
    )
    tell(
        [name for name in texts if found[name]["marker"] and nulls != ()],
        'some values of %s are words such as NA, nan, a dot or a quoted "NULL", and were loaded as text. '
        "If they mean null, list them in `files.null_values`; if not, set it to [].",
    )
    codes = [each.name for each in table.columns if each.name in texts and _CODE.fullmatch(each.name)]
    source = exp.cast(quoted(DATA_SOURCE) if DATA_SOURCE in types else exp.null(), "text")
    destroyed = [
        DestroyedCodes(owner, table.name, name, count)
        for name in codes
        if found[name]["destroyed"]
        for owner, count in run(
            database,
            filled(_DESTROYED_BY_SOURCE, source=source, staged=staged, text=quoted(name), destroyed=_DESTROYED),
        )
    ]
    tell(
        [each.column_name for each in destroyed],
        "some values of %s are written like 9.9999E+10. Excel has made numbers of these codes, and their last digits "
        "are lost. Ask for the file as it was before it was opened in Excel.",
    )
    return Tidied(floats, destroyed)


def _survey(
    database: duckdb.DuckDBPyConnection, staged: exp.Table, texts: Sequence[str], nulls: Sequence[str]
) -> dict[str, Mapping[str, int]]:
    """For each column, how many values have each oddity, and how many there are in all."""
    measures = [exp.Count(this=quoted(name)) for name in texts]
    oddities = (_oddities(name, nulls) for name in texts)
    query = exp.select(*measures, *oddities, copy=False).from_(staged, copy=False)
    (row,) = run(database, query.where(quoted(FAULTS).eq(""), copy=False))
    found: dict[str, Mapping[str, int]] = {}
    for name, total, histogram in zip(texts, row[: len(texts)], row[len(texts) :], strict=True):
        found[name] = counts = Counter(all=total)
        for kinds, count in (histogram or {}).items():
            counts.update(dict.fromkeys(kinds.split(), count))
    return found


def _oddities(name: str, nulls: Sequence[str]) -> Expression:
    text, markers = quoted(name), _tuple([each for each in MARKERS if stands_for_null(each, name)])
    is_null = _is_null(text, nulls)
    return filled(_ODDITY, text=text, is_null=is_null, markers=markers, padding=PADDING, destroyed=_DESTROYED)


def _tidied(name: str, nulls: Sequence[str], is_indented: bool, is_float: bool) -> Expression:
    value: Expression = quoted(name)
    if is_indented:
        value = filled("trim($value, $padding)", value=value, padding=PADDING)
    if is_float:
        value = without_decimal(value)
    return exp.case().when(_is_null(quoted(name), nulls), exp.null()).else_(value).as_(name, quoted=True)


def without_decimal(value: Expression) -> Expression:
    return filled(r"regexp_replace($value, '^(\d+)\.0$', '\1')", value=value)


def _is_null(text: Expression, nulls: Sequence[str]) -> Expression:
    return filled(_IS_NULL, text=text, padding=PADDING, nulls=_tuple(["", *nulls]), unquoted=_tuple(NULLS))


def _tuple(words: Sequence[str]) -> Expression:
    return exp.convert(tuple(words))
