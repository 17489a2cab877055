"""Starting a study's next edition. `copy_rules.py` says what it gets."""

import re
import uuid
from collections.abc import Iterator
from graphlib import TopologicalSorter
from typing import Any

from django.db import connection
from django.db.models import Max

from analytics.guidance.models import Proposal
from analytics.models import AnchorSet
from annotate.models import Rating
from calibrant.lifecycle.copy_rules import COPIED, WHOLE, Copy, Rule
from judges.models import JudgeVersion
from simulation.models import VignetteExposure
from simulation.vignettes.cohorts import frozen_cohort
from simulation.vignettes.exposure_report import sent_to_judges
from studies.accounts.models import User
from studies.activity.models import Action
from studies.activity.recording import record
from studies.bulk import insert_rows
from studies.errors import InputError
from studies.holdings import Table, links_of, paths_to_study, rows_of, target_of
from studies.lifecycle import check_new_name, locked
from studies.models import HoldoutEvent, Study
from studies.transcripts.models import Purpose, Transcript

_BATCH = 500


def copy_study(
    source: Study, slug: str, actor: User | None = None, *, title: str = "", keep_cohort: bool = False
) -> Study:
    with locked(source):
        check_new_name(slug, title)
        source.refresh_from_db()
        if keep_cohort and not frozen_cohort(source):
            raise InputError(f"{source.slug} has no frozen cohort to keep.")
        # A rating that is being submitted is copied whole, or not at all.
        list(source.assignments.select_for_update().order_by("pk").values_list("pk"))
        study = _next_edition(source, slug, title)
        copy = Copy(source, keep_cohort, _needed_transcripts(source), {Study: {source.pk: study.pk}})
        for table, rule in _rules_in_order():
            _copy_table(table, rule, copy, study)
        _record_judges_as_recipients(source, study)
        record(Action.CHANGED, f"the study, by copying edition {source.edition}", study=study, actor=actor)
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
    drafts = Rating.objects.filter(assignment__study=source, revision=None).count()
    left = f" Begun ratings stay in {source.slug}: {drafts:,}." * bool(drafts)
    return (
        f"{study.slug} is edition {study.edition}. It has {counts}.{left} "
        "Next, simulate or import its own transcripts, and take its judge through the gate."
    )


def _next_edition(source: Study, slug: str, title: str) -> Study:
    """It keeps the seed, and the time of creation, which dates clusters that came unsealed."""
    if source.series is None:
        source.series = uuid.uuid4()
        source.save(update_fields=["series"])
    study = Study.objects.get(pk=source.pk)
    study.pk, study.slug, study.archived_at = None, slug, None
    study.edition = Study.objects.filter(series=source.series).aggregate(last=Max("edition"))["last"] + 1
    stem = re.sub(r", edition \d+$", "", source.title)
    study.title = title or f"{stem[:180]}, edition {study.edition}"
    study.save(force_insert=True)
    study.created_at = source.created_at
    study.save(update_fields=["created_at"])
    return study


def _needed_transcripts(study: Study) -> set[int]:
    submitted = Rating.objects.filter(assignment__study=study, revision__isnull=False)
    joins = (JudgeVersion.examples.through, JudgeVersion.fitted_on.through, Proposal.read.through)
    return set().union(
        submitted.values_list("assignment__transcript", flat=True),
        study.transcripts.filter(purpose=Purpose.PRACTICE).values_list("pk", flat=True),
        *(rows_of(join, study).values_list("transcript", flat=True) for join in joins),
        *rows_of(AnchorSet, study).values_list("transcript_ids", flat=True),
    )


def _rules_in_order() -> list[tuple[Table, Rule]]:
    # The table behind a many-to-many field follows the rows that it joins.
    rules = {table: WHOLE for table in paths_to_study() if table._meta.auto_created} | COPIED
    needs = {table: [*map(target_of, links_of(table)), *rule.follows] for table, rule in rules.items()}
    return [(table, rules[table]) for table in TopologicalSorter(needs).static_order() if table in rules]


def _copy_table(table: Table, rule: Rule, copy: Copy, study: Study) -> None:
    """Rows are inserted as they are, with their dates and in their order, which seals and hashes depend on."""
    links = [
        link for link in links_of(table) if target_of(link) is Study or target_of(link) in paths_to_study()
    ]
    required = [link for link in links if not link.null]
    parents = [copy.ids.get(target_of(link), {}) for link in required]
    candidates = rows_of(table, copy.source).filter(rule.keeps(copy)).order_by("pk")
    chosen = [
        pk
        for pk, *targets in candidates.values_list("pk", *(link.attname for link in required))
        if all(target in ids for target, ids in zip(targets, parents, strict=True))
        and (table is not Transcript or pk in copy.needed)
    ]
    fields = [each for each in table._meta.concrete_fields if each is not table._meta.auto_field]

    def copies(ids: list[int]) -> Iterator[list[Any]]:
        for row in table._base_manager.filter(pk__in=ids).order_by("pk"):
            for link in links:
                setattr(row, link.attname, copy.ids.get(target_of(link), {}).get(getattr(row, link.attname)))
            rule.amend(row, copy)
            yield [each.get_db_prep_save(getattr(row, each.attname), connection) for each in fields]

    for start in range(0, len(chosen), _BATCH):
        rows = list(copies(chosen[start : start + _BATCH]))
        insert_rows(table._meta.db_table, [str(each.column) for each in fields], rows)
    made = rows_of(table, study).order_by("pk").values_list("pk", flat=True)
    copy.ids[table] = dict(zip(chosen, made, strict=True))


def _record_judges_as_recipients(source: Study, study: Study) -> None:
    """The exposure log reads these from the judges' calls, which are not copied."""
    members = dict(study.vignettes.filter(membership__isnull=False).values_list("key", "pk"))
    known = set(rows_of(VignetteExposure, study).values_list("vignette", "base_url", "model", "role"))
    rows = [
        (*key, connection.ops.adapt_datetimefield_value(sent.first_sent))
        for sent in (sent_to_judges(source) if members else ())
        if (key := (members[sent.vignette], sent.base_url, sent.model, sent.role)) not in known
    ]
    insert_rows(VignetteExposure._meta.db_table, ["vignette_id", "base_url", "model", "role", "at"], rows)
