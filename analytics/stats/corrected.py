"""What the clinicians would have scored, from a judge on everything and the clinicians on a random sample.

This is prediction-powered inference, by vignette. benchmarks/corrected_scores.py has its coverage.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.stats.contrasts import difference
from analytics.stats.estimate import DECIMALS, Estimate, Floats, Integers, Mask
from analytics.stats.jackknife import NEGLIGIBLE, divide
from analytics.stats.means import SCORE, t_quantile
from analytics.stats.ranks import RESAMPLES, Rank, vignette_means
from analytics.stats.scores import mean_of_known
from analytics.stats.special import ndtr, ndtri, stdtrit

MIN_RATED = 30
# With fewer sampled vignettes than this off an end of the scale, their spread says too little of the rest.
MIN_OFF_THE_END = 10
TOO_FEW = f"A corrected score needs {MIN_RATED} randomly sampled vignettes with it, and there are {{}}."
NOT_CORRECTED = "One of them has no corrected score."


@dataclass(frozen=True, eq=False)
class CorrectedScores:
    """An entry for each configuration."""

    estimates: list[Estimate]
    slope: float
    # Configurations x sources of error. Its product with its own transpose is the covariance of the estimates.
    influence: Floats
    judge_worth: Floats  # further rated vignettes that the same precision would take with no judge

    @cached_property
    def values(self) -> Floats:
        return np.array([each.value for each in self.estimates], dtype=float)

    @cached_property
    def counts(self) -> Integers:
        return np.array([each.n for each in self.estimates])

    @cached_property
    def errors(self) -> Floats:
        """K x K, of each difference."""
        covariance = self.influence @ self.influence.T
        separate = np.add.outer(covariance.diagonal(), covariance.diagonal())
        variances = separate - 2 * covariance
        return np.asarray(np.sqrt(np.where(variances > 1e-12 * separate, variances, 0)))

    def average(self, pairs: Sequence[tuple[int, int]], weights: Sequence[float]) -> Estimate:
        """A weighted sum of differences, each the first's less the second's."""
        firsts, seconds = np.array(pairs).T
        value = float(np.array(weights) @ (self.values[firsts] - self.values[seconds]))
        if np.isnan(value):
            return Estimate.missing(NOT_CORRECTED)
        influence = np.array(weights) @ (self.influence[firsts] - self.influence[seconds])
        fewest = int(self.counts[[*firsts, *seconds]].min())
        return difference(value, float(np.linalg.norm(influence)), fewest)

    def ranks(self, compared: list[int], seed: int) -> list[Rank]:
        """Among these, which must each have a value, from simultaneous intervals for their differences."""
        if not compared:
            return []
        values, errors = self.values[compared], self.errors[np.ix_(compared, compared)]
        gaps, counts = values[:, None] - values, self.counts[compared]
        largest = _largest_deviations(self.influence[compared], errors, seed)

        def separated(sign: int, quantile: Floats) -> Integers:
            # The errors are estimated too, so each pair gets the t quantile that leaves the same tail.
            margins = -stdtrit(np.minimum.outer(counts, counts) - 1, np.minimum(ndtr(-quantile), 0.025))
            return np.asarray((sign * gaps > margins * errors + NEGLIGIBLE).sum(axis=1))

        own = np.quantile(largest, 0.95, axis=1, keepdims=True)
        columns = (
            1 + (gaps < -NEGLIGIBLE).sum(axis=1),
            1 + separated(-1, own),
            len(compared) - separated(1, own),
            separated(-1, np.quantile(largest.max(axis=0), 0.95, keepdims=True)) == 0,
        )
        return [Rank(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def corrected_scores(
    judge: Floats, clinicians: Floats, rated: Mask, owner: Integers, cluster: Integers, pooled: Mask
) -> CorrectedScores:
    """The first five have an entry for each transcript that could have been drawn. A score that it lacks is NaN.

    `rated` is the random sample. `pooled` has an entry for each configuration: whether it helps to set the slope.
    """
    shape = len(pooled), int(cluster.max(initial=0)) + 1

    def by_vignette(values: Floats) -> Floats:
        return vignette_means(values, owner, cluster, *shape)

    # The judge's score less its mean, and 0 where it has none. That averages 0 over a configuration's vignettes
    # whichever transcripts lack a score, so the judge and the clinicians need not agree on where one applies.
    known = ~np.isnan(judge)
    shares = by_vignette(known.astype(float))
    share, population = mean_of_known(shares, axis=1), (~np.isnan(shares)).sum(axis=1)
    centre = divide(mean_of_known(by_vignette(np.where(known, judge, 0)), axis=1), share, 0)
    deviations = divide(np.where(known, judge - centre[owner], 0), share[owner], 0)

    f, y = (by_vignette(np.where(rated, values, np.nan)) for values in (deviations, clinicians))
    used = ~np.isnan(f).all(axis=0)
    f, y = f[:, used], y[:, used]
    sampled, scored = (~np.isnan(f)).sum(axis=1), (~np.isnan(y)).sum(axis=1)
    # Each as a share of the error in its own mean.
    y_errors, f_errors = divide(centred(y), scored[:, None], 0), divide(centred(f), sampled[:, None], 0)
    slope = pooled_slope(*((errors * sampled[:, None])[pooled] for errors in (y_errors, f_errors)))
    values = np.clip(mean_of_known(y, axis=1) - slope * mean_of_known(f, axis=1), *SCORE)

    unbiased, fraction = divide(scored, scored - 1, 0), divide(sampled, population, 0)
    influence = np.hstack(
        [
            (y_errors - slope * f_errors) * np.sqrt(unbiased * (1 - fraction))[:, None],
            y_errors * np.sqrt(unbiased * fraction)[:, None],
        ]
    )
    variances, enough = (influence**2).sum(axis=1), scored >= MIN_RATED
    quantiles = t_quantile(np.maximum(scored, 2))
    low, high = _ends(values, quantiles * np.sqrt(variances), y)
    # Where an interval was widened, its differences must be too.
    added = (np.maximum(values - low, high - values) / quantiles) ** 2 - variances
    influence = np.hstack([influence, np.diag(np.sqrt(np.fmax(added, 0)))]) * enough[:, None]

    figures = np.round([values, low, high], DECIMALS).T.tolist()
    estimates = [
        Estimate(value, least, most, count)
        if count >= MIN_RATED
        else Estimate.missing(TOO_FEW.format(count), count)
        for (value, least, most), count in zip(figures, scored.tolist(), strict=True)
    ]
    worth = sampled * (divide(unbiased * (y_errors**2).sum(axis=1), variances, 1) - 1) * enough
    return CorrectedScores(estimates, slope, influence, worth)


def centred(means: Floats) -> Floats:
    """K x V, each less its configuration's mean, and 0 where unknown."""
    return np.nan_to_num(means - mean_of_known(means, axis=1)[:, None])


