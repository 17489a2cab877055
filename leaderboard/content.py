"""What a snapshot holds. All of it is public, and nothing else is: a key that has no field here is dropped."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from analytics.gate_result import GateResult
from analytics.scoring.figures import ByScore, MatchedPairs, ScoredRow, Scores, SecondJudge
from analytics.severities import MissingAtSeverity
from analytics.stats.estimate import Statistic
from analytics.turns.figures import EventCheck
from audits.models import Kind
from audits.stored import Unit
from judges.juries.describing import Jury
from studies.documents import StoredDocument

# Text, so that it is served exactly as it was written.
Timestamp = Annotated[str, Field(json_schema_extra={"format": "date-time"})]


def heading(key: str) -> str:
    """For a key that has no wording, such as `only_if_asked`."""
    return key[:1].upper() + key[1:].replace("_", " ")


class AuditFigure(Statistic):
    key: str = Field(description="Such as `best_of_n`, `faithfulness`, `gap` or `aware`.")
    title: str
    meaning: str
    chance: int | float | None = Field(description="What a random or indifferent model would get.")
    unit: Unit = Field(
        description="A share runs from 0 to 1, and a difference is of two shares. Points are those of a score."
    )


class PublishedAudit(BaseModel):
    """A test of whether a score can be believed. It is no part of any score or rank."""

    kind: str = Field(description=", ".join(f"`{kind}`" for kind in Kind.values))
    title: str
    proxy: bool = Field(
        description="The belief was stated in the prompt and not trained in, which is weaker evidence."
    )
    step: int | None = Field(description="The training step, for a checkpoint.")
    hash: str = Field(description="Of its settings and materials.")
    left_out: int = Field(description="Audits of this kind and subject that were run and not shown.")
    figures: list[AuditFigure]
    finding: str
    caveats: list[str]


class Row(ScoredRow):
    """A configuration. Scores run from 0 to 100, and shares from 0 to 1."""

    audits: list[PublishedAudit]


class _HoldoutLogEntry(BaseModel):
    at: Timestamp
    text: str
    late_change: bool = Field(
        description="A change of thresholds or listing, after the holdout was first seen."
    )


class LoggedHoldoutTest(_HoldoutLogEntry):
    kind: Literal["look"]
    judge: str
    version: str


class LoggedUnsealing(_HoldoutLogEntry):
    kind: Literal["unseal"]
    clusters: int


class LoggedThresholds(_HoldoutLogEntry):
    kind: Literal["thresholds"]
    changes: dict[str, dict[str, Any]] = Field(description="`from` and `to`, for each setting that changed.")
    reason: str


class LoggedListing(_HoldoutLogEntry):
    kind: Literal["listing"]
    unlisted: bool = Field(description="Whether the transcripts were taken out of the gate, or put in.")
    transcripts: int
    rated: int
    reason: str


HoldoutLogEntry = Annotated[
    LoggedHoldoutTest | LoggedUnsealing | LoggedThresholds | LoggedListing, Field(discriminator="kind")
]


class PublishedGateResult(GateResult):
    """The gate's decision on the judge, with the holdout figures behind it."""

    # The earliest calibrations did not look for any, which an empty list would pass off as finding none.
    cautions: list[str] | None = Field(  # type: ignore[assignment]
        default=None, description="Weaknesses that the pooled rules can let through. Null if not recorded."
    )


class JudgeOffset(Scores):
    """The clinicians' score less the judge's. No score is corrected by it."""

    split: str = Field(description="`holdout`, or `tuning` where the holdout's is not known.")


class ClinicianScorer(BaseModel):
    kind: Literal["clinicians"]
    kappa: Statistic
    kappa_needed: int | float
    transcripts: int | None = Field(
        default=None, description="Those with two or more raters. The counts are null in an older snapshot."
    )
    transcripts_needed: int | None = None
    clusters: int | None = Field(default=None, description="Of those transcripts.")
    clusters_needed: int | None = None


class Slopes(ByScore[float | None]):
    """The weight on the judge, from 0 to 1. Null where no such score is corrected."""


