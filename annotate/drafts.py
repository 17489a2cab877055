"""Saving. A rater's work is either stored, or refused in a way that the page can recover from."""

import json
from dataclasses import dataclass, field

from django.db import DEFAULT_DB_ALIAS, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext, gettext_noop

from annotate.blind_views import bring_up_to_date
from annotate.changes import CellChange, Changes, check_answers, check_citation
from annotate.models import Assignment, Rating
from annotate.revisions import (
    copy_answers,
    given_answers,
    latest_revision,
)
from annotate.submitting import submit
from studies.errors import InputError
from studies.models import Study
from studies.rubrics.comparison import asks_the_same, unchanged_cells
from studies.rubrics.models import RubricVersion
from studies.sql import execute, rows_of
from studies.transcripts.answer_files import answers_of
from studies.transcripts.blinding import blind_view
from studies.transcripts.models import Purpose
from studies.transcripts.turns import rubric_for

ERASED = gettext_noop("This transcript has been erased, so it can no longer be read or rated.")
_DRAFT = """
    SELECT COALESCE(study.same_questions_as_id, study.rubric_version_id),
        draft.id, draft.note, draft.flagged, draft.seconds
    FROM studies_study study
    LEFT JOIN annotate_rating draft ON draft.assignment_id = %(assignment)s AND draft.revision IS NULL
        AND draft.rubric_version_id = COALESCE(study.same_questions_as_id, study.rubric_version_id)
    WHERE study.id = %(study)s
"""
_ANSWERS = (
    "INSERT INTO annotate_answer (rating_id, cell, value, evidence) VALUES {rows}"
    " ON CONFLICT (rating_id, cell) DO UPDATE SET value = EXCLUDED.value{evidence}"
)
_REST = "UPDATE annotate_rating SET note = %s, flagged = %s, seconds = %s WHERE id = %s"
_EDITED = "UPDATE annotate_assignment SET edits = %s, last_tab = %s, last_sequence = %s, touched_at = %s WHERE id = %s"
# Within the 999 values that any SQLite takes in a statement.
_ANSWERS_AT_ONCE = 200


class Conflict(Exception):
    """The rating was changed elsewhere since this page last knew it. Nothing was stored."""


class Erased(Conflict):
    """Nothing can ever be stored, so the page must stop trying."""


@dataclass(frozen=True)
class Saved:
    edits: int
    submitted: bool = False
    gaps: list[str] = field(default_factory=list)
    refusal: str = ""
    rubric_changed: bool = False


@transaction.atomic
def save(study: Study, assignments: QuerySet[Assignment], changes: Changes) -> Saved:
    """`assignments` selects the one to save to, and is how the caller says whose it must be."""
    assignment = assignments.select_for_update().get()
    draft = draft_of(study, assignment)
    is_submitted = draft is None and assignment.state == Assignment.State.DONE
    same_tab = bool(changes.tab) and changes.tab == assignment.last_tab
    # A request that was overtaken, or a submission whose reply was lost, has nothing new in it.
    is_repeat = is_submitted and changes.sequence == assignment.last_sequence
    if same_tab and (changes.sequence < assignment.last_sequence or is_repeat):
        return Saved(assignment.edits, submitted=is_submitted)
    is_untouched = changes.base == assignment.edits and not same_tab
    if is_submitted and is_untouched and _ends_a_top_up(study, assignment, changes):
        raise Conflict(
            gettext("The rubric changed again. This rating counts as submitted, and needs no top-up.")
        )
    if is_submitted and _submits_the_same(study, assignment, changes):
        return Saved(assignment.edits, submitted=True)
    is_stale = is_submitted or (changes.base != assignment.edits and not same_tab)
    if changes.overrule and assignment.transcript.erased_at:
        raise InputError(gettext(ERASED))
    if is_stale and not changes.overrule:
        if assignment.transcript.erased_at:
            raise Erased(gettext(ERASED))
        raise Conflict(
            gettext("This rating was submitted elsewhere.")
            if is_submitted
            else gettext("This rating was changed in another tab.")
        )
    if is_submitted:
        require_correctable(assignment)

    draft = draft or new_draft(study, assignment, changes.seconds)
    rubric_changed = _asked_otherwise(study, changes)
    answers = still_asked(study, changes) if rubric_changed else changes.answers
    check_answers(answers, rubric_for(study.rubric, assignment.transcript_id))
    _store_answers(assignment, draft, answers)
    _store_rest(draft, changes)
    assignment.edits += 1
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    execute(_EDITED, [assignment.edits, changes.tab, changes.sequence, now, assignment.pk])
    if not changes.submit or (rubric_changed and _has_unseen_answers(study, draft, changes)):
        return Saved(assignment.edits, rubric_changed=rubric_changed)
    gaps, refusal = submit(study, assignment, draft)
    return Saved(assignment.edits, not (gaps or refusal), gaps, refusal, rubric_changed)


def _ends_a_top_up(study: Study, assignment: Assignment, changes: Changes) -> bool:
    """Of a rating that is complete, though nothing was saved since the page was drawn."""
    return not changes.overrule and _asked_otherwise(study, changes) and not assignment.transcript.erased_at


