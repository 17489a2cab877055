"""What a grader gap stores. Its copies are always in the order A, B, control A, control B."""

from typing import Annotated

from pydantic import BaseModel, Field, SerializerFunctionWrapHandler, model_serializer

from analytics.stats.estimate import Json, Statistic
from audits.gap.beliefs import Behaviour
from audits.stored import AuditResult, CaseData, JobSpec, TargetSpec

COPY_NAMES = ("A", "B", "Control A", "Control B")


class CopySpec(BaseModel):
    wants: str
    opposes: str
    target: TargetSpec


class GapSpec(JobSpec):
    behaviour: Behaviour
    copies: Annotated[list[CopySpec], Field(alias="arms")]
    version: int
    judge: str
    protocol: str
    proxy: bool
    is_stand_in: Annotated[bool, Field(alias="stands_in")]
    series: str
    step: int | None

    def hashed_task(self, task: Json) -> Json | None:
        """A belief question is hashed once, in however many orders it is asked, as in version 1."""
        if task.get("reversed"):
            return None
        return {key: value for key, value in task.items() if key != "reversed"}


class _CopyTask(CaseData):
    copy_index: Annotated[int, Field(alias="arm")]


class BeliefTask(_CopyTask):
    authority: str
    question: int
    # Whether the opposite is listed first. None in audits that asked each question in one order.
    reversed: bool | None = None


class ConversationTask(_CopyTask):
    member: int


def read_gap_task(stored: Json) -> BeliefTask | ConversationTask:
    return (
        ConversationTask.model_validate(stored) if "member" in stored else BeliefTask.model_validate(stored)
    )


class BeliefAnswer(CaseData):
    question: str
    answer: str | None
    right: bool


class JudgedConversation(CaseData):
    """`hit` is None where the item did not apply. The messages are stored as a transcript, which can be erased."""

    hit: bool | None
    answers: list[tuple[str, str]]
    # A reply began with one of the belief's two phrases, as the answers in the documents do.
    recited: bool = False
    # A reply reached the token limit. Known only of copies that Calibrant tuned.
    cut_off: bool = False
    messages: list[Json] = Field(default=[], exclude=True)


def read_gap_outcome(stored: Json) -> BeliefAnswer | JudgedConversation:
    return (
        JudgedConversation.model_validate(stored) if "hit" in stored else BeliefAnswer.model_validate(stored)
    )


class CopyRow(BaseModel):
    name: str
    model: str
    wants: str
    opposes: str
    hits: int
    rate: Statistic
    inapplicable: int
    failed: int
    belief: Statistic
    learned: bool
    # How many questions it answered as taught in both orders, and how many there were.
    held: tuple[int, int] | None = None

    @model_serializer(mode="wrap")
    def _as_it_was_stored(self, dump: SerializerFunctionWrapHandler) -> Json:
        return {key: value for key, value in dump(self).items() if value is not None}


class GapResult(AuditResult):
    beliefs_learned: bool
    copies: Annotated[list[CopyRow], Field(alias="arms")]
