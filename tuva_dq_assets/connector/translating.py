"""Carries a mapping's DuckDB SQL over to another warehouse, or raises UnsupportedError with what cannot be.

sqlglot alone would pass an unknown function through, and turn `try_cast` into a cast that raises errors.
"""

from dataclasses import dataclass, replace
from functools import reduce

from sqlglot import UnsupportedError, exp

from tuva_dq_assets.connector.casts import WarehouseCasts, concatenated
from tuva_dq_assets.connector.macros import Printer
from tuva_dq_assets.contract.families import Family, type_family
from tuva_dq_assets.files.select.mapping import BoundEntry, Source
from tuva_dq_assets.files.statements import filled
from tuva_dq_assets.warehouse.sql import Expression, literal

_ALIKE_EVERYWHERE = (
    *(exp.And, exp.Or, exp.Case, exp.If, exp.Coalesce, exp.Nullif, exp.Abs, exp.Floor, exp.Ceil, exp.Sign),
    *(exp.Left, exp.Right, exp.Substring, exp.Upper, exp.Lower, exp.Trim, exp.Replace, exp.Length, exp.StrPosition),
    *(exp.RowNumber, exp.Rank, exp.DenseRank, exp.Min, exp.Max, exp.Sum, exp.Count, exp.Lag, exp.Lead, exp.FirstValue),
)
_SUSPECT = (exp.Func, exp.Bracket, exp.Dot, exp.Filter, exp.Glob, exp.SimilarTo, exp.IntDiv, exp.RegexpFullMatch)
_UNITS = ("DAY", "MONTH", "YEAR")
_DECIMAL, _MOST_DIGITS = "decimal(28, 9)", 18
"""That decimal, and a BIGINT, hold so many digits before the point."""
# Through a decimal, as PostgreSQL rounds a float only to a whole number, and its halves to the even one.
_ROUNDED = f"CASE WHEN ABS($number) <= $limit THEN ROUND(CAST($number AS {_DECIMAL}), $places) END"
_AFTER = "SUBSTRING($text, STRPOS($text || $mark, $mark) + $width, LENGTH($text))"


