"""What a proposal keeps as JSON. It holds ids and figures, and nobody's words."""

from pydantic import BaseModel

from analytics.stats.estimate import Statistic
from studies.documents import StoredDocument


class Parts(StoredDocument):
    """Ids, by what they are used for."""

    reading: list[int] = []
    screening: list[int] = []
    trial: list[int] = []


class Disagreement(BaseModel):
    """One transcript as the proposer is to get it."""

    transcript: int
    verdict: int
    # By cell key: each clinician's answer, and the one that they are taken to have agreed on.
    answers: dict[str, list[str]]
    agreed: dict[str, str]
    # Whose words go with it. Empty without the admin's consent.
    ratings: list[int] = []
    adjudication: int | None = None


class ProposerParams(StoredDocument):
    proposal: int
    # What is read for each candidate. A work item is a place in this list.
    readings: list[list[Disagreement]]


class Paired(BaseModel):
    current: Statistic
    candidate: Statistic
    difference: Statistic


class FailuresFound(BaseModel):
    marked: int
    current: int
    candidate: int


class TrialResult(StoredDocument):
    transcripts: int
    clusters: int
    # Of the gain's interval, which is wider for each later trial.
    confidence: float
    tuned: Paired
    others: Paired
    failures: FailuresFound
    # Why the candidate is not offered. Empty if it is.
    objections: list[str]
    # That the endpoint named other models or fingerprints in some of the replies compared.
    warnings: list[str] = []

    @property
    def percent(self) -> str:
        return f"{100 * self.confidence:.4g}%"
