"""The simulation's overview, its estimate and start, and a run's page."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from judges.models import Judge
from runs.jobs import job_for
from runs.views.runs import RunLimitsForm
from simulation import pipeline
from simulation.conversations import outcomes
from simulation.conversations.parameters import SimulationParams
from simulation.conversations.pending import simulation_runs, targets_of
from simulation.conversations.protocols import protocol_of
from simulation.vignettes.cohorts import frozen_cohort, playable
from studies.accounts.access import StudyRequest, study_view
from studies.forms import errors_shown_on, posted
from studies.models import Role, Study

NO_JUDGE = "none"


@study_view(Role.ADMIN)
def overview(request: StudyRequest, study: Study) -> HttpResponse:
    judge = _chosen_judge(request, study)
    outcome_counts = outcomes.outcome_counts(study, judge)
    context = {
        "has_vignettes": playable(study).exists(),
        "cohort": frozen_cohort(study),
        "protocol": protocol_of(study),
        "judge": judge,
        "outcome_counts": outcome_counts,
        "unfinished": any(not counts.is_complete for counts in outcome_counts),
        "any_judged": any(counts.judged for counts in outcome_counts),
        "unscored": outcomes.unscored(study, judge),
        "patient_faults": outcomes.patient_faults(study),
        "runs": simulation_runs(study).reverse()[:20],
    }
    return render(request, "simulation/overview.html", context)


@study_view(Role.ADMIN)
def start(request: StudyRequest, study: Study) -> HttpResponse:
    """The address names the configurations and the judge, so what is started is what was estimated."""
    asked = request.GET.getlist("entrant")
    targets = [target for target in targets_of(study) if not asked or str(target.pk) in asked]
    if not targets:
        return redirect("simulation", study.slug)
    judge, form = _chosen_judge(request, study), RunLimitsForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            if started := pipeline.start(study, targets, judge, request.user, **form.cleaned_data):
                return redirect(job_for(started).page_url())
            messages.info(request, "There is nothing left to do for these configurations.")
            return redirect("simulation", study.slug)
    context = {
        "form": form,
        "targets": targets,
        "judge": judge,
        "judge_key": judge.pk if judge else NO_JUDGE,
        "judges": pipeline.runnable_judges(study),
        "expected": pipeline.estimate_simulation(study, targets, judge),
    }
    return render(request, "simulation/start.html", context)


@study_view(Role.ADMIN)
def run(request: StudyRequest, study: Study, run_id: int) -> HttpResponse:
    shown = get_object_or_404(simulation_runs(study), pk=run_id)
    context = {
        "run": shown,
        "params": SimulationParams.read(shown.params),
        "comparable": simulation_runs(study),
        "judging": pipeline.judging_runs(shown).last(),
    }
    return render(request, "simulation/run.html", context)


def _chosen_judge(request: StudyRequest, study: Study) -> Judge | None:
    """The one named in the address, or else the one that the last simulation used, or else the newest."""
    if (asked := request.GET.get("judge")) == NO_JUDGE:
        return None
    judges = {str(judge.pk): judge for judge in pipeline.runnable_judges(study)}
    last = simulation_runs(study).last()
    keys = [asked, str(SimulationParams.read(last.params).judge) if last else None, *reversed(judges)]
    return next((judges[key] for key in keys if key in judges), None)
