"""Acts once on a form that is sent twice, by a double click, a reload or Back.

Django masks the CSRF token afresh for each page that it renders, so the same cookies and fields, token included,
can only be the same form sent again. This sits outside the session and message middleware, so that the repeat
gets their cookies too: after a double click, the browser keeps only the second response.
"""

import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext, gettext_noop

from studies.activity.models import CHANGES, Action
from studies.submissions.models import Submission
from studies.submissions.resending import KEPT_FIELD, TOKEN_FIELD, page_of_form
from studies.submissions.storage import decrypt, digest_of, encrypt, stored_under

# A repeat this soon after the first response is a double click, and gets that response.
DOUBLE_CLICK = timedelta(seconds=10)
WAIT_SECONDS = 60

SENT_ALREADY = gettext_noop(
    "It was acted on the first time, so nothing was done again. To do it once more, open the form afresh."
)
UNFINISHED = gettext_noop(
    "It is still being worked on, or the site stopped part of the way through. Nothing was done again. "
    "See what has been done before you fill in the form afresh."
)


class RepeatedFormMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> Any:
        if not _is_form(request):
            return self.get_response(request)
        key, deadline = _key_of(request), time.monotonic() + WAIT_SECONDS
        while not _claim(key):
            while (first := stored_under(key).first()) and not first.encrypted:
                if time.monotonic() > deadline:
                    return _notice(UNFINISHED, page_of_form(request))
                time.sleep(0.05)
            if first:
                return _repeat(request, key, first)
        response = self.get_response(request)
        # The work is done, so its response must go out. A row left as it is stops a repeat just as well.
        with suppress(DatabaseError):
            if _was_acted_on(request, response):
                stored_under(key).update(encrypted=encrypt(key, _parts_of(response)), at=timezone.now())
            else:
                stored_under(key).delete()
        return response


def _is_form(request: HttpRequest) -> bool:
    has_cookie = settings.CSRF_COOKIE_NAME in request.COOKIES
    # The API reads its own bodies, and must find them unread.
    is_page = not request.path_info.startswith("/api/")
    return request.method == "POST" and has_cookie and is_page and TOKEN_FIELD in request.POST


def _key_of(request: HttpRequest) -> str:
    cookies = [
        request.COOKIES.get(name) for name in (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)
    ]
    fields = request.POST.get(KEPT_FIELD) or list(request.POST.lists())
    key = hashlib.sha256(json.dumps([request.get_full_path(), cookies, fields]).encode())
    for field, files in request.FILES.lists():
        for file in files:
            key.update(json.dumps([field, file.name, file.size]).encode())
            for chunk in file.chunks():
                key.update(chunk)
            file.seek(0)
    return key.hexdigest()


def _claim(key: str) -> bool:
    try:
        with transaction.atomic():
            Submission.objects.create(digest=digest_of(key))
    except IntegrityError:
        return False
    return True


def _was_acted_on(request: HttpRequest, response: HttpResponse) -> bool:
    """As the audit log sees it. A form that was refused, or came back with errors or a preview, may be sent again."""
    declared = getattr(request, "declared_action", None)
    if response.status_code in (302, 303):
        return declared != Action.REFUSED
    return response.status_code == 200 and declared in CHANGES


def _parts_of(response: HttpResponse) -> dict[str, Any]:
    return {
        "status": response.status_code,
        "headers": dict(response.headers),
        "content": response.text,
        "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
    }


def _repeat(request: HttpRequest, key: str, first: Submission) -> HttpResponse:
    parts = decrypt(key, first)
    location = parts["headers"].get("Location")
    if timezone.now() - first.at > DOUBLE_CLICK:
        return _notice(SENT_ALREADY, location or page_of_form(request))
    cookies = parts.pop("cookies")
    response = HttpResponseRedirect(location, **parts) if location else HttpResponse(**parts)
    for cookie in cookies:
        response.cookies.load(cookie)
    return response


def _notice(explanation: str, address: str) -> HttpResponse:
    # Without the request, which has no session or user this far out.
    context = {
        "title": gettext("This form was sent already"),
        "explanation": gettext(explanation),
        "address": address,
    }
    response = HttpResponse(render_to_string("not_saved.html", context), status=409)
    add_never_cache_headers(response)
    return response
