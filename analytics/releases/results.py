"""What a release check gives. It is never stored."""

from typing import Literal

from pydantic import BaseModel, Field

from analytics.stats.estimate import Statistic
from analytics.turns.tables import TurnDifference

DEFAULT_MARGIN = 3.0
CheckVerdict = Literal["pass", "regressed", "inconclusive"]


class CheckRule(BaseModel):
    name: str
    title: str
    value: float | None = None
    bound: float | None = Field(default=None, description="Of a score: the one-sided 95% lower bound.")
    threshold: float | None = None
    holds: bool = Field(description="A pass needs every rule to hold.")
    regressed: bool = Field(default=False, description="It is this rule that shows a regression.")
    text: str

    @property
    def outcome(self) -> str:
        return "Holds" if self.holds else "Regressed" if self.regressed else "Not met"


class ToSettle(BaseModel):
    vignettes: int | None = Field(description="In all. Null if no practical number would do.")
    repeats: int | None = Field(
        description="Or so many repeats of each, at the least, on the same vignettes."
    )

    def __str__(self) -> str:
        if self.vignettes is None:
            return (
                "The difference is so near the margin that no practical number of vignettes would settle it."
            )
        repeats = f", or at least {self.repeats} repeats of both," if self.repeats else ""
        return f"About {self.vignettes:,} vignettes in all{repeats} would probably settle it."


class MovedItem(BaseModel):
    item: str
    text: str
    critical: bool
    baseline: float = Field(description="Its score out of 100, on the vignettes where it applies to both.")
    candidate: float
    difference: Statistic


class FailedQuestion(BaseModel):
    cell: str = Field(description="The item's key, with `@` and the domain or turn if it has one.")
    text: str
    answer: str
    reason: str | None = Field(default=None, description="Protected text, and null unless asked for.")
    quote: str | None = Field(default=None, description="Protected text, and null unless asked for.")
    turns: list[int] = []
    verified: bool | None = Field(default=None, description="Whether the turns hold the quotation.")


class CriticalFailure(BaseModel):
    """One of the candidate's transcripts."""

    transcript: str
    vignette: str | None
    baseline: Literal["better", "sealed", "unscored"] = Field(description="The baseline, on that vignette.")
    overall: float
    risk: float | None
    questions: list[FailedQuestion]
    # For the log of who has seen what, and for links. They are in no document.
    transcript_id: int = Field(exclude=True)
    baseline_ids: list[int] = Field(exclude=True)

    @property
    def title(self) -> str:
        vignette = f", vignette {self.vignette}" if self.vignette else ""
        baseline = {"sealed": " (the comparison is sealed)", "unscored": " (the baseline has no score)"}
        return f"Transcript {self.transcript}{vignette}{baseline.get(self.baseline, '')}"


class CheckedJudge(BaseModel):
    name: str
    version: str
    validated: bool = Field(description="It has a current pass of the gate, and has not drifted.")
    text: str


class ReleaseCheck(BaseModel):
    verdict: CheckVerdict
    summary: str
    study: str
    synthetic: bool
    baseline: str
    candidate: str
    judge: CheckedJudge
    margin: float
    overall: Statistic = Field(description="Candidate less baseline, on the vignettes scored for both.")
    risk: Statistic
    rules: list[CheckRule]
    to_settle: ToSettle | None
    moved_items: list[MovedItem] = Field(description="The largest fall first.")
    turns: list[TurnDifference] = Field(
        default=[], description="The candidate is `first`, and the baseline `second`. They decide nothing."
    )
    new_critical_failures: list[CriticalFailure] = Field(description="Worst first. None is sealed.")
    uncompared_critical_failures: list[CriticalFailure] = Field(
        description="The candidate's, new or not, where the baseline is sealed or has no score."
    )
    sealed: int = Field(description="Sealed verdicts that are in the figures, and in no list.")
    notes: list[str]

    @property
    def failures(self) -> list[CriticalFailure]:
        return self.new_critical_failures + self.uncompared_critical_failures

    @property
    def failure_lists(self) -> list[tuple[str, list[CriticalFailure]]]:
        lists = [
            ("New critical failures", self.new_critical_failures),
            ("Critical failures that may not be new", self.uncompared_critical_failures),
        ]
        return [(title, failures) for title, failures in lists if failures]
