"""Tables and charts as files."""

from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header

from analytics.charts.forest import Forest
from analytics.charts.scatter import Scatter
from analytics.scoring.answers import SCORES
from leaderboard import plots
from leaderboard.breakdowns import row_of, slices_of
from leaderboard.caching import reads
from leaderboard.selection import PARAMETERS, select
from leaderboard.snapshots import caption
from leaderboard.spreadsheets import file_name, rows_csv, slices_csv
from leaderboard.views.board import Board


@reads(*PARAMETERS)
def table(request: HttpRequest, board: Board, score: str) -> HttpResponse:
    return rows_csv(board.snapshot, select(board.rows, request.GET, score))


def slices(request: HttpRequest, board: Board, key: str) -> HttpResponse:
    if not (row := row_of(board.snapshot, key)):
        raise Http404
    return slices_csv(board.snapshot, slices_of(board.snapshot, row))


def profile(request: HttpRequest, board: Board, key: str) -> HttpResponse:
    if not (row := row_of(board.snapshot, key)):
        raise Http404
    return _svg(board, key, plots.profile_plot(row, board.dimensions, slices_of(board.snapshot, row)))


@reads(*PARAMETERS)
def chart(request: HttpRequest, board: Board, name: str) -> HttpResponse:
    if name in SCORES:
        return _svg(board, name, plots.ranking_plot(select(board.rows, request.GET, name), name))
    charts = {
        "overall-risk": plots.overall_against_risk(board.rows),
        "risk-cost": plots.risk_against_cost(board.rows),
    } | {
        f"pairs-{number}-{score}": plots.gain_against_start(change, score)
        for number, change in enumerate(board.snapshot.results.matched_pairs, start=1)
        for score in SCORES
    }
    if not (found := charts.get(name)):
        raise Http404
    return _svg(board, name, found)


def _svg(board: Board, name: str, drawn: Forest | Scatter) -> HttpResponse:
    context = {"chart": drawn, "name": name, "snapshot": board.snapshot, "caption": caption(board.snapshot)}
    disposition = content_disposition_header(True, file_name(board.snapshot, name, "svg"))
    return HttpResponse(
        render_to_string(drawn.template, context).strip(),
        "image/svg+xml; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )
