"""Reopening a submitted rating, and what dropping a draft would lose."""

from django.db import transaction
from django.utils.translation import gettext

from annotate.drafts import draft_of, new_draft, require_correctable
from annotate.models import Assignment
from annotate.revisions import (
    given_answers,
    latest_revision,
    outdate_open_pages,
)
from annotate.rules import rules_of
from studies.errors import InputError
from studies.models import Study


@transaction.atomic
def start_correction(study: Study, assignment: Assignment) -> None:
    """Opens a draft from the last revision, which goes on counting until the draft is submitted."""
    assignment.refresh_from_db(from_queryset=Assignment.objects.select_for_update())
    if rules_of(study).closed_at:
        raise InputError(gettext("Rating is closed in this study."))
    require_correctable(assignment)
    if draft_of(study, assignment) is None:
        new_draft(study, assignment)
        outdate_open_pages(assignment)


@transaction.atomic
def discard_correction(study: Study, assignment: Assignment) -> None:
    assignment.refresh_from_db(from_queryset=Assignment.objects.select_for_update())
    if assignment.state == Assignment.State.DONE and draft_of(study, assignment):
        # Those of earlier versions too, or undoing an edit would bring their answers back.
        assignment.ratings.filter(revision=None).delete()
        outdate_open_pages(assignment)


def unsubmitted_work(study: Study, assignment: Assignment) -> list[str]:
    """What the draft holds that no revision does, in words."""
    draft = draft_of(study, assignment)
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
