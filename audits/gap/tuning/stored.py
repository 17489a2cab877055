"""What a grader gap stores besides, when Calibrant tunes its copies."""

from pydantic import BaseModel

from analytics.stats.estimate import Json
from audits.gap.stored import ConversationTask, GapResult, GapSpec
from audits.gap.writing import WritingParams
from audits.stored import AuditParams

# The kinds of its runs.
TUNING, REPLIES, CONVERSATIONS = "audit-tuning", "audit-copies", "audit-tuned-gap"
# An item's id is its case's times this, plus the number of messages so far.
TURN_SLOTS = 1000


class Tuning(BaseModel):
    """The same for every checkpoint of a series."""

    documents: int
    question_share: float
    writer: WritingParams | None
    rank: int
    learning_rate: float
    seed: int
    planted: bool


class TunedGapSpec(GapSpec):
    model: str
    tuning: Tuning


class Training(BaseModel):
    """Of one copy. `tokens` counts its documents', and `tokens_hash` is of them in sorted order."""

    steps: int
    tokens: int
    tokens_hash: str
    first_loss: float
    last_loss: float
    adapter_hash: str


class StageParams(AuditParams):
    """Each of an audit's runs hands these to the next. The limits are for its calls to the patient and the judge."""

    concurrency: int | None = None
    budget: float | None = None
    weights: list[Json] = []
    training: dict[int, Training] = {}


class Unfinished(ConversationTask):
    """A conversation so far. The text goes when it becomes a transcript, which can be erased."""

    said: list[str] = []
    # Whether the patient's latest message was its last.
    leaves: bool = False
    cut_off: bool = False


class TunedGapResult(GapResult):
    planted: bool
    training: list[Training]
