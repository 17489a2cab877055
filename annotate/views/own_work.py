"""Whose rating a request may reach, and what one who has lost that access is told."""

from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext, gettext_noop

from annotate import drafts
from annotate.addresses import assignment_id
from annotate.models import Assignment
from studies.accounts.access import StudyRequest, View, roles_in, study_view
from studies.activity.models import Entry
from studies.models import Role, Study
from studies.submissions.resending import unsent_form

# An admin comes here only to write reference answers.
rater_view = study_view(Role.CLINICIAN, Role.ADMIN)
NO_ACCESS = gettext_noop(
    "This account can no longer rate this transcript: it has been taken off the study’s panel, "
    "or someone else has signed in on this browser. The study’s admin can tell you more."
)


def keeping_answers(view: View) -> View:
    """Tells someone who has lost their access so. Outsiders get the same, whether or not the study exists."""

    @wraps(view)
    def guarded(request: StudyRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, **kwargs)
        except (Http404, PermissionDenied) as refusal:
            status = 404 if isinstance(refusal, Http404) else 403
            is_gone = request.method == "POST" and _is_deleted(request, kwargs["slug"], kwargs["pk"])
            why = gettext(drafts.ERASED if is_gone else NO_ACCESS)
            if request.content_type == "application/json":
                if is_gone:
                    return JsonResponse({"error": why, "erased": True}, status=status)
                return JsonResponse({"error": why}, status=status)
            if "base" not in request.POST:
                raise
            context = {"title": gettext("Your answers are not saved"), "explanation": why}
            response = render(
                request, "annotate/not_sent.html", {**context, "form": unsent_form(request)}, status=status
            )
            add_never_cache_headers(response)
            return response

    return guarded


def _is_deleted(request: StudyRequest, slug: str, number: int) -> bool:
    """With its import or its study, so that answers kept for it can never be stored. Outsiders are not told."""
    if study := Study.objects.filter(slug=slug).first():
        is_there = study.assignments.filter(pk=assignment_id(study, number)).exists()
        return not is_there and bool(roles_in(study, request.user))
    return Entry.objects.filter(actor=request.user.pk, former_study=slug).exists()


def own(request: StudyRequest, pk: int) -> QuerySet[Assignment]:
    study = request.study
    assignments = Assignment.objects.filter(
        study=study.pk, rater=request.user.pk, pk=assignment_id(study, pk)
    )
    return assignments if Role.CLINICIAN in request.roles else assignments.filter(is_reference=True)
