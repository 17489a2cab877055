"""Starting a proposal's runs, one at a time, each with what is left of its budget."""

from collections.abc import Collection
from typing import Any

from analytics.guidance.judging import without_fresh_verdict
from analytics.guidance.models import Proposal
from analytics.guidance.stored import Disagreement, ProposerParams
from annotate.models import Adjudication
from judges.launch import launch, run_to_continue, to_judge
from judges.models import Judge, JudgeVersion
from runs import control
from runs.engine.ledger import failures_of
from runs.models import Run
from simulation.models import VignetteExposure
from simulation.vignettes.exposure import record_exposures
from studies.accounts.models import User
from studies.activity.models import Action
from studies.activity.recording import record


def total_budget(proposal: Proposal) -> float | None:
    """The run under way has all that is left, and an admin may have changed its budget."""
    if (run := proposal.run) is None:
        return proposal.budget
    return None if run.budget is None else round(proposal.spent - run.spent + run.budget, 9)


def starts_judging(proposal: Proposal, version: JudgeVersion, ids: Collection[int]) -> bool:
    """False once the version has its verdicts, or has had its one run for them at this stage."""
    wanted = without_fresh_verdict(version, ids, proposal.created_at)
    if version.pk in proposal.tried or not wanted.exists():
        return False
    # A repeat leaves alone the verdicts that count, and any run of the admin's own with its budget.
    is_new = to_judge(version, wanted).count() == wanted.count() and not run_to_continue(version, wanted)
    name = proposal.judge.name if version == proposal.version else f"a candidate for {proposal.judge.name}"
    judge = Judge(study=proposal.study, name=name, version=version)
    proposal.tried.append(version.pk)
    run = launch(proposal.study, judge, transcripts=wanted, repeat=not is_new, **_limits(proposal))
    if run:
        _wait_for(proposal, run)
    return run is not None


def _wait_for(proposal: Proposal, run: Run) -> None:
    proposal.run = run
    proposal.runs.add(run)


def _limits(proposal: Proposal) -> dict[str, Any]:
    left = None if proposal.budget is None else max(proposal.budget - proposal.spent, 0.0)
    return {"actor": proposal.created_by, "concurrency": proposal.concurrency, "budget": left}


def last_failure(proposal: Proposal) -> str:
    run = proposal.runs.order_by("pk").last()
    return next((cause for cause, _ in failures_of(run)), "") if run else ""


def start_proposing(proposal: Proposal, readings: list[list[Disagreement]]) -> None:
    study, sent = proposal.study, {each.transcript: each for reading in readings for each in reading}
    params = ProposerParams(proposal=proposal.pk, readings=readings)
    title = f"Proposing guidance for {proposal.judge.name}"
    run = control.create_run(
        "guidance", range(len(readings)), title=title, study=study, params=params, **_limits(proposal)
    )
    _wait_for(proposal, run)
    proposal.read.set(list(sent))
    ratings = [pk for each in sent.values() for pk in each.ratings]
    rulings = Adjudication.objects.filter(pk__in=[each.adjudication for each in sent.values()])
    proposal.authors.add(
        *User.objects.filter(assignments__ratings__in=ratings),
        *rulings.values_list("adjudicator", flat=True),
    )
    vignettes = proposal.read.exclude(vignette=None).values_list("vignette", flat=True)
    record_exposures(vignettes, proposal.endpoint, proposal.model, VignetteExposure.Role.JUDGE)
    for pk, each in sent.items():
        if each.ratings or each.adjudication:
            what = f"clinicians’ notes, to endpoint {proposal.endpoint_id} in run {run.pk}, on"
            record(Action.EXPORTED, what, study=study, actor=proposal.created_by, transcript_id=pk)
