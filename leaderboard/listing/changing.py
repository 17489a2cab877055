"""Lists or unlists transcripts. Whatever could flatter a judge or a configuration is made public, with a reason."""

from dataclasses import replace

import numpy as np
from django.db.models import QuerySet

from analytics.calibration import PASS, current_calibration
from analytics.panels import load_panel
from judges.models import Verdict
from leaderboard.listing.effects import Effects, GateState
from leaderboard.listing.planning import ListingPlan, plan_listing
from leaderboard.omissions import rated_transcripts
from leaderboard.statements import public_text
from simulation.conversations.pending import simulation_locked, targets_of
from studies.accounts.models import User
from studies.bulk import id_list, insert_rows
from studies.committed_imports import between_imports
from studies.errors import InputError
from studies.holdings import delete_rows
from studies.holdout import split_new_clusters, stop_waiting
from studies.models import HoldoutEvent, Split, Study
from studies.transcripts.models import Omission, Purpose, Transcript


def effects_of(study: Study, transcripts: QuerySet[Transcript], *, unlisted: bool) -> Effects:
    plan = between_imports(study, lambda: _plan(study, transcripts, unlisted))
    rated = _rated(study)
    effects = _effects(study, plan, unlisted, rated)
    if not effects.rated:
        return effects
    now = frozenset(study.transcripts.filter(unlisted=True).values_list("pk", flat=True))
    # No rated transcript changes sides, since `stop_waiting` keeps those for tuning.
    then = now.union(plan.moved) if unlisted else now.difference(plan.moved)
    return replace(effects, before=_gate(study, None), after=_gate(study, then))


def change_listing(
    study: Study,
    transcripts: QuerySet[Transcript],
    *,
    unlisted: bool,
    reason: str = "",
    actor: User | None = None,
) -> Effects:
    """The gate is slow to read and nothing of it is stored, so that part of the effects is from before the lock."""
    shown, expected = public_text(reason), effects_of(study, transcripts, unlisted=unlisted)
    with simulation_locked(study):
        plan, rated = _plan(study, transcripts, unlisted), _rated(study)
        effects = _effects(study, plan, unlisted, rated)
        effects.check_reason(reason)
        _change(study, plan, unlisted, shown)
        if effects.logged:
            detail = {
                "unlisted": unlisted,
                "transcripts": effects.logged,
                "rated": len(rated.intersection(plan.held_out)),
                "reason": shown,
            }
            study.holdout_events.create(kind=HoldoutEvent.Kind.LISTING, actor=actor, detail=detail)
    return replace(effects, before=expected.before, after=expected.after)


def _plan(study: Study, transcripts: QuerySet[Transcript], unlisted: bool) -> ListingPlan:
    ids = transcripts.filter(purpose=Purpose.BENCHMARK, unlisted=not unlisted).values_list("pk", flat=True)
    if not ids:
        raise InputError(
            f"None of these transcripts is {'listed' if unlisted else 'unlisted'}, so there is nothing to change."
        )
    return plan_listing(study, np.array(sorted(ids)), unlisted)


def _rated(study: Study) -> set[int]:
    return set(rated_transcripts(study).values_list("pk", flat=True))


def _effects(study: Study, plan: ListingPlan, unlisted: bool, rated: set[int]) -> Effects:
    """Verdicts on unrated holdout transcripts can be read, so taking out a judged one is logged like a rated one."""
    logged = rated.intersection(plan.held_out)
    if unlisted:
        verdicts = Verdict.objects.filter(transcript__in=id_list(plan.held_out))
        logged.update(verdicts.values_list("transcript", flat=True).distinct())
    count, rows = len(rated.intersection(plan.moved)), list(plan.rows.values())
    return Effects(unlisted, len(plan.moved), count, rows, None, None, len(logged))


def _change(study: Study, plan: ListingPlan, unlisted: bool, reason: str) -> None:
    moved = id_list(plan.moved)
    Transcript.objects.filter(pk__in=moved).update(unlisted=unlisted)
    if plan.waiting:
        split_new_clusters(study, stop_waiting(study.clusters.filter(pk__in=id_list(plan.waiting))).values())
    if not unlisted:
        delete_rows(Omission.objects.filter(transcript__in=moved))
    insert_rows(Omission._meta.db_table, ["transcript_id", "reason"], ((pk, reason) for pk in plan.left_out))
    # The rest of a simulation follows, once all of its transcripts are on one side.
    whole = [pk for pk, row in plan.rows.items() if not (row.listed and row.unlisted)]
    targets_of(study).filter(configuration__in=whole).update(unlisted=unlisted)


def _gate(study: Study, if_unlisted: frozenset[int] | None) -> GateState:
    """It holds no figure of a judge's, so it is no holdout test."""
    judges = study.judges.select_related("version")
    results = ((judge.name, current_calibration(study, judge, if_unlisted)) for judge in judges)
    passing = {name for name, result in results if result and result.decision == PASS}
    return GateState(len(load_panel(study, Split.HOLDOUT, if_unlisted=if_unlisted).transcript_ids), passing)
