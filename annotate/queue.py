"""What a clinician rates next: practice, then top-ups, then their share of the study."""

import random
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, time

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone
from django.utils.translation import gettext

from annotate.allocation import HOLDING, reopen
from annotate.assigning import give_back, reassign, take_back
from annotate.models import DEFAULT_RATERS, Assignment, PanelRules, Rater, Rating, take_over_from_reviews
from annotate.practice import qualify, ready_for_practice
from annotate.revisions import outdate_open_pages
from annotate.rules import cap_of, excluded_users, has_open_queue, rater_record, rules_of
from annotate.sampling import outside_samples
from annotate.topics import topics_of
from studies.accounts.models import User
from studies.errors import InputError
from studies.models import Study
from studies.transcripts.models import Exposure, Purpose, Transcript

State = Assignment.State
# How far the open queue looks for a transcript clear of a rater's avoided topics.
_SEARCH_LIMIT = 500
_PRACTICE_POSITION = -1


class NothingToRate(Exception):
    """The message tells the rater why, and what happens next."""


def next_assignment(study: Study, user: User) -> Assignment:
    rules, rater = rules_of(study), rater_record(study, user)
    if rules.closed_at:
        raise NothingToRate(gettext("Rating is closed in this study. Thank you for your work."))
    if rater.exclusion_reason:
        raise NothingToRate(
            gettext("No more transcripts are assigned to you. The study’s admin can tell you more.")
        )
    _check_cap(study, rules, rater)
    try:
        return _next_for(study, rules, rater)
    except NothingToRate:
        if not give_back(study, user):
            raise
    return _next_for(study, rules, rater)


def _next_for(study: Study, rules: PanelRules, rater: Rater) -> Assignment:
    user = rater.user
    if practice := _next_practice(study, rater):
        return _give(study, practice, user, position=_PRACTICE_POSITION)
    waiting = study.assignments.filter(rater=user, state__in=[State.OPEN, State.TOP_UP], is_reference=False)
    waiting = waiting.annotate(**Assignment.kinds_of_round())
    assignment = waiting.order_by("-state", "position").only("study", "position", "state").first()
    if assignment and _is_avoided(assignment, rater):
        take_back(study, user, topics=rater.avoided_topics)
        return _next_for(study, rules, rater)
    is_practice = assignment is not None and assignment.position == _PRACTICE_POSITION
    must_qualify = rules.qualifying_mark and not rater.qualified_at and not is_practice
    if must_qualify and (obstacle := qualify(study, rules, user)):
        raise NothingToRate(obstacle)
    if (
        assignment
        and assignment.state == State.OPEN
        and assignment.position > 0
        and not assignment.study_has_samples
    ):
        return _review_or_open_queue(study, rater, assignment)
    return assignment or _from_open_queue(study, rater)


def _is_avoided(assignment: Assignment, rater: Rater) -> bool:
    """Work may have been assigned by a release that had fewer topic words."""
    if not rater.avoided_topics or assignment.state != State.OPEN:
        return False
    return not topics_of(assignment.transcript).isdisjoint(rater.avoided_topics)


def _review_or_open_queue(study: Study, rater: Rater, review: Assignment) -> Assignment:
    """A coin decides, the same for two tabs. Either then stays at the front until it is rated or skipped."""
    finished = study.assignments.filter(rater=rater.user_id).exclude(state=State.OPEN).count()
    if random.Random(f"{study.seed}:{rater.user_id}:{finished}").random() < 0.5:
        with suppress(NothingToRate):
            return _from_open_queue(study, rater)
    Assignment.objects.filter(pk=review.pk).update(position=0)
    return review


def skip(study: Study, assignment: Assignment) -> None:
    """No reason is asked, and it counts against nothing. What was already answered is kept."""
    with transaction.atomic():
        assignment.refresh_from_db(from_queryset=Assignment.objects.select_for_update())
        if assignment.state == State.DONE:
            raise InputError(gettext("You have already submitted this transcript."))
        # After a skipped top-up, the answers that were carried over still count.
        assignment.state = State.DONE if assignment.state == State.TOP_UP else State.SKIPPED
        outdate_open_pages(assignment)
    reassign(study, only=assignment.transcript_id)


