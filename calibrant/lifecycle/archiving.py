"""Putting a study away, and bringing it back. `studies/archived.py` keeps it read-only meanwhile."""

from django.utils import timezone

from annotate.models import PanelRules
from annotate.rules import rules_of
from annotate.unfinished import count_drafts
from audits.awareness.scanning import with_companion
from calibrant.uploads.models import Upload
from runs.control import pause_run
from runs.models import Run
from simulation.models import REALISM_UNDER_WAY
from simulation.realism.checks import stop_checks
from studies.errors import InputError
from studies.lifecycle import locked
from studies.models import Study

REASON = "The study was archived."


def interruptions_of(study: Study) -> list[str]:
    """In words, the work that archiving would stop."""
    studies = with_companion(study)
    runs = Run.objects.filter(study__in=studies, state=Run.State.RUNNING).count()
    drafts = sum(map(count_drafts, studies))
    checks = study.realism_tasks.filter(REALISM_UNDER_WAY).count()
    found = [
        (runs, f"Runs that are paused, and keep what they have done: {runs:,}."),
        (drafts, f"Begun ratings, which are kept but cannot be submitted while it is archived: {drafts:,}."),
        (checks, "The realism check is stopped, and its corpus would have to be sent again."),
    ]
    return [words for count, words in found if count]


def archive_study(study: Study) -> None:
    with locked(study):
        for each in with_companion(study):
            with locked(each):
                _archive(each)


def unarchive_study(study: Study) -> None:
    """Its runs stay paused, so that nothing is spent until someone asks."""
    with locked(study):
        for each in with_companion(study):
            each.refresh_from_db(fields=["archived_at"])
            if each.archived_at:
                # Rating that an admin had closed before stays closed.
                PanelRules.objects.filter(study=each, closed_at=each.archived_at).update(closed_at=None)
                each.archived_at = None
                each.save(update_fields=["archived_at"])


def _archive(study: Study) -> None:
    study.refresh_from_db(fields=["archived_at"])
    if study.archived_at:
        return
    if study.uploads.filter(state=Upload.State.IMPORTING).exists():
        raise InputError("An upload is being imported. Let it finish, or discard it, and then archive.")
    study.archived_at = timezone.now()
    study.save(update_fields=["archived_at"])
    # Closed rating already lets drafts be saved, refuses submissions, and hands on nobody's work.
    if not rules_of(study).closed_at:
        PanelRules.objects.update_or_create(study=study, defaults={"closed_at": study.archived_at})
    for run in study.runs.filter(state=Run.State.RUNNING):
        pause_run(run, REASON)
    stop_checks(study.realism_tasks.all(), REASON)
