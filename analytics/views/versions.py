"""Trying a version of a judge: making it from a worked example, running it, and going back."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from analytics.agreement import check_split
from analytics.judging_rated import judge_rated
from analytics.tuning import add_worked_example, find_version, named_versions, return_to
from analytics.views.pages import judge_as_shown, link
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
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
        describe_request(what="a judge, by adding a worked example", transcript_id=pk)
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
        describe_request(what=f"a judge, by going back to version {earlier.version.hash[:8]}")
        messages.success(request, f"{earlier.label} is in use again.")
    return redirect("calibration", study.slug)


@require_POST
@study_view(Role.ADMIN)
def run_on_rated(request: StudyRequest, study: Study, judge_id: int) -> HttpResponse:
    with errors_shown_on(request):
        judge = judge_as_shown(request, study, judge_id)
        if run := judge_rated(judge, check_split(request.POST.get("split", "")), request.user):
            describe_request(action=Action.LAUNCHED, what=f"a judge’s run {run.pk}")
            return redirect("run-page", run.pk)
        describe_request(action=Action.REFUSED, what="a judge’s run with nothing left to do")
        messages.info(request, f"{judge.name} already has a verdict on each of those transcripts.")
    return redirect("calibration", study.slug)