def start_of_today() -> datetime:
    return datetime.combine(timezone.localdate(), time.min, timezone.get_current_timezone())


def _next_practice(study: Study, rater: Rater) -> int | None:
    if not study.transcripts.filter(purpose=Purpose.PRACTICE).exists():
        return None
    return _first_suitable(_not_yet_given(ready_for_practice(study), rater.user).order_by("pk"), rater)


def _check_cap(study: Study, rules: PanelRules, rater: Rater) -> None:
    cap = cap_of(rules, rater)
    if cap and study.assignments.filter(rater=rater.user_id, done_at__gte=start_of_today()).count() >= cap:
        raise NothingToRate(
            gettext("You have reached today’s cap of %(cap)d. The rest can wait until tomorrow.")
            % {"cap": cap}
        )


def _from_open_queue(study: Study, rater: Rater) -> Assignment:
    """Until a round is drawn, clinicians share all the transcripts: first those begun, so that ratings overlap."""
    if not has_open_queue(study):
        raise NothingToRate(gettext("Nothing is waiting for you. More may be assigned later."))
    # It picks as if there were no review, or the gate would lack whatever the judge found worst.
    reviews = (
        study.assignments.filter(rater=rater.user_id, round__is_review=True)
        .exclude(state=State.SKIPPED)
        .exclude(ratings__source=Rating.Source.FILE)
    )
    free = _not_yet_given(outside_samples(study), rater.user, apart_from=reviews.values_list("pk", flat=True))
    held = (
        study.assignments.filter(state__in=HOLDING)
        .exclude(rater__in=excluded_users(study))
        .exclude(round__is_review=True)
        .values("transcript")
    )
    short = held.annotate(raters=Count("pk")).filter(raters__lt=DEFAULT_RATERS).values("transcript")
    for pool in (free.filter(pk__in=short), free.exclude(pk__in=held), free):
        while transcript_id := _first_suitable(pool.order_by("shuffle"), rater):
            sent = reviews.filter(transcript=transcript_id).first()
            if sent is None:
                return _give(study, transcript_id, rater.user)
            if _take_over(study, sent):
                return sent
    raise NothingToRate(
        gettext("There is nothing left for you to rate. More transcripts may be added later.")
    )


@transaction.atomic
def _take_over(study: Study, sent: Assignment) -> bool:
    """Makes a review's assignment the open queue's own, and says whether it has yet to be rated."""
    own = study.assignments.filter(pk=sent.pk)
    take_over_from_reviews(own, None)
    reopen(own)
    return bool(own.filter(state=State.OPEN).update(position=0))


def _not_yet_given(
    transcripts: QuerySet[Transcript], user: User, apart_from: Iterable[int] = ()
) -> QuerySet[Transcript]:
    given = Assignment.objects.filter(rater=user).exclude(pk__in=apart_from).values("transcript")
    seen = Exposure.objects.filter(user=user).values("transcript")
    return transcripts.filter(erased_at=None).exclude(pk__in=given).exclude(pk__in=seen)


def _first_suitable(transcripts: QuerySet[Transcript], rater: Rater) -> int | None:
    if not rater.avoided_topics:
        return transcripts.values_list("pk", flat=True).first()
    found: Iterable[Transcript] = transcripts.select_related("configuration", "vignette")[
        :_SEARCH_LIMIT
    ].iterator(20)
    return next((each.pk for each in found if topics_of(each).isdisjoint(rater.avoided_topics)), None)


def _give(study: Study, transcript_id: int, user: User, position: float = 0) -> Assignment:
    # Two tabs may ask at once, and must get the same assignment.
    assignment = Assignment(study=study, transcript_id=transcript_id, rater=user, position=position)
    Assignment.objects.bulk_create(
        [assignment], update_conflicts=True, unique_fields=["transcript", "rater"], update_fields=["study"]
    )
    return assignment
