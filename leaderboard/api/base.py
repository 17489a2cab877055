"""What the API's views share: checked parameters, pages of results, CSV, and reads from other origins."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from pydantic import BaseModel
from rest_framework.exceptions import NotFound
from rest_framework.pagination import PageNumberPagination
from rest_framework.permissions import AllowAny, BasePermission
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from analytics.stats.estimate import Json
from leaderboard.api import openapi, parameters, responses  # noqa: F401 (importing `openapi` registers it)
from leaderboard.api.errors import Withdrawn
from leaderboard.caching import reads
from leaderboard.models import Snapshot
from leaderboard.snapshots import is_withdrawn

ERRORS = {
    400: "The request is not valid.",
    401: "The token is missing or does not work.",
    403: "The token's scope or study does not allow this.",
    404: "There is no such thing, or it is private.",
    409: "The request conflicts with what the study already has, and nothing was changed.",
    410: "The snapshot was withdrawn. The message says why.",
    429: "The token has made too many requests this minute, or too many without one are waiting. See Retry-After.",
}


class CsvChoice(JSONRenderer):
    """Lets a client ask for CSV, which the view then writes itself. Errors stay JSON."""

    media_type = "text/csv"
    format = "csv"


class PublicView(APIView):
    permission_classes: list[type[BasePermission]] = [AllowAny]

    @property
    def default_response_headers(self) -> dict[str, str]:
        # Any origin may read, since no cookie is involved. None may send a token, which has no place in a page.
        return super().default_response_headers | {
            "Access-Control-Allow-Origin": "*",
            "Access-Control-Allow-Headers": "If-None-Match",
            "Access-Control-Expose-Headers": "ETag, Content-Disposition",
        }


class TableView(PublicView):
    renderer_classes = [JSONRenderer, CsvChoice]

    @property
    def wants_csv(self) -> bool:
        return self.request.accepted_renderer.format == CsvChoice.format

    def handle_exception(self, exc: Exception) -> Response:
        self.request.accepted_renderer, self.request.accepted_media_type = (
            JSONRenderer(),
            JSONRenderer.media_type,
        )
        return super().handle_exception(exc)


class Pages(PageNumberPagination):
    page_size = parameters.PAGE_SIZE
    page_size_query_param = "page_size"


def respond(body: BaseModel, status: int = 200) -> Response:
    return Response(body.model_dump(by_alias=True), status)


def page_of(
    request: Request,
    page: type[responses.Paged],
    items: Any,
    describe: Callable[[Any], BaseModel] = lambda item: item,
    about: BaseModel | None = None,
    load: Callable[[list[Any]], list[Any]] = list,
) -> Response:
    """`load` is given the page's items together, and returns what `describe` takes."""
    pages = Pages()
    shown = load(pages.paginate_queryset(items, request) or [])
    return respond(page(**dict(about or {}), **pages.get_paginated_response(list(map(describe, shown))).data))


def checked(shape: type[parameters.Shape], given: Any) -> Json:
    values = shape(data=given)
    values.is_valid(raise_exception=True)
    return dict(values.validated_data)


def not_withdrawn(snapshot: Snapshot | None) -> Snapshot:
    if snapshot is None:
        raise NotFound("No such leaderboard has been published.")
    if is_withdrawn(snapshot):
        withdrawal = snapshot.withdrawal
        raise Withdrawn(
            f"Snapshot {snapshot.pk} was withdrawn on {withdrawal.at.date()}: {withdrawal.reason}"
        )
    return snapshot


def numbered(snapshots: QuerySet[Snapshot], number: int) -> Snapshot:
    return not_withdrawn(snapshots.filter(pk=number).first())


def operation(
    name: str, tag: str, body: Any, query: Any = None, *, csv: bool = False, status: int = 200, **more: Any
) -> Any:
    bodies: dict[Any, Any] = {(status, "application/json"): body}
    if csv:
        bodies[status, "text/csv"] = OpenApiTypes.STR
    for code, meaning in ERRORS.items():
        bodies[code, "application/json"] = OpenApiResponse(responses.ErrorResponse, meaning)
    describe = extend_schema(
        operation_id=name, tags=[tag], responses=bodies, parameters=[query] if query else [], **more
    )
    return lambda method: reads(*(query().fields if query else ()), "format")(describe(method))