def _has_unseen_answers(study: Study, draft: Rating, changes: Changes) -> bool:
    """Undoing an edit brings back answers to questions that the page does not show. They must be seen first."""
    rubric = rubric_for(study.rubric, draft.assignment.transcript_id)
    counted = answers_of(rubric, rubric.resolve(rubric.encode(given_answers(draft))))
    return bool(counted.keys() - rubric.keys_of(_unchanged_since(study, changes)))


def _submits_the_same(study: Study, assignment: Assignment, changes: Changes) -> bool:
    """A second click on Submit, from the page that has just submitted these very answers."""
    if not changes.submit or changes.tab != assignment.last_tab:
        return False
    last = latest_revision(assignment, study.rated_version_id)
    if last is None or changes.note not in (None, last.note) or changes.flagged not in (None, last.flagged):
        return False
    stored = {answer.cell: answer for answer in last.answers.all()}
    answers = changes.answers if changes.rubric == study.rubric_version_id else still_asked(study, changes)
    return all(
        key in stored
        and change.value == stored[key].value
        and (change.evidence is None or len(change.evidence) == len(stored[key].evidence))
        for key, change in answers.items()
    )


def require_correctable(assignment: Assignment) -> None:
    if assignment.transcript.purpose == Purpose.PRACTICE and not assignment.is_reference:
        raise InputError(gettext("A practice rating cannot be changed once its feedback has been shown."))


def draft_of(study: Study, assignment: Assignment) -> Rating | None:
    # The rubric may have changed while this request waited for its lock, so the database is asked.
    ((version, pk, note, flagged, seconds),) = rows_of(
        _DRAFT, {"study": study.pk, "assignment": assignment.pk}
    )
    if version != study.rated_version_id:
        study.refresh_rubric()
    if pk is None:
        return None
    known = {"id": pk, "assignment_id": assignment.pk, "rubric_version_id": version}
    known |= {"note": note, "flagged": bool(flagged), "seconds": seconds}
    draft = Rating.from_db(DEFAULT_DB_ALIAS, list(known), list(known.values()))
    draft.assignment = assignment
    return draft


def new_draft(study: Study, assignment: Assignment, seconds: int = 0) -> Rating:
    draft = Rating(assignment=assignment, rubric_version_id=study.rated_version_id, seconds=seconds)
    # An open assignment has no revision, which spares its first answer a query.
    is_open = assignment.state == Assignment.State.OPEN
    previous = None if is_open else latest_revision(assignment, study.rated_version_id)
    if previous:
        draft.note, draft.flagged = previous.note, previous.flagged
    draft.save()
    if previous:
        copy_answers(list(previous.answers.all()), draft)
    return draft


def _asked_otherwise(study: Study, changes: Changes) -> bool:
    """An edit that no rater can see, as of a name or a weight, must not interrupt them."""
    if changes.rubric == study.rubric_version_id:
        return False
    shown = RubricVersion.objects.filter(pk=changes.rubric).first()
    return not (shown and asks_the_same(shown.rubric, study.rubric))


def _unchanged_since(study: Study, changes: Changes) -> set[str]:
    shown = RubricVersion.objects.filter(pk=changes.rubric).first()
    return unchanged_cells(shown.rubric, study.rubric) if shown else set()


def still_asked(study: Study, changes: Changes) -> dict[str, CellChange]:
    kept = _unchanged_since(study, changes)
    cells = study.rubric.flat.cell
    on_turns = {name for name in kept if cells[name].item.per_turn}
    return {
        key: change
        for key, change in changes.answers.items()
        if key in kept or key.rpartition("@")[0] in on_turns
    }


def _store_answers(assignment: Assignment, draft: Rating, answers: dict[str, CellChange]) -> None:
    if citations := [citation for change in answers.values() for citation in change.evidence or []]:
        bring_up_to_date(citations, assignment)
        turns = blind_view(assignment.transcript)
        for citation in citations:
            check_citation(citation, turns)
    # A change that says nothing of evidence leaves what was cited alone.
    for has_evidence in (False, True):
        rows = [
            (draft.pk, key, change.value, _evidence_json(change))
            for key, change in answers.items()
            if (change.evidence is not None) == has_evidence
        ]
        evidence = ", evidence = EXCLUDED.evidence" if has_evidence else ""
        for start in range(0, len(rows), _ANSWERS_AT_ONCE):
            some = rows[start : start + _ANSWERS_AT_ONCE]
            sql = _ANSWERS.format(rows=", ".join(["(%s, %s, %s, %s)"] * len(some)), evidence=evidence)
            execute(sql, [value for row in some for value in row])


def _evidence_json(change: CellChange) -> str:
    return json.dumps([citation.model_dump(exclude_none=True) for citation in change.evidence or []])


def _store_rest(draft: Rating, changes: Changes) -> None:
    before = (draft.note, draft.flagged, draft.seconds)
    if changes.note is not None:
        draft.note = changes.note.replace("\0", "")
    if changes.flagged is not None:
        draft.flagged = changes.flagged
    draft.seconds = max(draft.seconds, changes.seconds)
    if (draft.note, draft.flagged, draft.seconds) != before:
        execute(_REST, [draft.note, draft.flagged, draft.seconds, draft.pk])
