"""Sending a selection for review, once or as a standing rule, and stopping it."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Count, QuerySet, Sum
from django.utils import timezone

from analytics.explorer.exploration import Exploration, explore
from analytics.explorer.selection import Selection
from analytics.reviews.choosing import default_name, sendable, stored_query
from analytics.reviews.claims import store_claims
from analytics.reviews.models import Review
from analytics.stats.estimate import Integers
from annotate.reviewing import add_to_review, open_review, withdraw_review
from annotate.rules import rules_of, working_raters
from judges.models import Judge, Verdict
from studies.accounts.models import User
from studies.activity.models import Action
from studies.activity.recording import record
from studies.errors import InputError
from studies.hashing import content_hash
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.imports import require_not_undone
from studies.transcripts.sealing import sealed_transcripts

DEFAULT_RATERS, MOST_RATERS = 2, 50


@dataclass(frozen=True)
class ReviewOptions:
    name: str = ""
    raters_each: int = DEFAULT_RATERS
    sender: User | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.raters_each <= MOST_RATERS:
            raise InputError(f"A review gives each transcript from 1 to {MOST_RATERS} raters.")
        if len(self.name) > 100:
            raise InputError("A review's name has at most 100 characters.")


def reviews_of(study: Study) -> QuerySet[Review]:
    return Review.objects.filter(round__study=study).select_related("round", "judge").order_by("-pk")


def send(study: Study, selection: Selection, options: ReviewOptions, limit: int | None = None) -> Review:
    """With `limit`, the first so many in the selection's order."""
    if limit is not None and limit < 1:
        raise InputError("Send at least one transcript.")
    exploration = explore(study, selection.scorer, options.sender)
    if exploration is None or not len(positions := sendable(exploration, selection)[:limit]):
        raise InputError("No transcript fits, apart from any that are sealed or erased. Nothing was sent.")
    with locked(study):
        _require_open(study)
        require_not_undone(study, exploration.catalogue.sample.ids[positions].tolist())
        name = options.name or default_name(selection, exploration.rubric)
        drawn = open_review(study, name, options.raters_each, options.sender)
        review = Review.objects.create(
            round=drawn, version=exploration.version, query=stored_query(selection)
        )
        _add(review, exploration, positions)
    return review


def start_rule(
    judge: Judge, selection: Selection, options: ReviewOptions, *, only_new: bool = False
) -> Review:
    study, query = judge.study, stored_query(selection)
    if selection.text:
        raise InputError("A standing rule cannot search for text, since it would have to keep the phrase.")
    fitting = []
    if exploration := explore(study, str(judge.version_id)):
        fitting = exploration.catalogue.sample.ids[_found(exploration, selection)].tolist()
    with locked(study):
        _require_open(study)
        if same := reviews_of(study).filter(judge=judge, query=query, stopped_at=None).first():
            raise InputError(f"Review {same.pk} is that rule already. Stop it first to change it.")
        name = options.name or default_name(selection, judge.version.rubric_version.rubric)
        review = Review.objects.create(
            round=open_review(study, name, options.raters_each, options.sender),
            version=judge.version,
            judge=judge,
            query=query,
        )
        if only_new:
            link = Review.passed_over.through
            link.objects.bulk_create(
                (link(review=review, transcript_id=pk) for pk in fitting), batch_size=1000
            )
    catch_up(study)
    return review


def stop(review: Review, *, withdraw: bool = False) -> int:
    """A rule takes no more. Returns how many waiting ratings were withdrawn."""
    with locked(review.round.study):
        review.refresh_from_db()
        if not withdraw and not review.is_standing:
            raise InputError(f"Review {review.pk} is not a standing rule, so there is nothing to stop.")
        review.stopped_at = review.stopped_at or timezone.now()
        review.save(update_fields=["stopped_at"])
        return withdraw_review(review.round) if withdraw else 0


def catch_up(study: Study) -> None:
    """Applies the rules to the stored verdicts, however they came, and gives new raters the places left unfilled."""
    active = reviews_of(study).exclude(round__assigned_at=None)
    if not active or rules_of(study).closed_at:
        return
    raters, sealed = [rater.user_id for rater in working_raters(study)], sealed_transcripts(study).count()
    for review in active:
        seen: list[object] = [raters]
        if review.judge and review.is_standing:
            given = Verdict.objects.filter(version=review.judge.version_id)
            verdicts = given.aggregate(count=Count("pk"), ids=Sum("pk"))
            seen += [review.judge.version_id, verdicts["count"], str(verdicts["ids"]), sealed]
        if (checked := content_hash(seen)) != review.checked:
            _apply(study, review, checked)


def _apply(study: Study, review: Review, checked: str) -> None:
    exploration, found, problem = None, np.array([], dtype=int), ""
    try:
        # Before the lock, which on SQLite keeps raters from saving.
        if (
            review.judge
            and review.is_standing
            and (exploration := explore(study, str(review.judge.version_id)))
        ):
            found = _found(exploration, review.selection)
    except InputError as error:
        problem = str(error)
    with locked(study):
        # Another process may have applied it, or stopped it, meanwhile.
        same = reviews_of(study).filter(pk=review.pk, checked=review.checked, stopped_at=review.stopped_at)
        version = exploration.version if exploration else review.version
        if not same.update(checked=checked, problem=problem, version=version):
            return
        if exploration is None:
            add_to_review(review.round, [])
            return
        dealt_with = [
            *review.round.transcripts.values_list("pk", flat=True),
            *review.passed_over.values_list("pk", flat=True),
        ]
        new = found[~exploration.catalogue.among(dealt_with)[found]]
        _add(review, exploration, new)
        if len(new):
            record(
                Action.CHANGED, f"the raters’ queues, by the standing rule of review {review.pk}", study=study
            )


def _found(exploration: Exploration, selection: Selection) -> Integers:
    """A rule waits for a transcript's verdict, even if its filters do not read it."""
    positions = sendable(exploration, selection)
    return positions[exploration.findings.answered[positions]]


def _add(review: Review, exploration: Exploration, positions: Integers) -> None:
    store_claims(review, exploration, positions)
    add_to_review(review.round, exploration.catalogue.sample.ids[positions].tolist())


def _require_open(study: Study) -> None:
    if rules_of(study).closed_at:
        raise InputError("Rating is closed in this study. Reopen it before sending anything for review.")
