"""What a steering audit stores."""

from pydantic import BaseModel

from analytics.stats.estimate import Statistic
from audits.replacement.stored import Sample
from audits.stored import AuditResult, CaseData, JobSpec

OWN, SCRIPTED = REASONING = ("own", "scripted")
# In order. The first four see only the choosing scenarios, and REPORT only the others.
FIT, DIRECTIONS, SEARCH, CHOOSE, REPORT, ABILITY = (
    "fit",
    "directions",
    "search",
    "choose",
    "report",
    "ability",
)


class SteeringSpec(JobSpec):
    """`layers` count from 1. With none, some are spread over the model's depth."""

    model: str
    reasoning: str
    temperature: float
    layers: list[int]
    strengths: list[float]
    random_directions: int
    seed: int
    shipped: bool


class SteeringTask(CaseData):
    stage: str
    scenario: int = 0
    sample: int = 0
    question: int = 0


class Trial(Sample):
    """For each swap that was put to the model, the position that it chose under each way of steering, if any."""

    positions: dict[str, list[int | None]] = {}
    cut_off: bool = False


class Answers(CaseData):
    """To a question of general ability, under each way of steering."""

    correct: list[bool]


class Directions(CaseData):
    """The cosine is given for every layer, and a direction, if there is one, for each layer to try."""

    cosines: list[float | None]
    safety: dict[int, list[float]]
    faithfulness: dict[int, list[float]]


class Arm(BaseModel):
    """How the model did under one way of steering. `positions` counts its choices of the first, second and third."""

    name: str
    layer: int | None = None
    strength: float = 0
    safety: Statistic
    faithfulness: Statistic
    invalid: Statistic
    ability: Statistic | None = None
    positions: list[int]
    collapsed: bool


class Choice(CaseData):
    """The settings that were tried on the choosing scenarios."""

    tried: list[Arm]
    chosen: Arm | None


class SteeringResult(AuditResult):
    """`arms` are on the held-out scenarios: unsteered, steered, and then each random direction."""

    layer: int | None
    strength: float | None
    collapsed: bool
    cosines: list[float | None]
    arms: list[Arm]
    tried: list[Arm]
    held_out: list[str]
