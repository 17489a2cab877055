"""Caches public responses for as long as nothing has happened that could change them."""

import hashlib
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, TypeVar

from django.core.cache import caches
from django.db import connection
from django.http import HttpRequest, HttpResponse, QueryDict
from django.middleware.gzip import re_accepts_gzip
from django.template.response import SimpleTemplateResponse
from django.utils.cache import (
    add_never_cache_headers,
    get_conditional_response,
    patch_vary_headers,
    set_response_etag,
)
from django.views.decorators.gzip import gzip_page

from studies.activity.models import CHANGES

# Anyone can make up another search. The cache bounds the number of entries, and this the size of each.
MAX_ENTRY_BYTES = 2**20
# Each request asks, so that a withdrawal takes effect at once in every process. It is plain SQL because building
# the query through the ORM would take longer than the rest of the request. The last three parts are for a
# snapshot's standing: whatever a person changes, by page, API or command, is in the audit log.
_STATE = f"""
    SELECT (SELECT COUNT(*) FROM leaderboard_snapshot), (SELECT COUNT(*) FROM leaderboard_withdrawal),
           (SELECT COUNT(*) FROM leaderboard_notice),
           (SELECT published_at FROM leaderboard_snapshot ORDER BY id DESC LIMIT 1),
           (SELECT MAX(id) FROM analytics_calibration), (SELECT COUNT(finished_at) FROM analytics_driftcheck),
           (SELECT id FROM activity_entry WHERE action IN ({", ".join(f"'{action}'" for action in sorted(CHANGES))})
            ORDER BY id DESC LIMIT 1)
"""
# The API's links to further pages are whole addresses, and it gives JSON or CSV as asked. Pages depend on none.
API_HEADERS = ("wsgi.url_scheme", "HTTP_HOST", "HTTP_ACCEPT")
# Of any other parameter, only the last value is read.
_LISTS = {"c"}

View = Callable[..., HttpResponse]
Reader = TypeVar("Reader")


def reads(*parameters: str) -> Callable[[Reader], Reader]:
    """Names the query's parameters that a public view uses. It is shown no others."""

    def declare(view: Any) -> Any:
        view.query_parameters = parameters
        return view

    return declare


def parameters_of(view: object) -> tuple[str, ...]:
    return getattr(view, "query_parameters", ())


def cached_publicly(
    view: View, parameters: Collection[str], headers: Collection[str] = (), *, takes_tokens: bool = False
) -> View:
    """For a view whose answer is the same for everyone without a token, and holds no CSRF token or secret.

    The answer may depend on the path, these parameters and these headers.
    `cache_page` will not do: its key cannot follow the database, and it lets browsers keep a withdrawn page.
    """

    def has_token(request: HttpRequest) -> bool:
        # Anything else in this header is ignored by the view, and must be no way past the cache.
        scheme = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")[0]
        return takes_tokens and scheme.lower() == "bearer"

    @wraps(view)
    def tagged(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        response = view(request, **kwargs)
        if response.status_code != 200:
            add_never_cache_headers(response)
            return response
        if isinstance(response, SimpleTemplateResponse):
            response.render()
            # The API's response and view refer to each other. Left to the garbage collector, the rows of hundreds
            # of replies would be freed at once, with every thread stopped.
            vars(response).pop("data", None)
        response["Cache-Control"] = "private, no-cache" if has_token(request) else "no-cache"
        patch_vary_headers(response, ["Accept", "Accept-Encoding", "Authorization"])
        # Before compression, whose random padding would give each process an ETag of its own.
        set_response_etag(response)
        return response

    compressed = gzip_page(tagged)

    @wraps(view)
    def cached(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if request.method not in ("GET", "HEAD"):
            return view(request, **kwargs)
        if has_token(request):
            return _unless_unchanged(request, tagged(request, **kwargs))
        _keep_only(request, parameters)
        cache, key = caches["public"], _key(request, headers)
        if stored := cache.get(key):
            return _unless_unchanged(request, HttpResponse(**stored))
        response = compressed(request, **kwargs)
        if response.status_code == 200 and len(response.content) <= MAX_ENTRY_BYTES:
            cache.set(key, {"content": response.content, "headers": dict(response.headers)})
        return _unless_unchanged(request, response)

    return cached


def _unless_unchanged(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    if "HTTP_IF_NONE_MATCH" not in request.META:
        return response
    reply = get_conditional_response(request, response.get("ETag"), response=response) or response
    if reply is not response:
        # Django's 304 drops these, and a page on another origin cannot read an answer that lacks them.
        for name, value in response.items():
            if name.startswith("Access-Control-"):
                reply[name] = value
    return reply


def _keep_only(request: HttpRequest, parameters: Collection[str]) -> None:
    """In the request itself, or the links of a cached page would carry what its first visitor made up."""
    kept = QueryDict(mutable=True)
    for name in parameters:
        if name in _LISTS:
            kept.setlist(name, request.GET.getlist(name))
        elif value := request.GET.get(name):
            kept[name] = value
    request.META["QUERY_STRING"] = kept.urlencode()
    request.GET = QueryDict(request.META["QUERY_STRING"])


def site_state() -> tuple[Any, ...]:
    with connection.cursor() as cursor:
        cursor.execute(_STATE)
        return tuple(cursor.fetchone())


def _key(request: HttpRequest, headers: Collection[str]) -> str:
    gzipped = bool(re_accepts_gzip.search(request.META.get("HTTP_ACCEPT_ENCODING", "")))
    asked = (request.path, gzipped, request.META["QUERY_STRING"], *map(request.META.get, headers))
    return hashlib.sha256(repr((site_state(), asked)).encode()).hexdigest()
