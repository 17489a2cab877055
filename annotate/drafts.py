"""Saving and submitting. A rater's work is either stored, or refused in a way that the page can recover from."""

from dataclasses import dataclass, field, replace

from django.db import transaction
from django.db.models import Exists, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext, gettext_noop

from annotate.blind_views import bring_up_to_date
from annotate.changes import CellChange, Changes, check_answers, check_citation
from annotate.models import Answer, Assignment, PanelRules, Rating
from annotate.practice import qualify
from annotate.revisions import (
    copy_answers,
    given_answers,
    is_blind,
    latest_revision,
    lock,
    outdate_open_pages,
)
from annotate.rules import rules_of
from studies.activity.models import Action
from studies.activity.recording import record
from studies.errors import InputError
from studies.models import Study
from studies.rubrics.comparison import unchanged_cells
from studies.rubrics.models import RubricVersion
from studies.transcripts.blinding import blind_view
from studies.transcripts.models import Purpose
from studies.transcripts.turns import rubric_for

ERASED = gettext_noop("This transcript has been erased, so it can no longer be read or rated.")
CLOSED = gettext_noop("Rating is closed in this study. Your answers are saved as a draft, and do not count.")
UNQUALIFIED = gettext_noop(
    "This study asks for a qualifying mark in practice first. Your answers are saved as a draft, and do not count. "
    "Choose “Take a break”, and then “Rate the next transcript”, to see what is needed."
)
_RATED_VERSION = Coalesce("same_questions_as", "rubric_version")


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
    draft = _draft(study, assignment)
    is_submitted = draft is None and assignment.state == Assignment.State.DONE
    same_tab = bool(changes.tab) and changes.tab == assignment.last_tab
    # A request that was overtaken, or a submission whose reply was lost, has nothing new in it.
    is_repeat = is_submitted and changes.sequence == assignment.last_sequence
    if same_tab and (changes.sequence < assignment.last_sequence or is_repeat):
        return Saved(assignment.edits, submitted=is_submitted)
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
        _require_correctable(assignment)

    draft = draft or _new_draft(study, assignment, changes.seconds)
    rubric_changed = changes.rubric != study.rubric_version_id
    answers = still_asked(study, changes) if rubric_changed else changes.answers
    check_answers(answers, rubric_for(study.rubric, assignment.transcript_id))
    _store_answers(assignment, draft, answers)
    _store_rest(draft, changes)
    assignment.edits += 1
    assignment.last_tab, assignment.last_sequence = changes.tab, changes.sequence
    assignment.touched_at = timezone.now()
    assignment.save(update_fields=["edits", "last_tab", "last_sequence", "touched_at"])
    saved = _submit(study, assignment, draft) if changes.submit else Saved(assignment.edits)
    return replace(saved, rubric_changed=rubric_changed)


@transaction.atomic
def start_correction(study: Study, assignment: Assignment) -> None:
    """Opens a draft from the last revision, which goes on counting until the draft is submitted."""
    assignment.refresh_from_db(from_queryset=Assignment.objects.select_for_update())
    if rules_of(study).closed_at:
        raise InputError(gettext("Rating is closed in this study."))
    _require_correctable(assignment)
    if _draft(study, assignment) is None:
        _new_draft(study, assignment)
        outdate_open_pages(assignment)


@transaction.atomic
def discard_correction(study: Study, assignment: Assignment) -> None:
    assignment.refresh_from_db(from_queryset=Assignment.objects.select_for_update())
    if assignment.state == Assignment.State.DONE and (draft := _draft(study, assignment)):
        draft.delete()
        outdate_open_pages(assignment)


