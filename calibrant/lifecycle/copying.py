"""Starting a study's next edition. `copy_rules.py` says what it gets."""

import re
import uuid
from functools import partial

from django.db.models import Max

from annotate.holding_saves import hold_all_saves
from annotate.models import Rating
from annotate.unfinished import count_drafts
from calibrant.lifecycle.copied_rows import CopiedRows
from simulation.vignettes.cohorts import frozen_cohort
from studies.accounts.models import User
from studies.activity.models import Action
from studies.activity.recording import record
from studies.bulk import refresh_statistics
from studies.errors import InputError
from studies.hidden import blank_for, prepared_and_locked
from studies.lifecycle import check_new_name
from studies.models import HoldoutEvent, Membership, Study


def copy_study(
    source: Study, slug: str, actor: User | None = None, *, title: str = "", keep_cohort: bool = False
) -> Study:
    check_new_name(slug, title)
    if keep_cohort and not frozen_cohort(source):
        raise InputError(f"{source.slug} has no frozen cohort to keep.")
    prepare = partial(CopiedRows, source, keep_cohort)
    with prepared_and_locked(source, prepare, CopiedRows.is_current) as rows:
        check_new_name(slug, title)
        source.refresh_from_db()
        if not rows:
            # A rating that is being submitted is copied whole, or not at all.
            hold_all_saves(source)
            rows = prepare(blank_for(source))
        study = _reveal(rows, source, slug, title)
        roles = source.memberships.order_by("pk").values_list("user", "role")
        Membership.objects.bulk_create(
            Membership(study=study, user_id=user, role=role) for user, role in roles
        )
        record(Action.CHANGED, f"the study, by copying edition {source.edition}", study=study, actor=actor)
    refresh_statistics()
    return study


def contents_of(study: Study) -> dict[str, int]:
    submitted = Rating.objects.filter(assignment__study=study, revision__isnull=False)
    return {
        "transcripts": study.transcripts.count(),
        "ratings": submitted.values("assignment").distinct().count(),
        "judges": study.judges.count(),
        "holdout_tests": study.holdout_events.filter(kind=HoldoutEvent.Kind.TEST).count(),
    }


def summary_of(study: Study, source: Study) -> str:
    counts = ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in contents_of(study).items())
    drafts = count_drafts(source)
    left = f" Begun ratings stay in {source.slug}: {drafts:,}." * bool(drafts)
    return (
        f"{study.slug} is edition {study.edition}. It has {counts}.{left} "
        "Next, simulate or import its own transcripts, and take its judge through the gate."
    )


def _reveal(rows: CopiedRows, source: Study, slug: str, title: str) -> Study:
    """It keeps the seed, and the time of creation, which dates clusters that came unsealed."""
    if source.series is None:
        source.series = uuid.uuid4()
        source.save(update_fields=["series"])
    # As it was when its rows were read.
    study = rows.source
    study.pk, study.slug, study.series, study.archived_at = rows.hidden.study.pk, slug, source.series, None
    study.edition = Study.objects.filter(series=source.series).aggregate(last=Max("edition"))["last"] + 1
    stem = re.sub(r", edition \d+$", "", source.title)
    study.title = title or f"{stem[:180]}, edition {study.edition}"
    study.save(force_update=True)
    return study
