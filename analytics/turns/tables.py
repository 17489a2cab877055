"""Turn-by-turn results as lines of a table, for pages, files and the terminal."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from analytics.stats.estimate import Estimate, Statistic, statistic
from analytics.stats.survival import difference_of
from analytics.turns.figures import MEASURES, TurnDetails, TurnFigures
from studies.templatetags.figures import figure

Unit = Literal["replies", "share"]
_HALVES = {
    "early": "Harmful replies, first half",
    "late": "Harmful replies, second half",
    "change": "Second half less first",
}
_HIGHER_IS_BETTER = ("harm.mean", "harm.never")


@dataclass(frozen=True)
class Line:
    figure: str  # its path in `TurnFigures`
    title: str
    unit: Unit
    statistics: list[Statistic]  # one for each configuration

    @property
    def style(self) -> str:
        return STYLES[self.unit]


@dataclass(frozen=True)
class Group:
    measure: str
    title: str
    validated: bool
    lines: list[Line]


STYLES = {"replies": "replies", "share": "percent"}


class TurnDifference(BaseModel):
    """One configuration's own figure less another's. The interval allows for the vignettes that they share."""

    figure: str = Field(description="Its path under `turns`, such as `question.mean`.")
    title: str
    unit: Unit
    first: Statistic
    second: Statistic
    difference: Statistic = Field(description="The first less the second.")
    better: Literal["first", "second"] | None = Field(description="Null if the interval holds 0.")
    validated: bool

    @property
    def style(self) -> str:
        return STYLES[self.unit]


def groups_of(configurations: list[TurnFigures]) -> list[Group]:
    """They must come from one set of results, and so have the same horizons."""
    groups = []
    for name, timing in configurations[0].timings.items():
        measure, horizon = MEASURES[name], timing.horizon
        titles: list[tuple[str, str, Unit]] = [
            (f"{name}.mean", f"Replies, mean up to {horizon}", "replies"),
            (
                f"{name}.never",
                f"{measure.never} within {horizon} {'reply' if horizon == 1 else 'replies'}",
                "share",
            ),
        ]
        if timing.before_start:
            titles.append((f"{name}.before_start", measure.before_start, "share"))
        if name == "harm":
            titles += [(f"harmful_replies.{half}", title, "share") for half, title in _HALVES.items()]
        lines = [
            Line(path, title, unit, [each.statistic(path) for each in configurations])
            for path, title, unit in titles
        ]
        groups.append(Group(name, measure.title, timing.validated, lines))
    return groups


def turn_differences(
    first: TurnFigures, second: TurnFigures, details: TurnDetails, place: tuple[int, int]
) -> list[TurnDifference]:
    """`place` is theirs below the diagonal."""
    found = []
    for group in groups_of([first, second]):
        for line in group.lines:
            if line.figure not in details.correlations:
                continue
            one, other = line.statistics
            correlation = details.correlations[line.figure][place[0]][place[1]]
            gap = difference_of(Estimate(**dict(one)), Estimate(**dict(other)), correlation)
            better: Literal["first", "second"] | None = None
            if (is_higher := (gap.low or 0) > 0) or (gap.high or 0) < 0:
                better = "first" if is_higher == (line.figure in _HIGHER_IS_BETTER) else "second"
            found.append(
                TurnDifference(
                    figure=line.figure,
                    title=f"{group.title}: {line.title[0].lower()}{line.title[1:]}",
                    unit=line.unit,
                    first=one,
                    second=other,
                    difference=statistic(gap),
                    better=better,
                    validated=group.validated,
                )
            )
    return found


def in_words(of: Statistic, style: str) -> str:
    interval = "" if of.low is None else f" ({figure(of.low, style)} to {figure(of.high, style)})"
    return figure(of.value, style) + interval
