"""Carries a mapping's DuckDB SQL over to another warehouse, or says what in it cannot be.

sqlglot alone would pass an unknown function through, and turn `try_cast` into a cast that raises errors.
"""

from dataclasses import replace

from sqlglot import exp

from tuva_dq_assets.connector.casts import concatenated
from tuva_dq_assets.connector.macros import MacroCasts
from tuva_dq_assets.contract.families import Family, type_family
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.mapping import BoundEntry, Source
from tuva_dq_assets.files.statements import filled
from tuva_dq_assets.warehouse.sql import Expression, literal

_ALIKE_EVERYWHERE = (
    *(exp.And, exp.Or, exp.Case, exp.If, exp.Coalesce, exp.Nullif, exp.Abs, exp.Floor, exp.Ceil, exp.Sign),
    *(exp.Left, exp.Right, exp.Substring, exp.Upper, exp.Lower, exp.Trim, exp.Replace, exp.Length, exp.StrPosition),
    *(exp.RowNumber, exp.Rank, exp.DenseRank, exp.Min, exp.Max, exp.Sum, exp.Count, exp.Lag, exp.Lead),
)
_SUSPECT = (exp.Func, exp.Bracket, exp.Dot, exp.Filter, exp.Glob, exp.SimilarTo, exp.IntDiv, exp.RegexpFullMatch)
_UNITS = ("DAY", "MONTH", "YEAR")
_DECIMAL = "decimal(28, 9)"
# Through a decimal, as PostgreSQL rounds a float only to a whole number, and its halves to the even one.
_ROUNDED = f"CASE WHEN ABS($number) <= $limit THEN ROUND(CAST($number AS {_DECIMAL}), $places) END"
_MOST_DIGITS = 18
"""Before the point, in that decimal and in a BIGINT."""


def translate(bound: BoundEntry, casts: MacroCasts) -> None:
    """Replaces each of the entry's expressions with one that gives the same in the warehouse."""

    def translated(name: str, source: Source) -> Source:
        whole = exp.paren(source.sql)
        try:
            # From the innermost expression out, so that nothing is translated twice.
            for node in reversed(list(whole.this.walk())):
                if new := _rewritten(node, casts):
                    node.replace(new)
        except ValueError as error:
            raise TuvaDqError(
                f"{bound.batch.label}: {name} uses {error}, which cannot be carried over to {casts.engine.name}.",
                "Write it in the SQL that docs/connector.md lists, or leave it out and add it to the model afterwards.",
            ) from None
        return replace(source, sql=whole.this)

    bound.columns = {name: translated(name, each) for name, each in bound.columns.items()}
    for settings in (bound.settings, *(side.settings for side in bound.sides)):
        settings.update({name: [translated(f"`{name}`", each) for each in own] for name, own in settings.items()})


def _rewritten(node: Expression, casts: MacroCasts) -> Expression | None:
    """Returns None for what can stay as it is."""
    given, new = {"text": node.this, "other": node.expression}, None
    match node:
        case exp.Cast():
            new = _cast(node, casts)
        case exp.Anonymous(expressions=[text, exp.Literal(name=form)]) if node.name.lower() == "try_strptime":
            new = exp.cast(casts.strptime(text, form), "timestamp")
        case exp.StrToTime(args={"format": exp.Literal(name=form)}):
            new = exp.cast(casts.strptime(node.this, form), "timestamp")
        case exp.TimestampTrunc() | exp.DateTrunc() if node.text("unit").upper() in (*_UNITS, "QUARTER"):
            new = exp.cast(exp.DateTrunc(this=exp.cast(node.this, "date"), unit=literal(node.text("unit"))), "date")
        case exp.LastDay():
            new = exp.cast(exp.LastDay(this=exp.cast(node.this, "date")), "date")
        case exp.Year() | exp.Month() | exp.Day():
            new = exp.cast(exp.Extract(this=exp.var(node.key.upper()), expression=node.this), "int")
        case exp.Add() | exp.Sub() if node.this.is_type("date") or isinstance(node.expression, exp.Interval):
            new = _later(node)
        case exp.Contains():
            new = filled("(STRPOS($text, $other) > 0)", **given)
        case exp.StartsWith():
            new = filled("(STRPOS($text, $other) = 1)", **given)
        case exp.Pad(args={"is_left": True, "fill_pattern": exp.Literal(name="0")}) if node.expression.is_int:
            new = casts.engine.padded(filled("LEFT($text, $other)", **given), int(node.expression.name))
        case exp.Concat():
            texts = (filled("COALESCE(CAST($text AS TEXT), '')", text=each) for each in node.expressions)
            new = exp.paren(concatenated(*texts))
        case exp.Round():
            new = filled(_ROUNDED, number=node.this, places=node.args.get("decimals") or 0, limit=10**_MOST_DIGITS)
        case exp.Div():
            new = _printable(node, casts)
        # Some warehouses replace the first match and others all, which is the same for a pattern that takes the rest.
        case exp.RegexpReplace(args={"replacement": exp.Literal(name="")}) if (
            node.expression.name.endswith(".*")
            and not node.args.get("modifiers")
            and casts.engine.search(exp.null(), "")
        ):
            pass
        case _ if isinstance(node, _SUSPECT) and not isinstance(node, _ALIKE_EVERYWHERE):
            if not (isinstance(node, exp.Anonymous) and node.name.lower() == "once"):
                raise ValueError(node.sql("duckdb", normalize_functions="lower").partition("(")[0])
    return new


def _cast(node: exp.Cast, casts: MacroCasts) -> Expression | None:
    family = type_family(node.to.sql("duckdb"))
    if family is Family.STRING:
        return exp.cast(node.this, "text")
    if family in (Family.DATE, Family.TIMESTAMP) and not node.to.is_type("timestamptz"):
        return exp.cast(casts.strptime(node.this, "%Y-%m-%d", family), family) if type(node) is exp.TryCast else None
    if node.to.is_type("double"):
        return _printable(casts.number(node.this), casts)
    if family not in (Family.INTEGER, Family.NUMERIC) or node.to.is_type("float"):
        raise ValueError(f"a cast to {node.to.sql('duckdb').lower()}")
    digits, places, *_ = *([int(each.name) for each in node.to.expressions] or [_MOST_DIGITS]), 0
    limit = 2**31 if node.to.is_type("int") else 10 ** min(digits - places, _MOST_DIGITS)
    return exp.cast(filled(_ROUNDED, number=casts.number(node.this), places=places, limit=limit - 1), node.to)


def _later(node: exp.Add | exp.Sub) -> Expression:
    """Adds days, or an interval, to a date."""
    amount, unit = node.expression, "DAY"
    if isinstance(amount, exp.Interval):
        amount, unit = amount.this, amount.text("unit").upper().removesuffix("S")
    if unit not in _UNITS or amount.is_type("date"):
        raise ValueError("arithmetic on dates other than adding days, months or years")
    amount = exp.cast(amount, "int")
    amount = exp.paren(-amount) if isinstance(node, exp.Sub) else amount
    return exp.cast(exp.DateAdd(this=exp.cast(node.this, "date"), expression=amount, unit=exp.var(unit)), "date")


def _printable(number: Expression, casts: MacroCasts) -> Expression:
    """Every value of a mapping passes through text."""
    return number.copy() if casts.engine.prints_floats else exp.cast(number, _DECIMAL)
