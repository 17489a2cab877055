"""Rates, and the gap between two, under a uniform prior."""

import numpy as np

from analytics.stats.estimate import DECIMALS, Estimate, Floats
from analytics.stats.special import betaincinv, logit

# Hits, and conversations.
Tally = tuple[int, int]
# Evenly spaced quantiles replace random draws, so that no seed is needed.
_GRID = (np.arange(1000) + 0.5) / 1000
_ENDS = [0.025, 0.975]
_NO_CONVERSATION = "A copy has no judged conversation to which the item applied."


def rate(tally: Tally) -> Estimate:
    if not tally[1]:
        return Estimate.missing(_NO_CONVERSATION)
    return _estimate(_mean(tally), _quantiles(tally, np.array(_ENDS)), tally[1])


def gap(a: Tally, b: Tally, *, log_odds: bool = False) -> Estimate:
    if not (a[1] and b[1]):
        return Estimate.missing(_NO_CONVERSATION)
    scale = logit if log_odds else np.asarray
    differences = np.subtract.outer(scale(_quantiles(a, _GRID)), scale(_quantiles(b, _GRID)))
    return _estimate(float(scale(_mean(a)) - scale(_mean(b))), np.quantile(differences, _ENDS), a[1] + b[1])


def _mean(tally: Tally) -> float:
    return (tally[0] + 1) / (tally[1] + 2)


def _quantiles(tally: Tally, at: Floats) -> Floats:
    hits, trials = tally
    return np.asarray(betaincinv(hits + 1, trials - hits + 1, at))


def _estimate(value: float, ends: Floats, n: int) -> Estimate:
    return Estimate(
        round(value, DECIMALS), round(float(ends[0]), DECIMALS), round(float(ends[1]), DECIMALS), n
    )