def unsubmitted_work(study: Study, assignment: Assignment) -> list[str]:
    """What the draft holds that no revision does, in words."""
    draft = _draft(study, assignment)
    if draft is None:
        return []
    last = latest_revision(assignment, study.rated_version_id)
    answers = given_answers(draft).items() - (given_answers(last) if last else {}).items()
    found = [
        (
            answers,
            gettext("Your %(count)d new answers will not be submitted.") % {"count": len(answers)}
            if len(answers) > 1
            else gettext("Your new answer will not be submitted."),
        ),
        (
            draft.note and draft.note != (last.note if last else ""),
            gettext("Your note will not be submitted."),
        ),
        (draft.flagged and not (last and last.flagged), gettext("Your flag will not be submitted.")),
    ]
    return [what for is_there, what in found if is_there]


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


def _require_correctable(assignment: Assignment) -> None:
    if assignment.transcript.purpose == Purpose.PRACTICE and not assignment.is_reference:
        raise InputError(gettext("A practice rating cannot be changed once its feedback has been shown."))


def _draft(study: Study, assignment: Assignment) -> Rating | None:
    # The rubric may have changed while this request waited for its lock, so the database is asked.
    current = Study.objects.filter(pk=study.pk).values_list(_RATED_VERSION, flat=True)
    draft = assignment.ratings.filter(revision=None, rubric_version=Subquery(current)).first()
    if (draft.rubric_version_id if draft else current.get()) != study.rated_version_id:
        study.refresh_rubric()
    return draft


def _new_draft(study: Study, assignment: Assignment, seconds: int = 0) -> Rating:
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


def still_asked(study: Study, changes: Changes) -> dict[str, CellChange]:
    shown = RubricVersion.objects.filter(pk=changes.rubric).first()
    kept = unchanged_cells(shown.rubric, study.rubric) if shown else set()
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
            Answer(
                rating=draft,
                cell=key,
                value=change.value,
                evidence=[citation.model_dump(exclude_none=True) for citation in change.evidence or []],
            )
            for key, change in answers.items()
            if (change.evidence is not None) == has_evidence
        ]
        fields = ["value", "evidence"] if has_evidence else ["value"]
        Answer.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["rating", "cell"], update_fields=fields
        )


def _store_rest(draft: Rating, changes: Changes) -> None:
    before = (draft.note, draft.flagged, draft.seconds)
    if changes.note is not None:
        draft.note = changes.note.replace("\0", "")
    if changes.flagged is not None:
        draft.flagged = changes.flagged
    draft.seconds = max(draft.seconds, changes.seconds)
    if (draft.note, draft.flagged, draft.seconds) != before:
        draft.save(update_fields=["note", "flagged", "seconds"])


def _why_not_now(study: Study, assignment: Assignment) -> str:
    qualified = study.raters.filter(user=assignment.rater_id, qualified_at__isnull=False)
    rules = PanelRules.objects.filter(study=study).annotate(qualified=Exists(qualified)).first()
    if rules and rules.closed_at:
        return gettext(CLOSED)
    if (
        not rules
        or not rules.qualifying_mark
        or rules.qualified
        or assignment.transcript.purpose != Purpose.BENCHMARK
    ):
        return ""
    return gettext(UNQUALIFIED) if qualify(study, rules, assignment.rater) else ""


def _submit(study: Study, assignment: Assignment, draft: Rating) -> Saved:
    answers, rubric = given_answers(draft), rubric_for(study.rubric, assignment.transcript_id)
    if gaps := rubric.gaps(rubric.encode(answers)):
        return Saved(assignment.edits, gaps=[cell.key for cell in gaps])
    if refusal := _why_not_now(study, assignment):
        return Saved(assignment.edits, refusal=refusal)
    draft.blind, draft.rubric_version = is_blind(assignment), study.rated_version
    lock(draft, answers)
    assignment.state = Assignment.State.DONE
    assignment.done_at = assignment.done_at or draft.submitted_at
    assignment.save(update_fields=["state", "done_at"])
    links = {"study": study, "actor_id": assignment.rater_id, "transcript_id": assignment.transcript_id}
    record(Action.RATED, f"revision {draft.revision} of", **links)
    return Saved(assignment.edits, submitted=True)
