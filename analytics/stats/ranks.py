"""Ranks, with the range of ranks that the data cannot rule out."""

from dataclasses import asdict, dataclass

import numpy as np
import numpy.typing as npt

from analytics.stats.differences import Differences
from analytics.stats.estimate import Floats, Integers, Json
from analytics.stats.jackknife import NEGLIGIBLE, divide, sums
from analytics.stats.special import ndtr, stdtrit

RESAMPLES = 2000
# With fewer vignettes than this, resampling them says nothing about how much a score could vary.
MIN_VIGNETTES = 5
_RESAMPLES_AT_ONCE = 100
_FEW_MISSING = 0.06

Singles = npt.NDArray[np.float32]


@dataclass(frozen=True)
class Rank:
    value: int
    best: int
    worst: int
    could_be_best: bool = True  # at 95% for all configurations at once

    def as_json(self) -> Json:
        return asdict(self)


def vignette_means(scores: Floats, configuration: Integers, clusters: Integers, K: int, V: int) -> Floats:
    """K x V: each configuration's mean on each vignette. Both are numbered from 0."""
    known = ~np.isnan(scores)
    slots = np.ravel_multi_index(
        (configuration[known].astype(np.intp), clusters[known].astype(np.intp)), (K, V)
    )
    return divide(sums(slots, scores[known], K * V), np.bincount(slots, minlength=K * V)).reshape(K, V)


def rank_intervals(means: Floats, seed: int) -> list[Rank]:
    """Higher is better. A configuration with no score comes last, and could be anywhere.

    A rank follows the scores, and its range the paired differences. Where vignettes are only partly shared the
    two can disagree, and the range then stretches to hold the rank.
    """
    if not len(means):
        return []
    differences = Differences.of(means[:, ~np.isnan(means).all(axis=0)])
    scores, vignettes, scored = differences.scores, differences.vignettes, differences.known.any(axis=1)
    comparable = vignettes >= MIN_VIGNETTES
    errors = differences.errors * comparable
    largest = _largest_deviations(differences, errors, seed)

    def separated(sign: int, quantile: Floats) -> Integers:
        margins = _as_t_quantile(quantile, vignettes) * errors
        return np.asarray((comparable & (sign * differences.gaps > margins + NEGLIGIBLE)).sum(axis=1))

    own = np.quantile(largest, 0.95, axis=1, keepdims=True)
    common = np.quantile(largest.max(axis=0), 0.95, keepdims=True)
    value = 1 + np.where(scored, (scores[:, None] - scores < -NEGLIGIBLE).sum(axis=1), scored.sum())
    better = separated(-1, own)
    best = np.minimum(1 + better, value)
    worst = np.maximum(len(means) - separated(1, own), value)
    columns = (value, best, worst, (separated(-1, common) == 0) | (better == 0))
    return [Rank(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def _resamples(count: int, seed: int) -> Singles:
    """V x resamples: how often each vignette is drawn. Everyone gets the same ones."""
    random, weights = np.random.default_rng(seed), np.empty((count, RESAMPLES), dtype=np.float32)
    for start in range(0, RESAMPLES if count else 0, _RESAMPLES_AT_ONCE):
        draws = random.integers(count, size=(_RESAMPLES_AT_ONCE, count))
        slots = draws + count * np.arange(_RESAMPLES_AT_ONCE)[:, None]
        drawn = np.bincount(slots.ravel(), minlength=draws.size).reshape(draws.shape)
        weights[:, start : start + _RESAMPLES_AT_ONCE] = drawn.T
    return weights


def _largest_deviations(differences: Differences, errors: Floats, seed: int) -> Floats:
    """K x resamples: the largest standardised change in a configuration's difference from any other."""
    # This is most of the work of publishing, so each pair is taken once, in place and in single precision.
    weights, counts = _resamples(differences.known.shape[1], seed), np.maximum(differences.shared, 1)
    totals = differences.centred.astype(np.float32) @ weights
    moved = totals / counts.diagonal()[:, None].astype(np.float32)
    scales, partial = divide(np.ones(1), errors, 0).astype(np.float32), differences.partial & (errors > 0)
    largest, room = np.zeros_like(moved), np.empty_like(moved)
    for own in range(1, len(moved)):
        deviations = np.subtract(moved[:own], moved[own], out=room[:own])
        if len(others := np.flatnonzero(partial[own, :own])):
            deviations[others] = _resampled_sums(differences, own, others, weights, totals)
            deviations[others] /= counts[own, others, None].astype(np.float32)
        np.abs(deviations, out=deviations)
        deviations *= scales[own, :own, None]
        largest[own] = deviations.max(axis=0)
        np.maximum(largest[:own], deviations, out=largest[:own])
    return largest.astype(float)


def _resampled_sums(
    differences: Differences, own: int, others: Integers, weights: Singles, totals: Singles
) -> Singles:
    """Others x resamples: `differences.residuals` times the weights. `totals` are `centred` times the weights.

    Where few vignettes are missing, it is several times quicker to sum over all and take those back out.
    """
    lacked, centred = ~differences.known[others] & differences.known[own], differences.centred
    if lacked.mean() > _FEW_MISSING:
        return differences.residuals(own, others).astype(np.float32) @ weights
    from scipy.sparse import csr_array  # slow to import, and most commands load this module

    shift, lacks = differences.shifts(own, others), ~differences.known[own]
    rows, columns = np.nonzero(lacked)
    theirs = csr_array((centred[own, columns] - shift[rows], (rows, columns)), lacked.shape, np.float32)
    ours = (centred[np.ix_(others, lacks)] + shift[:, None]).astype(np.float32)
    whole = totals[own] - totals[others] - (shift * len(weights)).astype(np.float32)[:, None]
    return np.asarray(whole - theirs @ weights + ours @ weights[lacks])


def _as_t_quantile(resampled: Floats, vignettes: Integers) -> Floats:
    """Resampling treats each standard error as known, which on few vignettes makes its quantile too small.

    So each pair gets the t quantile that leaves the same tail, and never less than its own 95% one.
    """
    counts, positions = np.unique(np.maximum(vignettes, 2), return_inverse=True)
    tail = np.minimum(ndtr(-resampled * np.sqrt(counts / (counts - 1))), 0.025)
    quantiles = np.broadcast_to(-stdtrit(counts - 1, tail), (len(vignettes), len(counts)))
    return np.take_along_axis(quantiles, positions.reshape(vignettes.shape), axis=1)
