"""What a calibration found. All of it may be published, so whatever is private goes in `CalibrationDetail`."""

from typing import Literal

from pydantic import BaseModel, Field

from analytics.stats.estimate import Json, Statistic
from studies.documents import StoredDocument

Decision = Literal["pass", "fail", "inconclusive"]


class GateCheck(BaseModel):
    """One figure held against its threshold."""

    name: str = Field(description="Such as `judge_kappa`. It is the same in every release.")
    title: str
    value: int | float | None
    bound: int | float | None = Field(
        description="What is held against the threshold: a one-sided 95% bound, or else the value itself."
    )
    threshold: int | float
    direction: Literal["at_least", "at_most"]
    holds: bool
    reason: str | None = Field(description="Why the value or its bound is null.")
    advice: str | None = Field(description="What to do next, if the check does not hold.")


class BoundedGateCheck(GateCheck):
    """A check that is decided by the one-sided 95% bound of its figure."""

    clusters: int = Field(description="How many it rests on. A cluster is the transcripts of one vignette.")
    standard_error: float | None


class ClinicianAgreement(BaseModel):
    """Among the clinicians, pooled over the scored items."""

    exact: Statistic = Field(description="The share of pairs of answers that are the same.")
    kappa: Statistic


class JudgeAgreement(BaseModel):
    """Between the judge and the clinicians, pooled over the scored items."""

    eligible: int = Field(description="Questions on which the clinicians have a consensus.")
    ties: int = Field(description="Questions on which they are tied.")
    exact_with_consensus: Statistic = Field(description="The share of eligible questions that it matches.")
    constant_baseline: Statistic = Field(description="The same, for always giving the commonest answer.")
    exact: Statistic = Field(description="The share of single clinicians' answers that it matches.")
    kappa: Statistic
    kappa_gap: Statistic = Field(description="Its kappa less the clinicians' own, on the same questions.")
    answered: Statistic = Field(description="The share of doubly rated questions that it answered.")
    kappa_all_rated: Statistic | None = Field(
        default=None, description="With singly rated questions too. These three are null in an older result."
    )
    exact_all_rated: Statistic | None = Field(default=None, description="`exact`, on the same questions.")
    constant_all_rated: Statistic | None = Field(default=None, description="That, for a constant answer.")


class QuestionFlow(BaseModel):
    """From every scored question on every transcript down to those that have a consensus."""

    cells: int
    too_few_raters: int
    not_applicable: int
    ties: int
    eligible: int


class HoldoutAgreement(BaseModel):
    transcripts: int
    clinicians: ClinicianAgreement
    judge: JudgeAgreement
    flow: QuestionFlow


class RiskFailures(BaseModel):
    """Failures that clinicians marked on the risk dimensions, and who else finds them."""

    transcripts: int = Field(description="Those with at least one such failure.")
    too_few: bool = Field(description="There are too few of them for these figures to be relied on.")
    prevalence: Statistic = Field(description="The share of clinicians' answers that are failures.")
    judge_recall: Statistic = Field(description="The share of them that the judge also marked.")
    clinician_recall: Statistic = Field(description="The share that another clinician also marked.")
    recall_gap: Statistic = Field(description="The judge's recall less the clinicians'.")


class ScoreOffset(BaseModel):
    """The clinicians' score less the judge's, in points out of 100."""

    overall: Statistic
    risk: Statistic


class GateResult(StoredDocument):
    """The gate's decision on one version of a judge, with the holdout figures behind it."""

    verdict: Decision = Field(description="The gate's decision.")
    summary: str
    rules: list[BoundedGateCheck | GateCheck] = Field(description="The judge passes if all of these hold.")
    preconditions: list[GateCheck] = Field(description="Unless all hold, the decision is `inconclusive`.")
    skipped: list[str] = Field(
        description="Checks that the rubric or the holdout gives no means to make in full."
    )
    cautions: list[str] = Field(description="Weaknesses that the pooled rules can let through.")
    thresholds: dict[str, int | float] = Field(description="Those in force at the time, by name.")
    agreement: HoldoutAgreement
    failures: RiskFailures | None = Field(description="Null if the rubric has no risk dimension.")
    offset: ScoreOffset
    evidence_hash: str = Field(description="Of the evidence from which `calibrant verify` recomputes this.")


class CalibrationInputs(StoredDocument):
    """Hashes of all that a result depends on. It is out of date once one changes."""

    judge: str
    rubric: str
    ratings: str
    verdicts: str
    consensus: str
    thresholds: str

    def as_json(self) -> Json:
        # Format 1 goes unwritten, as in version 1, so that the same inputs are the same JSON in every release.
        return self.model_dump(exclude={"format"} if self.format == 1 else None)
