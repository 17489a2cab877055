"""Caches public responses for as long as nothing has happened that could change them."""

import hashlib
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.cache import caches
from django.db import connection
from django.http import HttpRequest, HttpResponse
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

# Anyone can make up another query string. The cache bounds the number of entries, and this the size of each.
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
_KEYED_BY = ("wsgi.url_scheme", "HTTP_HOST", "QUERY_STRING", "HTTP_ACCEPT")

View = Callable[..., HttpResponse]


def cached_publicly(view: View) -> View:
    """For a view whose answer is the same for everyone without a token, and holds no CSRF token or secret.

    `cache_page` will not do: its key cannot follow the database, and it lets browsers keep a withdrawn page.
    """

    @wraps(view)
    def tagged(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        response = view(request, **kwargs)
        if response.status_code != 200:
            add_never_cache_headers(response)
            return response
        if isinstance(response, SimpleTemplateResponse):
            response.render()
        response["Cache-Control"] = "private, no-cache" if _has_token(request) else "no-cache"
        patch_vary_headers(response, ["Accept", "Accept-Encoding", "Authorization"])
        # Before compression, whose random padding would give each process an ETag of its own.
        set_response_etag(response)
        return response

    compressed = gzip_page(tagged)

    @wraps(view)
    def cached(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if request.method not in ("GET", "HEAD"):
            return view(request, **kwargs)
        if _has_token(request):
            return _unless_unchanged(request, tagged(request, **kwargs))
        cache, key = caches["public"], _key(request)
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


def _has_token(request: HttpRequest) -> bool:
    return "HTTP_AUTHORIZATION" in request.META


def site_state() -> tuple[Any, ...]:
    with connection.cursor() as cursor:
        cursor.execute(_STATE)
        return tuple(cursor.fetchone())


def _key(request: HttpRequest) -> str:
    gzipped = bool(re_accepts_gzip.search(request.META.get("HTTP_ACCEPT_ENCODING", "")))
    asked = (request.path, gzipped, *map(request.META.get, _KEYED_BY))
    return hashlib.sha256(repr((site_state(), asked)).encode()).hexdigest()
