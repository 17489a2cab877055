"""What an admin is told on sending transcripts for review."""

from analytics.reviews.outcomes import Result
from annotate.models import Assignment
from annotate.progress import caps_note
from annotate.rules import has_open_queue


def after_sending(result: Result) -> str:
    review, count = result.review, len(result.rows)
    study = review.round.study
    sentences = [f"Review {review.pk} has {count:,} transcript{'s' * (count != 1)}."]
    if review.is_standing:
        sentences.append("More are sent as the judge’s verdicts arrive.")
    if result.unfilled:
        sentences.append(f"Places that nobody can take: {result.unfilled:,}. Invite more clinicians.")
    waiting = study.assignments.filter(state=Assignment.State.OPEN)
    has_other_work = waiting.exclude(round__is_review=True).values("rater")
    if not has_open_queue(study) and waiting.exclude(rater__in=has_other_work).exists():
        sentences.append("Some raters have nothing else waiting, and may guess why these came.")
    return " ".join(sentences) + caps_note(study)
