"""Ratings from files: all of an import, or none of it."""

from collections import defaultdict

from django.utils import timezone

from annotate.imported_raters import accounts_for
from annotate.imported_reviews import join_reviews
from annotate.models import Answer, Assignment, Rating
from annotate.revisions import add_revision, given_answers, is_blind, latest_revision, outdate_open_pages
from annotate.rules import rules_of
from studies.accounts.models import User
from studies.bulk import insert_like
from studies.errors import InputError
from studies.files.notes import quoted
from studies.files.sources import Source
from studies.importing import ImportResult
from studies.lifecycle import locked
from studies.models import Study
from studies.rubrics.codes import pack
from studies.transcripts.answer_files import Sheet, honour_split, overlay, read_sheets
from studies.transcripts.models import Exposure
from studies.transcripts.turns import rubrics_for

BATCH = 500
# A transcript and a rater.
_Pair = tuple[int, int]


def import_ratings(
    study: Study, sources: list[Source], *, rater: str | None = None, revise: bool = False
) -> ImportResult:
    result = ImportResult()
    store_ratings(study, read_sheets(study, sources, result.notes, rater=rater), revise, result)
    return result


def store_ratings(study: Study, sheets: list[Sheet], revise: bool, result: ImportResult) -> None:
    if failed := next((sheet for sheet in sheets if sheet.failed), None):
        raise InputError(f"{failed.where}: only a judge's verdict can have the state 'failed'.")
    with locked(study):
        read_for = study.rated_version_id
        study.refresh_rubric()
        if study.rated_version_id != read_for:
            raise InputError("The rubric's questions were changed while the file was read. Import it again.")
        accounts = accounts_for(study, sheets, result.notes)
        earlier = set(study.assignments.filter(round=None).values_list("pk", flat=True))
        # In batches, because on SQLite every rater's save waits for this transaction.
        for start in range(0, len(sheets), BATCH):
            batch = [(sheet, accounts[sheet.rater]) for sheet in sheets[start : start + BATCH]]
            _store_batch(study, batch, revise, result)
        rated = {(sheet.transcript_id, accounts[sheet.rater].pk): sheet.review for sheet in sheets}
        join_reviews(study, rated, earlier, result.notes)
        _join_rounds(study, sheets, result)
        honour_split(study, sheets, result.notes)
        if (result.added or result.revised) and rules_of(study).closed_at:
            raise InputError("Rating is closed in this study. Reopen it before importing ratings.")


def _join_rounds(study: Study, sheets: list[Sheet], result: ImportResult) -> None:
    """A drawn round may be rated on paper, and a pilot must stay out of the figures however it was rated."""
    imported = {sheet.transcript_id for sheet in sheets}
    for drawn in study.rounds.filter(seed__isnull=False):
        drawn.adopt_loose_assignments()
        if drawn.pilot and (shared := imported.intersection(drawn.transcripts.values_list("pk", flat=True))):
            result.notes.append(
                f"Transcripts in the pilot {quoted(drawn.name)}, whose ratings no figure counts: {len(shared):,}."
            )


def _store_batch(study: Study, batch: list[tuple[Sheet, User]], revise: bool, result: ImportResult) -> None:
    stored = _stored_answers(study, {(sheet.transcript_id, rater.pk) for sheet, rater in batch})
    first: dict[_Pair, Sheet] = {}
    changed = []
    for sheet, rater in batch:
        pair = sheet.transcript_id, rater.pk
        if pair not in stored and pair not in first:
            first[pair] = sheet
        elif sheet.answers.items() <= stored.get(pair, {}).items():
            result.unchanged += 1
        else:
            changed.append((sheet, rater))
    _add_first_ratings(study, first)
    result.added += len(first)
    for sheet, rater in changed:
        store_sheet(study, sheet, rater, revise, result)


def _stored_answers(study: Study, pairs: set[_Pair]) -> dict[_Pair, dict[str, str]]:
    """The latest answers of each pair that has an assignment."""
    assigned = Assignment.objects.filter(transcript__in={transcript for transcript, _ in pairs})
    pair_of = {
        pk: (t, r) for pk, t, r in assigned.values_list("pk", "transcript", "rater") if (t, r) in pairs
    }
    submitted = Rating.objects.filter(
        assignment__in=pair_of, rubric_version=study.rated_version_id, revision__isnull=False
    )
    latest = dict(submitted.order_by("revision").values_list("assignment", "pk"))
    answers: dict[int | None, dict[str, str]] = defaultdict(dict)
    given = Answer.objects.filter(rating__in=latest.values())
    for rating, cell, value in given.values_list("rating", "cell", "value"):
        answers[rating][cell] = value
    return {pair: answers[latest.get(pk)] for pk, pair in pair_of.items()}


def _add_first_ratings(study: Study, sheets: dict[_Pair, Sheet]) -> None:
    """What `store_sheet` does for a rater with no assignment on the transcript, for many at once."""
    exposures = Exposure.objects.filter(transcript__in={transcript for transcript, _ in sheets})
    exposed, now = set(exposures.values_list("transcript", "user")), timezone.now()
    rubrics = rubrics_for(study.rubric, (transcript for transcript, _ in sheets))
    assignments = Assignment.objects.bulk_create(
        Assignment(study_id=study.pk, transcript_id=transcript, rater_id=rater, state=Assignment.State.DONE)
        for transcript, rater in sheets
    )
    ratings = Rating.objects.bulk_create(
        Rating(
            assignment_id=assignment.pk,
            rubric_version_id=study.rated_version_id,
            source=Rating.Source.FILE,
            blind=sheet.blind and pair not in exposed,
            packed=pack(sheet.codes(rubrics[sheet.transcript_id])),
            revision=1,
            submitted_at=now,
        )
        for assignment, (pair, sheet) in zip(assignments, sheets.items(), strict=True)
    )
    rows = (
        (rating.pk, cell, value)
        for rating, sheet in zip(ratings, sheets.values(), strict=True)
        for cell, value in sheet.answers.items()
    )
    insert_like(Answer(), ["rating_id", "cell", "value"], rows)


def store_sheet(study: Study, sheet: Sheet, rater: User, revise: bool, result: ImportResult) -> None:
    assignment, is_new = Assignment.objects.select_for_update().get_or_create(
        study=study, transcript_id=sheet.transcript_id, rater=rater, defaults={"state": Assignment.State.DONE}
    )
    previous = None if is_new else latest_revision(assignment, study.rated_version_id)
    stored = given_answers(previous) if previous else {}
    # By the file's name for them, so as not to say which random name an anonymised rater has.
    answers = overlay(sheet, stored, revise=revise, whose=sheet.rater or rater.username)
    result.count(stored if previous else None, answers)
    if previous and answers == stored:
        return
    rating = Rating(
        assignment=assignment,
        rubric_version=study.rated_version,
        source=Rating.Source.FILE,
        blind=sheet.blind and is_blind(assignment),
        note=previous.note if previous else "",
        flagged=bool(previous and previous.flagged),
    )
    evidence = {answer.cell: answer.evidence for answer in previous.answers.all()} if previous else {}
    add_revision(
        rating,
        [Answer(cell=cell, value=value, evidence=evidence.get(cell, [])) for cell, value in answers.items()],
    )
    if not is_new:
        assignment.state = Assignment.State.DONE
        outdate_open_pages(assignment)
