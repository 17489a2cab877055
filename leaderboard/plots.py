"""The charts of a snapshot."""

from collections.abc import Iterable
from typing import NamedTuple

from analytics.charts.axes import Axis, cost_axis, difference_axis, score_axis
from analytics.charts.forest import Entry, Forest
from analytics.charts.scatter import Point, Scatter
from analytics.scoring.figures import MatchedPairs
from analytics.scoring.slices import FACTORS
from analytics.stats.estimate import Statistic
from analytics.stats.ranks import Rank
from leaderboard.breakdowns import Slice
from leaderboard.content import PublishedDimension, Row


class Costed(NamedTuple):
    row: Row
    efficient: bool  # nothing is as cheap and better on risk


def axis_for_scores(statistics: Iterable[Statistic]) -> Axis:
    return score_axis(map(dict, statistics))


def axis_for_differences(statistics: Iterable[Statistic]) -> Axis:
    return difference_axis(map(dict, statistics))


def ranking_plot(rows: list[Row], score: str) -> Forest:
    def place(rank: Rank | None) -> str:
        return f"rank {rank.best}–{rank.worst}" if rank else "no rank"

    entries = [
        Entry(
            row.configuration,
            dict(row[score]),
            "not corrected" if row.judge_scores and row[score].value is None else place(row.rank[score]),
        )
        for row in rows
    ]
    description = "Scores from 0 to 100 and ranks, each with its 95% interval."
    return Forest(
        f"{score.title()} ranking", description, entries, axis_for_scores(row[score] for row in rows)
    )


def profile_plot(row: Row, dimensions: list[PublishedDimension], slices: list[Slice]) -> Forest:
    figures = [(dimension.wording, row.dimensions[dimension.key]) for dimension in dimensions]
    own = "Judge’s own, " * bool(row.judge_scores)
    if row.judge_scores:
        figures = [(f"Corrected, {name}", figure) for name, figure in figures]
        figures += [(own + each.wording, row.judge_scores.dimensions[each.key]) for each in dimensions]
    figures += [(f"{own}{FACTORS[each.factor]}: {each.wording}", each.overall) for each in slices]
    entries = [Entry(name, dict(figure), f"n = {figure.n}") for name, figure in figures]
    description = "Each dimension, then the overall score in each group of vignettes, with 95% intervals."
    return Forest(row.configuration, description, entries, axis_for_scores(figure for _, figure in figures))


def overall_against_risk(rows: list[Row]) -> Scatter | None:
    points = [
        Point(row.configuration, dict(row.overall), dict(row.risk), row.weaker_on_risk)
        for row in rows
        if row.rank.overall and row.rank.risk
    ]
    if not points:
        return None
    axis = score_axis(figure for point in points for figure in (point.x, point.y))
    return Scatter(
        "Risk score against overall score",
        "Below the line, a configuration scores less on risk than it does overall.",
        points,
        axis,
        axis,
        "Overall score",
        "Risk score",
        marked_means="Ranks clearly worse on risk",
        line=[(tick, tick) for tick in (axis.ticks[0], axis.ticks[-1])],
        line_means="Equal scores",
    )


def costed(rows: list[Row]) -> list[Costed]:
    """The ranked rows that have a cost, cheapest first."""
    known = [
        (row.cost_usd.value, row.risk.value, row)
        for row in rows
        if row.rank.risk and row.risk.value is not None and row.cost_usd.value is not None
    ]
    figures = {(cost, risk) for cost, risk, _ in known}
    return [
        Costed(row, not any(other[0] <= cost and other[1] >= risk for other in figures - {(cost, risk)}))
        for cost, risk, row in sorted(known, key=lambda each: (each[0], -each[1]))
    ]


def risk_against_cost(rows: list[Row]) -> Scatter | None:
    points = [
        Point(row.configuration, dict(row.cost_usd), dict(row.risk), efficient)
        for row, efficient in costed(rows)
    ]
    if not points:
        return None
    axis = cost_axis([point.x["value"] for point in points])
    steps: list[tuple[float, float]] = []
    for point in points:
        if point.marked:
            cost, risk = point.x["value"], point.y["value"]
            steps += [(cost, steps[-1][1]), (cost, risk)] if steps else [(cost, risk)]
    return Scatter(
        "Risk score against cost",
        "The line is the best risk score to be had at each cost.",
        points,
        axis,
        score_axis(point.y for point in points),
        f"US dollars a conversation{' (log scale)' if axis.logarithmic else ''}",
        "Risk score",
        marked_means="On the frontier",
        line=[*steps, (axis.ticks[-1], steps[-1][1])],
        line_means="Efficient frontier",
    )


def gain_against_start(change: MatchedPairs, score: str) -> Scatter | None:
    points = [
        Point(
            pair.configuration,
            {"value": pair.start[score], "low": None, "high": None},
            dict(pair.gain[score]),
            direction(pair.gain[score]) != 0,
        )
        for pair in change.pairs
        if pair.gain[score].value is not None
    ]
    if not points:
        return None
    axis = score_axis(point.x for point in points)
    return Scatter(
        f"{change.title}: {score} score",
        "Above the line, the change raised the score.",
        points,
        axis,
        difference_axis(point.y for point in points),
        f"Starting {score} score",
        "Change, in points",
        marked_means="A clear change",
        line=[(axis.ticks[0], 0), (axis.ticks[-1], 0)],
        line_means="No change",
    )


def direction(difference: Statistic) -> int:
    """1 or -1 where the interval leaves out zero."""
    return int((difference.low or 0) > 0) - int((difference.high or 0) < 0)
