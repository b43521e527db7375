"""The rewrites that are worth trying on a check's columns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from tuva_dq_assets.advice.causes.quantities import centuries, scalings, swaps
from tuva_dq_assets.advice.causes.rewrite import Rewrite, in_scan, typed
from tuva_dq_assets.advice.causes.samples import Sample
from tuva_dq_assets.advice.causes.scans import Scans
from tuva_dq_assets.advice.causes.texts import WIDTHS, cleanings, emptying, paddings, relabellings, respelling
from tuva_dq_assets.advice.causes.words import NO_DATES, spellings, without_guesses
from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.engine.binding import UNIT, aliased, unit_column
from tuva_dq_assets.engine.shapes import stand_ins
from tuva_dq_assets.engine.view import sql
from tuva_dq_assets.suite.evidence import Case
from tuva_dq_assets.warehouse.sql import Expression, literal


@dataclass(frozen=True)
class Library:
    """It asks the warehouse only for lengths, and for which of our own words occur."""

    scans: Scans
    case: Case
    sample: Sample

    def rewrites(self, suspects: Iterable[str]) -> Iterator[Rewrite]:
        """None changes a null, so none can help a check that only looks for them, unless two columns are swapped."""
        view, columns = self.case.records.view, self.case.columns
        for name in suspects:
            family = view.readable.fields[name].family
            yield from swaps(view, name, [other for other in columns if other != name])
            if self._is_list(name) and len(columns) > 1:
                yield from relabellings(view, name, spellings(view.table, name, ()).values())
            elif isinstance(self.case.rule.fails_when.unnest(), exp.Is) and not self.case.rule.derived:
                continue
            elif family is Family.STRING:
                yield from map(self._of_either_side, self._of_text(name))
            elif family in (Family.INTEGER, Family.NUMERIC):
                yield from scalings(view, name)
            elif family is Family.DATE:
                yield from centuries(view, name)
                if found := self._occurring(typed(view, name), NO_DATES):
                    yield emptying(view, name, typed(view, name), found)

    def _of_text(self, name: str) -> Iterator[Rewrite]:
        view = self.case.records.view
        yield from cleanings(view, name)
        lists = (each for each in self.case.rule.fails_when.find_all(exp.In) if not self.case.finding)
        accepted = [word.name for each in lists for word in each.expressions if word.is_string]
        words, nulls = spellings(view.table, name, accepted), [each.lower() for each in stand_ins(name)]
        text = sql("LOWER(TRIM(:text))", text=typed(view, name))
        found = self._occurring(text, [*words, *nulls])
        if known := without_guesses({each: words[each] for each in found if each in words}):
            yield respelling(view, name, known)
            yield respelling(view, name, {each: word for each, word in known.items() if each != word} or known)
        if blanks := [each for each in found if each not in words]:
            yield emptying(view, name, text, blanks)
        if not self._is_list(name) and (width := WIDTHS.get(name) or self._width(name)):
            yield from paddings(view, name, width)

    def _of_either_side(self, rewrite: Rewrite) -> Rewrite:
        """A match shows that the two differ, and not which is right."""
        caveat = "If the source writes it as the claims have it, mend eligibility instead."
        return replace(rewrite, caveat=caveat) if self.case.bind_sketch else rewrite

    def _is_list(self, name: str) -> bool:
        return bool(spellings(self.case.records.view.table, name, ()))

    def _occurring(self, value: Expression, among: Iterable[Any]) -> list[Any]:
        listed, value = list(dict.fromkeys(among)), in_scan(self.case.records.view, value)
        place = exp.case(value)
        for index, each in enumerate(listed):
            place = place.when(literal(each), str(index), copy=False)
        return [listed[int(index)] for (index,) in self._fetch(exp.select(place).distinct()) if index is not None]

    def _width(self, name: str) -> int | None:
        """Of the longest value that it is looked up among, or else of its own longest."""
        if self.case.code_sets or (self.case.finding and not name.endswith("_id")):
            return None
        column = unit_column(self.case.records.view.readable.fields[name])
        for lookup in self.case.sketch.fails_when.find_all(exp.In):
            values = lookup.this.expressions if isinstance(lookup.this, exp.Tuple) else [lookup.this]
            for place, value in enumerate(values if lookup.args.get("query") else ()):
                if column in value.walk() or (self.case.rule.derived and not place):
                    keys = lookup.args["query"].this
                    longest = exp.select(sql("MAX(LENGTH(:key))", key=keys.selects[place])).from_(
                        keys.args["from_"].this
                    )
                    return self.scans.fetch(longest, 0)[0][0] or None
        return self._fetch(exp.select(sql("MAX(LENGTH(:key))", key=column)))[0][0] or None

    def _fetch(self, select: exp.Select) -> list[Any]:
        query = select.from_(aliased(self.sample.readable, UNIT))
        return list(self.scans.fetch(query, self.sample.row_count))
