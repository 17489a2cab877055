"""Reviews: rounds of transcripts that were chosen for what a judge found, and whose ratings no figure counts."""

from collections.abc import Collection
from itertools import islice

from django.utils import timezone

from annotate.allocation import Allocator
from annotate.assigning import reassign
from annotate.models import Assignment, Round
from annotate.rules import working_raters
from studies.accounts.models import User
from studies.lifecycle import locked
from studies.models import Study

_AT_ONCE = 10_000


def open_review(study: Study, name: str, raters_each: int, sender: User | None) -> Round:
    return study.rounds.create(
        name=name, raters_each=raters_each, is_review=True, sent_by=sender, assigned_at=timezone.now()
    )


def add_to_review(review: Round, transcript_ids: Collection[int]) -> int:
    """Gives them out, with any of its others that lack raters. Returns how many places nobody could take."""
    with locked(review.study):
        remaining = iter(transcript_ids)
        while some := list(islice(remaining, _AT_ONCE)):
            review.transcripts.add(*some)
        working = [rater.user_id for rater in working_raters(review.study)]
        return Allocator(review, returning=working).fill(review.transcripts.all())


def withdraw_review(review: Round) -> int:
    """Takes what is unrated out of the raters' queues, and returns the count. A late submission is still accepted."""
    study = review.study
    with locked(study):
        review.assigned_at = None
        review.save(update_fields=["assigned_at"])
        waiting = review.assignments.filter(state=Assignment.State.OPEN)
        others = study.rounds.filter(is_review=True, assigned_at__isnull=False)
        for other in others:
            waiting.filter(transcript__rounds=other).update(round=other)
        withdrawn = waiting.update(state=Assignment.State.WITHDRAWN)
        reassign(study)
    return withdrawn
