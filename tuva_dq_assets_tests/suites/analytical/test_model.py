"""The model on plain arrays, whose true means and variances are known because they are drawn here."""

import ast
import calendar
import re
from dataclasses import replace
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pytest
import yaml

from tuva_dq_assets.results.months import first_day, month_of
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites import analytical
from tuva_dq_assets.suites.analytical.analysis import Analysis
from tuva_dq_assets.suites.analytical.calendar import under_deductible
from tuva_dq_assets.suites.analytical.counts import MAX_LAG, Lags, TableCounts, Totals
from tuva_dq_assets.suites.analytical.entries import Priors
from tuva_dq_assets.suites.analytical.extents import extents_of
from tuva_dq_assets.suites.analytical.finding import Finding
from tuva_dq_assets.suites.analytical.model import expect
from tuva_dq_assets.suites.analytical.runout import period_of, runout_of
from tuva_dq_assets.suites.analytical.scales import Observed
from tuva_dq_assets.suites.analytical.series import Span
from tuva_dq_assets.suites.analytical.spans import SIGNIFICANT, Bar, high_rate_spans

FIRST, MONTHS = month_of(first_day(0).replace(year=2022)), 36
COUNT = FIRST + MONTHS
PERIOD, AGES = Span(FIRST, COUNT - 1), np.arange(MONTHS)
DAYS = np.array([calendar.monthrange(first_day(each).year, first_day(each).month)[1] for each in FIRST + AGES])
ANY_SIZE = Bar(SIGNIFICANT, (0, 0), (0, 0))


def padded(values):
    return np.concatenate([np.zeros(FIRST), np.broadcast_to(values, MONTHS)])


def drawn(rng, scale, members, factor=1.0):
    """Each person's records are drawn, with a trend, a winter and a month's own noise, and then summed."""
    shape = rng.normal(0, 0.04) * AGES / 12 + rng.normal(0, 0.05, MONTHS)
    winter = np.cos(2 * np.pi * (AGES - 0.5) / 12)
    frailty = rng.gamma(1, 1, (members, MONTHS))
    if scale == "rate":
        mean = 0.8 * DAYS / 30.4 * np.exp(shape + rng.uniform(0, 0.12) * winter) * factor
        totals, units = rng.poisson(frailty * mean), np.ones((members, MONTHS))
    elif scale == "share":
        units, share = rng.poisson(2 * frailty), np.sin((1.1 + shape) / 2) ** 2 * factor
        totals = rng.binomial(units, rng.beta(4 * share, 4 * (1 - share), units.shape))
    else:
        units = rng.poisson(2 * frailty)
        totals = units * 30 * np.exp(shape) * factor * rng.gamma(4, 1 / 4, units.shape)
    total, exposure = totals.sum(0), units.sum(0)
    scatter = ((totals - total / exposure * units) ** 2).sum(0)
    return Observed(scale, *map(padded, (total, exposure, scatter, (units > 0).sum(0))))


def fitted(observed, completion=1.0):
    return expect(observed, PERIOD.mask(COUNT), padded(completion), Priors())


@pytest.mark.parametrize("members", [100, 1500])
@pytest.mark.parametrize("scale", ["rate", "share", "mean"])
def test_on_sound_series_scores_stand_out_about_as_often_as_stated(scale, members):
    rng = np.random.default_rng(members)
    fits = [fitted(drawn(rng, scale, members)) for _ in range(100)]
    scores = np.concatenate([each.residuals.scores[FIRST:] for each in fits])
    assert (abs(scores.mean()), scores.std()) == (pytest.approx(0, abs=0.1), pytest.approx(1, abs=0.15))
    assert (abs(scores) > 2).mean() == pytest.approx(2 * NormalDist().cdf(-2), rel=0.6)
    assert (abs(scores) > 3).mean() <= 3 * 2 * NormalDist().cdf(-3)
    assert sum(bool(each.residuals.spans(PERIOD, ANY_SIZE)) for each in fits) <= 2


@pytest.mark.parametrize("scale", ["rate", "share", "mean"])
@pytest.mark.parametrize(("first", "last"), [(7, 7), (10, 13), (24, 35)])
def test_halved_months_are_found_and_do_not_pull_the_fit(scale, first, last):
    is_halved = (first <= AGES) & (last >= AGES)
    fit = fitted(drawn(np.random.default_rng(1), scale, 1500, np.where(is_halved, 0.5, 1)))
    (span,) = fit.residuals.spans(PERIOD, ANY_SIZE)
    assert span == Span(FIRST + first, FIRST + last)
    assert span.sum(fit.total) / span.sum(fit.expected_total) == pytest.approx(0.5, abs=0.1)


