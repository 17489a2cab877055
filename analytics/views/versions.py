"""Trying a version of a judge: making it from a worked example, running it, and going back."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from analytics.agreement import check_split
from analytics.judging_rated import judge_rated
from analytics.tuning import add_worked_example, find_version, named_versions, return_to
from analytics.views.pages import link
from studies.accounts.access import StudyRequest, study_view
from studies.forms import errors_shown_on
from studies.models import Role, Study


@require_POST
@study_view(Role.ADMIN)
def add_example(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    query = {name: request.GET.get(name, "") for name in request.GET}
    with errors_shown_on(request):
        reading = find_version(named_versions(study), query.get("judge", ""))
        cell, reason = request.POST.get("cell", ""), request.POST.get("reason", "")
        judge = add_worked_example(study, reading.judge, pk, cell, reason)
        messages.success(
            request,
            f"Made {find_version(named_versions(study), judge.name).label}, which has this "
            f"example. You are still reading {reading.label}. When you have added all that you want, choose "
            "the new version, run it, and compare the two.",
        )
        # The new version has no verdicts yet, so the reader stays with the old one.
        query["judge"] = reading.pinned
    return redirect(link("tuning-cases", study, **query))


@require_POST
@study_view(Role.ADMIN)
def restore(request: StudyRequest, study: Study) -> HttpResponse:
    with errors_shown_on(request):
        earlier = find_version(named_versions(study), request.POST.get("judge", ""))
        return_to(study, earlier)
        messages.success(request, f"{earlier.label} is in use again.")
    return redirect("calibration", study.slug)


@require_POST
@study_view(Role.ADMIN)
def run_on_rated(request: StudyRequest, study: Study, judge_id: int) -> HttpResponse:
    judge = get_object_or_404(study.judges, pk=judge_id)
    with errors_shown_on(request):
        if run := judge_rated(judge, check_split(request.POST.get("split", "")), request.user):
            return redirect("run-page", run.pk)
    return redirect("calibration", study.slug)
