"""What a clinician rates next: practice, then top-ups, then their share of the study."""

import random
from contextlib import suppress
from datetime import datetime, time

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext

from annotate.assigning import give_back, reassign, take_back
from annotate.models import Assignment, PanelRules, Rater
from annotate.open_queue import SEARCH_LIMIT, first_suitable, from_open_queue, give
from annotate.practice import qualify, ready_for_practice
from annotate.queue_state import QueueState, queue_state
from annotate.revisions import outdate_open_pages
from annotate.rules import cap_of
from studies.accounts.models import User
from studies.errors import InputError
from studies.models import Study
from studies.transcripts.models import Exposure

State = Assignment.State
_PRACTICE_POSITION = -1


class NothingToRate(Exception):
    """The message tells the rater why, and what happens next."""


def next_assignment(study: Study, user: User) -> Assignment:
    state = queue_state(study, user)
    if state.is_closed:
        raise NothingToRate(gettext("Rating is closed in this study. Thank you for your work."))
    if state.is_excluded:
        raise NothingToRate(
            gettext("No more transcripts are assigned to you. The study’s admin can tell you more.")
        )
    _check_cap(study, state.rules, state.rater)
    try:
        assignment = _next_for(state, user)
    except NothingToRate:
        if not give_back(study, user):
            raise
        assignment = _next_for(queue_state(study, user), user)
    assignment.study_has_reviews = state.has_reviews
    return assignment


def _next_for(state: QueueState, user: User) -> Assignment:
    study, rater, assignment = state.study, state.rater, state.waiting
    practice = state.may_have_practice and _next_practice(study, rater)
    if practice and (given := give(study, practice, rater, position=_PRACTICE_POSITION)):
        return given
    if assignment and _is_avoided(assignment, rater):
        take_back(study, user, topics=rater.avoided_topics)
        return _next_for(queue_state(study, user), user)
    is_practice = assignment is not None and assignment.position == _PRACTICE_POSITION
    must_qualify = state.rules.qualifying_mark and not state.is_qualified and not is_practice
    if must_qualify and (obstacle := qualify(study, state.rules, user)):
        raise NothingToRate(obstacle)
    if assignment and assignment.state == State.OPEN and assignment.position > 0 and not state.has_samples:
        return _review_or_open_queue(state, assignment)
    return assignment or _from_open_queue(state)


def _is_avoided(assignment: Assignment, rater: Rater) -> bool:
    """Work may have been assigned by a release that had fewer topic words."""
    if not rater.avoided_topics or assignment.state != State.OPEN:
        return False
    return first_suitable([assignment.transcript_id], rater) is None


def _review_or_open_queue(state: QueueState, review: Assignment) -> Assignment:
    """A coin decides, the same for two tabs. Either then stays at the front until it is rated or skipped."""
    study, rater = state.study, state.rater
    finished = study.assignments.filter(rater=rater.user_id).exclude(state=State.OPEN).count()
    if random.Random(f"{study.seed}:{rater.user_id}:{finished}").random() < 0.5:
        with suppress(NothingToRate):
            return _from_open_queue(state)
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
    given = study.assignments.filter(rater=rater.user_id).values("transcript")
    seen = Exposure.objects.filter(user=rater.user_id).values("transcript")
    left = ready_for_practice(study).exclude(pk__in=given).exclude(pk__in=seen)
    return first_suitable(list(left.order_by("pk").values_list("pk", flat=True)[:SEARCH_LIMIT]), rater)


def _check_cap(study: Study, rules: PanelRules, rater: Rater) -> None:
    cap = cap_of(rules, rater)
    if cap and study.assignments.filter(rater=rater.user_id, done_at__gte=start_of_today()).count() >= cap:
        raise NothingToRate(
            gettext("You have reached today’s cap of %(cap)d. The rest can wait until tomorrow.")
            % {"cap": cap}
        )


def _from_open_queue(state: QueueState) -> Assignment:
    if state.has_samples:
        raise NothingToRate(gettext("Nothing is waiting for you. More may be assigned later."))
    if assignment := from_open_queue(state.study, state.rater, has_reviews=state.has_reviews):
        return assignment
    raise NothingToRate(
        gettext("There is nothing left for you to rate. More transcripts may be added later.")
    )
