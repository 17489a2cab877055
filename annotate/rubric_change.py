"""Moving a study to a new version of its rubric, keeping every answer that still holds."""

from dataclasses import dataclass

from annotate.answer_recovery import Recovery
from annotate.carrying_decisions import carry_decisions
from annotate.decisions import holds_answers
from annotate.models import Assignment, Rating
from annotate.revisions import add_revision, copy_answers
from studies.errors import InputError
from studies.lifecycle import locked
from studies.models import Study
from studies.rubrics.codes import unpack
from studies.rubrics.comparison import unchanged_cells
from studies.rubrics.library import store_rubric
from studies.rubrics.models import RubricVersion
from studies.rubrics.rubric import Rubric
from studies.transcripts.models import Purpose
from studies.transcripts.turns import rubrics_for


@dataclass(frozen=True)
class RubricChange:
    version: RubricVersion
    carried_over: int
    top_ups: int


def is_in_use(study: Study) -> bool:
    return study.assignments.filter(ratings__isnull=False).exists() or study.judge_versions.exists()


def change_rubric(
    study: Study, source: str, name: str = "rubric", *, based_on: int | None = None
) -> RubricChange:
    """`based_on` is the version that the editor started from, so that one admin cannot undo another's edit."""
    with locked(study):
        study.refresh_from_db(fields=["rubric_version"])
        old = study.rubric_version
        if based_on not in (None, old.pk):
            raise InputError(
                "The rubric was changed by someone else meanwhile. Copy your text, and start again."
            )
        # Holds back saves until their drafts have moved.
        assignments = list(study.assignments.select_for_update().order_by("pk"))
        new = store_rubric(source, name, previous=old if is_in_use(study) else old.previous)
        if new.hash == old.hash:
            raise InputError("This is the same rubric as the study has now.")
        kept = unchanged_cells(old.rubric, new.rubric)
        practice = set(study.transcripts.filter(purpose=Purpose.PRACTICE).values_list("pk", flat=True))
        erased = set(study.transcripts.exclude(erased_at=None).values_list("pk", flat=True))
        carried: dict[int, Rating] = {}
        recovery = Recovery(old, new, kept)
        carried_over = top_ups = 0
        rubrics = rubrics_for(new.rubric, (assignment.transcript_id for assignment in assignments))
        for assignment in assignments:
            rubric = rubrics[assignment.transcript_id]
            keys = rubric.keys_of(kept)
            if latest := _carry_over(assignment, old, new, keys, recovery):
                carried[assignment.pk] = latest
                carried_over += holds_answers(latest.packed)
                is_drill = assignment.transcript_id in practice and not assignment.is_reference
                if not is_drill and assignment.transcript_id not in erased:
                    top_ups += _ask_for_top_up(assignment, latest, rubric, keys)
        carry_decisions(study, new, [(old, kept), *recovery.sources], carried)
        study.rubric_version = new
        study.save(update_fields=["rubric_version"])
    return RubricChange(new, carried_over, top_ups)


def _carry_over(
    assignment: Assignment, old: RubricVersion, new: RubricVersion, kept: set[str], recovery: Recovery
) -> Rating | None:
    """Copies the draft, the last revision and, if that was not blind, the last one that was."""
    ratings = list(assignment.ratings.filter(rubric_version=old).order_by("revision"))
    submitted = [rating for rating in ratings if rating.revision]
    last_blind = [rating for rating in submitted if rating.blind][-1:]
    drafts = [rating for rating in ratings if not rating.revision]
    latest = None
    for rating in dict.fromkeys([*last_blind, *submitted[-1:], *drafts]):
        answers = [answer for answer in rating.answers.all() if answer.cell in kept]
        answers += recovery.answers_for(rating)
        copy = Rating(assignment=assignment, rubric_version=new, note=rating.note, flagged=rating.flagged)
        if rating.revision:
            copy.source, copy.blind = Rating.Source.CARRIED_OVER, rating.blind
            add_revision(copy, answers)
            latest = copy
        else:
            copy.seconds = rating.seconds
            copy.save()
            copy_answers(answers, copy)
    return latest


def _ask_for_top_up(assignment: Assignment, latest: Rating, rubric: Rubric, kept: set[str]) -> bool:
    gaps = {cell.key for cell in rubric.gaps(unpack(latest.packed))}
    # A gap that an imported rating always had is not this change's doing.
    needed = bool(gaps - kept or (gaps and assignment.state == Assignment.State.TOP_UP))
    assignment.state = Assignment.State.TOP_UP if needed else Assignment.State.DONE
    assignment.save(update_fields=["state"])
    return needed
