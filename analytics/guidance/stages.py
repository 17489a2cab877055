"""Takes a proposal from one run to the next. All that it needs is in the database, so anyone may do it, twice."""

from collections.abc import Callable, Collection
from itertools import chain
from typing import Any

import numpy as np

from analytics.guidance.judging import (
    answers_of,
    fresh_verdicts,
    panel_of,
    version_with,
    without_fresh_verdict,
)
from analytics.guidance.models import Candidate, Proposal
from analytics.guidance.reading import awaiting_an_admin, readings_for
from analytics.guidance.stored import Disagreement, ProposerParams
from analytics.guidance.trial import best_candidate, decide
from analytics.guidance.weak_items import weakest_items
from judges.launch import launch, run_to_continue, to_judge
from judges.models import Judge, JudgeVersion
from runs import control
from runs.engine.ledger import failures_of
from runs.models import Run
from runs.status import model_changes
from simulation.models import VignetteExposure
from simulation.vignettes.exposure import record_exposures
from studies.accounts.models import User
from studies.activity.models import Action
from studies.activity.recording import record
from studies.errors import InputError
from studies.holdout import thresholds_of
from studies.lifecycle import locked
from studies.rubrics.codes import NOT_APPLICABLE

Stage = Proposal.Stage


def advance(proposal: Proposal) -> None:
    """Goes on until it has a run under way, needs the admin, or has ended."""
    with locked(proposal.study):
        proposal.refresh_from_db()
        while proposal.is_working and _run_is_over(proposal):
            try:
                if proposal.version.spec["rubric"] != proposal.study.rubric_version.hash:
                    raise InputError("The rubric was changed.")
                _STEPS[proposal.stage](proposal)
            except InputError as error:
                move(proposal, Stage.STOPPED, str(error))
        proposal.save()


def move(proposal: Proposal, stage: Stage, reason: str = "") -> None:
    proposal.stage, proposal.reason, proposal.tried = stage, reason, []


def _run_is_over(proposal: Proposal) -> bool:
    if (run := proposal.run) is None:
        return True
    if run.state == Run.State.CANCELLED:
        proposal.run = None
        move(proposal, Stage.STOPPED, f"Run {run.pk} was cancelled.")
    elif run.state == Run.State.FINISHED:
        # Limits that were changed on the run hold for those that follow.
        proposal.budget = total_budget(proposal)
        proposal.run, proposal.concurrency = None, run.concurrency
    return run.state == Run.State.FINISHED


def total_budget(proposal: Proposal) -> float | None:
    """The run under way has all that is left, and an admin may have changed its budget."""
    if (run := proposal.run) is None:
        return proposal.budget
    return None if run.budget is None else round(proposal.spent - run.spent + run.budget, 9)


def _measure(proposal: Proposal) -> None:
    parts = proposal.parts
    if _starts_judging(proposal, proposal.version, parts.reading + parts.screening):
        return
    # The trial has no say in the items: a judge that was unlucky there would seem to gain from any guidance.
    loaded = panel_of(proposal, parts.reading + parts.screening)
    if not (loaded.panel.verdicts >= NOT_APPLICABLE).any():
        raise InputError(f"The judge gave no verdict to learn from. {_last_failure(proposal)}".strip())
    readable = set(parts.reading) - awaiting_an_admin(proposal.study)
    proposal.items = proposal.items or weakest_items(
        loaded.panel, np.isin(loaded.transcript_ids, [*readable])
    )
    if readings := readings_for(proposal, loaded, readable):
        move(proposal, Stage.PROPOSING)
        _start_proposing(proposal, readings)
    else:
        move(
            proposal,
            Stage.NOT_OFFERED,
            f"The {len(readable):,} transcripts that the proposer may read have no repeated disagreement to "
            "learn from, beyond the clinicians’ own.",
        )


