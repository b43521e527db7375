"""Judges the mix of each watched column: a family that appears, vanishes or takes over, or numbers that move."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tuva_dq_assets.engine.view import EVENT_DATES, OTHER
from tuva_dq_assets.names import counted
from tuva_dq_assets.results.extents import RECORDS
from tuva_dq_assets.results.months import month_of
from tuva_dq_assets.results.small_cells import MIN_PEOPLE, coarsened
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.analysis import Analysis
from tuva_dq_assets.suites.analytical.calendar import in_pandemic
from tuva_dq_assets.suites.analytical.counts import Mix
from tuva_dq_assets.suites.analytical.entries import ANY_CAUSE
from tuva_dq_assets.suites.analytical.finding import Finding, claims_in_words, percent
from tuva_dq_assets.suites.analytical.kinds.piles import piles
from tuva_dq_assets.suites.analytical.mix_spans import Contrast, MixScan
from tuva_dq_assets.suites.analytical.runout import SETTLED
from tuva_dq_assets.suites.analytical.series import Mask, Series, Span, ratio
from tuva_dq_assets.suites.analytical.spans import rival_of
from tuva_dq_assets.suites.analytical.thresholds import thresholds
from tuva_dq_assets.suites.analytical.watched import Families, families_of

_TUNED = thresholds("mixes")


def judge_mixes(analysis: Analysis, period: Span) -> None:
    """The largest shifts are added first, since one fault often moves several columns."""
    found = list[Finding]()
    for (name, segment), mix in analysis.counts.mixes.items():
        column = _Column(analysis, period, name, None if segment == OTHER else segment, mix)
        if column.judged.sum() >= _TUNED.least_months:
            analysis.add([], column.kind)
            found += column.findings()
        if name.endswith("_amount"):
            found += piles(analysis, name, column.segment, mix, column.judged)
    for each in sorted(found, key=lambda each: (each.paid_impact is None, -round(each.size, 6), str(each.column))):
        if each.severity == 3:
            analysis.doubts.append(each)
        else:
            analysis.add([each])


@dataclass(frozen=True)
class _Column:
    analysis: Analysis
    period: Span
    name: str
    segment: str | None
    mix: Mix

    @property
    def families(self) -> Families:
        return families_of(self.analysis.counts.table, self.name)

    @property
    def kind(self) -> FindingKind:
        return FindingKind.MEASURE_SHIFT if self.mix.is_ordered else FindingKind.MIX_SHIFT

    @cached_property
    def _people(self) -> Series:
        """Without the families that come and go by themselves."""
        return np.asarray(self.mix.people * ~np.isin(np.array(self.mix.prefixes, str), self.families.passing)[:, None])

    @cached_property
    def judged(self) -> Mask:
        """In runout the quick payers' claims are too many."""
        everyone, runout = self._people.sum(0), self.analysis.runout
        is_settled = runout.paid >= SETTLED if runout else True
        return np.asarray(self.period.mask(len(everyone)) & is_settled & (everyone >= _TUNED.least_people))

    def findings(self) -> Iterator[Finding]:
        """Severity 3 stands for a doubt."""
        changed_on = self.families.changed_on
        is_earlier = np.arange(len(self.judged)) < (month_of(changed_on) if changed_on else 0)
        for era in filter(np.any, (self.judged & is_earlier, self.judged & ~is_earlier)):
            scan = MixScan(self._people, era, self.analysis.deviations.finding)
            found = [each for shift in self._shifts(scan) if (each := self._of_a_shift(*shift, era))]
            yield from found
            if self.families.must_last or self.families.may_move:
                gaps = filter(None, (self._of_a_gap(*gap, era) for gap in scan.gaps()))
                yield from (each for each in gaps if not any(each.lies_in(other) for other in found))

    def _shifts(self, scan: MixScan) -> list[tuple[Contrast, float]]:
        """A price that rises a little can cross the edge of a bin, so two staggered sets of bins must both differ."""
        least = _TUNED.doubt_share * self.families.beyond
        if not self.mix.is_ordered:
            return scan.shifts(least)
        first, second = (replace(scan, people=self._in_wide_bins(offset)) for offset in (0, _TUNED.bins_joined // 2))
        both = ((contrast, min(moved, second.moved(contrast))) for contrast, moved in first.shifts(least))
        return [(contrast, moved) for contrast, moved in both if moved >= least]

    def _in_wide_bins(self, offset: int) -> Series:
        """Zero stays a bin of its own."""
        narrow = np.array(self.mix.families)
        wide = np.sign(narrow) * ((abs(narrow) + offset) // _TUNED.bins_joined + 1)
        return np.asarray((np.unique(wide)[:, None] == wide) @ self._people)

    def _of_a_shift(self, contrast: Contrast, moved: float, era: Mask) -> Finding | None:
        """Of the two sides of a step, the wrong one is that with the marks of a fault, or else the shorter."""
        sides = sorted(filter(None, [contrast, self._other_side(contrast, era)]), key=lambda each: len(each.span))
        if loss := next(filter(None, (self._loss(each, moved) for each in sides)), None):
            return loss
        marked = [each for each in sides if self._is_takeover(each) or self._is_merger(each)]
        contrast = (marked or sides)[0]
        if self.families.may_take_over or (self.families.may_move and not self._is_takeover(contrast)):
            return None
        # People tell whether it is chance, and rows what it does to a mart.
        rows, people = (abs(np.subtract(*contrast.shares(each))).sum() for each in (self.mix.row_count, self._people))
        size = float(rows * moved / people)
        if (beyond := min(size, moved) - self._allowance(contrast)) < _TUNED.doubt_share * self.families.beyond:
            return None
        found = self._finding(
            contrast, self._in_words(contrast, size), size, 2 if beyond >= self.families.beyond else 3
        )
        assert found.span
        # A provider that seems to take over the first months may instead have dropped out of the later ones.
        is_sure = len(marked) == 1 and not (self.families.may_move and found.span.first == self.period.first)
        return found if is_sure else replace(found, rival=rival_of(found.span, self.period))

    def _of_a_gap(self, family: int, contrast: Contrast, era: Mask) -> Finding | None:
        """A family that is missing at first, and for most of the time, is a new one."""
        usual, other = contrast.shares(self.mix.row_count)[1][family], self._other_side(contrast, era)
        is_new = (
            other and other.span > contrast.span and (self.families.may_move or len(contrast.span) > len(other.span))
        )
        if is_new or self._allowance(contrast):
            return None
        if self.families.may_move:
            is_fallen = np.arange(len(self.mix.families)) == family
            return self._lost(contrast, is_fallen, usual) if self.mix.families[family] else None
        if not (name := self._name_of(family, contrast)):
            return None
        what = f"{name}, which is usually {_percent_or_less(usual)} of {self._column}, all but vanishes"
        found = replace(
            self._finding(contrast, what, usual, 2, family), cause="Are those claims withheld, or filtered out?"
        )
        return replace(found, is_always_felt=True)

    def _other_side(self, contrast: Contrast, era: Mask) -> Contrast | None:
        """Returns the months beyond a span that has but one edge."""
        rest = Span.around(era & ~contrast.span.mask(len(era)))
        return Contrast(rest, contrast.outside, contrast.inside) if rest and not rest.overlaps(contrast.span) else None

    def _allowance(self, contrast: Contrast) -> float:
        """A group that joins or leaves brings its own mix, and so did the pandemic."""
        members, span = self.analysis.members, contrast.span
        edges = [at for at in (span.first, span.last + 1) if self.period.first < at <= self.period.last]
        steps = (
            []
            if members is None
            else [1 - min(pair) / max(*pair, 1) for at in edges for pair in [members[at - 1 : at + 1]]]
        )
        group = max((each for each in steps if each >= thresholds("readings").least_group), default=0)
        pandemic = (share for months, share in _TUNED.pandemic if in_pandemic(len(self.judged), months)[edges].any())
        return float(group + max(pandemic, default=0))

    def _usual_factor(self, contrast: Contrast) -> float:
        """Returns the factor by which the share of the median record's family has grown.

        It is about 1 where records have moved from one family to another, and more where a family's have gone.
        """
        inside, outside = contrast.shares(self._people)
        return float(np.quantile(ratio(inside, outside), 1 / 2, weights=outside, method="inverted_cdf"))

    def _is_takeover(self, contrast: Contrast) -> bool:
        """Among ranks, the family 0 is of all the lesser values. Among bins it is the number 0."""
        is_one_value = (np.array(self.mix.families) != 0) | self.mix.is_ordered
        gain = np.subtract(*contrast.shares(self._people))[is_one_value].max()
        return bool(gain >= self.families.beyond and self._usual_factor(contrast) <= 1 - gain / 2)

    def _is_merger(self, contrast: Contrast) -> bool:
        """Says whether one family has gone into another that was there already."""
        inside, outside = contrast.shares(self._people)
        loser, gainer = (inside - outside).argmin(), (inside - outside).argmax()
        return bool(
            inside[loser] <= _TUNED.most_left * outside[loser] and outside[gainer] > _TUNED.most_left * inside[gainer]
        )

    def _loss(self, contrast: Contrast, moved: float) -> Finding | None:
        inside, outside = contrast.shares(self._people)
        factor = self._usual_factor(contrast)
        if self.mix.is_ordered or (factor - 1) < moved / 2 * factor or self._allowance(contrast):
            return None
        is_fallen = inside < _TUNED.fallen_share * factor * outside
        share = float((outside - inside / factor)[is_fallen].sum())
        return self._lost(contrast, is_fallen, share) if share > 0 else None

    def _lost(self, contrast: Contrast, is_fallen: Mask, share: float) -> Finding | None:
        """Returns a finding of missing records, if enough of them or of the dollars are gone."""
        counts = self.analysis.counts
        weight = float(self.mix.row_count.sum(0) @ contrast.outside / (counts.sampled_rows @ contrast.outside))
        rows, paid = (_share_lost(contrast, each, is_fallen) for each in (self.mix.row_count, abs(self.mix.paid)))
        if max(share, paid) * weight < _TUNED.least_loss or not self._is_gone(contrast, share, weight):
            return None
        losses = np.where(is_fallen, -np.subtract(*contrast.shares(self._people)), 0)
        count = int((losses >= _TUNED.named_share * losses.max()).sum())
        who = (count == 1 and self._name_of(int(losses.argmax()), contrast)) or counted(count, self.families.noun)
        what = f"the records of {who} in {self._column} fall away, which were about {percent(rows * weight)} of all,"
        found = self._finding(contrast, what, rows, 2, int(losses.argmax()))
        assert found.span
        spent = found.span.sum(counts.whole["paid"]) * self._paid_weight(contrast) if counts.claims else 0
        return replace(
            found,
            cause="Were their claims left out?" if counts.claims else "Has a site or an interface stopped sending?",
            paid_impact=coarsened(-spent * paid / (1 - paid)) or None if 0 < paid < 1 else None,
            touches=f"{RECORDS} {found.touches}",
            weight=min(weight, 1),
            # The later months may instead have had records moved into those families.
            rival=rival_of(found.span, self.period) if found.span.first == self.period.first else None,
            people=(self._people[is_fallen] * contrast.outside).max(),
        )

    def _is_gone(self, contrast: Contrast, share: float, weight: float) -> bool:
        """Whether records are gone, or went to all the other families, only the count of claims can tell.

        Where it cannot, a value that may move is taken to be lost if none has come in its place.
        """
        if not self.analysis.volume or share >= 1:
            return False
        shortfall, error = self.analysis.volume.shortfall(contrast.inside, contrast.outside)
        least, chance = _TUNED.borne_out * share, _TUNED.loss_deviations * error
        inside, outside = contrast.shares(self._people)
        # A value that has taken nearly all of them is their new name. The count of claims is judged on its own.
        if (gain := (inside - outside / (1 - share)).max()) >= share - least:
            return False
        has_successor = self.families.is_replaced_often or gain >= least
        may_be = self.families.may_move and not has_successor and shortfall + chance >= 2 * least * weight
        return bool(may_be or shortfall >= max(least * weight, chance))

    def _paid_weight(self, contrast: Contrast) -> float:
        """Returns the share of the table's paid amount that is on rows with this column."""
        mixes = (each for (name, _), each in self.analysis.counts.mixes.items() if "*" not in name)
        most = max(abs(each.paid).sum(0) @ contrast.outside for each in mixes)
        return min(float(abs(self.mix.paid).sum(0) @ contrast.outside / (most or 1)), 1)

    @property
    def _column(self) -> str:
        return "the diagnoses" if "*" in self.name else self.name

    @property
    def _subject(self) -> str:
        if not self.mix.is_ordered:
            return f"the mix of {self._column}"
        start = EVENT_DATES[self.analysis.counts.table][0]
        what = f"the days from {start} to {self.name}" if self.name.endswith("_date") else self.name
        return f"the distribution of {what} among {claims_in_words(self.analysis.counts.table, self.segment)}"

    def _name_of(self, family: int, contrast: Contrast) -> str | None:
        """Only a family of a public list is named, and only if many people have it."""
        changed_on = self.families.changed_on
        is_of_many = (self._people[family] * (contrast.inside | contrast.outside)).max() >= MIN_PEOPLE
        is_current = not changed_on or contrast.span.first >= month_of(changed_on)
        name = self.families.name_of(self.mix.prefixes[family]) if is_of_many else None
        if name and not is_current:
            return f"a {self.families.noun}"
        return name and f"the {self.families.noun} {name}"

    def _in_words(self, contrast: Contrast, size: float) -> str:
        inside, outside = contrast.shares(self.mix.row_count)
        if self.mix.is_ordered:
            side = "higher" if np.array(self.mix.families) @ (inside - outside) > 0 else "lower"
            return f"{self._subject} shifts: about {percent(size)} of the values are {side} than in the months beside,"
        family = int(abs(inside - outside).argmax())
        one = f"one {self.families.noun}" if self.mix.families[family] else f"the rarer {self.families.noun}s"
        shares = f"{percent(inside[family])} of the rows, against {percent(outside[family])} in the months beside"
        return f"{self._subject} shifts: {self._name_of(family, contrast) or one} has {shares},"

    def _finding(self, contrast: Contrast, what: str, size: float, severity: int, family: int | None = None) -> Finding:
        """A span that reaches either end of the judged months goes on to that end of the period.

        What is observed and expected is the share of the `family`, by default that which has moved most.
        """
        span, judged = contrast.span, Span.around(self.judged)
        assert judged
        first = self.period.first if span.first == judged.first else span.first
        span = Span(first, self.period.last if span.last == judged.last else span.last)
        touches = self.families.touches or self.name
        rows = self.mix.row_count.sum(0) @ contrast.inside
        has_few = rows < _TUNED.few_rows * (self.analysis.counts.sampled_rows @ contrast.inside)
        inside, outside = contrast.shares(self.mix.row_count)
        family = int(abs(inside - outside).argmax()) if family is None else family
        shares = (size, 0) if self.mix.is_ordered else (inside[family], outside[family])
        return Finding(
            *(self.kind, severity, span, what, ANY_CAUSE, round(float(shares[0]), 2), round(float(shares[1]), 2)),
            family=self.mix.prefixes[family],
            segment=self.segment,
            column=touches.split()[0],
            touches=touches,
            size=size,
            weight=_TUNED.few_rows if has_few and not self.segment else None,
            people=(self._people * contrast.inside).sum(0).max(),
            without_figures=f"{self._subject} shifts",
            is_leading=False,
        )


def _share_lost(contrast: Contrast, counts: Series, is_fallen: Mask) -> float:
    """Returns what the fallen families lack, if the others are as they were."""
    inside, outside = contrast.shares(counts)
    return float((outside - inside * outside[~is_fallen].sum() / (inside[~is_fallen].sum() or 1))[is_fallen].sum())


def _percent_or_less(share: float) -> str:
    return percent(share) if share >= thresholds("readings").least_whole_percent else "under 1%"
