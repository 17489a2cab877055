"""Exports by API. They span every package, so this one route is not with the API's others."""

import json
import tempfile
from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.views import APIView

from calibrant.uploads.exporting import KINDS, PROTECTED_KINDS, export
from leaderboard.api.access import authorised
from leaderboard.api.base import ERRORS, checked
from leaderboard.api.parameters import Shape
from leaderboard.api.responses import ErrorResponse
from leaderboard.models import Token
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.files.writers import FORMATS


class ExportQuery(Shape):
    judge = serializers.CharField(required=False, help_text="For verdicts and scores: this judge's.")
    clinicians = serializers.BooleanField(required=False, help_text="For scores: the clinicians'.")
    protected_text = serializers.BooleanField(
        required=False, help_text="Add reasons, quotations and notes. Needs protected:read."
    )


class Export(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # The address names the format, whatever the Accept header says.
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(
        operation_id="export",
        tags=["Admins"],
        parameters=[ExportQuery],
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY}
        | {(code, "application/json"): OpenApiResponse(ErrorResponse, text) for code, text in ERRORS.items()},
    )
    def get(self, request: Request, study: str, kind: str, file_format: str) -> FileResponse:
        """The file that the export command writes. Transcripts and vignettes need protected:read.

        The Calibrant-Notes header is a JSON list that says what was left out.
        """
        found, reader = authorised(request, study, Token.Scope.ADMIN)
        if kind not in KINDS or file_format not in FORMATS:
            raise NotFound(f"An export is one of {', '.join(KINDS)}, as {' or '.join(FORMATS)}.")
        query = checked(ExportQuery, request.query_params)
        if kind in PROTECTED_KINDS or query.get("protected_text"):
            authorised(request, study, Token.READ_PROTECTED)
        file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
        try:
            notes = export(found, kind, file_format, file, reader=reader, **query)
        except Exception:
            file.close()
            raise
        held = ", with their text" * bool(query.get("protected_text"))
        describe_request(action=Action.EXPORTED, what=f"{kind}{held}, through the API")
        file.seek(0)
        response = FileResponse(file, as_attachment=True, filename=f"{found.slug}-{kind}.{file_format}")
        response["Calibrant-Notes"], response["Cache-Control"] = json.dumps(notes), "no-store"
        return response
