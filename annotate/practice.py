"""Practice transcripts: reference answers, feedback and the qualifying mark. No statistic sees any of it."""

from dataclasses import dataclass
from statistics import fmean

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext

from annotate.importing import store_sheet
from annotate.models import Assignment, PanelRules, Rating
from annotate.revisions import given_answers, latest_revision
from studies.accounts.models import User
from studies.errors import InputError
from studies.files.sources import Source
from studies.importing import ImportResult
from studies.lifecycle import locked
from studies.models import Study
from studies.rubrics.codes import GATED_OFF, NO_TURN, UNANSWERED, unpack
from studies.rubrics.rubric import Cell
from studies.transcripts.answer_files import Sheet, read_sheets
from studies.transcripts.models import Purpose, Transcript


@dataclass(frozen=True)
class PracticeResult:
    cell: Cell
    given: int
    expected: int

    @property
    def matches(self) -> bool:
        return self.given == self.expected


def ready_for_practice(study: Study) -> QuerySet[Transcript]:
    references = study.assignments.filter(is_reference=True, state=Assignment.State.DONE)
    return study.transcripts.filter(
        purpose=Purpose.PRACTICE, erased_at=None, pk__in=references.values("transcript")
    )


def unfinished_practice(study: Study, user: User) -> QuerySet[Assignment]:
    """What a rater was shown and did not submit. A mark on the rest would be a mark on what they chose."""
    given = study.assignments.filter(rater=user, is_reference=False, transcript__in=ready_for_practice(study))
    return given.exclude(state=Assignment.State.DONE)


def reference_for(study: Study, transcript_id: int) -> Rating | None:
    reference = study.assignments.filter(transcript=transcript_id, is_reference=True).first()
    return latest_revision(reference, study.rated_version_id) if reference else None


def take_reference(study: Study, transcript: Transcript, author: User) -> Assignment:
    """Makes this person's rating of a practice transcript its reference."""
    with locked(study):
        transcript.assignments.filter(is_reference=True).exclude(rater=author).update(is_reference=False)
        return transcript.assignments.update_or_create(
            study=study, rater=author, defaults={"is_reference": True}
        )[0]


def lost_with_reference(study: Study, transcript: Transcript, author: User) -> list[str]:
    """What `take_reference` would undo."""
    current = transcript.assignments.filter(is_reference=True).exclude(rater=author).first()
    rating = current and current.ratings.filter(rubric_version=study.rated_version_id).order_by("pk").last()
    if not current or not rating:
        return []
    losses = [
        f"The reference’s answers ({len(given_answers(rating))}), with its evidence and note, stop being used."
    ]
    if current.state == Assignment.State.DONE:
        losses.append(
            "Raters get no practice or feedback on this transcript until your answers are submitted."
        )
    marked = transcript.assignments.filter(is_reference=False, state=Assignment.State.DONE).exclude(
        rater=author
    )
    if count := marked.count():
        losses.append(f"Raters whose practice mark will be worked out again, against your answers: {count}.")
    return losses


def import_references(study: Study, sources: list[Source], *, revise: bool = False) -> ImportResult:
    result = ImportResult()
    store_references(study, read_sheets(study, sources, result.notes, needs_rater=False), revise, result)
    return result


def store_references(study: Study, sheets: list[Sheet], revise: bool, result: ImportResult) -> None:
    with locked(study):
        # The space keeps this name from ever being a person's.
        author = User.objects.filter(username="reference answers").first() or User.objects.create_user(
            "reference answers"
        )
        for sheet in sheets:
            transcript = study.transcripts.get(pk=sheet.transcript_id)
            if transcript.purpose != Purpose.PRACTICE:
                raise InputError(f"{sheet.where}: {transcript.key!r} is not a practice transcript.")
            take_reference(study, transcript, author)
            store_sheet(study, sheet, author, revise, result)


def compare_with_reference(study: Study, assignment: Assignment) -> list[PracticeResult]:
    """Over the questions that the reference answers. One that the rater's own answers hid is a miss."""
    own = latest_revision(assignment, study.rated_version_id)
    reference = reference_for(study, assignment.transcript_id)
    if not own or not reference:
        return []
    return [
        PracticeResult(cell, given, expected)
        for cell, given, expected in zip(
            study.rubric.for_width(len(own.packed)).cells,
            unpack(own.packed),
            unpack(reference.packed),
            strict=True,
        )
        if expected not in (GATED_OFF, UNANSWERED, NO_TURN) and given != UNANSWERED
    ]


def practice_mark(study: Study, user: User) -> float | None:
    """The share of reference answers matched, over all of the rater's practice.

    A per-turn question counts once in a transcript, or its turns would outweigh every other question.
    """
    done = study.assignments.filter(
        rater=user, transcript__purpose=Purpose.PRACTICE, is_reference=False, state=Assignment.State.DONE
    )
    outcomes: dict[tuple[int, str], list[bool]] = {}
    for assignment in done:
        for each in compare_with_reference(study, assignment):
            outcomes.setdefault((assignment.pk, each.cell.name), []).append(each.matches)
    return fmean(map(fmean, outcomes.values())) if outcomes else None


def qualify(study: Study, rules: PanelRules, user: User) -> str:
    """Records that they have met the qualifying mark, or says why they have not."""
    if left := unfinished_practice(study, user).count():
        return gettext(
            "This study asks for a mark over all of your practice, and you have %(left)d left to rate. "
            "Open what is left below, or ask the study’s admin to let you start without it."
        ) % {"left": left}
    mark = practice_mark(study, user)
    if mark is None or round(100 * mark, 9) < (rules.qualifying_mark or 0):
        so_far = (
            gettext("You have no practice mark yet, and this study asks for %(needed)s%%.")
            if mark is None
            else gettext("Your practice mark is %(mark)s, and this study asks for %(needed)s%%.")
        ) % {"mark": f"{mark or 0:.1%}", "needed": rules.qualifying_mark}
        way_on = gettext("The study’s admin can go through it with you, add more practice, or let you start.")
        return f"{so_far} {way_on}"
    study.raters.update_or_create(user=user, defaults={"qualified_at": timezone.now()})
    return ""
