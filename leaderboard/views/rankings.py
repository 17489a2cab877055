"""The list of leaderboards, and the two rankings."""

from collections import Counter

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from analytics.stats.estimate import Json
from leaderboard.caching import reads
from leaderboard.headlines import headline
from leaderboard.overlap import RANKS_UNPAIRED, has_doubtful_ranks
from leaderboard.plots import axis_for_scores
from leaderboard.selection import FILTERS, ORDERS, PARAMETERS, SORTS, options, select
from leaderboard.snapshots import latest_of_each_study
from leaderboard.views.board import Board

_LOWER_IS_BETTER = ("configuration", "critical_failure_rate", "cost_usd")


@login_not_required
def index(request: HttpRequest) -> HttpResponse:
    return render(request, "leaderboard/index.html", {"snapshots": latest_of_each_study()})


@reads(*PARAMETERS)
def ranking(request: HttpRequest, board: Board, score: str) -> HttpResponse:
    other = "risk" if score == "overall" else "overall"
    public = [row for row in select(board.rows, {}, score) if not row.private]
    ranked = [(row, rank) for row in public if (rank := row.rank[score])]
    rows = select(board.rows, request.GET, score)
    content = board.snapshot.results
    is_doubtful = has_doubtful_ranks(content, lambda: board.snapshot.result_details, score)
    # Without a corrected score, a row has only the judge's own, which must not be read as a place in the order.
    apart = [row for row in rows if content.correction and row[score].value is None]
    rows = [row for row in rows if not content.correction or row[score].value is not None]
    kind = "public " * bool(board.snapshot.partner_id) + "corrected " * bool(content.correction)
    context = {
        "uncorrected": apart,
        "shown": len(rows) + len(apart),
        "score": score,
        "other": other,
        "lines": [(row, row[score], row.rank[score], row[other], row.rank[other]) for row in rows],
        "tied": {value for value, count in Counter(rank.value for _, rank in ranked).items() if count > 1},
        "headline": headline(ranked, score, kind, is_doubtful),
        "limits": [*content.limits, *([RANKS_UNPAIRED.format(score=score)] if is_doubtful else [])],
        "axis": axis_for_scores(row[score] for row in rows),
        "filters": [(name, values, request.GET.get(name)) for name, values in options(board.rows).items()],
        "filtered": any(request.GET.get(name) for name in ("q", *FILTERS)),
        "sorts": _sorts(request.GET, score),
        "known": {
            name for name in SORTS[1:] if any(getattr(row, name).value is not None for row in board.rows)
        },
        "lacks_high_risk": any(row.coverage.lacks_high_risk for row in rows),
        "flags": {
            flag for flag in ("weaker_on_risk", "surfaces_less_risk") for row in rows if getattr(row, flag)
        },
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
