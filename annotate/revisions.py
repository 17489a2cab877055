"""Turning a rating into the next revision."""

from django.db.models import Max
from django.utils import timezone

from annotate.models import Answer, Assignment, Rating
from studies.rubrics.codes import pack
from studies.transcripts.models import Exposure
from studies.transcripts.turns import rubric_for


def latest_revision(assignment: Assignment, rubric_version_id: int) -> Rating | None:
    submitted = assignment.ratings.filter(rubric_version=rubric_version_id, revision__isnull=False)
    return submitted.order_by("revision").last()


def given_answers(rating: Rating) -> dict[str, str]:
    return {answer.cell: answer.value for answer in rating.answers.all() if answer.value}


def is_blind(assignment: Assignment) -> bool:
    return not Exposure.objects.filter(transcript=assignment.transcript_id, user=assignment.rater_id).exists()


def copy_answers(answers: list[Answer], rating: Rating) -> None:
    Answer.objects.bulk_create(
        Answer(rating=rating, cell=answer.cell, value=answer.value, evidence=answer.evidence)
        for answer in answers
    )


def lock(rating: Rating, answers: dict[str, str]) -> None:
    rubric = rubric_for(rating.rubric_version.rubric, rating.assignment.transcript_id)
    rating.packed = pack(rubric.resolve(rubric.encode(answers)))
    rating.revision = (rating.assignment.ratings.aggregate(last=Max("revision"))["last"] or 0) + 1
    rating.submitted_at = timezone.now()
    rating.save()


def outdate_open_pages(assignment: Assignment) -> None:
    assignment.edits, assignment.last_tab = assignment.edits + 1, ""
    assignment.save(update_fields=["edits", "last_tab", "state"])
