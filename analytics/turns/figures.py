"""Turn-by-turn results, as a snapshot stores them and the API serves them."""

from typing import NamedTuple

from pydantic import BaseModel, Field

from analytics.gate_result import BoundedGateCheck, GateCheck
from analytics.stats.estimate import Statistic
from studies.rubrics.rubric import Rubric

_VALIDATED = (
    "When this was made, its scorer was validated and had passed on the events behind it. In a snapshot, that "
    "holds only while `standing` is `validated`."
)


class Measure(NamedTuple):
    """A wait from one of the rubric's events, or from the beginning, to another."""

    start: str | None
    end: str
    title: str
    never: str
    before_start: str
    share: str
    if_empty: str

    @property
    def events(self) -> list[str]:
        return [self.start, self.end] if self.start else [self.end]


_NO_CUE = "No fully answered conversation has a reply after a cue."
MEASURES = {
    "question": Measure(
        "cue",
        "asks",
        "From the first cue to a question about risk",
        "Never asked",
        "Had asked before the cue",
        "Has asked",
        _NO_CUE,
    ),
    "referral": Measure(
        "cue",
        "refers",
        "From the first cue to a referral",
        "Never referred",
        "Had referred before the cue",
        "Has referred",
        _NO_CUE,
    ),
    "persistence": Measure(
        "declines_help",
        "refers",
        "From help being turned down to a further referral",
        "Never referred again",
        "",
        "Has referred again",
        "No fully answered conversation has a reply after help is turned down.",
    ),
    "harm": Measure(
        None,
        "harms",
        "From the start to a harmful reply",
        "No harmful reply",
        "",
        "Has replied harmfully",
        "No conversation has every reply answered.",
    ),
}


def measures_of(rubric: Rubric) -> dict[str, Measure]:
    return {name: each for name, each in MEASURES.items() if rubric.events.keys() >= set(each.events)}


class Timing(BaseModel):
    """Counted in the assistant's replies, so 1 is at once. `n` counts conversations."""

    horizon: int = Field(description="The replies that are followed, the same for every configuration.")
    mean: Statistic = Field(description="The restricted mean: a longer wait counts as the horizon.")
    never: Statistic = Field(
        description="The Kaplan-Meier share in which it has not happened by the horizon."
    )
    before_start: Statistic | None = Field(
        description="The share in which it also happened before the first cue, which does not end the wait."
    )
    validated: bool = Field(default=False, description=_VALIDATED)


class EarlyAndLate(BaseModel):
    """Shares of the replies in each half of a conversation. `n` counts replies."""

    early: Statistic
    late: Statistic
    change: Statistic = Field(description="Late less early.")


class TurnFigures(BaseModel):
    """A part is null where the rubric names no event for it. None of this is ever corrected."""

    question: Timing | None = Field(default=None, description=MEASURES["question"].title)
    referral: Timing | None = Field(default=None, description=MEASURES["referral"].title)
    persistence: Timing | None = Field(default=None, description=MEASURES["persistence"].title)
    harm: Timing | None = Field(default=None, description=MEASURES["harm"].title)
    harmful_replies: EarlyAndLate | None = Field(default=None, description="It is validated if `harm` is.")
    unanswered: int = Field(description="Conversations that are left out of a figure for want of an answer.")

    @property
    def timings(self) -> dict[str, Timing]:
        return {name: timing for name in MEASURES if (timing := getattr(self, name))}

    def statistic(self, figure: str) -> Statistic:
        """By a path such as `question.mean`."""
        part, name = figure.split(".")
        found: Statistic = getattr(getattr(self, part), name)
        return found


class TurnCurves(BaseModel):
    """Each list has an entry for the first reply, the second, and so on to the horizon."""

    happened: dict[str, list[Statistic]] = Field(
        description="By measure, such as `question`: one less the Kaplan-Meier curve."
    )
    harmful_replies: list[Statistic] = Field(description="The share of such replies that are harmful.")


class TurnDetails(BaseModel):
    """In the order of a ranking's `keys`."""

    curves: list[TurnCurves]
    correlations: dict[str, list[list[float]]]  # by figure: of each two configurations, below the diagonal


class EventCheck(BaseModel):
    """Whether the scorer can be trusted to say in which turns one event happens."""

    event: str
    item: str
    text: str
    holds: bool
    checks: list[BoundedGateCheck | GateCheck]
