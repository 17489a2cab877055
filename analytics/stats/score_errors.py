"""How far a judge's scores are from the clinicians', transcript by transcript. One rating of each is enough."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from analytics.stats.correlations import intraclass
from analytics.stats.estimate import Floats, Integers, Json
from analytics.stats.jackknife import Replicates, clustered_mean
from analytics.stats.panel import Panel
from analytics.stats.scores import cell_values, mean_of_known, over_turns, transcript_scores
from studies.rubrics.codes import Codes
from studies.rubrics.rubric import Rubric

UNSCORED = "No transcript has this score from both the clinicians and the judge."

# ("overall", ""), ("risk", ""), ("dimensions", key) or ("items", key).
Part = tuple[str, str]
OVERALL, RISK = ("overall", ""), ("risk", "")


@dataclass(frozen=True, eq=False)
class PairedScores:
    """Out of 100, an entry per transcript. Both are NaN where either is missing."""

    clinicians: Floats
    judge: Floats
    clusters: Integers

    @classmethod
    def of(cls, clinicians: Floats, judge: Floats, clusters: Integers) -> Self:
        missing = np.isnan(clinicians + judge)
        return cls(np.where(missing, np.nan, clinicians), np.where(missing, np.nan, judge), clusters)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.clinicians[rows], self.judge[rows], self.clusters[rows])

    def bias(self) -> Replicates:
        gaps = self.judge - self.clinicians
        return replace(clustered_mean(gaps, self.clusters, UNSCORED), limits=(-100, 100))

    def absolute_error(self) -> Replicates:
        gaps = np.abs(self.judge - self.clinicians)
        return replace(clustered_mean(gaps, self.clusters, UNSCORED), limits=(0, 100))

    def icc(self) -> Replicates:
        both = self.take(~np.isnan(self.judge))
        return intraclass(np.column_stack([both.judge, both.clinicians]), both.clusters)["icc_2_1"]

    def figures(self) -> Json:
        return {
            "bias": self.bias().estimate(2).as_json(),
            "absolute_error": self.absolute_error().estimate(2).as_json(),
            "icc": self.icc().estimate().as_json(),
        }


def paired_scores(panel: Panel) -> dict[Part, PairedScores]:
    """An item is scored on the cells that both answered, and the rest as on a leaderboard."""
    rubric = panel.rubric
    sides = [mean_of_known(_values(rubric, panel.answers), axis=1), _values(rubric, panel.verdicts)]
    scored = np.array([cell.scores is not None for cell in rubric.cells])
    own, judge = (transcript_scores(rubric, np.where(scored, side, np.nan)) for side in sides)
    pairs = {OVERALL: (own.overall, judge.overall), RISK: (own.risk, judge.risk)}
    pairs |= {("dimensions", key): (own.dimensions[key], judge.dimensions[key]) for key in own.dimensions}
    both = over_turns(rubric, np.where(np.isnan(sides[0] + sides[1]), np.nan, sides))
    for key, cells in rubric.flat.cells_of.items():
        first, second = 100 * mean_of_known(both[:, :, [cell.index for cell in cells]], axis=2)
        pairs["items", key] = first, second
    return {part: PairedScores.of(*pair, panel.clusters) for part, pair in pairs.items()}


def _values(rubric: Rubric, codes: Codes) -> Floats:
    """What each answer earns or, for an unscored item such as severity, its place on an ordered scale."""
    values = cell_values(rubric, codes)
    for cell in rubric.cells:
        if cell.scores is None and cell.scale.level != "nominal":
            given = codes[..., cell.index]
            values[..., cell.index] = np.where(given >= 0, given / (len(cell.scale.options) - 1), np.nan)
    return values
