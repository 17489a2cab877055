"""A step, and how promising it is."""

from enum import StrEnum

from pydantic import BaseModel

from runs.estimates import CostEstimate, dollars


class Promise(StrEnum):
    """Of leading to a validated leaderboard, the best first."""

    NEEDED = "needed first"
    LIKELY = "likely"
    POSSIBLE = "possible"
    UNLIKELY = "unlikely"
    UNAVAILABLE = "not available"


class NextStep(BaseModel):
    name: str
    title: str
    promise: Promise
    reason: str
    cost: str = ""
    # Null where it is not known.
    hours: float | None = None
    cost_usd: float | None = None
    # The page and the command that begin it.
    url: str = ""
    action: str = ""
    command: str = ""


def calls_in_words(estimate: CostEstimate) -> str:
    price = "at an unknown price" if estimate.cost is None else f"for about {dollars(estimate.cost)}"
    return f"{estimate.calls:,} model calls, {price}"