def test_a_month_with_claims_of_which_none_is_due_has_no_undefined_variance():
    observed = Observed("rate", *map(padded, (np.where(AGES == MONTHS - 1, 5000.0, 50.0), 100.0, 1e3, 10.0)))
    fit = fitted(observed, np.where(AGES == MONTHS - 1, 0, 1))
    assert not np.isnan(fit.sampling_variance).any()


def test_runout_is_expected_only_where_the_completion_says_so():
    completion = np.concatenate([np.ones(MONTHS - 3), [0.8, 0.5, 0.2]])
    observed = drawn(np.random.default_rng(2), "rate", 1500, completion)
    assert fitted(observed, completion).residuals.spans(PERIOD, ANY_SIZE) == []
    assert [each.last for each in fitted(observed).residuals.spans(PERIOD, ANY_SIZE)] == [COUNT - 1]


def test_a_month_on_the_limit_of_its_band_has_that_score():
    fit = fitted(observed := drawn(np.random.default_rng(3), "rate", 500))
    on_limit = replace(fit, total=fit.limit(-1, 3, 0) * observed.exposure)
    assert on_limit.residuals.scores[FIRST:] == pytest.approx(-3)


def test_the_chain_ladder_finds_each_claim_types_own_pattern():
    patterns = {"professional": [0.6, 0.3, 0.1], "institutional": [0.2, 0.4, 0.4]}
    table = TableCounts("medical_claim", COUNT)
    for name, pattern in patterns.items():
        cells = np.zeros((COUNT, MAX_LAG + 1))
        for lag, share in enumerate(pattern):
            cells[FIRST : COUNT - lag, lag] = 1000 * share
        table.lags[name] = Lags.of(np.array([cells, 100 * cells, 100 * cells]), np.full(len(cells), 28))
        table.claims[name] = Totals.of(lines=cells.sum(1), claims=cells.sum(1), paid=100 * cells.sum(1))
    runout = runout_of(table, None, PERIOD)
    assert runout.paid_by_type["professional"][-3:] == pytest.approx([1, 0.9, 0.6])
    assert runout.paid_by_type["institutional"][-3:] == pytest.approx([1, 0.6, 0.2])


def test_stragglers_do_not_stretch_the_period():
    counts = padded(500)
    counts[[5, FIRST - 14]] = 2
    assert period_of(counts, None) == PERIOD


def test_a_deductible_is_what_recurs_and_falls_through_each_year():
    usual = 0.05 + 0.6 * 0.5 ** (AGES % 12)
    unpaid = np.where(AGES == 18, 0.9, usual)
    excess = under_deductible(padded(1000 * unpaid), padded(1000), PERIOD.mask(COUNT))[FIRST:]
    assert excess == pytest.approx(usual - 0.05, abs=0.01)


def test_two_runs_of_a_high_share_stay_apart():
    bad = padded(np.where(np.isin(AGES, [3, 4, 20]), 200, 1))
    assert high_rate_spans(bad, padded(1000), 0.02, 12) == [Span(FIRST + 3, FIRST + 4), Span(FIRST + 20, FIRST + 20)]


def test_every_threshold_is_read_and_no_fraction_is_left_unnamed():
    folder = Path(analytical.__file__).parent
    code = {path: path.read_text() for path in folder.rglob("*.py") if path.name not in ("drawing.py", "calendar.py")}
    read = set(re.findall(r"(?<=\.)\w+", " ".join([*code.values(), (folder / "calendar.py").read_text()])))
    written = yaml.safe_load((folder / "thresholds.yml").read_text())
    assert [name for section in written.values() for name in section if name not in read] == []
    constants = (node for text in code.values() for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
    assert [each.value for each in constants if isinstance(each.value, float) and each.value % 1] == []


def test_totals_keep_only_the_months_that_have_figures_and_give_back_all():
    paid, claims = np.zeros((2, COUNT))
    paid[[3, COUNT - 1]], claims[COUNT - 2] = (-7.5, np.inf), 2
    totals = Totals.of(paid=paid, claims=claims)
    assert {name: each.tolist() for name, each in totals.items()} == {"paid": paid.tolist(), "claims": claims.tolist()}
    assert totals.packed.figures.shape == (2, 3)


def test_a_finding_covers_a_doubt_only_in_its_own_months_and_claim_type():
    analysis = Analysis(TableCounts("medical_claim", COUNT), ())

    def shift(first, last, segment, what):
        return Finding(
            FindingKind.AMOUNT_SHIFT, 2, Span(FIRST + first, FIRST + last), what, "", segment=segment, size=1
        )

    analysis.add([shift(3, 3, "professional", "found")])
    analysis.doubts += [shift(3, 3, None, "same"), shift(3, 9, None, "longer"), shift(3, 3, "institutional", "other")]
    told = {each.message.split()[0] for each in extents_of("a", analysis, ()) if each.check_name == "amount_shift"}
    assert told == {"Found", "Longer", "Other"}
