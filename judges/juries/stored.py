"""What a jury's version is hashed from."""

from enum import StrEnum
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from judges.juries.rule import Fit
from studies.documents import StoredDocument

# Fitting, and its benchmark, work without Django.
if TYPE_CHECKING:
    from judges.models import JudgeVersion


class Method(StrEnum):
    BEST = "best"
    VOTE = "vote"
    FITTED = "fitted"


class Trial(BaseModel):
    """How one method did on tuning clusters that it was not given."""

    method: Method
    kappa: float | None = Field(description="With every clinician's answer to a scored item.")
    recall: float | None = Field(description="Of the failures that clinicians marked on risk items.")


class Tuning(BaseModel):
    """What a jury's method was chosen, or its weights were fitted, on."""

    hash: str = Field(description="Of the transcripts' ids and clusters, and the answers to them.")
    transcripts: int
    clusters: int
    folds: int
    candidates: int = Field(description="The members that were named. The method `best` keeps one.")
    trials: list[Trial]
    voted: dict[str, str] = Field(description="By item: why a fitted jury takes a vote on it.")


class JurySpec(StoredDocument):
    method: Method
    members: list[str] = Field(description="The hashes of their versions.")
    fit: Fit | None = None
    tuning: Tuning | None = Field(default=None, description="Null for a vote that no rating had a part in.")


def spec_of(jury: "JudgeVersion") -> JurySpec:
    return JurySpec.read(jury.spec["jury"])
