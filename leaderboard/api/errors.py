"""Every error has one shape: `error` for people, `code` for programs, and `fields` for what was wrong where."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import APIException, NotFound, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from leaderboard.api.responses import ErrorResponse
from studies.advice import worded_for
from studies.errors import InputError, Refusal


class Withdrawn(APIException):
    status_code = 410
    default_code = "withdrawn"


class BadInput(APIException):
    status_code = 400
    default_code = "invalid"


class Refused(APIException):
    status_code = 409
    default_code = "refused"


def error_response(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InputError | SuspiciousOperation):
        error = BadInput(worded_for("api", error))
    elif isinstance(error, RecursionError):
        error = BadInput("The JSON is nested too deeply.")
    elif isinstance(error, Refusal):
        error = Refused(worded_for("api", error))
    response = exception_handler(error, context)
    if response is None:
        return None
    fields: dict[str, list[str]] = {}
    if isinstance(error, ValidationError):
        fields = {name: _sentences(problems) for name, problems in response.data.items()}
        message = " ".join(f"{name}: {' '.join(problems)}" for name, problems in fields.items())
    else:
        message = str(response.data["detail"])
    # A message may quote what was sent, and JSON can carry half of a surrogate pair.
    message = message.encode(errors="replace").decode()
    code = getattr(error, "default_code", NotFound.default_code)
    response.data = ErrorResponse(error=message, code=code, fields=fields).model_dump()
    return response


def _sentences(problems: Any) -> list[str]:
    if isinstance(problems, dict):
        return [f"[{place}] {text}" for place, inner in problems.items() for text in _sentences(inner)]
    return [str(problem).encode(errors="replace").decode() for problem in problems]


@csrf_exempt
@login_not_required
def no_such_route(request: HttpRequest) -> JsonResponse:
    message = "The API has no such address. See /api/docs/."
    body = ErrorResponse(error=message, code=NotFound.default_code, fields={})
    return JsonResponse(body.model_dump(), status=404)
