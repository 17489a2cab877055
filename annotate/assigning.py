"""Sharing a round among the raters, and passing on what is skipped or abandoned, and giving it back."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Max, Q
from django.utils import timezone

from annotate.allocation import HOLDING, Allocator, reopen
from annotate.models import Assignment, Round
from annotate.rules import excluded_users, has_open_queue, rater_record, rules_of, working_raters
from annotate.topics import topics_of
from studies.accounts.models import User
from studies.errors import InputError
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.models import Exposure, Purpose

State = Assignment.State


@dataclass(frozen=True)
class TakenBack:
    """What became of a rater's unfinished transcripts."""

    passed_on: int
    unfilled: int
    to_open_queue: int


def assign_round(drawn: Round) -> int:
    """Gives each transcript its raters. Returns how many places nobody could take."""
    with locked(drawn.study):
        working = [rater.user_id for rater in working_raters(drawn.study)]
        if not working:
            raise InputError("The study has no clinician who can sign in. Invite some first.")
        drawn.assigned_at = drawn.assigned_at or timezone.now()
        drawn.save(update_fields=["assigned_at"])
        return Allocator(drawn, returning=working).fill(drawn.transcripts.all())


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


def take_back(study: Study, user: User, *, topics: Collection[str] | None = None) -> TakenBack:
    """Passes a rater's unfinished transcripts, or those on some topics, to others. Their drafts are kept."""
    with locked(study):
        waiting = study.assignments.filter(rater=user, state=State.OPEN, is_reference=False)
        taken = [
            assignment
            for assignment in waiting.select_related("transcript__study", "round")
            # Nobody else can do a rater's practice.
            if (topics is None and assignment.transcript.purpose == Purpose.BENCHMARK)
            or (topics and not topics_of(assignment.transcript).isdisjoint(topics))
        ]
        waiting.filter(pk__in=[assignment.pk for assignment in taken]).update(state=State.WITHDRAWN)
        reassign(study)
        held = study.assignments.filter(state__in=HOLDING).exclude(rater__in=excluded_users(study))
        filled = [
            held.filter(transcript=assignment.transcript_id).count()
            >= assignment.round.raters_for(assignment.transcript_id)
            for assignment in taken
            if assignment.round
        ]
    return TakenBack(sum(filled), len(filled) - sum(filled), len(taken) - len(filled))


def give_back(study: Study, user: User) -> int:
    """Returns what was withdrawn from a rater, where it still needs one and suits them. Gives the count."""
    own = study.assignments.filter(rater=user)
    withdrawn = own.filter(state=State.WITHDRAWN, transcript__erased_at=None)
    if not withdrawn.exists():
        return 0
    with locked(study):
        before, avoided = withdrawn.count(), rater_record(study, user).avoided_topics
        for drawn in study.rounds.filter(assigned_at__isnull=False, pk__in=withdrawn.values("round")):
            places = drawn.transcripts.filter(pk__in=withdrawn.values("transcript"))
            Allocator(drawn, returning=[user.pk]).fill(places)
        wanted = Q(transcript__purpose=Purpose.PRACTICE)
        if has_open_queue(study):
            wanted |= Q(round=None) & ~Q(
                transcript__in=Exposure.objects.filter(user=user).values("transcript")
            )
        loose = withdrawn.filter(wanted).select_related("transcript__study")
        suitable = [
            each.pk for each in loose if not avoided or topics_of(each.transcript).isdisjoint(avoided)
        ]
        reopen(own.filter(pk__in=suitable))
        return before - withdrawn.count()


def hand_on_abandoned(study: Study) -> None:
    """Moves the work of raters who have gone quiet to those who have not, where there is anyone to take it."""
    rules = rules_of(study)
    if rules.closed_at or not rules.idle_days:
        return
    cutoff = timezone.now() - timedelta(days=rules.idle_days)
    with locked(study):
        last_seen = dict(study.assignments.values_list("rater").annotate(Max("touched_at")))
        stale = study.assignments.filter(
            state=State.OPEN, created_at__lt=cutoff, transcript__purpose=Purpose.BENCHMARK
        )
        idle = {pk for pk in stale.values_list("rater", flat=True) if (last_seen[pk] or cutoff) <= cutoff}
        # Outside a round nobody needs to be found: the transcript simply goes back into the open queue.
        stale.filter(rater__in=idle, round=None).update(state=State.WITHDRAWN)
        for drawn in study.rounds.filter(assigned_at__isnull=False):
            allocator = Allocator(drawn, resting=idle)
            for assignment in stale.filter(rater__in=idle, round=drawn).select_related("transcript"):
                allocator.replace(assignment)
            allocator.fill(drawn.transcripts.all())