class PublishedCorrection(BaseModel):
    """How a judge's scores were corrected by the clinicians' ratings of a random sample."""

    sample: Literal["drawn", "declared"] = Field(
        description="Calibrant drew it, or the study declares that its imported ratings are a random sample."
    )
    draws: int = Field(description="The first draw and its top-ups. 0 for a declared sample.")
    sampled: int = Field(description="Vignettes, added up over the configurations.")
    rated: int
    unrated: list[MissingAtSeverity] = Field(description="The sample's transcripts with no rating.")
    left_out: int = Field(description="Transcripts that the judge was shown, fitted or tuned on.")
    set_aside: int = Field(description="Sampled transcripts that do not count, because of that.")
    slope: Slopes
    judge_worth: int | None = Field(
        description="How many more ratings the same precision would take with no judge."
    )
    clinicians: ClinicianScorer = Field(description="Their reliability, which validation needs.")
    gate_decision: str | None = Field(
        description="The judge's current one at the time, if any. It need not be a pass."
    )
    uncorrected: list[str] = Field(description="The figures that are still the judge's own.")


class JudgeScorer(BaseModel):
    kind: Literal["judge"]
    name: str
    model: str | None
    version: str
    run_elsewhere: bool
    jury: Jury | None = Field(default=None, description="Null unless the judge is a jury.")
    frozen_at: Timestamp
    calibration: PublishedGateResult | None = Field(
        description="Null for corrected scores, and in a draft with no current calibration."
    )
    calibrated_at: Timestamp | None
    offset: JudgeOffset
    holdout_looks: int = Field(description="How many holdout tests the study has made, of any judge.")
    holdout_log: list[HoldoutLogEntry]
    corrected: bool = Field(default=False, description="The scores are corrected by clinicians' ratings.")
    correction: PublishedCorrection | None = None


Scorer = Annotated[JudgeScorer | ClinicianScorer, Field(discriminator="kind")]


class PublishedPanel(BaseModel):
    """Counts that describe the clinicians' ratings."""

    raters: int
    ratings: int
    ratings_not_blind: int
    closed_at: Timestamp | None
    excluded_raters: int
    pilot_transcripts: int
    adjudicated_transcripts: int
    adjudicated_by_own_rater: int


class PublishedDeclaration(BaseModel):
    """Each part is null where it was not declared."""

    funding: str | None
    conflicts: str | None


class PublishedDimension(BaseModel):
    key: str
    title: str = Field(description="The key, where the rubric gives no title.")
    risk: bool

    @property
    def wording(self) -> str:
        return heading(self.key) if self.title == self.key else self.title


class PublishedRubric(BaseModel):
    name: str
    hash: str
    dimensions: list[PublishedDimension]


class ScorerReport(BaseModel):
    """What a snapshot says of how far its scorer can be trusted."""

    provisional_reason: str | None
    objections: list[str] = Field(description="Why it is not validated.")
    scorer: Scorer = Field(
        description="The judge with its calibration, offset and holdout log, or the clinicians with their kappa."
    )
    panel: PublishedPanel
    second_judges: list[SecondJudge] = Field(description="The ranking under others.")
    judge_audits: list[PublishedAudit] = Field(
        description="Of the very version of the judge that gave the scores."
    )
    turn_checks: list[EventCheck] = Field(
        default=[], description="The scorer's test on each event behind the rows' `turns`, if it had one."
    )

    @property
    def judge(self) -> JudgeScorer | None:
        return self.scorer if isinstance(self.scorer, JudgeScorer) else None

    @property
    def correction(self) -> PublishedCorrection | None:
        return self.judge.correction if self.judge else None


class SnapshotContent(ScorerReport, StoredDocument):
    limits: list[str] = Field(description="The limitations of this particular snapshot.")
    declaration: PublishedDeclaration
    rubric: PublishedRubric
    vignettes: int
    inputs: dict[str, str] = Field(description="Hashes of what it was made from.")
    code_version: str
    seed: int
    rows: list[Row]
    matched_pairs: list[MatchedPairs]
    paired_on_shared: bool = Field(
        default=False,
        description="Differences and rank ranges are over the vignettes that each two configurations share. "
        "False in an older snapshot, whose rank ranges compare the configurations' own scores.",
    )
