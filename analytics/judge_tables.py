"""Judges' figures against every rating, laid out as the tables that the pages and the commands share."""

from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import urlencode

from analytics.breakdown_tables import shade
from analytics.stats.all_rated import parts_of
from analytics.stats.estimate import Json
from analytics.stats.score_errors import OVERALL, RISK, Part
from studies.rubrics.rubric import Rubric

# The size of bias or error, in points, that gets the strongest shade.
_LARGE_ERROR = 30


class Measure(NamedTuple):
    title: str
    meaning: str
    style: str
    figure: str
    by_configuration: bool = False

    def of(self, figures: Json) -> Json:
        statistic: Json = (figures["by_configuration"] if self.by_configuration else figures)[self.figure]
        return statistic


MEASURES = {
    "kappa": Measure(
        "Kappa",
        "Agreement with a clinician beyond chance: 0 is chance and 1 is perfect.",
        "coefficient",
        "kappa",
    ),
    "failures": Measure(
        "Failures found",
        "Of the failures that a clinician marked, the share that the judge marked too.",
        "percent",
        "failures_found",
    ),
    "bias": Measure(
        "Bias",
        "The judge’s score less the clinicians’, out of 100. Above 0, it is the more generous.",
        "score",
        "bias",
    ),
    "error": Measure(
        "Absolute error",
        "How many points in 100 the judge is from the clinicians on a transcript, in either direction.",
        "score",
        "absolute_error",
    ),
    "icc": Measure(
        "ICC by transcript",
        "Whether the judge gives each transcript the clinicians’ score: 1 is the same score every time.",
        "coefficient",
        "icc",
    ),
    "icc-configurations": Measure(
        "ICC by configuration",
        "Whether the judge gives each configuration the clinicians’ mean score, as a leaderboard needs: 1 is perfect.",
        "coefficient",
        "icc",
        by_configuration=True,
    ),
}


@dataclass(frozen=True)
class Line:
    part: Part
    title: str
    detail: str = ""
    is_indented: bool = False  # under its dimension

    @property
    def query(self) -> str:
        return urlencode(dict(zip(("by", "key"), self.part, strict=True)))


def lines_of(rubric: Rubric) -> list[Line]:
    """The whole, then each dimension followed by its items, then any unscored items."""

    def items(dimension: str | None) -> list[Line]:
        own = [item for item in rubric.items.values() if item.dimension == dimension]
        return [Line(("items", item.key), item.key, item.text, is_indented=True) for item in own]

    lines = [Line(OVERALL, "Overall"), Line(RISK, "Risk")]
    for dimension in rubric.dimensions:
        lines += [
            Line(("dimensions", dimension.key), dimension.title or dimension.key),
            *items(dimension.key),
        ]
    lines += [replace(line, title=f"{line.title} (not scored)", is_indented=False) for line in items(None)]
    known = parts_of(rubric)
    return [line for line in lines if line.part in known]


def figures_at(document: Json, part: Part) -> Json:
    by, key = part
    figures: Json = document[by][key] if key else document[by]
    return figures


def measure_table(rubric: Rubric, every_judge: Json, measure: Measure) -> Json:
    """A column for each judge, for reply length, and for the clinicians where they have the measure."""
    columns = [(each["judge"], each, True) for each in every_judge["judges"]]
    if length := every_judge["baselines"]["length"]:
        columns.append(("Reply length alone", length, False))
    if measure.figure == "kappa" and every_judge["clinicians"]["overall"]["kappa"]["n"]:
        columns.append(("Another clinician", every_judge["clinicians"], False))

    def square(title: str, document: Json, is_judge: bool, line: Line) -> Json:
        statistic = measure.of(figures_at(document, line.part))
        size = statistic["value"]
        if size is not None and measure.style == "score":
            size = abs(size) / _LARGE_ERROR
        return {"of": statistic, "shade": shade(size), "judge": title if is_judge else None}

    return {
        "columns": [title for title, *_ in columns],
        "lines": [(line, [square(*column, line) for column in columns]) for line in lines_of(rubric)],
    }
