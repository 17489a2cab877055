"""The health check, and the pages for a server error and a bad request."""

import sys
from collections.abc import Callable

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import TooManyFilesSent
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext, gettext_noop
from django.views import defaults

from calibrant.operations.disk import DISK_FULL, causes, is_disk_full

_View = Callable[[HttpRequest], HttpResponse]
BUSY = gettext_noop(
    "The database is busy with a long task, such as an import, so this could not be finished. Try again in a minute."
)


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "the database is not answering"}, status=503)
    return JsonResponse({"status": "ok"})


def health_at_any_host(get_response: _View) -> _View:
    """Middleware. A load balancer asks by the machine's own address, and this answer never uses the host."""

    def respond(request: HttpRequest) -> HttpResponse:
        if request.path_info == "/healthz":
            request.META["HTTP_HOST"] = "localhost"
        return get_response(request)

    return respond


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's page for an error, unless the cause is one that the reader can do something about."""
    error = sys.exception()
    if is_disk_full(error):
        return _page(gettext("The disk is full"), gettext(DISK_FULL), status=507)
    if any(getattr(cause, "sqlite_errorname", None) == "SQLITE_BUSY" for cause in causes(error)):
        return _page(gettext("Busy"), gettext(BUSY), status=503)
    return defaults.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, TooManyFilesSent):
        explanation = (
            f"Nothing was stored, because at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files can be sent "
            "at once. Go back, and send them as one ZIP."
        )
        return _page("Too many files", explanation, status=400)
    return defaults.bad_request(request, exception)


def _page(title: str, explanation: str, status: int) -> HttpResponse:
    # Without the request, so that the page asks nothing of the database.
    return HttpResponse(
        render_to_string("not_saved.html", {"title": title, "explanation": explanation}), status=status
    )
