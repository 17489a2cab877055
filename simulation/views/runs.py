"""The simulation's overview, its estimate and start, and a run's page."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from judges.models import Judge
from runs.engine.ledger import progress_of
from runs.jobs import job_for
from runs.models import Run
from runs.status import Status, statuses_of
from runs.views.runs import RunLimitsForm
from simulation import pipeline
from simulation.conversations import outcomes
from simulation.conversations.launch import work_for
from simulation.conversations.parameters import SimulationParams
from simulation.conversations.pending import KIND, simulation_runs, targets_of
from simulation.conversations.protocols import protocol_of
from simulation.conversations.reasoning_levels import reasoning_warnings
from simulation.conversations.restarts import restarts_in
from simulation.models import Target
from simulation.vignettes.cohorts import frozen_cohort, playable
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.computed.cache import computed_once
from studies.forms import errors_shown_on
from studies.models import Role, Study
from studies.submissions.confirming import confirmation

NO_JUDGE = "none"


class StartForm(RunLimitsForm):
    field_order = ["judge", "unlisted"]

    judge = forms.ChoiceField(
        widget=forms.RadioSelect, error_messages={"required": "Choose a judge, or none."}
    )
    unlisted = forms.BooleanField(
        required=False,
        help_text="For a candidate: out of the gate and of every public figure, until you list it.",
    )

    def offer(self, priced: dict[str, tuple[Judge, pipeline.SimulationEstimate]]) -> None:
        choices = [
            (
                key,
                f"{judge.name}: {expected.to_judge:,} to judge. With the conversations: {expected.estimate}",
            )
            for key, (judge, expected) in priced.items()
        ]
        self.fields["judge"].choices = [*choices, (NO_JUDGE, "None: stop at the transcripts")]  # type: ignore[attr-defined]


@study_view(Role.ADMIN)
def overview(request: StudyRequest, study: Study) -> HttpResponse:
    judge = _judge_shown(request, study)
    outcome_counts = outcomes.outcome_counts(study, judge)
    unfinished = any(not counts.is_complete for counts in outcome_counts)
    runs = _with_judging(list(simulation_runs(study).reverse()[:20]))
    context = {
        "has_vignettes": playable(study).exists(),
        "cohort": frozen_cohort(study),
        "protocol": protocol_of(study),
        "judge": judge,
        "outcome_counts": outcome_counts,
        "unfinished": unfinished,
        "any_judged": any(counts.judged and not counts.target.unlisted for counts in outcome_counts),
        "unscored": outcomes.unscored(study, judge),
        "patient_faults": outcomes.patient_faults(study),
        "reasoning_warnings": reasoning_warnings(study),
        "restarts": restarts_in(study),
        "runs": runs,
        "holdups": _holdups(runs) if unfinished else [],
    }
    return render(request, "simulation/overview.html", context)


@study_view(Role.ADMIN)
def start(request: StudyRequest, study: Study) -> HttpResponse:
    """The address names the configurations, and each judge is priced, so what is started was estimated."""
    asked = request.GET.getlist("entrant")
    targets = [target for target in targets_of(study) if not asked or str(target.pk) in asked]
    if not targets:
        return redirect("simulation", study.slug)
    judges = {str(judge.pk): judge for judge in pipeline.runnable_judges(study)}
    preselected, work = _preselected(request, study, judges), work_for(study, targets)
    data = {"judge": preselected} | request.POST.dict() if request.method == "POST" else None
    limits = {"concurrency": work.run.concurrency, "budget": work.run.budget} if work.run else {}
    form = StartForm(data, initial={"judge": preselected} | limits)
    if all(target.unlisted for target in targets):
        # Clearing the box would not list them.
        del form.fields["unlisted"]
    expected = _estimates(study, targets, judges)
    form.offer({key: (each, expected[key]) for key, each in judges.items()})
    if form.is_valid():
        if asking := confirmation(
            request, "Begin these conversations again?", work.losses(), "Begin them again"
        ):
            return asking
        with errors_shown_on(form):
            judge = judges.get(form.cleaned_data.pop("judge"))
            if started := pipeline.start(study, targets, judge, request.user, **form.cleaned_data):
                whose = "a simulation’s" if started.kind == KIND else "a judge’s"
                describe_request(action=Action.LAUNCHED, what=f"{whose} run {started.pk}")
                return redirect(job_for(started).page_url())
            describe_request(action=Action.REFUSED, what="a simulation with nothing left to do")
            messages.info(request, "There is nothing left to do for these configurations.")
            return redirect("simulation", study.slug)
    context = {
        "form": form,
        "targets": targets,
        "judges": judges,
        "resumed": work.run,
        "expected": expected[NO_JUDGE],
    }
    return render(request, "simulation/start.html", context)


@study_view(Role.ADMIN)
def run(request: StudyRequest, study: Study, run_id: int) -> HttpResponse:
    shown = get_object_or_404(simulation_runs(study), pk=run_id)
    judging = pipeline.judging_runs(shown).last()
    context = {
        "run": shown,
        "params": SimulationParams.read(shown.params),
        "comparable": simulation_runs(study),
        "judging": judging,
        "judged": judging and progress_of(judging),
    }
    return render(request, "simulation/run.html", context)


@computed_once
def _estimates(
    study: Study, targets: list[Target], judges: dict[str, Judge]
) -> dict[str, pipeline.SimulationEstimate]:
    choices = {**judges, NO_JUDGE: None}
    return {key: pipeline.estimate_simulation(study, targets, judge) for key, judge in choices.items()}


def _with_judging(runs: list[Run]) -> list[tuple[Status, Status | None]]:
    last = {run.pk: max(SimulationParams.read(run.params).judging, default=0) for run in runs}
    judging = Run.objects.in_bulk(filter(None, last.values()))
    judged = {status.run.pk: status for status in statuses_of(judging.values())}
    statuses = statuses_of(runs, lambda run: judging.get(last[run.pk]))
    return [(status, judged.get(last[status.run.pk])) for status in statuses]


def _holdups(runs: list[tuple[Status, Status | None]]) -> list[tuple[Run, str]]:
    """Why a simulation, or its judging, is not moving. Only the latest can still be waiting for its judge."""
    holdups = [(status.run, status.notice) for status, _ in runs if status.notice]
    for run in [status.run for status, _ in runs[:1]]:
        if problem := SimulationParams.read(run.params).judging_problem:
            holdups.append((run, f"Its transcripts could not be judged. {problem}"))
    return holdups


def _preselected(request: StudyRequest, study: Study, judges: dict[str, Judge]) -> str:
    """The key named in the address, or else the last simulation's, or else the only judge's. Empty if none is."""
    asked, last = request.GET.get("judge"), simulation_runs(study).last()
    earlier = last and str(SimulationParams.read(last.params).judge or "")
    for key in (asked, earlier):
        if key == NO_JUDGE or key in judges:
            return key
    return "" if len(judges) > 1 else next(iter(judges), NO_JUDGE)


def _judge_shown(request: StudyRequest, study: Study) -> Judge | None:
    """Whose verdicts the overview counts. Nothing is paid for, so the newest will do."""
    judges = {str(judge.pk): judge for judge in pipeline.runnable_judges(study)}
    return judges.get(_preselected(request, study, judges) or next(reversed(judges)))
