"""Logs every signed-in request by default, so that a new page cannot be forgotten."""

import re
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from studies.activity.models import Action
from studies.activity.recording import RequestEntry, current_entry, record


class ActivityMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        described = RequestEntry()
        previous = current_entry.set(described)
        try:
            response = self.get_response(request)
        finally:
            current_entry.reset(previous)
        request.declared_action = described.fields.get("action")  # type: ignore[attr-defined]
        if not described.unlogged and (entry := _entry_for(request, response, described.fields)):
            record(**entry)
        return response


def _entry_for(request: Any, response: HttpResponseBase, said: dict[str, Any]) -> dict[str, Any] | None:
    page = request.resolver_match
    # Public pages are not logged, and are spared the queries that finding the user would take.
    if not page or not (
        said.get("actor") or (getattr(page.func, "login_required", True) and request.user.is_authenticated)
    ):
        return None
    action = said.get("action") or _action_of(request, page.func, response)
    if action is None:
        return None
    return {"what": _address_of(page), "actor": said.get("actor") or request.user} | said | {"action": action}


def _action_of(request: HttpRequest, view: object, response: HttpResponseBase) -> Action | None:
    status = response.status_code
    if status >= 400:
        return Action.REFUSED if status in (403, 404) else None
    if "attachment" in response.get("Content-Disposition", ""):
        return Action.EXPORTED
    if request.method not in ("GET", "HEAD"):
        # A form that comes back unredirected was shown its errors, or a preview.
        return Action.VIEWED if status == 200 else Action.CHANGED
    is_poll = request.headers.get("HX-Request") and getattr(view, "is_polled", False)
    return Action.VIEWED if status == 200 and not is_poll else None


def _address_of(page: Any) -> str:
    """The route with its numbers and slugs filled in. Other parts may be secrets or users' text."""
    filled = re.sub(r"<(?:int|slug):(\w+)>", lambda part: str(page.kwargs[part[1]]), page.route)
    return f"/{filled}"
