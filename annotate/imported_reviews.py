"""Keeps imported ratings that answer a review from passing for a sample."""

from collections.abc import Collection, Mapping

from annotate.models import Assignment
from studies.models import Study

IMPORTED = "Imported review ratings"


def join_reviews(
    study: Study, rated: Mapping[tuple[int, int], bool | None], earlier: Collection[int], notes: list[str]
) -> None:
    """`rated` is what the files say under `review_queue`, by transcript and rater.

    `earlier` are the assignments that were in no round before the import, and stay so. Files that say nothing
    answer a review if, samples apart, all of their transcripts are under review.
    """
    reviews = study.rounds.filter(is_review=True)
    under_review = set(reviews.exclude(transcripts=None).values_list("transcripts", flat=True))
    if not under_review and not any(rated.values()):
        return
    sampled = set(study.rounds.in_use().values_list("transcripts", flat=True))
    unstated = {transcript for (transcript, _), review in rated.items() if review is None} - sampled
    answers_review = unstated <= under_review
    joining, in_doubt = {}, 0
    for pk, transcript, rater in study.assignments.filter(round=None).values_list(
        "pk", "transcript", "rater"
    ):
        if pk in earlier or (transcript, rater) not in rated or transcript in sampled:
            continue
        stated = rated[transcript, rater]
        if stated or (stated is None and answers_review):
            joining[pk] = transcript
        in_doubt += stated is None and not answers_review and transcript in under_review
    if joining:
        imported = reviews.filter(raters_each=0).first() or study.rounds.create(
            name=IMPORTED, is_review=True, raters_each=0
        )
        imported.transcripts.add(*joining.values())
        Assignment.objects.filter(pk__in=joining).update(round=imported)
        notes.append(f"Ratings that answer a review, which no figure counts: {len(joining):,}.")
    if in_doubt:
        notes.append(
            f"Ratings of transcripts under review that were taken as ordinary ones, since the files hold others "
            f"too and have no `review_queue` column: {in_doubt:,}."
        )
