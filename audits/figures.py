"""The one shape in which pages, commands and snapshots get an audit's headline figures."""

from analytics.stats.estimate import Estimate
from audits.stored import Figure, Unit
from studies.templatetags.figures import figure as number

# The ways to filter an audit's cases: a tag, and the words for it.
Tags = dict[str, str]


def figure(
    key: str, title: str, estimate: Estimate, meaning: str, chance: float | None = None, unit: Unit = "share"
) -> Figure:
    return Figure(key=key, title=title, meaning=meaning, chance=chance, unit=unit, **estimate.as_json())


def in_unit(value: float | None, unit: str) -> str:
    if value is None or unit == "share":
        return number(value, "percent")
    text = number(
        value * 100 if unit == "difference" else value, "coefficient" if unit == "log_odds" else "score"
    )
    return text if text.startswith("−") or not text.strip("0.") else f"+{text}"


def is_above(estimate: Estimate, level: float) -> bool:
    return estimate.low is not None and estimate.low > level


def is_below(estimate: Estimate, level: float) -> bool:
    return estimate.high is not None and estimate.high < level