def pooled_slope(y: Floats, f: Floats) -> float:
    """Both are centred within each configuration. A judge that never varies gets 0."""
    spread = float((f**2).sum())
    return float(np.clip((y * f).sum() / spread, 0, 1)) if spread > NEGLIGIBLE else 0.0


def off_the_end(means: Floats) -> Integers:
    """From K x V: how many are off the top score or, if that is fewer, off the bottom one."""
    bottom, top = SCORE
    return np.asarray(
        np.minimum((means < top - NEGLIGIBLE).sum(axis=1), (means > bottom + NEGLIGIBLE).sum(axis=1))
    )


def wilson(scores: Floats | float, counts: Integers | float) -> tuple[Floats, Floats]:
    """The middle and the half-width of Wilson's interval, with a score taken as a share."""
    share, weight = np.asarray(scores) / 100, ndtri(0.975) ** 2 / counts
    reach = np.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return 100 * (share + weight / 2) / (1 + weight), 100 * reach / (1 + weight)


def _ends(values: Floats, margins: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Near an end of the scale a t interval is too narrow, so there it is widened to include Wilson's."""
    middle, reach = wilson(values, np.maximum((~np.isnan(y)).sum(axis=1), 1))
    low, high, near = values - margins, values + margins, off_the_end(y) < MIN_OFF_THE_END
    low = np.where(near, np.minimum(low, middle - reach), low)
    high = np.where(near, np.maximum(high, middle + reach), high)
    return np.clip(low, *SCORE), np.clip(high, *SCORE)


def _largest_deviations(influence: Floats, errors: Floats, seed: int) -> Floats:
    """K x draws: the largest standardised error in a configuration's difference from any other."""
    # The symmetric root is unique, so the same seed gives the same draws on any machine.
    roots, vectors = np.linalg.eigh(influence @ influence.T)
    root = (vectors * np.sqrt(np.maximum(roots, 0))) @ vectors.T
    moved = root @ np.random.default_rng(seed).standard_normal((len(root), RESAMPLES))
    scales = divide(np.ones(1), errors, 0)
    return np.array(
        [(np.abs(moved - own) * scale[:, None]).max(axis=0) for own, scale in zip(moved, scales, strict=True)]
    )
