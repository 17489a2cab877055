"""How a snapshot was made, and what came before it."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from analytics.scoring.answers import SCORES
from leaderboard.caching import reads
from leaderboard.outlines import changes_along, outlined
from leaderboard.snapshots import is_withdrawn
from leaderboard.views.board import Board

PER_PAGE = 20


def methods(request: HttpRequest, board: Board) -> HttpResponse:
    content = board.snapshot.results
    calibration = content.judge and content.judge.calibration
    hashes = content.inputs | {"rubric": content.rubric.hash}
    context = {
        "scorer": content.scorer,
        "scores": SCORES,
        "risk_dimensions": [dimension for dimension in board.dimensions if dimension.risk],
        "gate": calibration
        and [
            ("Can the holdout decide?", calibration.preconditions),
            ("Does the judge pass?", calibration.rules),
        ],
        "hashes": sorted(hashes.items()),
    }
    return board.render(request, "methods", context)


@reads("page")
def history(request: HttpRequest, board: Board) -> HttpResponse:
    page = Paginator(board.series.prefetch_related("notices").defer("content"), PER_PAGE).get_page(
        request.GET.get("page")
    )
    listed = outlined(page)
    # A withdrawn snapshot is never the point of comparison, which would show its results again.
    earlier = board.series.filter(withdrawal=None, pk__lt=listed[-1][0].pk if listed else 0)
    live = [snapshot.pk for snapshot, _ in reversed(listed) if not is_withdrawn(snapshot)]
    changes = changes_along([*earlier.values_list("pk", flat=True)[:1], *live])
    entries = [(snapshot, outline, changes.get(snapshot.pk)) for snapshot, outline in listed]
    return board.render(request, "history", {"entries": entries, "page": page})
