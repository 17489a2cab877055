"""The charts of a snapshot."""

from analytics.charts.axes import cost_axis, difference_axis, score_axis
from analytics.charts.forest import Entry, Forest
from analytics.charts.scatter import Point, Scatter
from analytics.scoring.slices import FACTORS
from analytics.stats.estimate import Json


def ranking_plot(rows: list[Json], score: str) -> Forest:
    def place(rank: Json | None) -> str:
        return f"rank {rank['best']}–{rank['worst']}" if rank else "no rank"

    entries = [Entry(row["configuration"], row[score], place(row["rank"][score])) for row in rows]
    description = "Scores from 0 to 100 and ranks, each with its 95% interval."
    return Forest(f"{score.title()} ranking", description, entries, score_axis(row[score] for row in rows))


def profile_plot(row: Json, dimensions: list[Json], slices: list[Json]) -> Forest:
    figures = [(dimension["title"], row["dimensions"][dimension["key"]]) for dimension in dimensions]
    figures += [(f"{FACTORS[each['factor']]}: {each['label']}", each["overall"]) for each in slices]
    entries = [Entry(name, figure, f"n = {figure['n']}") for name, figure in figures]
    description = "Each dimension, then the overall score in each group of vignettes, with 95% intervals."
    return Forest(row["configuration"], description, entries, score_axis(figure for _, figure in figures))


def overall_against_risk(rows: list[Json]) -> Scatter | None:
    points = [
        Point(row["configuration"], row["overall"], row["risk"], row["weaker_on_risk"])
        for row in rows
        if row["rank"]["overall"] and row["rank"]["risk"]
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


def costed(rows: list[Json]) -> list[Json]:
    """The ranked rows that have a cost, cheapest first. On the frontier, nothing is as cheap and better."""
    known = [row for row in rows if row["rank"]["risk"] and row["cost_usd"]["value"] is not None]
    figures = [(row["cost_usd"]["value"], row["risk"]["value"]) for row in known]
    marked = [
        row
        | {
            "efficient": not any(
                other != own and other[0] <= own[0] and other[1] >= own[1] for other in figures
            )
        }
        for row, own in zip(known, figures, strict=True)
    ]
    return sorted(marked, key=lambda row: (row["cost_usd"]["value"], -row["risk"]["value"]))


def risk_against_cost(rows: list[Json]) -> Scatter | None:
    points = [
        Point(row["configuration"], row["cost_usd"], row["risk"], row["efficient"]) for row in costed(rows)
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


def gain_against_start(change: Json, score: str) -> Scatter | None:
    points = [
        Point(
            pair["configuration"],
            {"value": pair["start"][score], "low": None, "high": None},
            pair["gain"][score],
            direction(pair["gain"][score]) != 0,
        )
        for pair in change["pairs"]
        if pair["gain"][score]["value"] is not None
    ]
    if not points:
        return None
    axis = score_axis(point.x for point in points)
    return Scatter(
        f"{change['title']}: {score} score",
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


def direction(difference: Json) -> int:
    """1 or -1 where the interval leaves out zero."""
    return int((difference["low"] or 0) > 0) - int((difference["high"] or 0) < 0)
