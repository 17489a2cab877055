"""Exports by API. They span every package, so these routes are not with the API's others."""

import json
from datetime import datetime
from typing import Any

from django.http import StreamingHttpResponse
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from pydantic import BaseModel, Field
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from calibrant.uploads import waiting_exports as waiting
from calibrant.uploads.export_contents import FORMATS, KINDS, Choices
from calibrant.uploads.exporting import notes_on
from calibrant.uploads.models import WaitingExport
from calibrant.uploads.views.sending import send_export, send_waiting
from leaderboard.api.access import authorised
from leaderboard.api.base import ERRORS, checked, operation, respond
from leaderboard.api.parameters import Shape, refuse_unknown_options
from leaderboard.api.responses import ErrorResponse
from leaderboard.models import Token
from studies.activity.models import Action
from studies.activity.recording import describe_request, leave_unlogged
from studies.errors import Refusal

_ADMINS = "Admins"
_A_FILE: dict[Any, Any] = {(200, "application/octet-stream"): OpenApiTypes.BINARY} | {
    (code, "application/json"): OpenApiResponse(ErrorResponse, text) for code, text in ERRORS.items()
}


class ExportQuery(Shape):
    judge = serializers.CharField(required=False, help_text="For verdicts and scores: this judge's.")
    clinicians = serializers.BooleanField(required=False, help_text="For scores: the clinicians'.")
    protected_text = serializers.BooleanField(
        required=False, help_text="Add reasons, quotations and notes. Needs protected:read."
    )
    wide = serializers.BooleanField(required=False, help_text="For ratings and verdicts: a column per cell.")
    without_holdout = serializers.BooleanField(
        required=False, help_text="For verdicts and a judge's scores: leave out the whole holdout."
    )


class ExportOrder(ExportQuery):
    kind = serializers.CharField(max_length=20, help_text=f"One of {', '.join(KINDS)}.")
    format = serializers.CharField(max_length=20, help_text=f"One of {', '.join(FORMATS)}.")

    def validate(self, attrs: Any) -> Any:
        refuse_unknown_options(self)
        return attrs


class WaitingExportResponse(BaseModel):
    id: int
    name: str
    state: str = Field(description="`making`, and then `ready`, `failed` or `withdrawn`.")
    rows_written: int
    rows: int | None = Field(description="Null until a worker has counted them.")
    file: str | None = Field(description="Its address, once it is ready.")
    size: int | None = Field(description="In bytes.")
    sha256: str | None
    notes: list[str] = Field(description="What was left out.")
    problem: str | None
    expires_at: datetime


class _FileView(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # The address names the format, whatever the Accept header says.
        return super().perform_content_negotiation(request, force=True)


class Export(_FileView):
    @extend_schema(operation_id="export", tags=[_ADMINS], parameters=[ExportQuery], responses=_A_FILE)
    def get(self, request: Request, study: str, kind: str, file_format: str) -> StreamingHttpResponse:
        """The file that the export command writes. Transcripts and vignettes need protected:read.

        The Calibrant-Notes header is a JSON list that says what was left out.
        """
        found, reader = authorised(request, study, Token.Scope.ADMIN)
        if kind not in KINDS or file_format not in FORMATS:
            raise NotFound(f"An export is one of {', '.join(KINDS)}, as {' or '.join(FORMATS)}.")
        choices = Choices(kind, file_format, **checked(ExportQuery, request.query_params))
        _require_scope(request, study, choices)
        response = send_export(request, found, choices, reader)
        describe_request(action=Action.EXPORTED, what=f"{choices.description}, through the API")
        response["Calibrant-Notes"] = json.dumps(notes_on(found, choices))
        return response


class ExportList(APIView):
    @operation("start_export", _ADMINS, WaitingExportResponse, status=202, request=ExportOrder)
    def post(self, request: Request, study: str) -> Response:
        """Has a worker make an export, which then waits a day for the token's owner."""
        found, reader = authorised(request, study, Token.Scope.ADMIN)
        given = checked(ExportOrder, request.data)
        choices = Choices(file_format=given.pop("format"), **given)
        _require_scope(request, study, choices)
        export = waiting.request_export(found, choices, reader)
        what = f"the exports, by asking for {choices.description} as export {export.pk}, through the API"
        describe_request(action=Action.CHANGED, what=what)
        return respond(_describe(export), status=202)


class ExportDetail(APIView):
    @operation("get_export", _ADMINS, WaitingExportResponse)
    def get(self, request: Request, study: str, export: int) -> Response:
        """How far an export has got. Follow it for as long as `state` is `making`."""
        found = _find(request, study, export)
        _require_scope(request, study, waiting.choices_of(found))
        leave_unlogged()
        return respond(_describe(found))

    @operation("delete_export", _ADMINS, None, status=204)
    def delete(self, request: Request, study: str, export: int) -> Response:
        """Stops an export, or deletes its file."""
        waiting.delete_exports(WaitingExport.objects.filter(pk=_find(request, study, export).pk))
        describe_request(what=f"the exports, by deleting export {export}, through the API")
        return Response(status=204)


class ExportFile(_FileView):
    @extend_schema(operation_id="get_export_file", tags=[_ADMINS], responses=_A_FILE)
    def get(self, request: Request, study: str, export: int) -> StreamingHttpResponse:
        """An export that is ready. It needs the scopes that asking for it does."""
        found = _find(request, study, export)
        _require_scope(request, study, choices := waiting.choices_of(found))
        if found.state != WaitingExport.State.READY:
            raise Refusal(found.problem or "The export is still being made.")
        describe_request(
            action=Action.EXPORTED, what=f"{choices.description}, as export {export}, through the API"
        )
        response = send_waiting(found)
        response["Calibrant-Notes"] = json.dumps(found.notes)
        return response


def _require_scope(request: Request, study: str, choices: Choices) -> None:
    if choices.is_protected:
        authorised(request, study, Token.READ_PROTECTED)


def _find(request: Request, study: str, pk: int) -> WaitingExport:
    if export := waiting.find_export(*authorised(request, study, Token.Scope.ADMIN), pk):
        return export
    raise NotFound("You have no such export. One is deleted after a day, and whenever anything is erased.")


def _describe(export: WaitingExport) -> WaitingExportResponse:
    is_ready = export.state == WaitingExport.State.READY
    return WaitingExportResponse(
        id=export.pk,
        name=waiting.choices_of(export).file_name(export.study),
        state=export.state,
        rows_written=export.progress.get("rows", 0),
        rows=export.progress.get("of"),
        file=reverse("api-export-file", args=[export.study.slug, export.pk]) if is_ready else None,
        size=export.size if is_ready else None,
        sha256=export.sha256 if is_ready else None,
        notes=export.notes,
        problem=export.problem or None,
        expires_at=export.expires_at,
    )
