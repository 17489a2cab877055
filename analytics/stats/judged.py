"""Agreement between a judge and the clinicians, item by item."""

from functools import reduce

import numpy as np

from analytics.stats import coefficients
from analytics.stats.coefficients import between
from analytics.stats.estimate import Floats
from analytics.stats.jackknife import SHARE, divide
from analytics.stats.ratio import Ratio
from analytics.stats.units import Units, dot

NOT_JUDGED = "The judge answered no question that two clinicians also answered."
NONE_RATED = "The judge answered no question that a clinician also answered."
NO_CONSENSUS = "No question has a consensus among the clinicians."
NO_JUDGED_CONSENSUS = "The judge answered no question that has a consensus."


def cross_kappa(units: Units, distance: Floats, if_empty: str) -> Ratio:
    """The `judge` of each unit against each of its counted answers. With one of those, Cohen's kappa."""
    observed = units.total(between(units.one_hot(units.judge), distance, units.counts))
    expected = divide(between(units.judge_margins, distance, units.margins), units.answers, 0)
    return Ratio(expected - observed, expected, units.cells, if_empty=if_empty)


def judge_kappa(units: Units) -> Ratio:
    return cross_kappa(units.judged, units.metric.headline, NOT_JUDGED)


def kappa_where_judged(units: Units) -> Ratio:
    """The clinicians' own kappa on the cells that the judge answered, which makes the gap a fair one."""
    return coefficients.kappa(units.judged)


def exact_with_clinicians(units: Units) -> Ratio:
    return _exact(units.judged, NOT_JUDGED)


def answered(units: Units) -> Ratio:
    """The share of shared cells that the judge answered, and so that its kappa covers."""
    return Ratio(units.judged.cells, units.shared.cells, units.shared.cells, SHARE)


def exact_with_consensus(units: Units) -> Ratio:
    eligible = units.eligible
    hits = eligible.total(eligible.judge == eligible.consensus)
    return Ratio(hits, eligible.cells, eligible.cells, SHARE, NO_CONSENSUS)


def constant_baseline(units: Units) -> Ratio:
    eligible = units.eligible
    hits = reduce(np.maximum, eligible.total(eligible.one_hot(eligible.consensus)).transpose(2, 0, 1))
    return Ratio(hits, eligible.cells, eligible.cells, SHARE, NO_CONSENSUS)


def kappa_all_rated(units: Units) -> Ratio:
    return cross_kappa(units.rated_and_judged, units.metric.headline, NONE_RATED)


def exact_all_rated(units: Units) -> Ratio:
    return _exact(units.rated_and_judged, NONE_RATED)


def constant_all_rated(units: Units) -> Ratio:
    judged = units.rated_and_judged
    return Ratio(judged.margins.max(axis=-1), judged.answers, judged.cells, SHARE, NONE_RATED)


def answered_all_rated(units: Units) -> Ratio:
    return Ratio(units.rated_and_judged.cells, units.rated.cells, units.rated.cells, SHARE, NONE_RATED)


def _exact(judged: Units, if_empty: str) -> Ratio:
    agreeing = dot(judged.one_hot(judged.judge), judged.counts)
    return Ratio(judged.total(agreeing), judged.answers, judged.cells, SHARE, if_empty)
