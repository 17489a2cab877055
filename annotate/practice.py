"""Practice transcripts: reference answers, feedback and the qualifying mark. No statistic sees any of it."""

from dataclasses import dataclass
from statistics import fmean

from django.db.models import Q, QuerySet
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
from studies.transcripts.imports import require_not_undone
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
        require_not_undone(study, (sheet.transcript_id for sheet in sheets))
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
    return _compare(study, own.packed, reference.packed) if own and reference else []


def _compare(study: Study, own: str, reference: str) -> list[PracticeResult]:
    cells = study.rubric.for_width(len(own)).cells
    return [
        PracticeResult(cell, given, expected)
        for cell, given, expected in zip(cells, unpack(own), unpack(reference), strict=True)
        if expected not in (GATED_OFF, UNANSWERED, NO_TURN) and given != UNANSWERED
    ]


def practice_mark(study: Study, user: User) -> float | None:
    return practice_marks(study, user).get(user.pk)


def practice_marks(study: Study, only: User | None = None) -> dict[int, float]:
    """By rater: the share of reference answers matched, over all of their practice.

    A per-turn question counts once in a transcript, or its turns would outweigh every other question.
    """
    done = Q(state=Assignment.State.DONE) & (Q(rater=only) if only else Q())
    practice = study.transcripts.filter(purpose=Purpose.PRACTICE)
    work = study.assignments.filter(done | Q(is_reference=True), transcript__in=practice)
    revisions = Rating.objects.filter(
        assignment__in=work, rubric_version=study.rated_version_id, revision__isnull=False
    ).order_by("revision")
    references, latest = {}, {}
    for rater, transcript, is_reference, packed in revisions.values_list(
        "assignment__rater", "assignment__transcript", "assignment__is_reference", "packed"
    ):
        if is_reference:
            references[transcript] = packed
        else:
            latest[rater, transcript] = packed
    outcomes: dict[int, dict[tuple[int, str], list[bool]]] = {}
    for (rater, transcript), packed in latest.items():
        for each in _compare(study, packed, references[transcript]) if transcript in references else []:
            outcomes.setdefault(rater, {}).setdefault((transcript, each.cell.name), []).append(each.matches)
    return {rater: fmean(map(fmean, own.values())) for rater, own in outcomes.items()}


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
