"""How much of the test set each configuration was scored on."""

import numpy as np

from analytics.scoring.figures import Coverage
from analytics.scoring.sample import Sample
from analytics.stats.estimate import Mask

MIN_COVERAGE = 0.95


def outside_cohort(sample: Sample, cohort: set[int] | None) -> Mask:
    """Transcripts that do not count, lest a configuration add easy vignettes to its own test.

    One that has nothing in the cohort keeps its transcripts, and so a score, but never gets a rank.
    """
    if not cohort:
        return np.zeros(len(sample.ids), dtype=bool)
    inside = np.isin(sample.vignette_ids, list(cohort))
    return np.asarray(~inside & (sample.count(inside) > 0)[sample.owner])


def coverage(sample: Sample, counted: Mask, scored: Mask, cohort: set[int] | None) -> list[Coverage]:
    """Against the frozen cohort's vignettes or, with none, against each configuration's own transcripts."""
    if cohort:
        inside = scored & np.isin(sample.vignette_ids, list(cohort))
        covered = (sample.totals(inside) > 0).sum(axis=1).tolist()
        needed = [len(cohort)] * len(covered)
    else:
        covered, needed = sample.count(counted & scored).tolist(), sample.count(counted).tolist()
    return [
        Coverage(value=part / whole, scored=part, of=whole, unit="vignettes" if cohort else "transcripts")
        for part, whole in zip(covered, needed, strict=True)
    ]
