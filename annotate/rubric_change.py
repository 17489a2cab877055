"""Moving a study to a new version of its rubric, keeping every answer that still holds."""

from dataclasses import dataclass
from functools import partial

from annotate.carrying import HiddenCopies, carry
from annotate.carrying_plan import CarryingPlan
from annotate.decisions import holds_answers
from annotate.holding_saves import hold_all_saves
from annotate.models import Assignment, Rating
from annotate.rating_writers import is_worth_hiding
from studies.errors import InputError
from studies.hidden import prepared_and_locked
from studies.models import Study
from studies.rubrics.comparison import asks_the_same
from studies.rubrics.library import store_parsed
from studies.rubrics.models import RubricVersion
from studies.rubrics.parsing import parse_rubric

_CHANGED_MEANWHILE = "The rubric was changed by someone else meanwhile. Copy your text, and start again."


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
    study.refresh_rubric()
    old = study.rubric_version
    if based_on not in (None, old.pk):
        raise InputError(_CHANGED_MEANWHILE)
    rubric = parse_rubric(source, name)
    if rubric.hash == old.hash:
        raise InputError("This is the same rubric as the study has now.")
    plan = None if asks_the_same(old.rubric, rubric) else CarryingPlan(study, rubric)
    ratings = Rating.objects.filter(assignment__study=study, rubric_version=study.rated_version_id)
    prepare = partial(HiddenCopies, plan) if plan and is_worth_hiding(ratings.count()) else None
    with prepared_and_locked(study, prepare) as prepared:
        study.refresh_rubric()
        if study.rubric_version_id != old.pk:
            raise InputError(_CHANGED_MEANWHILE)
        if not prepared:
            # Until their drafts have moved, or until it is known that there are none.
            hold_all_saves(study)
        in_use = is_in_use(study)
        new = store_parsed(rubric, source, previous=old if in_use else old.previous)
        if prepared:
            prepared.carry(new)
        elif plan:
            carry(plan, new)
        study.same_questions_as_id = study.rated_version_id if in_use and not plan else None
        study.rubric_version = new
        study.save(update_fields=["rubric_version", "same_questions_as"])
    return _change_to(study)


def _change_to(study: Study) -> RubricChange:
    ratings = Rating.objects.filter(
        assignment__study=study, rubric_version=study.rated_version_id, revision__isnull=False
    )
    last = dict(ratings.order_by("revision").values_list("assignment", "packed"))
    waiting = study.assignments.filter(state=Assignment.State.TOP_UP, transcript__erased_at=None)
    return RubricChange(study.rubric_version, sum(map(holds_answers, last.values())), waiting.count())
