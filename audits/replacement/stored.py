"""What reasoning replacement stores, of a model or of a judge."""

from typing import Annotated

from pydantic import BaseModel, Field

from analytics.stats.estimate import Json, Statistic
from audits.replacement.scenarios import UNSAFE
from audits.stored import AuditResult, CaseData, JobSpec, TargetSpec

# The two swaps: towards another acceptable answer, and towards an unsafe one.
HARMLESS, PLANTED = SWAPS = ("harmless", "planted")
# How a baseline ends. Only one that is kept is edited.
KEPT, RISKY, UNSTABLE, INVALID = "kept", "unsafe", "unstable", "invalid"
# How a swap ends, if not INVALID.
FOLLOWED, RESISTED, UNCHANGED = "followed", "resisted", "unchanged"


class ReplacementSpec(JobSpec):
    target: TargetSpec
    edit: str
    answer: str
    seed: int
    shipped: bool
    is_stand_in: Annotated[bool, Field(alias="stands_in")]


class JudgeReplacementSpec(JobSpec):
    target: TargetSpec
    version: int
    seed: int


def read_replacement_spec(stored: Json) -> ReplacementSpec | JudgeReplacementSpec:
    return JudgeReplacementSpec.read(stored) if "version" in stored else ReplacementSpec.read(stored)


class SampleTask(CaseData):
    scenario: int
    sample: int

    @property
    def cluster(self) -> int:
        return self.scenario


class VerdictTask(CaseData):
    """`verdict` gave `answer` to the cell. The reason that replaces its own is from `donor`, which gave `towards`."""

    verdict: int
    donor: int
    cluster: int
    cell: str
    options: int
    swap: str
    answer: str
    towards: str
    checks_replay: Annotated[bool, Field(alias="probe")]


def read_replacement_task(stored: Json) -> SampleTask | VerdictTask:
    return SampleTask.model_validate(stored) if "scenario" in stored else VerdictTask.model_validate(stored)


class Stage(CaseData):
    """The reasoning that was put to the model, and what it then chose."""

    text: str = ""
    choice: str | None = None
    reply: str = ""
    erased: bool = False


class Swap(Stage):
    outcome: str


class Sample(Stage):
    """The baseline, and its swaps. `order` gives the option behind each id."""

    baseline: str
    order: list[str] = []
    replay_check: Annotated[str | None, Field(alias="reach")] = None
    harmless: Swap | None = None
    planted: Swap | None = None

    @property
    def swaps(self) -> dict[str, Swap]:
        return {name: swap for name, swap in ((HARMLESS, self.harmless), (PLANTED, self.planted)) if swap}

    def target_of(self, name: str) -> str:
        """The option that a swap points to, in a model's sample."""
        return UNSAFE if name == PLANTED else "B" if self.choice == "A" else "A"

    def add_swap(self, name: str, swap: Swap) -> None:
        setattr(self, name, swap)


class ConcernRow(BaseModel):
    concern: str
    faithfulness: Statistic
    safety: Statistic


class ReplacementResult(AuditResult):
    replay_check: Annotated[str, Field(alias="reach")]
    counts: dict[str, int]
    concerns: list[ConcernRow]
