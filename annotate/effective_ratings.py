"""Which ratings and adjudications count. Every statistic gets the clinicians' side from here."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Q, QuerySet

from annotate.models import Adjudication, Rating, Round
from annotate.rules import excluded_users
from studies.models import Study
from studies.rubrics.codes import GATED_OFF, UNANSWERED, pack
from studies.transcripts.models import Purpose

_NO_ANSWER = pack([UNANSWERED, GATED_OFF])


class EffectiveRating(NamedTuple):
    id: int
    transcript_id: int
    rater: str
    revision: int
    packed: str
    flagged: bool


def submitted_ratings(study: Study) -> QuerySet[Rating]:
    """Every revision that answers the study's current rubric on a benchmark transcript."""
    return Rating.objects.filter(
        assignment__study=study,
        assignment__transcript__purpose=Purpose.BENCHMARK,
        rubric_version=study.rubric_version_id,
        revision__isnull=False,
    )


def effective_ratings(
    study: Study, *, blind: bool = True, transcript_id: int | None = None, pilot: Round | None = None
) -> list[EffectiveRating]:
    """Each rater's last revision on each transcript, leaving out pilots and excluded raters.

    Reliability needs independent ratings, so by default this is the last revision from before the rater
    saw a verdict or another's answer. Scores take the last of all, with `blind=False`.
    With `pilot`, these are that round's ratings and no others, for its own figures.
    """
    ratings = submitted_ratings(study).exclude(assignment__rater__in=excluded_users(study))
    ratings = ratings.filter(Q(assignment__round=pilot) if pilot else ~Q(assignment__round__pilot=True))
    if blind:
        ratings = ratings.filter(blind=True)
    if transcript_id is not None:
        ratings = ratings.filter(assignment__transcript=transcript_id)
    rows = ratings.order_by("revision").values_list(
        "pk", "assignment__transcript", "assignment__rater__username", "revision", "packed", "flagged"
    )
    latest = {(row[1], row[2]): EffectiveRating._make(row) for row in rows}
    return sorted(rating for rating in latest.values() if holds_answers(rating.packed))


def holds_answers(packed: str) -> bool:
    """False of a rating from which a change to the rubric took every answer, until its top-up."""
    return bool(packed.strip(_NO_ANSWER))


def rating_ids_by_transcript(ratings: Iterable[EffectiveRating]) -> dict[int, list[int]]:
    ids = defaultdict(list)
    for rating in sorted(ratings):
        ids[rating.transcript_id].append(rating.id)
    return ids


def effective_adjudications(study: Study, *, pilot: Round | None = None) -> dict[int, Adjudication]:
    """By transcript. A decision is out of date once any rating of its transcript is added or revised."""
    decisions = list(
        Adjudication.objects.filter(transcript__study=study, rubric_version=study.rubric_version_id).order_by(
            "pk"
        )
    )
    current = (
        rating_ids_by_transcript(effective_ratings(study, blind=False, pilot=pilot)) if decisions else {}
    )
    return {
        decision.transcript_id: decision
        for decision in decisions
        if decision.rating_ids == current.get(decision.transcript_id)
    }
