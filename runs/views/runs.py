"""The page and the buttons that every kind of run has."""

from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from runs import control
from runs.engine.ledger import progress_of
from runs.jobs import is_local, job_for
from runs.models import Run
from runs.status import status_of
from studies.accounts.access import StudyRequest, roles_in
from studies.activity.recording import describe_request, polled
from studies.errors import InputError
from studies.forms import errors_shown_on
from studies.models import Role
from studies.submissions.confirming import confirmation

_DONE_TO_A_RUN = {
    "pause": "pausing it",
    "cancel": "cancelling it",
    "resume": "resuming it",
    "retry": "retrying its failures",
}


class RunLimitsForm(forms.Form):
    """Its cleaned data suits `create_run`, `resume_run` and `retry_failures`.

    An empty budget is `NO_BUDGET`, so a form that may resume a run starts with that run's budget as `initial`.
    """

    concurrency = forms.IntegerField(
        label="Calls at once", min_value=1, max_value=control.MAX_CONCURRENCY, required=False
    )
    budget = forms.FloatField(
        label="Budget in US dollars",
        min_value=0,
        required=False,
        widget=forms.NumberInput({"placeholder": "No limit"}),
    )

    def clean_budget(self) -> float | None:
        budget: float | None = self.cleaned_data["budget"]
        return control.NO_BUDGET if budget is None and self.add_prefix("budget") in self.data else budget


@never_cache
def page(request: StudyRequest, run_id: int) -> HttpResponse:
    run = run_for(request, run_id)
    return render(request, "runs/run.html", {"run": run, "frame": "study.html" if run.study else "base.html"})


@polled
@never_cache
def figures(request: StudyRequest, run_id: int) -> HttpResponse:
    """Polled while the run is live. When its state changes, the whole page is loaded again."""
    status = status_of(run_for(request, run_id))
    if not status.is_live or status.run.state != request.GET.get("state"):
        return HttpResponseClientRefresh()
    return render(request, "runs/figures.html", {"status": status, "noun": job_for(status.run).noun})


@require_POST
def act(request: StudyRequest, run_id: int, action: str) -> HttpResponse:
    run = run_for(request, run_id)
    if action not in _DONE_TO_A_RUN:
        raise Http404
    if action == "cancel" and (
        asking := confirmation(request, f"Cancel run {run.pk}?", _lost_by_cancelling(run), "Cancel the run")
    ):
        return asking
    with errors_shown_on(request):
        if action == "pause":
            control.pause_run(run, control.paused_by(request.user.username))
        elif action == "cancel":
            control.cancel_run(run)
        elif action == "resume":
            control.resume_run(run, **_limits(request))
        else:
            control.retry_failures(run, **_limits(request))
        describe_request(what=f"run {run.pk}, by {_DONE_TO_A_RUN[action]}")
    return redirect(job_for(run).page_url())


def _lost_by_cancelling(run: Run) -> list[str]:
    if run.state not in (Run.State.RUNNING, Run.State.PAUSED):
        return []
    progress, noun = progress_of(run), job_for(run).noun
    # A running run's counts move, and the question would be put again each time that they did.
    if run.state == Run.State.RUNNING:
        undone = f"Those of its {progress.total:,} {noun} that are not yet done stay undone."
    else:
        undone = f"Of its {progress.total:,} {noun}, {progress.total - progress.done:,} stay undone."
    return [
        f"{undone} Finished ones are kept.",
        *(["Its batches are cancelled at the provider, which bills what it has answered."] * run.by_batch),
        "It cannot be resumed or retried, as a paused run can. "
        f"A new run starts half-done {noun} from the beginning"
        + ("." if is_local(run) else ", and pays for their calls again."),
    ]


def _limits(request: StudyRequest) -> dict[str, Any]:
    form = RunLimitsForm(request.POST)
    if not form.is_valid():
        raise InputError(" ".join(f"{field.label}: {field.errors[0]}" for field in form if field.errors))
    return form.cleaned_data


def run_for(request: StudyRequest, run_id: int) -> Run:
    """A study's run is for its admins; a run of no study, for the site's operators."""
    run = get_object_or_404(Run.objects.select_related("study"), pk=run_id)
    if run.study is None:
        if not request.user.is_superuser:
            raise Http404
        return run
    request.study, request.roles = run.study, roles_in(run.study, request.user)
    if not request.roles:
        raise Http404
    describe_request(study=run.study)
    if Role.ADMIN not in request.roles:
        raise PermissionDenied("This page is for the study's admin role.")
    return run
