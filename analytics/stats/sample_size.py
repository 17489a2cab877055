"""How many of a configuration's vignettes the clinicians must rate for a corrected score of some precision."""

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np

from analytics.stats.corrected import MIN_OFF_THE_END, MIN_RATED, centred, off_the_end, pooled_slope, wilson
from analytics.stats.estimate import Floats
from analytics.stats.jackknife import NEGLIGIBLE
from analytics.stats.means import t_quantile

# So that 30 are left when a tenth goes unrated.
MIN_DRAWN = 34
ASSUMED_SPREAD = 20.0
# The degrees of freedom below which ratings are too few to plan from. The pooled spread gets this weight, too.
MIN_EVIDENCE = 10
_ONE_IN_TEN = 1.28


@dataclass(frozen=True)
class Outlook:
    """For one score of one configuration."""

    vignettes: int
    variance: float  # of the clinicians' scores
    unexplained: float  # the share of that variance which the judge leaves
    applies: float  # the share of vignettes that have the score
    mean: float = 50
    off_the_end: float = 1  # the share of scores that are off the nearer end of the scale

    @property
    def fewest(self) -> int | None:
        """The smallest sample that is likely to give the score at all. None if no sample is."""
        if self.vignettes * self.applies < MIN_RATED:
            return None
        likely = (MIN_DRAWN + _ONE_IN_TEN * sqrt(MIN_DRAWN * (1 - self.applies))) / self.applies
        return min(ceil(likely), self.vignettes)

    def margin(self, size: int) -> float:
        """Half the width of the 95% interval."""
        scored = max(size * self.applies, 2)
        margin = float(t_quantile(int(scored))) * sqrt(self.variance * self._scale(size))
        is_widened = scored * self.off_the_end < MIN_OFF_THE_END
        return max(margin, float(wilson(self.mean, scored)[1])) if is_widened else margin

    def size_for(self, margin: float) -> int:
        """Every vignette, if nothing less will do."""
        sizes = range(self.fewest or self.vignettes, self.vignettes)
        return next((size for size in sizes if self.margin(size) <= margin), self.vignettes)

    def judge_worth(self, size: int) -> int:
        """How many more ratings the same precision would take with no judge."""
        return round(1 / self._scale(size) / self.applies - size)

    def _scale(self, size: int) -> float:
        return (self.unexplained * (1 / size - 1 / self.vignettes) + 1 / self.vignettes) / self.applies


def variances(clinicians: Floats) -> Floats | None:
    """From K x V. Each configuration's own is drawn towards the pooled one. None if there are too few ratings."""
    freedom, squares = _freedom(clinicians), (centred(clinicians) ** 2).sum(axis=1)
    if freedom.sum() < MIN_EVIDENCE:
        return None
    return np.asarray((squares + MIN_EVIDENCE * squares.sum() / freedom.sum()) / (freedom + MIN_EVIDENCE))


def levels(clinicians: Floats) -> list[tuple[float, float]]:
    """From K x V: each one's mean, and its share off an end of the scale. With few ratings, the whole study's."""
    pooled, found = clinicians[~np.isnan(clinicians)], []
    for row in clinicians:
        own = row[~np.isnan(row)]
        known = own if len(own) >= MIN_EVIDENCE else pooled
        enough = len(known) >= MIN_EVIDENCE
        found.append(
            (float(known.mean()), float(off_the_end(known[None])[0] / len(known))) if enough else (50, 1)
        )
    return found


def unexplained_shares(clinicians: Floats, judge: Floats) -> Floats | None:
    """From K x V, both over the same transcripts. None if there are too few.

    Each configuration has its own, since a judge may follow an erratic one well and say nothing of the rest.
    """
    freedom, slope = _freedom(clinicians).sum(), pooled_slope(centred(clinicians), centred(judge))
    total, left = variances(clinicians), variances(clinicians - slope * judge)
    if total is None or left is None or total.max() < NEGLIGIBLE:
        return None
    # The slope is fitted to these very ratings, which costs a degree of freedom.
    return np.asarray(np.minimum(1.0, left / total * freedom / (freedom - 1)))


def _freedom(means: Floats) -> Floats:
    return np.asarray(np.maximum((~np.isnan(means)).sum(axis=1) - 1.0, 0))


def expected_margin(outlook: Outlook | None, size: int) -> float | None:
    """None if a sample of this size is unlikely to give the score."""
    return round(outlook.margin(size), 1) if outlook and size * outlook.applies >= MIN_RATED else None
