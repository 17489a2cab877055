"""Deleting a study that has published nothing. Its audit log, and people's accounts, stay."""

from contextlib import ExitStack

from django.db.models import Sum

from annotate.holding_saves import hold_all_saves
from annotate.models import Adjudication, Rating
from audits.awareness.scanning import companion_of, with_companion
from audits.gap.tuning.adapters import discard_unneeded
from audits.models import Audit, Kind
from calibrant.privacy.scrubbing import scrub_storage
from calibrant.uploads.waiting_exports import forget_exports
from leaderboard.models import Token
from runs.quiet import require_no_batches, require_no_calls
from studies.accounts.models import User
from studies.activity.models import Action
from studies.activity.recording import record
from studies.editions import other_editions
from studies.errors import InputError
from studies.files.notes import listed
from studies.hidden import Hidden, discard_hidden, hide_to_delete
from studies.holdings import delete_rows, rows_of
from studies.lifecycle import locked
from studies.models import Invitation, Membership, Study


def require_deletable(study: Study) -> None:
    if owner := Audit.objects.filter(kind=Kind.AWARENESS, spec__companion=study.pk).first():
        assert owner.study
        raise InputError(
            f"{study.slug} holds the awareness scan of {owner.study.slug}, and is deleted with it."
        )
    for each in with_companion(study):
        if each.snapshots.exists():
            raise InputError(
                f"{each.slug} has published a snapshot, which is kept for good, even if it is private or "
                "withdrawn. Archive the study instead."
            )
        require_no_calls(each.runs.all(), "delete the study")
        require_no_batches(each.runs.all(), "delete the study")


def irreplaceable_work(study: Study) -> list[str]:
    """In words, what no file could bring back."""
    studies = with_companion(study)
    made_here = Rating.objects.filter(assignment__study__in=studies, source=Rating.Source.BROWSER)
    ratings = made_here.values("assignment").distinct().count()
    decisions = Adjudication.objects.filter(transcript__study__in=studies).count()
    spent = sum(each.runs.aggregate(total=Sum("spent"))["total"] or 0 for each in studies)
    found = [
        (ratings, f"Ratings that clinicians made or began in the browser: {ratings:,}."),
        (decisions, f"Adjudications: {decisions:,}."),
        (spent, f"Models’ replies that cost ${spent:,.2f}."),
    ]
    return [words for amount, words in found if amount]


def losses_of(study: Study) -> list[str]:
    companion = companion_of(study)
    return [
        f"{study.title} is deleted for good, with its rubric, judges, runs and uploads.",
        f"Transcripts, with all their ratings and verdicts: {study.transcripts.count():,}.",
        *irreplaceable_work(study),
        *([f"Its awareness scan, the study {companion.slug}."] if companion else []),
    ]


def delete_study(study: Study, actor: User | None = None) -> str:
    """Returns what is left, in words."""
    with ExitStack() as locks:
        locks.enter_context(locked(study))
        studies = with_companion(study)
        for each in studies:
            locks.enter_context(locked(each))
            # A save that is under way ends first, and a later one finds nothing.
            hold_all_saves(each)
        require_deletable(study)
        editions = [each.slug for each in other_editions(study)]
        discard_hidden(studies)
        hidden = [_hide(each, actor) for each in studies]
    # From here on it is gone. If this process dies, the sweeper deletes the rest.
    for one in hidden:
        one.discard()
    scrub_storage()
    discard_unneeded()
    others = f" So do its other editions, with what they copied from it: {listed(editions)}." * bool(editions)
    return f"People’s accounts, the site’s audit log, and earlier backups and exports stay.{others}"


def _hide(study: Study, actor: User | None) -> Hidden:
    record(Action.CHANGED, "the study, by deleting it", study=study, actor=actor)
    forget_exports([study])
    # The ways in that do not name it.
    for table in (Membership, Invitation, Token):
        delete_rows(rows_of(table, study))
    return hide_to_delete(study)
