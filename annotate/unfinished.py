"""The transcripts that are going to get another rating."""

from collections import Counter
from collections.abc import Collection
from datetime import timedelta

from django.db.models import Max, QuerySet
from django.utils import timezone

from annotate.allocation import HOLDING
from annotate.models import DEFAULT_RATERS, Assignment, Rater, Rating
from annotate.rules import excluded_users, has_open_queue, rules_of, working_raters
from annotate.sampling import outside_samples
from annotate.topics import topics_of
from studies.accounts.models import User
from studies.models import Study
from studies.transcripts.models import Exposure

State = Assignment.State


def count_drafts(study: Study) -> int:
    """Without those that a rubric edit has carried over, which stay with their own version."""
    drafts = Rating.objects.filter(assignment__study=study, revision=None)
    return drafts.filter(rubric_version=study.rated_version_id).count()


def being_rated(study: Study, work: QuerySet[Assignment]) -> set[int]:
    working = [rater.user_id for rater in working_raters(study)]
    waiting = work.filter(state__in=[State.OPEN, State.TOP_UP], rater__in=working)
    return set(waiting.exclude(round__is_review=True).values_list("transcript", flat=True))


def awaiting_a_rater(study: Study, among: Collection[int], besides: User | None = None) -> set[int]:
    """Those that the open queue has yet to give to someone. It assigns nothing until a rater asks."""
    if not among or not has_open_queue(study):
        return set()
    expected = [rater for rater in _still_rating(study) if rater.user != besides]
    given = study.assignments.filter(transcript__in=among).exclude(rater__in=excluded_users(study))
    rows = list(given.values_list("transcript", "rater", "state", "round__is_review"))
    held = Counter(transcript for transcript, _, state, review in rows if state in HOLDING and not review)
    barred = {(transcript, rater) for transcript, rater, *_ in rows}
    barred.update(Exposure.objects.filter(transcript__in=among).values_list("transcript", "user"))
    takers = {
        pk: [rater for rater in expected if (pk, rater.user_id) not in barred]
        for pk in among
        if held[pk] < DEFAULT_RATERS
    }
    short = outside_samples(study, among=[pk for pk in takers if takers[pk]])
    return {
        transcript.pk
        for transcript in short.select_related("configuration", "vignette")
        if any(
            not rater.avoided_topics or topics_of(transcript).isdisjoint(rater.avoided_topics)
            for rater in takers[transcript.pk]
        )
    }


def _still_rating(study: Study) -> list[Rater]:
    """Nobody, where every rating came by file. One who has not begun is given the usual days from the first who did."""
    last_seen = dict(
        study.assignments.exclude(touched_at=None).values_list("rater").annotate(Max("touched_at"))
    )
    if not last_seen:
        return []
    raters, idle_days = working_raters(study), rules_of(study).idle_days
    if not idle_days:
        return raters
    cutoff = timezone.now() - timedelta(days=idle_days)
    began = study.assignments.exclude(touched_at=None).earliest("created_at").created_at
    return [r for r in raters if last_seen.get(r.user_id, max(began, r.user.date_joined)) > cutoff]
