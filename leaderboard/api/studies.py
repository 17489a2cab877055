"""What needs a token: a partner's own results, and the steps by which a CI job checks a new model."""

import json
from dataclasses import asdict
from typing import Any

from django.http import HttpResponse
from rest_framework.exceptions import NotFound
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from analytics.judging_rated import required_transcripts
from judges.launch import launch
from judges.verdicts import coverage_of
from judges.versions import find_judge
from leaderboard.api import parameters, responses
from leaderboard.api.access import authorised
from leaderboard.api.base import checked, not_withdrawn, operation, page_of, respond
from leaderboard.api.results import BoardView
from leaderboard.drafts import busiest_judge
from leaderboard.models import Token
from leaderboard.partners import find_partner, import_privately
from leaderboard.publish import draft
from leaderboard.snapshots import Leaderboard, every_snapshot, latest_among
from runs.status import Status, status_of, statuses_of
from studies.activity.models import Action
from studies.activity.recording import describe_request, leave_unlogged
from studies.files.sources import Source
from studies.files.text import with_encoding
from studies.forms import uploaded_source
from studies.transcripts.importing import import_transcripts

PARTNERS, ADMINS = "Partners", "Admins"


class PrivateLeaderboard(BoardView):
    permission_classes = [IsAuthenticated]

    @operation("get_private_leaderboard", PARTNERS, Leaderboard, parameters.RowQuery, csv=True)
    def get(self, request: Request, study: str) -> HttpResponse:
        """The latest snapshot published for the token's owner. Needs the partner scope."""
        found, partner = authorised(request, study, Token.Scope.PARTNER)
        return self.whole(not_withdrawn(latest_among(every_snapshot().filter(study=found, partner=partner))))


class DraftLeaderboard(BoardView):
    permission_classes = [IsAuthenticated]

    @operation("get_draft", ADMINS, Leaderboard, parameters.DraftQuery, csv=True)
    def get(self, request: Request, study: str) -> HttpResponse:
        """What publishing would give now. It is not saved, and makes no holdout test."""
        found, _ = authorised(request, study, Token.Scope.ADMIN)
        query = checked(parameters.DraftQuery, request.query_params)
        judge = find_judge(found, query["judge"]) if query.get("judge") else busiest_judge(found)
        partner = find_partner(found, query["partner"]) if query.get("partner") else None
        correction = {name: bool(query.get(name)) for name in ("corrected", "random_sample")}
        return self.whole(draft(found, judge, partner, **correction))


class TranscriptImport(APIView):
    parser_classes = [JSONParser, MultiPartParser]

    @operation(
        "import_transcripts",
        ADMINS,
        responses.ImportedResponse,
        request={
            "application/json": parameters.TranscriptList,
            "multipart/form-data": parameters.TranscriptFile,
        },
    )
    def post(self, request: Request, study: str) -> Response:
        """Imports transcripts: all of them, or none. Sending the same ones again changes nothing."""
        found, _ = authorised(request, study, Token.Scope.ADMIN)
        if request.content_type.startswith("multipart/"):
            given = checked(parameters.TranscriptFile, request.data)
            [source] = with_encoding([uploaded_source(given["file"])], given.get("encoding") or "")
        else:
            given = checked(parameters.TranscriptList, request.data)
            source = Source.from_bytes(
                "transcripts.jsonl", "\n".join(map(json.dumps, given["transcripts"])).encode()
            )
        model, unlisted = given.get("model") or None, bool(given.get("unlisted"))
        partner = find_partner(found, given["private_to"]) if given.get("private_to") else None
        if partner:
            result = import_privately(found, [source], partner, model, unlisted=unlisted)
        else:
            result = import_transcripts(found, [source], model=model, unlisted=unlisted)
        what = f"transcripts through the API: {result.added:,} added, {result.unchanged:,} unchanged"
        describe_request(action=Action.IMPORTED, what=what, person=partner)
        return respond(
            responses.ImportedResponse(
                added=result.added, unchanged=result.unchanged, notes=result.notes, warnings=result.warnings
            )
        )


class RunList(APIView):
    @operation("list_runs", ADMINS, responses.RunPage, parameters.PageQuery)
    def get(self, request: Request, study: str) -> Response:
        """The study's runs, newest first."""
        found, _ = authorised(request, study, Token.Scope.ADMIN)
        checked(parameters.PageQuery, request.query_params)
        return page_of(request, responses.RunPage, found.runs.order_by("-pk"), _describe, load=statuses_of)

    @operation("launch_run", ADMINS, responses.LaunchedResponse, status=202, request=parameters.Launch)
    def post(self, request: Request, study: str) -> Response:
        """Starts a judge on the chosen transcripts that it has not yet judged, or resumes its run."""
        found, actor = authorised(request, study, Token.Scope.ADMIN)
        given = checked(parameters.Launch, request.data)
        judge = find_judge(found, given["judge"])
        choice = {name: given.get(name) for name in ("rated", "configuration", "sample")}
        chosen = required_transcripts(judge, **choice)
        limits: dict[str, Any] = {name: given.get(name) for name in ("concurrency", "budget", "batch")}
        run = launch(found, judge, actor, **limits, transcripts=chosen)
        counts = responses.ChosenCounts(**asdict(coverage_of(judge.version, chosen)))
        what = f"a judge's run {run.pk}" if run else "a judge that had nothing left to judge"
        describe_request(action=Action.LAUNCHED, what=f"{what}, through the API")
        return respond(
            responses.LaunchedResponse(run=_describe(status_of(run)) if run else None, chosen=counts),
            status=202,
        )


class RunDetail(APIView):
    @operation("get_run", ADMINS, responses.RunResponse)
    def get(self, request: Request, study: str, run: int) -> Response:
        """How far a run has got."""
        if found := authorised(request, study, Token.Scope.ADMIN)[0].runs.filter(pk=run).first():
            leave_unlogged()
            return respond(_describe(status_of(found)))
        raise NotFound("The study has no such run.")


def _describe(status: Status) -> responses.RunResponse:
    run = status.run
    return responses.RunResponse(
        id=run.pk,
        kind=run.kind,
        state=run.state,
        batch=run.by_batch,
        pause_reason=run.pause_reason or None,
        created_at=run.created_at,
        finished_at=run.finished_at,
        notice=status.notice or status.batch_notice or None,
        **asdict(status.progress),
    )
