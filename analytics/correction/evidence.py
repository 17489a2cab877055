"""All that corrected scores are computed from. Publishing and `verify` get their figures from it alike."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, model_validator

from analytics.scoring.answers import SCORES
from analytics.scoring.rankings import comparisons
from analytics.stats.corrected import CorrectedScores, corrected_scores
from analytics.stats.estimate import DECIMALS, Floats
from analytics.stats.ranks import Rank
from studies.documents import StoredDocument
from studies.hashing import content_hash

# Rounding error can take a score a hair past 100.
Scores = dict[str, list[Annotated[float, Field(ge=0, le=100.001)] | None]]


class ConfigurationEvidence(BaseModel):
    """`vignettes` and `judge` have an entry for each transcript, and `clinicians` one for each of `rated`.

    A configuration with no rated sample lists no transcripts.
    """

    key: str
    private: bool
    complete: bool  # the judge has scored enough of it
    rankable: bool
    vignettes: list[NonNegativeInt]
    judge: Scores
    left_out: list[NonNegativeInt]  # positions of those that could not be drawn
    rated: list[NonNegativeInt]
    clinicians: Scores

    @model_validator(mode="after")
    def _lengths_agree(self) -> Self:
        sizes = (self.judge, len(self.vignettes)), (self.clinicians, len(self.rated))
        if any(len(values) != size for scores, size in sizes for values in scores.values()):
            raise ValueError("its scores do not match its transcripts in number")
        if max([*self.left_out, *self.rated], default=-1) >= len(self.vignettes):
            raise ValueError("it names a transcript that it does not list")
        return self


class CorrectionEvidence(StoredDocument):
    judge_hash: str
    seed: NonNegativeInt
    configurations: list[ConfigurationEvidence] = Field(min_length=1)

    @model_validator(mode="after")
    def _scores_agree(self) -> Self:
        names = {
            frozenset(scores) for each in self.configurations for scores in (each.judge, each.clinicians)
        }
        if len(names) > 1 or not names.pop() >= set(SCORES):
            raise ValueError("every configuration must have the same scores, overall and risk among them")
        return self

    @property
    def hash(self) -> str:
        return content_hash(self.as_json())


@dataclass(frozen=True)
class CorrectedFigures:
    scores: dict[str, CorrectedScores]  # by name: overall, risk and each dimension
    ranks: dict[str, list[Rank | None]]

    def slope(self, name: str) -> float | None:
        return None if np.isnan(self.scores[name].values).all() else round(self.scores[name].slope, DECIMALS)

    @property
    def judge_worth(self) -> int:
        return max(0, round(float(self.scores["overall"].judge_worth.sum())))


def figures_of(evidence: CorrectionEvidence) -> CorrectedFigures:
    configurations = evidence.configurations
    sizes = [len(each.vignettes) for each in configurations]
    starts, owner = np.cumsum([0, *sizes]), np.repeat(np.arange(len(sizes)), sizes)
    cluster = np.unique(
        [number for each in configurations for number in each.vignettes], return_inverse=True
    )[1]
    rated, left_out = (
        [
            start + at
            for start, each in zip(starts, configurations, strict=False)
            for at in getattr(each, part)
        ]
        for part in ("rated", "left_out")
    )
    is_rated, kept = np.isin(np.arange(len(owner)), rated), ~np.isin(np.arange(len(owner)), left_out)
    # Where the judge has scored only some transcripts, its mean may be far from its mean over all.
    complete = np.array([each.complete for each in configurations])[owner]
    # A private configuration moves no public score.
    pooled = np.array([bool(each.rated) and not each.private for each in configurations])
    scores = {}
    for name in configurations[0].judge:
        judge = np.where(complete, _joined([each.judge[name] for each in configurations]), np.nan)
        clinicians = np.full(len(owner), np.nan)
        clinicians[rated] = _joined([each.clinicians[name] for each in configurations])
        arrays = judge[kept], clinicians[kept], is_rated[kept], owner[kept], cluster[kept]
        scores[name] = corrected_scores(*arrays, pooled if pooled.any() else ~pooled)
    return CorrectedFigures(scores, {name: _ranks(evidence, scores[name]) for name in SCORES})


def _joined(parts: list[list[float | None]]) -> Floats:
    return np.array([value for part in parts for value in part], dtype=float)


def _ranks(evidence: CorrectionEvidence, scores: CorrectedScores) -> list[Rank | None]:
    configurations = evidence.configurations
    eligible = [
        at for at, each in enumerate(configurations) if each.rankable and not np.isnan(scores.values[at])
    ]
    ranks: dict[int, Rank] = {}
    for compared, decided in comparisons([each.private for each in configurations], eligible):
        ranks |= zip(decided, scores.ranks(compared, evidence.seed), strict=False)
    return [ranks.get(at) for at in range(len(configurations))]
