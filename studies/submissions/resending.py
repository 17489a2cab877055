"""Keeps a form that arrives after its login has expired, so that its sender can sign in and send it on."""

import secrets
from typing import Any
from urllib.parse import urlsplit

from allauth.core import ratelimit
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from studies.submissions.models import Submission
from studies.submissions.storage import decrypt, digest_of, encrypt, stored_under

TOKEN_FIELD = "csrfmiddlewaretoken"
# Names a kept form, which would otherwise be a new one each time that its page is opened.
KEPT_FIELD = "kept-form"


def page_of_form(request: HttpRequest) -> str:
    """Where a form was sent from, which may not be where it was sent to."""
    referrer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referrer, {request.get_host()}):
        return reverse("home")
    return urlsplit(referrer)._replace(scheme="", netloc="").geturl() or reverse("home")


def unsent_form(request: HttpRequest) -> dict[str, Any]:
    """A file cannot be put back into a form, and a password should not be, so a form with either is filled in again."""
    fields = [
        (name, value) for name, values in request.POST.lists() for value in values if name != TOKEN_FIELD
    ]
    is_whole = not request.FILES and not any("password" in name for name, _ in fields)
    return {
        "action": request.get_full_path(),
        "page": page_of_form(request),
        "fields": fields if is_whole else None,
    }


def keep_for_later(request: HttpRequest) -> str:
    """Returns the address that offers to send it. The key is in that address, and nowhere else."""
    # Anyone can send a form without signing in, so there is a limit to what is kept.
    if not ratelimit.consume(request, action="keep_form"):
        return page_of_form(request)
    key = secrets.token_urlsafe(32)
    form = unsent_form(request)
    if form["fields"] is not None and KEPT_FIELD not in request.POST:
        form["fields"].append((KEPT_FIELD, secrets.token_urlsafe(32)))
    Submission.objects.create(digest=digest_of(key), encrypted=encrypt(key, form))
    return reverse("resend-form", args=[key])


def kept_form(key: str) -> dict[str, Any] | None:
    kept = stored_under(key).exclude(encrypted="").first()
    return decrypt(key, kept) if kept else None
