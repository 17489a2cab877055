"""A judge against itself: repeatability and drift."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from analytics import drift
from analytics.models import AnchorSet
from analytics.repeats import repeatability_of
from analytics.stats.estimate import Json
from analytics.tuning import NamedVersion
from analytics.views.pages import judge_as_shown, judge_page, link
from judges.models import Judge
from runs.status import status_of
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request, polled
from studies.errors import InputError, Refusal
from studies.forms import errors_shown_on
from studies.lifecycle import locked
from studies.models import Role, Study


class ScheduleForm(forms.Form):
    every_days = forms.IntegerField(
        label="Days between checks",
        help_text="0 for none. Scheduled checks call the model, and happen while the site or a worker is running.",
        widget=forms.NumberInput({"min": 0, "max": drift.MAX_DAYS}),
    )


@polled
@judge_page("stability")
def stability(request: StudyRequest, study: Study, chosen: NamedVersion) -> Json:
    version = chosen.version
    drift.finish_checks(drift.checks_of(version))
    checks = drift.checks_of(version).prefetch_related("runs").reverse()
    anchors, repeats = AnchorSet.objects.filter(version=version).first(), repeatability_of(version)
    items = [(key, repeats["items"][key]) for key in version.rubric_version.rubric.items] if repeats else []
    unsteady = [(key, item) for key, item in items if item["exact"]["value"] not in (None, 1)]
    under_way = next((check for check in checks if not check.finished_at), None)
    statuses = [status_of(run) for run in under_way.runs.all()] if under_way else []
    return {
        "drifted_members": [
            f"{seat.name}@{seat.member.hash[:8]}" for seat in version.seating if drift.drifted_at(seat.member)
        ],
        "own_answers": True,
        "repeats": repeats,
        "unsteady": sorted(unsteady, key=lambda pair: pair[1]["exact"]["value"]),
        "anchors": len(anchors.transcript_ids) if anchors else None,
        "most_anchors": drift.ANCHORS,
        "statuses": statuses,
        "is_moving": any(status.is_live for status in statuses),
        "latest": checks[0].pk if checks else "",
        "checks": [check for check in checks if check.finished_at],
        "form": ScheduleForm(initial={"every_days": (anchors and anchors.every_days) or 0}),
    }


@require_POST
@study_view(Role.ADMIN)
def check_now(request: StudyRequest, study: Study, judge_id: int) -> HttpResponse:
    judge = get_object_or_404(study.judges, pk=judge_id)
    with errors_shown_on(request), locked(study):
        describe_request(what="a check for drift")
        judge = judge_as_shown(request, study, judge_id)
        _refuse_second_check(judge, request.POST.get("latest"))
        drift.start_check(judge, request.user)
        describe_request(action=Action.LAUNCHED)
    return redirect(link("judge-stability", study, judge=judge.name))


@require_POST
@study_view(Role.ADMIN)
def set_schedule(request: StudyRequest, study: Study, judge_id: int) -> HttpResponse:
    judge, form = get_object_or_404(study.judges, pk=judge_id), ScheduleForm(request.POST)
    with errors_shown_on(request):
        if not form.is_valid():
            raise InputError("Give the days between checks as a whole number.")
        drift.schedule(judge_as_shown(request, study, judge_id), form.cleaned_data["every_days"])
        describe_request(what="the schedule of checks for drift")
        messages.success(request, "The schedule is saved.")
    return redirect(link("judge-stability", study, judge=judge.name))


def _refuse_second_check(judge: Judge, latest_shown: str | None) -> None:
    """Two tabs, or two admins, who press for the same reason pay for one check."""
    drift.finish_checks(drift.checks_of(judge.version))
    latest = drift.checks_of(judge.version).last()
    if latest and not latest.finished_at:
        raise Refusal("An earlier check has not ended, so no other was started.")
    if latest and latest_shown not in (None, str(latest.pk)):
        raise Refusal(
            "A check was made since that page was opened, so no other was started. Its result is below."
        )
