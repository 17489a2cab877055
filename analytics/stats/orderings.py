"""Whether a judge orders configurations as the clinicians do, on the transcripts that both scored."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from analytics.stats.bias import errors_by_group
from analytics.stats.correlations import NO_SPREAD
from analytics.stats.differences import Differences
from analytics.stats.estimate import Estimate, Floats, Integers, Json, Mask
from analytics.stats.jackknife import (
    MIN_CLUSTERS,
    NEGLIGIBLE,
    Replicates,
    divide,
    leave_one_out,
    number_clusters,
)
from analytics.stats.means import SCORE, mean_estimates
from analytics.stats.ranks import MIN_VIGNETTES, vignette_means
from analytics.stats.score_errors import UNSCORED, PairedScores

MIN_CONFIGURATIONS = 3
NO_CONFIGURATION = -1
TOO_FEW = (
    f"It needs {MIN_CONFIGURATIONS} configurations, each scored by both on {MIN_VIGNETTES} or more vignettes."
)
NO_INTERVAL = "It moves in steps, so it has no interval."


@dataclass(frozen=True, eq=False)
class ConfigurationScores:
    """Configurations x vignettes, with repeats averaged, as on a leaderboard."""

    clinicians: Floats
    judge: Floats

    @classmethod
    def of(cls, scores: PairedScores, owner: Integers, configurations: int) -> Self:
        """`owner` numbers each transcript's configuration from 0, or is NO_CONFIGURATION."""
        named = owner != NO_CONFIGURATION
        numbers, count = number_clusters(scores.clusters[named])
        sides = (scores.clinicians[named], scores.judge[named])
        return cls(*(vignette_means(side, owner[named], numbers, configurations, count) for side in sides))

    @property
    def compared(self) -> Mask:
        """Those with enough vignettes for their mean to be worth ordering."""
        return np.asarray((~np.isnan(self.judge)).sum(axis=1) >= MIN_VIGNETTES)

    def figures(self) -> Json:
        """With each configuration's mean as one observation. `n` counts configurations."""
        count = int(self.compared.sum())
        if count < MIN_CONFIGURATIONS:
            names = ("bias", "absolute_error", "icc", "kendall")
            return dict.fromkeys(names, Estimate.missing(TOO_FEW, count).as_json())
        known = leave_one_out((~np.isnan(self.judge[self.compared])).T)
        own, judge = (
            divide(leave_one_out(np.nan_to_num(side[self.compared]).T), known)
            for side in (self.clinicians, self.judge)
        )

        def estimate(values: Floats, limits: tuple[float, float], clusters: int) -> Json:
            replicates = Replicates(values[:, None], known.sum(axis=1)[:, None], limits, UNSCORED, NO_SPREAD)
            return replace(replicates.estimate(clusters), n=count).as_json()

        return {
            "bias": estimate((judge - own).mean(axis=1), (-100, 100), 2),
            "absolute_error": estimate(np.abs(judge - own).mean(axis=1), (0, 100), 2),
            "icc": estimate(_icc(own, judge), (-np.inf, 1), MIN_CLUSTERS),
            "kendall": _kendall(own[0], judge[0]).as_json(),
        }

    def pairs(self) -> Json:
        """Of the pairs that the clinicians clearly tell apart, those that the judge orders alike or reverses."""
        own, judge = (Differences.of(side[self.compared]) for side in (self.clinicians, self.judge))
        clear = (own.clear_order() > 0) & (own.vignettes >= MIN_VIGNETTES)
        return {
            "clear": int(clear.sum()),
            "alike": int((clear & (judge.gaps > NEGLIGIBLE)).sum()),
            "clearly_reversed": int((clear & (judge.clear_order() < 0)).sum()),
        }

    def rows(self) -> list[Json]:
        """For each configuration. `differs` says whether the bias is clearly unlike that on the others."""
        gaps = self.judge - self.clinicians
        owner, cluster = np.nonzero(~np.isnan(gaps))
        groups = errors_by_group(gaps[owner, cluster], cluster, list(map(str, owner)))
        differs = {int(group["group"]): group["flagged"] for group in groups}
        own, judge = (mean_estimates(side, UNSCORED, SCORE) for side in (self.clinicians, self.judge))
        bias, ranks = mean_estimates(gaps, UNSCORED, (-100, 100)), [self._ranks(own), self._ranks(judge)]
        return [
            {
                "clinicians": own[at].as_json(),
                "judge": judge[at].as_json(),
                "rank": {"clinicians": ranks[0][at], "judge": ranks[1][at]},
                "bias": bias[at].as_json(),
                "differs": differs.get(at),
            }
            for at in range(len(gaps))
        ]

    def _ranks(self, scores: list[Estimate]) -> list[int | None]:
        values = np.where(self.compared, [score.value or 0 for score in scores], np.nan)
        return [None if np.isnan(value) else 1 + int((values > value + NEGLIGIBLE).sum()) for value in values]


def _icc(first: Floats, second: Floats) -> Floats:
    """ICC(2,1) of two raters, for each row."""
    count, gaps = first.shape[1], first - second
    between, residual = (first + second).var(axis=1, ddof=1) / 2, gaps.var(axis=1, ddof=1) / 2
    return divide(between - residual, between + residual + gaps.mean(axis=1) ** 2 - 2 * residual / count)


def _kendall(first: Floats, second: Floats) -> Estimate:
    one, two = (np.sign((side[:, None] - side).round(9)) for side in (first, second))
    if not (one.any() and two.any()):
        return Estimate.missing(NO_SPREAD, len(first))
    tau = (one * two).sum() / np.sqrt((one**2).sum() * (two**2).sum())
    return Estimate(float(tau), None, None, len(first), NO_INTERVAL)