def _start_proposing(proposal: Proposal, readings: list[list[Disagreement]]) -> None:
    study, sent = proposal.study, {each.transcript: each for reading in readings for each in reading}
    params = ProposerParams(proposal=proposal.pk, readings=readings)
    title = f"Proposing guidance for {proposal.judge.name}"
    run = control.create_run(
        "guidance", range(len(readings)), title=title, study=study, params=params, **_limits(proposal)
    )
    _wait_for(proposal, run)
    proposal.read.set(list(sent))
    ratings = [pk for each in sent.values() for pk in each.ratings]
    rulings = study.transcripts.filter(adjudications__in=[each.adjudication for each in sent.values()])
    proposal.authors.add(
        *User.objects.filter(assignments__ratings__in=ratings),
        *rulings.values_list("adjudications__adjudicator", flat=True),
    )
    vignettes = proposal.read.exclude(vignette=None).values_list("vignette", flat=True)
    record_exposures(vignettes, proposal.endpoint, proposal.model, VignetteExposure.Role.JUDGE)
    for pk, each in sent.items():
        if each.ratings or each.adjudication:
            what = f"clinicians’ notes, to endpoint {proposal.endpoint_id} in run {run.pk}, on"
            record(Action.EXPORTED, what, study=study, actor=proposal.created_by, transcript_id=pk)


def _collect(proposal: Proposal) -> None:
    if proposal.waiting:
        move(proposal, Stage.REVIEW if proposal.review else Stage.SCREENING)
    elif failure := _last_failure(proposal):
        move(proposal, Stage.NOT_OFFERED, f"The proposer wrote nothing that can be used. {failure}")
    else:
        move(proposal, Stage.NOT_OFFERED, "The proposer found nothing in common among the disagreements.")


def _screen(proposal: Proposal) -> None:
    """Only one candidate reaches the trial, so its gain is not the best of several."""
    candidates, ids = proposal.waiting, proposal.parts.screening
    versions = [_version_of(proposal, candidate) for candidate in candidates]
    chosen = candidates[0]
    if len(candidates) > 1:
        if any(_starts_judging(proposal, version, ids) for version in versions):
            return
        loaded, bar = panel_of(proposal, ids), thresholds_of(proposal.study).failure_bar
        answers = [answers_of(proposal, version, loaded.transcript_ids) for version in versions]
        chosen = candidates[best_candidate(loaded.panel, answers, proposal.items, bar)]
    proposal.candidates.exclude(pk=chosen.pk).update(waits=False)
    chosen.trial_number = trials_so_far(proposal) + 1
    chosen.save()
    move(proposal, Stage.TRIAL)


def trials_so_far(proposal: Proposal) -> int:
    """Of this model in this study, whatever the judge was called and whichever version it was at."""
    return Candidate.objects.filter(
        proposal__study=proposal.study_id,
        proposal__version__spec__model=proposal.version.model,
        trial_number__isnull=False,
    ).count()


def _try(proposal: Proposal) -> None:
    (candidate,), ids = proposal.waiting, proposal.parts.trial
    version = _version_of(proposal, candidate)
    if any(_starts_judging(proposal, each, ids) for each in (proposal.version, version)):
        return
    loaded, bar = panel_of(proposal, ids), thresholds_of(proposal.study).failure_bar
    answers = answers_of(proposal, version, loaded.transcript_ids)
    if not all((codes >= NOT_APPLICABLE).any() for codes in (loaded.panel.verdicts, answers)):
        raise InputError(f"The trial has no verdicts to compare. {_last_failure(proposal)}".strip())
    result = decide(loaded.panel, answers, proposal.items, candidate.trial_number or 1, bar)
    compared = [
        fresh_verdicts(each, ids, proposal.created_at).values() for each in (proposal.version, version)
    ]
    result.warnings = model_changes(Run.objects.filter(pk__in={each.run_id for each in chain(*compared)}))
    candidate.result, candidate.waits = result.as_json(), False
    candidate.save()
    move(proposal, Stage.NOT_OFFERED if result.objections else Stage.OFFERED, " ".join(result.objections))


def _version_of(proposal: Proposal, candidate: Candidate) -> JudgeVersion:
    if candidate.version is None:
        candidate.version = version_with(proposal, candidate.text)
        candidate.save()
    return candidate.version


def _starts_judging(proposal: Proposal, version: JudgeVersion, ids: Collection[int]) -> bool:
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


def _last_failure(proposal: Proposal) -> str:
    run = proposal.runs.order_by("pk").last()
    return next((cause for cause, _ in failures_of(run)), "") if run else ""


_STEPS: dict[str, Callable[[Proposal], None]] = {
    Stage.MEASURING: _measure,
    Stage.PROPOSING: _collect,
    Stage.SCREENING: _screen,
    Stage.TRIAL: _try,
}
