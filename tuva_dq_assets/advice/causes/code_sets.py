"""Whether failing codes look like real ones that the code set does not have yet."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from sqlglot import exp

from tuva_dq_assets.advice.causes.concentration import Cell
from tuva_dq_assets.advice.causes.samples import Sample
from tuva_dq_assets.advice.causes.scans import Scans, flags_of
from tuva_dq_assets.advice.causes.shares import out_of
from tuva_dq_assets.contract.codes import ICD_10_CM_CATEGORY
from tuva_dq_assets.engine.binding import unit_column
from tuva_dq_assets.engine.code_lists import with_name
from tuva_dq_assets.engine.queries import flag_column
from tuva_dq_assets.engine.shapes import is_npi
from tuva_dq_assets.engine.view import View, month_number, sql
from tuva_dq_assets.names import counted
from tuva_dq_assets.results.causes import Cause, CauseKind
from tuva_dq_assets.results.months import first_day
from tuva_dq_assets.suite.evidence import Case
from tuva_dq_assets.warehouse.sql import Expression

# The sets that still gain codes. A diagnosis of three characters is likelier cut short than new.
_SHAPES = {
    "icd_10_cm": ICD_10_CM_CATEGORY + "[.]?[0-9A-Z]{1,4}",
    "icd_10_pcs": "[0-9BCDFGHX][0-9A-HJ-NP-Z]{6}",
    **dict.fromkeys(("ms_drg", "apr_drg"), "[0-9]{3}"),
    **dict.fromkeys(("place_of_service", "discharge_disposition"), "[0-9]{2}"),
    **dict.fromkeys(("ndc11", "ndc_any"), "[0-9]{11}"),
    "bill_type": "[1-8][0-9][0-9A-Z]",
    "revenue_center": "[0-3][0-9]{3}",
    "npi": "[0-9]{10}",
    "cvx": "[0-9]{2,3}",
    "loinc": "[0-9]{1,7}-[0-9]",
    "snomed_ct": "[0-9]{6,18}",
}
# A few real codes look like these too, such as Z00.00, but none that is new.
_FILLER = "[A-Z]?(0+|9+|X+|Z+)|[A-Z](00|99)[.]?(0+|9+)"
_WIDELY = 5
"""People."""
_MOST_FAILING = 0.6
"""An old set lacks a few codes. If most fail, the column holds something else."""
_CODES = f"""
    SELECT source_0, SUM(uses), COUNT(*), MIN(first_month) FROM (
        SELECT source_0, COUNT(*) AS uses, COUNT(DISTINCT person) AS people, MIN(service_month) AS first_month
        FROM (SELECT {{sources}}, person, service_month, :code AS code FROM flags) AS coded
        WHERE :is_well_formed GROUP BY {{sources}}, code
    ) AS codes WHERE people >= {_WIDELY} GROUP BY source_0
"""


def old_code_sets(scans: Scans, case: Case, wholes: Mapping[str | None, Cell]) -> Iterator[Cause]:
    """`wholes` has the counts of the sources to ask about."""
    # Our own lists excuse a code that may be new.
    sets = [name for name in case.code_sets if name in _SHAPES and with_name(name) not in case.rule.definitions]
    view = case.records.view
    wholes = {source: each for source, each in wholes.items() if 0 < each.failed <= _MOST_FAILING * each.tested}
    if not (wholes and sets and view.has("person_id")) or not (is_well_formed := _well_formed(view, sets)):
        return
    # A test of several positions fails on any of them.
    fails = case.rule.fails_when.unnest()
    positions = list(fails.flatten()) if isinstance(fails, exp.Or) else [fails]
    names = [name for name in case.columns if not name.endswith(("_type", "_system"))]
    rules = [replace(case.rule, fails_when=each) for each in positions[: len(names)]]
    labels: dict[str, Expression] = {
        f"code_{place}": unit_column(view.readable.fields[name]) for place, name in enumerate(names)
    }
    code = exp.case()
    for place in range(len(rules)):
        code = code.when(flag_column(place).eq(1), f"code_{place}")
    labels |= {"person": view.column("person_id"), "service_month": month_number(view.event_day)}
    flags, sources = flags_of(sample := Sample.of({case: wholes}), rules, labels)
    query = sql(_CODES.format(sources=", ".join(sources)), flags=flags.this, code=code, is_well_formed=is_well_formed)
    for source, uses, count, month in scans.fetch(query, (len(rules) + 1) * sample.row_count):
        if source in wholes and 2 * uses >= (failed := wholes[source].failed):
            since = "" if month is None else f", first used in {first_day(int(month)):%Y-%m}"
            message = (
                f"The code set {' or '.join(sets)} may be old: {out_of(int(uses), failed)} have a well-formed code "
                f"that several people have. It lacks {counted(int(count), 'such code')}{since}."
            )
            yield case.cause(source, CauseKind.CODE_SET, names[0])(message, failed, int(uses), identity=sets[0])


def _well_formed(view: View, sets: list[str]) -> Expression | None:
    code, engine = exp.column("code"), view.engine
    shapes = "|".join(_SHAPES[name] for name in sets)
    is_shaped, is_filler = (engine.search(code.copy(), f"^({each}){engine.end_of_text}") for each in (shapes, _FILLER))
    if not (is_shaped and is_filler):
        return None
    return exp.and_(is_shaped, exp.not_(is_filler), *([is_npi(code)] if "npi" in sets else []))
