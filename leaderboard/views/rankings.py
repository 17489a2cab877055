"""The list of leaderboards, and the two rankings."""

from collections import Counter

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from analytics.charts.axes import score_axis
from analytics.stats.estimate import Json
from leaderboard.selection import FILTERS, ORDERS, SORTS, options, select
from leaderboard.snapshots import latest_of_each_study
from leaderboard.views.board import Board

_LOWER_IS_BETTER = ("configuration", "critical_failure_rate", "cost_usd")


@login_not_required
def index(request: HttpRequest) -> HttpResponse:
    return render(request, "leaderboard/index.html", {"snapshots": latest_of_each_study()})


def ranking(request: HttpRequest, board: Board, score: str) -> HttpResponse:
    other = "risk" if score == "overall" else "overall"
    ranked = [row for row in select(board.rows, {}, score) if row["rank"][score] and not row["private"]]
    shared = Counter(row["rank"][score]["value"] for row in ranked)
    rows: list[Json] = [
        row
        | {
            "score": row[score],
            "place": row["rank"][score],
            "other": row[other],
            "other_place": row["rank"][other],
        }
        | {"tied": not row["private"] and row["rank"][score] and shared[row["rank"][score]["value"]] > 1}
        for row in select(board.rows, request.GET, score)
    ]
    context = {
        "score": score,
        "other": other,
        "rows": rows,
        "ranked": len(ranked),
        "contenders": [row for row in ranked if row["rank"][score]["could_be_best"]],
        "axis": score_axis(row[score] for row in rows),
        "filters": [(name, values, request.GET.get(name)) for name, values in options(board.rows).items()],
        "filtered": any(request.GET.get(name) for name in ("q", *FILTERS)),
        "sorts": _sorts(request.GET, score),
        "known": {name for name in SORTS[1:] if any(row[name]["value"] is not None for row in board.rows)},
        "flags": {flag for flag in ("weaker_on_risk", "surfaces_less_risk") for row in rows if row[flag]},
    }
    return board.render(request, "ranking", context)


def _sorts(query: QueryDict, score: str) -> dict[str, Json]:
    """For each column: how it is sorted now, and the order that its heading links to."""
    current = query["sort"] if query.get("sort") in ORDERS else f"-{score}"
    sorts = {}
    for name in SORTS:
        best, worst = (name, f"-{name}") if name in _LOWER_IS_BETTER else (f"-{name}", name)
        following = worst if current == best else best
        sorts[name] = {
            "now": {name: "ascending", f"-{name}": "descending"}.get(str(current)),
            # With no order given, unranked rows stay at the foot.
            "next": None if following == f"-{score}" else following,
        }
    return sorts
