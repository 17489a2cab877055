"""Sharing a round among the raters, and passing on what is skipped or abandoned."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from annotate.allocation import Allocator
from annotate.models import Assignment, Round
from annotate.rules import rules_of, working_raters
from annotate.topics import topics_of
from studies.accounts.models import User
from studies.errors import InputError
from studies.lifecycle import locked
from studies.models import Study

State = Assignment.State


def assign_round(drawn: Round) -> int:
    """Gives each transcript its raters. Returns how many places nobody could take."""
    with locked(drawn.study):
        if not working_raters(drawn.study):
            raise InputError("The study has no clinician who can sign in. Invite some first.")
        drawn.assigned_at = drawn.assigned_at or timezone.now()
        drawn.save(update_fields=["assigned_at"])
        return Allocator(drawn).fill(drawn.transcripts.all())


def reassign(study: Study, *, only: int | None = None) -> int:
    """Fills the places left by skips, exclusions and leavers, in every round or on one transcript."""
    with locked(study):
        rounds = study.rounds.filter(assigned_at__isnull=False)
        if only is not None:
            rounds = rounds.filter(transcripts=only)
        return sum(
            Allocator(drawn).fill(
                drawn.transcripts.all() if only is None else drawn.transcripts.filter(pk=only)
            )
            for drawn in rounds
        )


def take_back(study: Study, user: User, *, topics: Collection[str] | None = None) -> int:
    """Passes a rater's unfinished transcripts, or those on some topics, to others. Their drafts are kept."""
    with locked(study):
        waiting = study.assignments.filter(rater=user, state=State.OPEN, is_reference=False)
        ids = [
            assignment.pk
            for assignment in waiting.select_related("transcript")
            if topics is None or not topics_of(assignment.transcript).isdisjoint(topics)
        ]
        count = waiting.filter(pk__in=ids).update(state=State.WITHDRAWN)
        reassign(study)
    return count


def hand_on_abandoned(study: Study) -> None:
    """Moves the work of raters who have gone quiet to those who have not, where there is anyone to take it."""
    rules = rules_of(study)
    if rules.closed_at or not rules.idle_days:
        return
    cutoff = timezone.now() - timedelta(days=rules.idle_days)
    with locked(study):
        last_seen = dict(study.assignments.values_list("rater").annotate(Max("touched_at")))
        stale = study.assignments.filter(state=State.OPEN, created_at__lt=cutoff, is_reference=False)
        idle = {pk for pk in stale.values_list("rater", flat=True) if (last_seen[pk] or cutoff) <= cutoff}
        # Outside a round nobody needs to be found: the transcript simply goes back into the open queue.
        stale.filter(rater__in=idle, round=None).update(state=State.WITHDRAWN)
        for drawn in study.rounds.filter(assigned_at__isnull=False):
            allocator = Allocator(drawn, resting=idle)
            for assignment in stale.filter(rater__in=idle, round=drawn).select_related("transcript"):
                allocator.replace(assignment)
            allocator.fill(drawn.transcripts.all())
