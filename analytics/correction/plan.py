"""The plan for corrected scores: how many ratings each configuration needs, and what that costs in hours."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from analytics.severities import MissingAtSeverity
from analytics.stats.corrected import MIN_RATED
from studies.errors import InputError

ASSUMED_MINUTES = 10.0


@dataclass(frozen=True)
class PlanOptions:
    """With neither a precision nor a size, the plan is the smallest that is likely to be validated."""

    precision: float | None = None  # half the width of an interval, in points
    size: int | None = None  # vignettes for each configuration, in place of a precision
    configurations: Sequence[str] = ()  # names or keys
    top: int | None = None
    minutes: float | None = None  # for one rating

    def __post_init__(self) -> None:
        if self.precision is not None and not 0 < self.precision <= 50:
            raise InputError("The precision must be more than 0 and at most 50 points.")
        if self.precision is not None and self.size is not None:
            raise InputError("Give a precision or a number of vignettes, and not both.")
        if self.size is not None and self.size < MIN_RATED:
            raise InputError(f"A corrected score needs a sample of at least {MIN_RATED} vignettes.")
        if self.top is not None and self.top < 1:
            raise InputError("Choose at least one of the judge's top configurations.")
        if self.minutes is not None and not 0 < self.minutes <= 600:
            raise InputError("A rating must take more than 0 and at most 600 minutes.")


class ConfigurationPlan(BaseModel):
    """The counts are of vignettes, apart from `ratings`."""

    key: str
    configuration: str
    chosen: bool
    vignettes: int  # that a sample can be drawn from
    drawn: int
    rated: int  # of those drawn
    size: int  # of the sample, once the plan is drawn
    ratings: int  # still to be made, second ones included
    hours: float
    margin: float | None  # the half-width to expect of the overall score
    risk_margin: float | None
    judge_worth: int  # in ratings
    note: str | None


class CorrectionPlan(BaseModel):
    summary: str
    possible: bool  # some configuration has enough vignettes
    ratings: int  # still to be made, whether or not they are drawn yet
    second_ratings: int  # of those
    hours: float
    minutes_each: float
    judge_worth: int
    to_draw: int  # transcripts that drawing would add, or give a second rater
    draws: int  # so far
    configurations: list[ConfigurationPlan]
    unrated: list[MissingAtSeverity]  # of what is drawn already
    notes: list[str]
