"""Which ratings and adjudications count. Every statistic gets the clinicians' side from here."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q, QuerySet

from annotate.decisions import Basis, EffectiveRating, Standing, holds_answers, standing_of
from annotate.models import Adjudication, Rating, Round
from annotate.rules import excluded_users
from studies.models import Study
from studies.rubrics.models import RubricVersion
from studies.transcripts.models import Purpose


def submitted_ratings(study: Study, version: RubricVersion | None = None) -> QuerySet[Rating]:
    """Every revision that answers the study's rubric, by default its current one, on a benchmark transcript."""
    return Rating.objects.filter(
        assignment__study=study,
        assignment__transcript__purpose=Purpose.BENCHMARK,
        rubric_version=version or study.rubric_version_id,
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
    ratings = submitted_ratings(study)
    if blind:
        ratings = ratings.filter(blind=True)
    if transcript_id is not None:
        ratings = ratings.filter(assignment__transcript=transcript_id)
    return [rating for rating in _last_revisions(study, ratings, pilot) if holds_answers(rating.packed)]


def by_transcript(ratings: Iterable[EffectiveRating]) -> dict[int, list[EffectiveRating]]:
    grouped = defaultdict(list)
    for rating in ratings:
        grouped[rating.transcript_id].append(rating)
    return grouped


def effective_adjudications(study: Study, *, pilot: Round | None = None) -> dict[int, Adjudication]:
    """By transcript, each with only those of its rulings that still stand. They are not for saving."""
    effective = {}
    for pk, standing in standing_decisions(study, pilot=pilot).items():
        # Every ruling has lapsed, or no rater has an answer left.
        is_void = not holds_answers(standing.packed) and (standing.lost_rulings or not standing.is_rated)
        if not is_void:
            standing.decision.packed = standing.packed
            effective[pk] = standing.decision
    return effective


def standing_decisions(study: Study, *, pilot: Round | None = None) -> dict[int, Standing]:
    """By transcript, the last decision that no new rating or correction has ended."""
    version = study.rubric_version
    decisions = Adjudication.objects.filter(transcript__study=study, rubric_version=version).order_by("pk")
    if not decisions:
        return {}
    latest = by_transcript(_last_revisions(study, submitted_ratings(study, version), pilot))
    found = (
        standing_of(decision, latest[decision.transcript_id], version.rubric, median=study.median_consensus)
        for decision in decisions
    )
    return {standing.decision.transcript_id: standing for standing in found if standing}


def recoverable_decisions(
    study: Study, pilot: Round | None, version: RubricVersion
) -> dict[tuple[int, frozenset[int]], Standing]:
    """By transcript and assignments: those that stand, or would if their excluded raters were included again."""
    ratings = submitted_ratings(study, version)
    counted = {rating.id for rating in _last_revisions(study, ratings, pilot)}
    latest = by_transcript(_last_revisions(study, ratings, pilot, with_excluded=True))
    found = {}
    for decision in Adjudication.objects.filter(transcript__study=study, rubric_version=version).order_by(
        "pk"
    ):
        weighed = Basis.read(decision.basis).by_assignment if decision.basis else {}
        panel = [
            rating
            for rating in latest[decision.transcript_id]
            if rating.id in counted or rating.id in decision.rating_ids or rating.assignment_id in weighed
        ]
        if standing := standing_of(decision, panel, version.rubric, median=study.median_consensus):
            found[decision.transcript_id, frozenset(standing.basis.by_assignment)] = standing
    return found


def _last_revisions(
    study: Study, ratings: QuerySet[Rating], pilot: Round | None, *, with_excluded: bool = False
) -> list[EffectiveRating]:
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
