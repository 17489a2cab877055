"""Which ratings and adjudications count. Every statistic gets the clinicians' side from here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import numpy as np
from django.db.models import Q, QuerySet

from annotate.decisions import Basis, CurrentDecision, EffectiveRating, current_decision, holds_answers
from annotate.models import Adjudication, Rating, Round
from annotate.rules import excluded_users
from studies.models import Study
from studies.rubrics.codes import UNANSWERED, padded, unpack_rows
from studies.rubrics.models import RubricVersion
from studies.transcripts.models import Purpose


def submitted_ratings(study: Study, version: RubricVersion | None = None) -> QuerySet[Rating]:
    """Every revision that answers the study's rubric, by default its current one, on a benchmark transcript."""
    return Rating.objects.filter(
        assignment__study=study,
        assignment__transcript__purpose=Purpose.BENCHMARK,
        rubric_version=version or study.rated_version_id,
        revision__isnull=False,
    )


def effective_ratings(
    study: Study,
    *,
    blind: bool = True,
    transcript_id: int | None = None,
    pilot: Round | None = None,
    with_unlisted: bool = False,
    with_reviews: bool = False,
) -> list[EffectiveRating]:
    """Each rater's last revision on each transcript, leaving out pilots, reviews and excluded raters.

    Reliability needs independent ratings, so by default this is the last revision from before the rater
    saw a verdict or another's answer. Scores take the last of all, with `blind=False`.
    With `pilot`, these are that round's ratings and no others, for its own figures.
    `with_unlisted` is for reading, adjudicating and exporting, and never for the gate or a public figure.
    `with_reviews` is for reading them, and never for a figure: a review's transcripts were not sampled.
    """
    ratings = submitted_ratings(study)
    if not with_unlisted:
        ratings = ratings.filter(assignment__transcript__unlisted=False)
    if blind:
        ratings = ratings.filter(blind=True)
    if transcript_id is not None:
        ratings = ratings.filter(assignment__transcript=transcript_id)
    latest = _last_revisions(study, ratings, pilot, with_reviews=with_reviews)
    return [rating for rating in latest if holds_answers(rating.packed)]


def review_ratings(study: Study) -> list[EffectiveRating]:
    """Those that count nowhere as yet, because only a review asked for them."""
    ratings = submitted_ratings(study).filter(assignment__round__is_review=True)
    latest = _last_revisions(study, ratings, None, with_reviews=True)
    return [rating for rating in latest if holds_answers(rating.packed)]


def fully_rated(study: Study, *, among: Round | None = None) -> set[int]:
    """The transcripts whose ratings, taken together, leave no scored question open.

    A rating that awaits a top-up, or was imported with blanks, would give a score on another scale.
    """
    ratings = submitted_ratings(study)
    if among:
        ratings = ratings.filter(assignment__transcript__rounds=among)
    counted = _last_revisions(study, ratings, None)
    cells = study.rubric.for_rows(rating.packed for rating in counted).cells
    codes = unpack_rows([padded(rating.packed, len(cells)) for rating in counted], len(cells))
    settled = codes[:, [cell.scores is not None for cell in cells]] != UNANSWERED
    ids, rows = np.unique([rating.transcript_id for rating in counted], return_inverse=True)
    by_anyone = np.zeros((len(ids), settled.shape[1]), dtype=bool)
    np.logical_or.at(by_anyone, rows, settled)
    return set(ids[by_anyone.all(axis=1)].tolist())


def by_transcript(ratings: Iterable[EffectiveRating]) -> dict[int, list[EffectiveRating]]:
    grouped = defaultdict(list)
    for rating in ratings:
        grouped[rating.transcript_id].append(rating)
    return grouped


def effective_adjudications(
    study: Study, *, pilot: Round | None = None, with_unlisted: bool = False
) -> dict[int, Adjudication]:
    """By transcript, each with only those of its rulings that still hold. They are not for saving."""
    effective = {}
    unlisted = Adjudication.objects.filter(transcript__study=study, transcript__unlisted=True)
    left_out = set() if with_unlisted else set(unlisted.values_list("transcript", flat=True))
    for pk, current in current_decisions(study, pilot=pilot).items():
        # Every ruling is out of date, or no rater has an answer left.
        is_void = not holds_answers(current.packed) and (current.lost_rulings or not current.is_rated)
        if not is_void and pk not in left_out:
            current.decision.packed = current.packed
            effective[pk] = current.decision
    return effective


def current_decisions(
    study: Study, *, pilot: Round | None = None, transcript_id: int | None = None
) -> dict[int, CurrentDecision]:
    """By transcript, the last decision that no new rating or correction has ended."""
    found = _current_decisions(
        study,
        pilot,
        study.rated_version,
        with_excluded=False,
        among=None if transcript_id is None else [transcript_id],
    )
    return {current.decision.transcript_id: current for current in found}


def recoverable_decisions(
    study: Study, pilot: Round | None, version: RubricVersion, among: Collection[int] | None = None
) -> dict[tuple[int, frozenset[int]], CurrentDecision]:
    """By transcript and assignments: those that are current, or would be with their excluded raters back."""
    found = _current_decisions(study, pilot, version, with_excluded=True, among=among)
    return {(each.decision.transcript_id, frozenset(each.basis.by_assignment)): each for each in found}


def _current_decisions(
    study: Study,
    pilot: Round | None,
    version: RubricVersion,
    *,
    with_excluded: bool,
    among: Collection[int] | None = None,
) -> Iterator[CurrentDecision]:
    """Oldest first. `with_excluded` counts an excluded rater's rating towards a decision that weighed it."""
    decisions = Adjudication.objects.filter(transcript__study=study, rubric_version=version).order_by("pk")
    ratings = submitted_ratings(study, version)
    if among is not None:
        decisions = decisions.filter(transcript__in=among)
        ratings = ratings.filter(assignment__transcript__in=among)
    if not decisions:
        return
    counted = by_transcript(_last_revisions(study, ratings, pilot))
    everyone = (
        by_transcript(_last_revisions(study, ratings, pilot, with_excluded=True)) if with_excluded else {}
    )
    for decision in decisions:
        panel = counted[decision.transcript_id]
        if with_excluded:
            weighed = Basis.read(decision.basis).by_assignment if decision.basis else {}
            panel = [
                rating
                for rating in everyone.get(decision.transcript_id, [])
                if rating in panel or rating.id in decision.rating_ids or rating.assignment_id in weighed
            ]
        if current := current_decision(decision, panel, version.rubric, median=study.median_consensus):
            yield current


def _last_revisions(
    study: Study,
    ratings: QuerySet[Rating],
    pilot: Round | None,
    *,
    with_excluded: bool = False,
    with_reviews: bool = False,
) -> list[EffectiveRating]:
    if not with_reviews:
        ratings = ratings.exclude(assignment__round__is_review=True)
    rows = (
        ratings.filter(Q(assignment__round=pilot) if pilot else ~Q(assignment__round__pilot=True))
        .exclude(assignment__rater__in=[] if with_excluded else excluded_users(study))
        .order_by("revision")
        .values_list(
            "pk",
            "assignment__transcript",
            "assignment__rater__username",
            "revision",
            "packed",
            "flagged",
            "assignment",
        )
    )
    return sorted({row[-1]: EffectiveRating._make(row) for row in rows}.values())


def reviewed_first(study: Study) -> set[int]:
    """Transcripts that were rated in a review, where admins can read the answers, before a sample took them."""
    return set(study.assignments.filter(rated_in_review=True).values_list("transcript", flat=True))
