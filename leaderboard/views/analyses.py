"""One configuration, several side by side, trade-offs, and matched pairs."""

from django.http import Http404, HttpRequest, HttpResponse

from analytics.scoring.answers import SCORES
from analytics.scoring.slices import FACTORS, MIN_VIGNETTES
from analytics.stats.estimate import Json
from analytics.turns.showing import Shown, results_context
from leaderboard import plots
from leaderboard.breakdowns import MAX_COMPARED, compared_rows, curves_of, differences, row_of, slices_of
from leaderboard.caching import reads
from leaderboard.content import Row
from leaderboard.views.board import Board
from studies.errors import InputError


def configuration(request: HttpRequest, board: Board, key: str) -> HttpResponse:
    row = row_of(board.snapshot, key)
    if row is None:
        raise Http404
    slices, unnamed = slices_of(board.snapshot, row), board.snapshot.result_details.slices.unnamed
    factors = [
        {
            "title": title,
            "slices": [each for each in slices if each.factor == factor],
            "unnamed": unnamed.get(factor),
        }
        for factor, title in FACTORS.items()
    ]
    context = {
        "row": row,
        "dimensions": [(each, row.dimensions[each.key]) for each in board.dimensions],
        "dimension_axis": plots.axis_for_scores(row.dimensions.values()),
        "factors": [factor for factor in factors if factor["slices"] or factor["unnamed"]],
        "unrecorded": [
            factor["title"] for factor in factors if not factor["slices"] and not factor["unnamed"]
        ],
        "axis": plots.axis_for_scores(each[score] for each in slices for score in SCORES),
        "least": MIN_VIGNETTES,
    }
    return board.render(request, "configuration", context | _turns(board, [row]))


@reads("c")
def compare(request: HttpRequest, board: Board) -> HttpResponse:
    keys, problem = request.GET.getlist("c"), None
    try:
        rows = compared_rows(board.snapshot, keys) if keys else board.rows[:2]
    except InputError as error:
        rows, problem = [], str(error)
    names = {row.key: row.configuration for row in rows}
    gaps = [
        gap.model_copy(update={"first": names[gap.first], "second": names[gap.second]})
        for gap in differences(board.snapshot, rows)
    ]
    chosen = keys if problem else list(names)
    context = {
        "rows": rows,
        "problem": problem,
        "choices": (chosen + [""] * MAX_COMPARED)[:MAX_COMPARED],
        "everyone": sorted(board.rows, key=lambda row: row.configuration.casefold()),
        "gaps": gaps,
        "scores": [score for score in SCORES if sum(row[score].value is not None for row in rows) > 1],
        "axis": plots.axis_for_differences(gap[score] for gap in gaps for score in SCORES),
    }
    return board.render(request, "compare", context | _turns(board, rows), status=400 if problem else 200)


def _turns(board: Board, rows: list[Row]) -> Json:
    snapshot = board.snapshot
    shown = [
        Shown(row.configuration, row.turns, curves)
        for row in rows
        if row.turns and (curves := curves_of(snapshot, row))
    ]
    return results_context(shown, snapshot.results.turn_checks) | {
        "pass_is_lost": snapshot.is_no_longer_validated
    }


def trade_offs(request: HttpRequest, board: Board) -> HttpResponse:
    context = {
        "risk_chart": plots.overall_against_risk(board.rows),
        "cost_chart": plots.risk_against_cost(board.rows),
        "ranked": [row for row in board.rows if row.rank.risk],
        "costed": plots.costed(board.rows),
    }
    return board.render(request, "trade_offs", context)


def pairs(request: HttpRequest, board: Board) -> HttpResponse:
    changes = [
        (
            change,
            [
                (f"pairs-{number}-{score}", score, chart)
                for score in SCORES
                if (chart := plots.gain_against_start(change, score))
            ],
            sorted(change.pairs, key=lambda pair: pair.start.overall or 0),
        )
        for number, change in enumerate(board.snapshot.results.matched_pairs, start=1)
    ]
    return board.render(request, "pairs", {"changes": changes})