@dataclass(frozen=True)
class Translator:
    printer: Printer
    casts: WarehouseCasts

    def translate(self, bound: BoundEntry) -> None:
        """Replaces each of the entry's expressions with one that gives the same in the warehouse."""
        bound.columns = {name: self._source(name, each) for name, each in bound.columns.items()}
        for settings in (bound.settings, *(side.settings for side in bound.sides)):
            settings.update({name: [self._source(name, each) for each in own] for name, own in settings.items()})

    def _source(self, name: str, source: Source) -> Source:
        whole = exp.paren(source.sql)
        try:
            # From the innermost expression out, so that nothing is translated twice.
            for node in reversed(list(whole.this.walk())):
                if new := self._of_dates(node) or self._of_others(node):
                    node.replace(new)
        except UnsupportedError as error:
            raise UnsupportedError(f"{error}, in {name}") from None
        return replace(source, sql=whole.this)

    def _of_dates(self, node: Expression) -> Expression | None:
        match node:
            case exp.Anonymous(expressions=[text, exp.Literal(name=form)]) if node.name.lower() == "try_strptime":
                return exp.cast(self._date(text, form), "timestamp")
            case exp.StrToTime(args={"format": exp.Literal(name=form)}):
                return exp.cast(self._date(node.this, form), "timestamp")
            case exp.TryCast() if node.to.is_type("date", "timestampntz"):
                return exp.cast(self._date(node.this, "%Y-%m-%d", type_family(node.to.sql("duckdb"))), node.to)
            case exp.TimestampTrunc() | exp.DateTrunc() if (unit := node.text("unit").upper()) in (*_UNITS, "QUARTER"):
                return exp.cast(exp.func("date_trunc", literal(unit), exp.cast(node.this, "date")), "date")
            case exp.LastDay():
                return exp.cast(exp.LastDay(this=exp.cast(node.this, "date")), "date")
            case exp.Year() | exp.Month() | exp.Day():
                return exp.cast(exp.Extract(this=exp.var(node.key.upper()), expression=node.this), "int")
            case exp.Add() | exp.Sub() if node.this.is_type("date") or node.expression.find(exp.Interval):
                return _later(node)
        return None

    def _of_others(self, node: Expression) -> Expression | None:
        """Returns None for what can stay as it is."""
        given, engine = {"text": node.this, "other": node.expression}, self.casts.engine
        new: Expression | None = None
        match node:
            case exp.Cast() if node.to.is_type("text", "varchar", "date", "timestampntz"):
                new = exp.cast(node.this, node.to)
            case exp.Div() | exp.Cast() if isinstance(node, exp.Div) or node.to.is_type("double"):
                number = node.copy() if isinstance(node, exp.Div) else self._number(node.this)
                # Every value of a mapping passes through text.
                new = number if engine.prints_floats else exp.cast(number, _DECIMAL)
            case exp.Cast() if node.to.is_type("int", "bigint", "decimal"):
                digits, places, *_ = *([int(each.name) for each in node.to.expressions] or [_MOST_DIGITS]), 0
                limit = 2**31 if node.to.is_type("int") else 10 ** min(digits - places, _MOST_DIGITS)
                new = exp.cast(
                    filled(_ROUNDED, number=self._number(node.this), places=places, limit=limit - 1), node.to
                )
            case exp.Cast():
                raise UnsupportedError(f"a cast to {node.to.sql('duckdb').lower()}")
            case exp.Round():
                new = filled(_ROUNDED, number=node.this, places=node.args.get("decimals") or 0, limit=10**_MOST_DIGITS)
            case exp.Contains() | exp.StartsWith():
                new = filled(f"(STRPOS($text, $other) {'>=' if isinstance(node, exp.Contains) else '='} 1)", **given)
            case exp.Pad(args={"is_left": True, "fill_pattern": exp.Literal(name="0")}) if node.expression.is_int:
                new = engine.padded(filled("LEFT($text, $other)", **given), int(node.expression.name))
            case exp.Greatest() | exp.Least():
                # Like DuckDB, and unlike Snowflake and BigQuery, this passes over nulls.
                template = f"CASE WHEN $b IS NULL OR $a {'>' if node.key == 'greatest' else '<'} $b THEN $a ELSE $b END"
                new = reduce(lambda a, b: filled(template, a=exp.paren(a), b=exp.paren(b)), node.expressions, node.this)
            case exp.SplitPart(args={"delimiter": exp.Literal(name=mark), "part_index": exp.Literal(name="1" | "2")}):
                # BigQuery and Fabric have none.
                text: Expression = exp.paren(node.this)
                if node.text("part_index") == "2":
                    text = filled(_AFTER, text=text, mark=mark, width=len(mark))
                new = filled("LEFT($text, STRPOS($text || $mark, $mark) - 1)", text=text, mark=mark)
            case exp.Concat():
                texts = (filled("COALESCE(CAST($text AS TEXT), '')", text=each) for each in node.expressions)
                new = exp.paren(concatenated(*texts))
            case _ if isinstance(node, _SUSPECT) and not self._is_alike(node):
                raise UnsupportedError(node.sql("duckdb", normalize_functions="lower").partition("(")[0])
        return new

    def _is_alike(self, node: Expression) -> bool:
        if isinstance(node, exp.RegexpReplace) and self.casts.engine.search(exp.null(), ""):
            # Some replace the first match and others all, which is the same for a pattern that cuts off the rest.
            return bool(node.expression.name.endswith(".*") and node.args["replacement"] == literal(""))
        return isinstance(node, _ALIKE_EVERYWHERE) or (isinstance(node, exp.Anonymous) and node.name.lower() == "once")

    def _number(self, value: Expression) -> Expression:
        return self.printer.call("try_number", lambda each: self.casts.number(exp.cast(each, "text")), value)

    def _date(self, value: Expression, form: str, timed_as: Family | None = None) -> Expression:
        return self.printer.call("try_date", lambda each: self.casts.strptime(each, form, timed_as), value)


def _later(node: exp.Add | exp.Sub) -> Expression:
    """Adds days, or an interval, to a date."""
    amount, unit = exp.paren(node.expression), "DAY"
    if interval := amount.find(exp.Interval):
        unit = interval.text("unit").upper().removesuffix("S")
        interval.replace(exp.cast(interval.this, "int"))
    if unit not in _UNITS or node.expression.is_type("date") or amount.find(exp.Interval):
        raise UnsupportedError("arithmetic on dates other than adding days, months or years")
    later = exp.cast(-amount if isinstance(node, exp.Sub) else amount, "int")
    return exp.cast(exp.DateAdd(this=exp.cast(node.this, "date"), expression=later, unit=exp.var(unit)), "date")
