"""Prints SQL for dbt. Each cast is a macro, so that a model stays short enough to read."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from more_itertools import interleave_longest
from sqlglot import exp

from tuva_dq_assets.connector.landing import plain_name
from tuva_dq_assets.contract.model import Column
from tuva_dq_assets.files.select.steps import Casts
from tuva_dq_assets.warehouse.engines.base import Engine
from tuva_dq_assets.warehouse.sql import Expression, literal, quoted

_CALL = "tuva_dq_jinja"
_PARAMETERS = ("text", "value", "reason")
_MARK = "\0"
"""Stands around the number of a piece of Jinja while the SQL is rendered. No warehouse takes it in a query."""


def jinja(name: str, *arguments: Expression) -> Expression:
    """Returns a call of the macro `name` with the SQL of the arguments, or without any the Jinja expression `name`."""
    wrapped = (each if isinstance(each, exp.Column | exp.Literal | exp.Func) else exp.paren(each) for each in arguments)
    return exp.Anonymous(this=_CALL, expressions=[exp.var(name), *(each.copy() for each in wrapped)])


@dataclass
class Printer:
    engine: Engine
    _macros: dict[str, str] = field(default_factory=dict)
    """By the rest of each macro's text, its name. Entries that are read alike share their macros."""

    @property
    def macros(self) -> str:
        return "\n".join(f"{{% macro {name}{rest}\n{{%- endmacro %}}\n" for rest, name in self._macros.items())

    def sql(self, sql: Expression) -> str:
        """Returns text in which Jinja acts on nothing but our own calls, whatever the user's names and texts hold."""
        texts, calls = self._pieces(sql, pretty=True)
        inert = (re.sub(r"\{(?=[{%#]|$)", "{{ '{' }}", text) for text in texts)
        return "".join(interleave_longest(inert, (f"{{{{ {each} }}}}" for each in calls)))

    def call(self, name: str, body: Callable[..., Expression], *arguments: Expression) -> Expression:
        """Defines a macro, unless there is one like it, and returns its call."""
        parameters = _PARAMETERS[: len(arguments)]
        rest = f"({', '.join(parameters)}) -%}}\n{self.sql(body(*map(jinja, parameters)))}"
        taken = sum(each.rstrip("_0123456789") == name for each in self._macros.values())
        return jinja(self._macros.setdefault(rest, f"{name}_{taken + 1}" if taken else name), *arguments)

    def _pieces(self, sql: Expression, *, pretty: bool = False) -> tuple[list[str], list[str]]:
        """Returns the stretches of SQL, and the Jinja expressions that stand between them."""
        calls = list[str]()

        def marked(node: Expression) -> Expression:
            if isinstance(node, exp.Identifier) and node.quoted:
                # Then a name is the same with quotes and without, as Tuva's own models need.
                return exp.to_identifier(self.engine.fold(node.name), quoted=True)
            if isinstance(node, exp.Anonymous) and node.name == _CALL:
                name, *arguments = node.expressions
                calls.append(name.name + (f"({', '.join(map(self._string, arguments))})" if arguments else ""))
                return exp.var(f"{_MARK}{len(calls) - 1}{_MARK}")
            return node

        pieces = self.engine.render(sql.transform(marked), pretty=pretty).split(_MARK)
        return pieces[::2], [calls[int(number)] for number in pieces[1::2]]

    def _string(self, sql: Expression) -> str:
        texts, calls = self._pieces(sql)
        strings = (
            json.dumps(each, ensure_ascii=False) if re.search(r"['\\\n]", each) else f"'{each}'" for each in texts
        )
        return " ~ ".join(each for each in interleave_longest(strings, calls) if each != "''")


@dataclass(frozen=True)
class MacroCasts:
    """`Casts` that call macros, whose SQL is that of `own`."""

    printer: Printer
    own: Casts

    def cleaned(self, text: Expression, null_values: Sequence[str]) -> Expression:
        cell = quoted(plain_name(text.name))
        return self.printer.call("cleaned", lambda each: self.own.cleaned(each, null_values), cell)

    def value(self, text: Expression, column: Column) -> Expression:
        return self.printer.call(f"as_{column.family}", lambda each: self.own.value(each, column), text)

    def fault(self, text: Expression, value: Expression, reason: str) -> Expression:
        return self.printer.call("fault", self.own.fault, text, value, literal(reason))
