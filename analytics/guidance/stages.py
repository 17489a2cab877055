"""Takes a proposal from one run to the next. All that it needs is in the database, so anyone may do it, twice."""

from collections.abc import Callable
from itertools import chain

import numpy as np

from analytics.guidance.judging import (
    answers_of,
    fresh_verdicts,
    panel_of,
    version_with,
)
from analytics.guidance.launching import last_failure, start_proposing, starts_judging, total_budget
from analytics.guidance.models import Candidate, Proposal
from analytics.guidance.outages import answered_for, pauses_for_outage
from analytics.guidance.reading import awaiting_an_admin, readings_for
from analytics.guidance.trial import best_candidate, decide
from analytics.guidance.weak_items import weakest_items
from judges.models import JudgeVersion
from runs.mixes import model_changes
from runs.models import Run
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


def can_advance(proposal: Proposal) -> bool:
    """Takes no lock, so that a page that watches a run holds up no rater."""
    run = proposal.run
    return proposal.is_working and (run is None or run.state in (Run.State.CANCELLED, Run.State.FINISHED))


def move(proposal: Proposal, stage: Stage, reason: str = "") -> None:
    proposal.stage, proposal.reason, proposal.tried = stage, reason, []


def _run_is_over(proposal: Proposal) -> bool:
    if (run := proposal.run) is None:
        return True
    if run.state == Run.State.CANCELLED:
        proposal.run = None
        move(proposal, Stage.STOPPED, f"Run {run.pk} was cancelled.")
    elif run.state == Run.State.FINISHED and not pauses_for_outage(run):
        # Limits that were changed on the run hold for those that follow.
        proposal.budget = total_budget(proposal)
        proposal.run, proposal.concurrency = None, run.concurrency
    return run.state == Run.State.FINISHED


def _measure(proposal: Proposal) -> None:
    parts = proposal.parts
    if starts_judging(proposal, proposal.version, parts.reading + parts.screening):
        return
    # The trial has no say in the items: a judge that was unlucky there would seem to gain from any guidance.
    loaded = panel_of(proposal, parts.reading + parts.screening)
    if not (loaded.panel.verdicts >= NOT_APPLICABLE).any():
        raise InputError(f"The judge gave no verdict to learn from. {last_failure(proposal)}".strip())
    readable = set(parts.reading) - awaiting_an_admin(proposal.study)
    proposal.items = proposal.items or weakest_items(
        loaded.panel, np.isin(loaded.transcript_ids, [*readable])
    )
    if readings := readings_for(proposal, loaded, readable):
        move(proposal, Stage.PROPOSING)
        start_proposing(proposal, readings)
    else:
        move(
            proposal,
            Stage.NOT_OFFERED,
            f"The {len(readable):,} transcripts that the proposer may read have no repeated disagreement to "
            "learn from, beyond the clinicians’ own.",
        )


def _collect(proposal: Proposal) -> None:
    if proposal.waiting:
        move(proposal, Stage.REVIEW if proposal.review else Stage.SCREENING)
    elif failure := last_failure(proposal):
        move(proposal, Stage.NOT_OFFERED, f"The proposer wrote nothing that can be used. {failure}")
    else:
        move(proposal, Stage.NOT_OFFERED, "The proposer found nothing in common among the disagreements.")


def _screen(proposal: Proposal) -> None:
    """Only one candidate reaches the trial, so its gain is not the best of several."""
    candidates, ids = proposal.waiting, proposal.parts.screening
    versions = [_version_of(proposal, candidate) for candidate in candidates]
    chosen = candidates[0]
    if len(candidates) > 1:
        if any(starts_judging(proposal, version, ids) for version in versions):
            return
        loaded = panel_of(proposal, answered_for(proposal, versions, ids))
        bar = thresholds_of(proposal.study).failure_bar
        answers = [answers_of(proposal, version, loaded) for version in versions]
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
    if any(starts_judging(proposal, each, ids) for each in (proposal.version, version)):
        return
    loaded = panel_of(proposal, answered_for(proposal, [version], ids))
    bar = thresholds_of(proposal.study).failure_bar
    answers = answers_of(proposal, version, loaded)
    if not all((codes >= NOT_APPLICABLE).any() for codes in (loaded.panel.verdicts, answers)):
        raise InputError(f"The trial has no verdicts to compare. {last_failure(proposal)}".strip())
    result = decide(loaded.panel, answers, proposal.items, candidate.trial_number or 1, bar)
    compared = [
        fresh_verdicts(each, ids, proposal.created_at).values() for each in (proposal.version, version)
    ]
    result.warnings = model_changes(Run.objects.filter(pk__in={each.run_id for each in chain(*compared)}))
    candidate.result, candidate.waits = result.as_json(), False
    candidate.save()
    reason, offered = " ".join(result.objections), proposal.offered
    if offered and reason:
        reason = f"The offer is from trial {offered.trial_number}, since the last edit fell short. {reason}"
    move(proposal, Stage.OFFERED if offered else Stage.NOT_OFFERED, reason)


def _version_of(proposal: Proposal, candidate: Candidate) -> JudgeVersion:
    if candidate.version is None:
        candidate.version = version_with(proposal, candidate.text)
        candidate.save()
    return candidate.version


_STEPS: dict[str, Callable[[Proposal], None]] = {
    Stage.MEASURING: _measure,
    Stage.PROPOSING: _collect,
    Stage.SCREENING: _screen,
    Stage.TRIAL: _try,
}
