"""Choosing what a judge is to rate, and launching its run."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.forms.models import model_to_dict
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from analytics.judging_rated import MOST_IN_A_SAMPLE, chosen_transcripts
from analytics.panels import ALL
from judges.estimates import estimate_judging
from judges.forms import LaunchForm
from judges.launch import awaited_imports, launch, run_to_continue, to_judge
from judges.models import Judge, JudgeVersion
from judges.verdicts import coverage_of, runs_of
from runs.control import DEFAULT_CONCURRENCY
from runs.models import Run
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.computed.cache import computed_once
from studies.forms import errors_shown_on, posted
from studies.models import Role, Split, Study
from studies.submissions.confirming import confirmation
from studies.transcripts.configurations import configurations_by_name
from studies.transcripts.models import Transcript

SCOPES = {"all": "All not yet judged", "tuning": "Tuning split only", "repeat": "Repeat, for comparison"}


class ChoiceForm(forms.Form):
    rated = forms.ChoiceField(
        label="Rated by clinicians",
        choices=[
            ("", "Rated or not"),
            (ALL, "All that are rated"),
            (Split.TUNING, "Rated, in the tuning split"),
            (Split.HOLDOUT, "Rated, in the holdout"),
        ],
        required=False,
    )
    sample = forms.IntegerField(
        label="A random sample of",
        min_value=1,
        max_value=MOST_IN_A_SAMPLE,
        required=False,
        help_text="It is the same each time.",
    )

    def __init__(self, study: Study, query: QueryDict) -> None:
        super().__init__(query)
        names = [("", "Every one"), *((name, name) for name in sorted(configurations_by_name(study)))]
        self.fields["configuration"] = forms.ChoiceField(choices=names, required=False)
        self.order_fields(["rated", "configuration"])


@study_view(Role.ADMIN)
def launch_run(request: StudyRequest, study: Study, judge_id: int) -> HttpResponse:
    """Shows the estimate, and launches when it is posted."""
    chosen = get_object_or_404(study.judges, pk=judge_id)
    scope = (posted(request) or request.GET).get("scope", "")
    scope = scope if scope in SCOPES else "all"
    narrowing = ChoiceForm(study, request.GET)
    context: dict[str, Any] = {"judge": chosen, "scope": scope, "scopes": SCOPES, "narrowing": narrowing}
    if not narrowing.is_valid():
        describe_request(action=Action.REFUSED)
        return render(request, "judges/launch.html", context)
    choice = {name: value or None for name, value in narrowing.cleaned_data.items()}
    among = _among(chosen, choice, scope)
    selection: dict[str, Any] = {"transcripts": among, "repeat": scope == "repeat"}
    # Whichever way the calls are then made, the form starts with the limits of a run that it may join.
    continued = run_to_continue(chosen.version, **selection) or run_to_continue(
        chosen.version, **selection, batch=True
    )
    in_force = model_to_dict(continued or Run(concurrency=DEFAULT_CONCURRENCY), ["concurrency", "budget"])
    by_batch = bool(continued and continued.by_batch)
    form = LaunchForm(posted(request), initial={"scope": scope, "batch": by_batch} | in_force)
    if form.is_valid():
        again = _repeats_under_way(chosen.version) if scope == "repeat" else []
        if asking := confirmation(request, "Pay for another repeat?", again, "Launch another"):
            return asking
        with errors_shown_on(form):
            limits = {name: form.cleaned_data[name] for name in ("concurrency", "budget", "batch")}
            if launched := launch(study, chosen, request.user, **limits, **selection):
                describe_request(action=Action.LAUNCHED, what=f"a judge's run {launched.pk}")
                return redirect("run", study.slug, launched.pk)
            describe_request(action=Action.VIEWED)
            messages.info(request, f"{chosen.name} has already judged those transcripts.")
            return redirect("judges", study.slug)
    with errors_shown_on(request):
        context |= _expected(chosen, choice, scope) | {
            "form": form,
            "continued": continued,
            "unfinished": runs_of(chosen.version)
            .filter(state__in=[Run.State.RUNNING, Run.State.PAUSED])
            .last(),
        }
        return render(request, "judges/launch.html", context)
    return redirect("judges", study.slug)


def _among(judge: Judge, choice: dict[str, Any], scope: str) -> QuerySet[Transcript] | None:
    return chosen_transcripts(judge, **choice, split=Split.TUNING if scope == "tuning" else None)


@computed_once
def _expected(judge: Judge, choice: dict[str, Any], scope: str) -> dict[str, Any]:
    among, repeat = _among(judge, choice, scope), scope == "repeat"
    transcripts = to_judge(judge.version, among, repeat=repeat)
    return {
        "coverage": coverage_of(judge.version, among) if any(choice.values()) else None,
        "count": transcripts.count(),
        "estimate": estimate_judging(judge.version, transcripts, repeat=repeat),
        "awaited": awaited_imports(judge.version, among),
    }


def _repeats_under_way(version: JudgeVersion) -> list[str]:
    """And any that is so recent that this may be the same request again, by Back or from another tab."""
    is_recent = Q(created_at__gt=timezone.now() - timedelta(hours=1)) & ~Q(state=Run.State.CANCELLED)
    repeats = runs_of(version).filter(judging__repeat=True)
    return [
        f"Run {run.pk} is a repeat of this version, and is {run.state}. Another judges every transcript again."
        for run in repeats.filter(Q(state__in=[Run.State.RUNNING, Run.State.PAUSED]) | is_recent)
    ]
