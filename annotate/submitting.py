"""Making a draft count, if it is whole and the study is taking ratings."""

from django.db.models import Exists
from django.utils.translation import gettext, gettext_noop

from annotate.models import Assignment, PanelRules, Rating
from annotate.practice import qualify
from annotate.revisions import (
    is_blind,
    lock,
)
from studies.activity.models import Action
from studies.activity.recording import record
from studies.models import Study
from studies.transcripts.models import Purpose
from studies.transcripts.turns import rubric_for

CLOSED = gettext_noop("Rating is closed in this study. Your answers are saved as a draft, and do not count.")
UNQUALIFIED = gettext_noop(
    "This study asks for a qualifying mark in practice first. Your answers are saved as a draft, and do not count. "
    "Choose “Take a break”, and then “Rate the next transcript”, to see what is needed."
)


def submit(study: Study, assignment: Assignment, draft: Rating) -> tuple[list[str], str]:
    """Returns the cells that lack an answer, and any other reason for refusing. With neither, it is submitted."""
    given = draft.answers.exclude(value="").values_list("cell", "value")
    answers, rubric = dict(given), rubric_for(study.rubric, assignment.transcript_id)
    if gaps := rubric.gaps(rubric.encode(answers)):
        return [cell.key for cell in gaps], ""
    if refusal := _why_not_now(study, assignment):
        return [], refusal
    draft.blind, draft.rubric_version = is_blind(assignment), study.rated_version
    lock(draft, answers)
    assignment.state = Assignment.State.DONE
    assignment.done_at = assignment.done_at or draft.submitted_at
    assignment.save(update_fields=["state", "done_at"])
    links = {"study": study, "actor_id": assignment.rater_id, "transcript_id": assignment.transcript_id}
    record(Action.RATED, f"revision {draft.revision} of", **links)
    return [], ""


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
