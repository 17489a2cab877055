"""Which of a random sample get a second rater, so that the clinicians' reliability can be measured."""

from collections import Counter
from dataclasses import dataclass
from math import ceil

import numpy as np

from analytics.correction.population import Population
from analytics.correction.random_sample import MIN_RATED_SHARE
from analytics.stats.estimate import Mask
from annotate.effective_ratings import effective_ratings
from annotate.sampling import to_be_rated_twice
from studies.holdout import thresholds_of
from studies.models import Study


@dataclass(frozen=True, eq=False)
class SecondRatings:
    population: Population
    planned: Mask  # those that have two raters, or are in a round that gives them two
    min_transcripts: int
    min_clusters: int

    def suffice(self, twice: Mask, share: float = 1) -> bool:
        """Whether these meet the study's minimum counts, if this share of them gets rated."""
        clusters = len(np.unique(self.population.board.cluster[twice]))
        return bool(twice.sum() * share >= self.min_transcripts and clusters * share >= self.min_clusters)

    def choose(self, sample: Mask) -> Mask:
        """Those to add, spread over vignettes and configurations. None, if the study has enough already."""
        board, twice = self.population.board, self.planned.copy()
        if self.suffice(twice):
            return np.zeros_like(twice)
        free = np.flatnonzero(sample & ~twice & ~self.population.erased)
        free = free[np.argsort(self.population.place[free], kind="stable")]
        wanted = ceil(self.min_transcripts / MIN_RATED_SHARE)
        clusters, owners = (
            np.bincount(each[twice], minlength=each.max() + 1) for each in (board.cluster, board.owner)
        )
        while len(free) and not self.suffice(twice, MIN_RATED_SHARE):
            best = np.lexsort((owners[board.owner[free]], clusters[board.cluster[free]]))[0]
            pick, free = free[best], np.delete(free, best)
            if twice.sum() >= wanted and clusters[board.cluster[pick]]:
                break
            twice[pick] = True
            clusters[board.cluster[pick]] += 1
            owners[board.owner[pick]] += 1
        return twice & ~self.planned


def second_ratings(study: Study, population: Population) -> SecondRatings:
    raters, thresholds = (
        Counter(each.transcript_id for each in effective_ratings(study)),
        thresholds_of(study),
    )
    twice = {pk for pk, count in raters.items() if count >= 2} | to_be_rated_twice(study)
    return SecondRatings(
        population, population.among(twice), thresholds.min_transcripts, thresholds.min_clusters
    )
