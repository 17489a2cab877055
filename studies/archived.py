"""An archived study is read-only. Pages, commands and runs each ask here, so a new one is refused by default."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import get_language, gettext

from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.advice import Advice
from studies.errors import InputError
from studies.models import Study
from studies.submissions.resending import unsent_form

# A rater's draft is still saved. Access, privacy and the public record must still be looked after.
_OPEN_PAGES = {
    *("desk", "rate-next", "rate", "rate-save"),
    *("new-export", "delete-export", "api-exports", "api-waiting-export"),
    *("people", "change-roles", "password-link", "withdraw-invitation", "tokens", "partner"),
    *(
        "erase",
        "discard-upload",
        "amend-snapshot",
        "release-check",
        "api-release-check",
        "study-settings",
        "language",
    ),
}
OPEN_COMMANDS = {
    *("study archive", "study unarchive", "study copy", "study create"),
    *("token", "user", "withdraw", "language"),
}


def _refusal(slug: str) -> Advice:
    return Advice(
        f"The study {slug} is archived, so nothing in it can be changed or run.",
        "An admin can unarchive it in its settings.",
        command=f"To bring it back: calibrant study unarchive {slug}",
    )


def require_active(**which: object) -> None:
    """`which` finds the study, as in `require_active(slug=name)`."""
    archived = Study.objects.filter(archived_at__isnull=False, **which)
    if slug := archived.values_list("slug", flat=True).first():
        raise InputError(_refusal(slug))


def would_change(request: HttpRequest) -> bool:
    """In a way that an archived study does not allow."""
    route = request.resolver_match and request.resolver_match.url_name
    return request.method not in ("GET", "HEAD", "OPTIONS") and route not in _OPEN_PAGES


def refusal_of(request: HttpRequest, study: Study) -> HttpResponse | None:
    """The page that refuses a form, and keeps what was typed into it."""
    if not (study.archived_at and would_change(request)):
        return None
    describe_request(action=Action.REFUSED)
    form = unsent_form(request)
    # Only English has the remedy, which is an admin's.
    in_english = get_language() == settings.LANGUAGE_CODE
    why = (
        _refusal(study.slug)
        if in_english
        else gettext("This study is archived. It can be read, but not changed.")
    )
    context = {"title": gettext("This study is archived"), "explanation": why, "form": form}
    page = "not_saved.html" if form["fields"] is None else "annotate/not_sent.html"
    return render(request, page, context, status=409)
