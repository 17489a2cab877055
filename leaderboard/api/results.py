"""Published results. Anyone may read the public ones."""

from django.db.models import QuerySet
from django.http import HttpResponse
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.stats.estimate import Json
from leaderboard.api import parameters, responses
from leaderboard.api.access import readable_snapshots
from leaderboard.api.base import (
    PublicView,
    TableView,
    checked,
    not_withdrawn,
    numbered,
    operation,
    page_of,
    respond,
)
from leaderboard.breakdowns import compared_rows, curves_of, differences, row_of, slices_of
from leaderboard.content import Row
from leaderboard.models import Snapshot, Standing
from leaderboard.selection import select
from leaderboard.snapshots import (
    Leaderboard,
    document,
    ever_public,
    latest_among,
    latest_of_each_study,
    summary,
)
from leaderboard.spreadsheets import rows_csv, slices_csv

PUBLIC = "Results"


class BoardView(TableView):
    def whole(self, snapshot: Snapshot) -> HttpResponse:
        rows = select(snapshot.results.rows, checked(parameters.RowQuery, self.request.query_params))
        if self.wants_csv:
            return rows_csv(snapshot, rows)
        return respond(document(snapshot).model_copy(update={"rows": rows}))


class LeaderboardList(PublicView):
    @operation("list_leaderboards", PUBLIC, responses.SummaryPage, parameters.LeaderboardQuery)
    def get(self, request: Request) -> Response:
        """The latest public snapshot of each study."""
        query, snapshots = checked(parameters.LeaderboardQuery, request.query_params), latest_of_each_study()
        return page_of(request, responses.SummaryPage, _with_standing(snapshots, query), summary)


class LatestLeaderboard(BoardView):
    @operation("get_leaderboard", PUBLIC, Leaderboard, parameters.RowQuery, csv=True)
    def get(self, request: Request, study: str) -> HttpResponse:
        """A study's latest public snapshot that has not been withdrawn."""
        return self.whole(not_withdrawn(latest_among(ever_public().filter(slug=study))))


class SnapshotList(PublicView):
    @operation("list_snapshots", PUBLIC, responses.SummaryPage, parameters.SnapshotQuery)
    def get(self, request: Request) -> Response:
        """Every snapshot, newest first, withdrawn ones included. A token adds the private ones that it may read."""
        query = checked(parameters.SnapshotQuery, request.query_params)
        snapshots = readable_snapshots(request).defer("content")
        chosen = snapshots.filter(slug=query["study"]) if query.get("study") else snapshots
        return page_of(request, responses.SummaryPage, _with_standing(chosen, query), summary)


class SnapshotDetail(BoardView):
    @operation("get_snapshot", PUBLIC, Leaderboard, parameters.RowQuery, csv=True)
    def get(self, request: Request, snapshot: int) -> HttpResponse:
        """One snapshot. Its results never change."""
        return self.whole(numbered(readable_snapshots(request), snapshot))


class ConfigurationList(TableView):
    @operation("list_configurations", PUBLIC, responses.RowPage, parameters.RowPageQuery, csv=True)
    def get(self, request: Request, snapshot: int) -> HttpResponse:
        """A snapshot's configurations. The CSV is not paged."""
        found = numbered(readable_snapshots(request), snapshot)
        rows = select(found.results.rows, checked(parameters.RowPageQuery, request.query_params))
        if self.wants_csv:
            return rows_csv(found, rows)
        return page_of(request, responses.RowPage, rows, about=summary(found))


class ConfigurationDetail(PublicView):
    @operation("get_configuration", PUBLIC, responses.ConfigurationResponse)
    def get(self, request: Request, snapshot: int, key: str) -> Response:
        """One configuration, with its slices and its turn-by-turn curves."""
        found = numbered(readable_snapshots(request), snapshot)
        row = _row(found, key)
        return respond(
            responses.ConfigurationResponse(
                **dict(summary(found)), row=row, slices=slices_of(found, row), curves=curves_of(found, row)
            )
        )


class SliceList(TableView):
    @operation("list_slices", PUBLIC, responses.SlicePage, parameters.SliceQuery, csv=True)
    def get(self, request: Request, snapshot: int) -> HttpResponse:
        """Scores within groups of vignettes. The CSV is not paged."""
        found = numbered(readable_snapshots(request), snapshot)
        query = checked(parameters.SliceQuery, request.query_params)
        rows = [_row(found, query["configuration"])] if query.get("configuration") else found.results.rows
        slices = [
            each
            for row in rows
            for each in slices_of(found, row)
            if query.get("factor") in (None, each.factor)
        ]
        if self.wants_csv:
            return slices_csv(found, slices)
        return page_of(request, responses.SlicePage, slices, about=summary(found))


class ComparisonDetail(PublicView):
    @operation("compare_configurations", PUBLIC, responses.ComparisonResponse, parameters.ComparisonQuery)
    def get(self, request: Request, snapshot: int) -> Response:
        """Paired differences among two to four configurations."""
        found = numbered(readable_snapshots(request), snapshot)
        rows = compared_rows(found, checked(parameters.ComparisonQuery, request.query_params)["c"])
        gaps = differences(found, rows)
        return respond(responses.ComparisonResponse(**dict(summary(found)), rows=rows, differences=gaps))


class CalibrationSummary(PublicView):
    @operation("get_calibration", PUBLIC, responses.CalibrationResponse)
    def get(self, request: Request, snapshot: int) -> Response:
        """How far a snapshot's scorer can be trusted."""
        return respond(
            responses.CalibrationResponse(**dict(document(numbered(readable_snapshots(request), snapshot))))
        )


def _with_standing(snapshots: QuerySet[Snapshot], query: Json) -> QuerySet[Snapshot] | list[Snapshot]:
    wanted = {query["standing"]} if query.get("standing") else set()
    if status := query.get("status"):
        snapshots = snapshots.filter(status=status)
        wanted |= {status} & {Standing.VALIDATED}
    return [each for each in snapshots if wanted == {each.standing}] if wanted else snapshots


def _row(snapshot: Snapshot, key: str) -> Row:
    if row := row_of(snapshot, key):
        return row
    raise NotFound("The snapshot has no configuration with that key.")
