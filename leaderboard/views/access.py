"""The three ways in to a leaderboard's pages: as anyone, as a partner, and as an admin previewing a draft."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from leaderboard.caching import cached_publicly, parameters_of
from leaderboard.drafts import CLINICIANS, CORRECTIONS, busiest_judge, draft_address, form_address
from leaderboard.models import Snapshot
from leaderboard.partners import partners_of
from leaderboard.publish import draft
from leaderboard.shortfall import shortfall_of
from leaderboard.snapshots import ever_public, every_snapshot, is_withdrawn, latest_among
from leaderboard.views.board import Board
from studies.accounts.access import StudyRequest, View, study_view
from studies.errors import InputError
from studies.models import Role, Study

Page = Callable[..., HttpResponse]


def for_anyone(page: Page) -> View:
    def view(request: HttpRequest, slug: str, snapshot_id: int | None = None, **kwargs: Any) -> HttpResponse:
        series, home = ever_public().filter(slug=slug), reverse("leaderboard", args=[slug])
        return _show(request, page, _open(series, home, snapshot_id, public=True), kwargs)

    return login_not_required(require_safe(cached_publicly(view, parameters_of(page))))


def for_partner(page: Page) -> View:
    @study_view(Role.PARTNER, Role.ADMIN)
    def view(request: StudyRequest, study: Study, snapshot_id: int, **kwargs: Any) -> HttpResponse:
        private = study.snapshots.exclude(partner=None)
        allowed = private if Role.ADMIN in request.roles else private.filter(partner=request.user)
        partner = get_object_or_404(allowed.only("study", "partner"), pk=snapshot_id).partner_id
        series = every_snapshot().filter(study=study, partner=partner)
        return _show(request, page, _open(series, reverse("partner", args=[study.slug]), snapshot_id), kwargs)

    return view


def as_draft(page: Page) -> View:
    @study_view(Role.ADMIN)
    def view(
        request: StudyRequest, study: Study, scorer: str = "", partner_id: int | None = None, **kwargs: Any
    ) -> HttpResponse:
        scorer, _, suffix = scorer.partition("-")
        if suffix not in CORRECTIONS or not (
            scorer.isdecimal() or (scorer in ("", CLINICIANS) and not suffix)
        ):
            raise Http404
        choices = CORRECTIONS[suffix]
        chosen = get_object_or_404(study.judges, pk=scorer) if scorer.isdecimal() else None
        judge = chosen if scorer else busiest_judge(study)
        partner = None if partner_id is None else get_object_or_404(partners_of(study), pk=partner_id)
        back = form_address(study, judge, partner, **choices)
        try:
            snapshot = draft(study, judge, partner, **choices)
        except InputError as problem:
            return render(
                request, "leaderboard/manage/no_draft.html", {"problem": problem, "form_address": back}
            )
        base = draft_address(study, judge, partner, **choices)
        shortfall = shortfall_of(study, judge, partner, snapshot.results.rows)
        board = Board(
            snapshot,
            base,
            base,
            Snapshot.objects.none(),
            form_address=back,
            shortfall=shortfall,
            explorer_scorer=str(judge.version_id) if judge else CLINICIANS,
        )
        return page(request, board, **kwargs)

    return view


def _open(series: QuerySet[Snapshot], home: str, snapshot_id: int | None, public: bool = False) -> Board:
    snapshot = latest_among(series) if snapshot_id is None else series.filter(pk=snapshot_id).first()
    if snapshot is None:
        raise Http404
    return Board(
        snapshot, home if snapshot_id is None else f"{home}snapshots/{snapshot_id}/", home, series, public
    )


def _show(request: HttpRequest, page: Page, board: Board, kwargs: dict[str, Any]) -> HttpResponse:
    if is_withdrawn(board.snapshot):
        return board.render(
            request, "withdrawn", {"has_other": board.series.filter(withdrawal=None).exists()}, status=410
        )
    return page(request, board, **kwargs)
