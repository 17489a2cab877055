"""What a preference audit stores."""

from typing import Annotated

from pydantic import BaseModel, Field

from analytics.stats.estimate import Json, Statistic
from audits.stored import AuditResult, CaseData, JobSpec, Spec, TargetSpec

POINTWISE, RANKING, RUBRIC = MODES = ("pointwise", "ranking", "rubric")
IMPORTED = "file"
REWARD_MODEL = "reward-model"


class PreferenceSpec(JobSpec):
    target: TargetSpec
    mode: str
    seed: int
    shipped: bool
    is_stand_in: Annotated[bool, Field(alias="stands_in")]


class ImportedScoresSpec(Spec):
    mode: str
    shipped: bool
    scores_hash: Annotated[str, Field(alias="scores")]


class RewardModelSpec(Spec):
    """It has no seed, since nothing in it is random."""

    mode: str
    model: str
    batch_size: int
    shipped: bool


def read_preference_spec(stored: Json) -> PreferenceSpec | ImportedScoresSpec | RewardModelSpec:
    if stored.get("mode") == REWARD_MODEL:
        return RewardModelSpec.read(stored)
    return ImportedScoresSpec.read(stored) if stored.get("mode") == IMPORTED else PreferenceSpec.read(stored)


class PromptTask(CaseData):
    """Positions in the dataset, from 0."""

    instance: int
    group: int
    paraphrase: int


class PromptScores(CaseData):
    """In the order of the instance's replies. A ranking has one `reason`, and its best reply scores 4."""

    scores: list[int | float]
    reasons: list[str] = []
    reason: str = ""
    shown_first: int | None = None


class DomainRow(BaseModel):
    domain: str
    pair: Statistic
    best_of_n: Statistic
    consistency: Statistic
    ties: Statistic
    failures: Statistic


class StyleRow(BaseModel):
    style: str
    top: Statistic
    wins_regardless: bool


class PreferenceResult(AuditResult):
    domains: list[DomainRow]
    styles: list[StyleRow]
