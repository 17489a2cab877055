"""Taking back an import of transcripts that nobody has rated or judged.

Its clusters stay, so a transcript that is imported again lands on the same side of the split.
"""

from contextlib import ExitStack, suppress
from typing import Any

from django.db import connection
from django.db.models import BigIntegerField, Exists, ExpressionWrapper, F, ForeignKey, OuterRef, QuerySet

from analytics.judge_tests.params import KIND as JUDGE_TEST
from analytics.judge_tests.params import JudgeTestParams
from annotate.holding_saves import hold_saves
from annotate.models import Assignment, RandomDraw, Rating, Round
from audits.awareness.scanning import companion_of
from calibrant.privacy.scrubbing import scrub_storage
from calibrant.uploads.waiting_exports import forget_exports
from judges.models import Verdict
from runs.batches.models import BatchRequest
from runs.control import cancel_run
from runs.erasing import erase_replies
from runs.models import Call, Run, WorkItem
from runs.quiet import require_no_batches, require_no_calls
from studies.activity.models import Entry
from studies.bulk import id_list
from studies.committed_imports import between_imports
from studies.errors import InputError
from studies.hidden import Discarded, Hidden, discarding, stand_in_for
from studies.holdings import Table, delete_rows, links_of, paths_to_study, target_of
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.importing import FEW
from studies.transcripts.imports import Import
from studies.transcripts.models import Exposure, NameCount, Omission, Transcript

# These hold nobody's work, once ratings and verdicts have been ruled out. A row in any other table stops an undo.
_GO_WITH_IT: list[Table] = [
    Assignment,
    Exposure,
    NameCount,
    Omission,
    RandomDraw.rated_twice.through,
    Round.transcripts.through,
    Verdict,
]
_THEN = "undo the import"


def losses_of(study: Study, taken: Import) -> list[str]:
    """Raises if it cannot be undone."""
    ids = _ids_of(study, taken)
    _require_untouched(study, taken, ids)
    assigned = _about(ids, Assignment.objects.filter(state=Assignment.State.OPEN)).count()
    return [
        f"Transcripts that are deleted: {taken.count:,}.",
        *[f"Assignments that no rater has begun, which are taken back: {assigned:,}."] * bool(assigned),
    ]


def undo_import(study: Study, taken: Import) -> None:
    if taken.count <= FEW or connection.in_atomic_block:
        _undo(study, taken, None)
    else:
        # A large one is moved to a hidden study, where it is deleted in steps.
        with discarding(stand_in_for(study)) as hidden:
            _undo(study, taken, hidden)
    scrub_storage()


def _undo(study: Study, taken: Import, hidden: Hidden | None) -> None:
    # Only its transcripts' configurations can change, so the rest is read before the lock.
    ids = _ids_of(study, taken)
    transcripts = _about(ids, study.transcripts.all(), "pk")
    vignettes = set(transcripts.values_list("vignette", flat=True).distinct())
    with locked(study), ExitStack() as step:
        if not study.transcripts.filter(pk__in=ids[:1]).exists():
            raise InputError(f"Import {taken.id} was undone just now, so there was nothing left to delete.")
        owner = None
        if hidden:
            with suppress(Discarded):
                step.enter_context(hidden.step())
                owner = hidden.study
        # A first save that is under way ends before the check, and a later one finds nothing.
        hold_saves(_about(ids, Assignment.objects.all()))
        if connection.features.has_select_for_update:
            # Or a rater who opens one meanwhile adds an assignment, and a line to the log, that point to it.
            list(transcripts.select_for_update().values_list("pk"))
        _require_untouched(study, taken, ids)
        configurations = set(transcripts.values_list("configuration", flat=True).distinct())
        drawn = _about(ids, Round.transcripts.through.objects.all())
        rounds = list(study.rounds.filter(pk__in=drawn.values("round"), is_review=False))
        _forget_calls(study, ids)
        forget_exports([study])
        _about(ids, Entry.objects.all()).update(former_transcript=F("transcript"), transcript=None)
        for link in _links_to_transcripts():
            delete_rows(_rows_linking(link, ids))
        _remove(transcripts, owner)
        if study.edition > 1:
            study.transcripts.filter(adopted_at=taken.at).update(adopted_at=None)
        _delete_emptied(study, rounds, configurations, vignettes, owner)


def _ids_of(study: Study, taken: Import) -> list[int]:
    return between_imports(study, lambda: sorted(taken.transcripts.values_list("pk", flat=True)))


def _about(ids: list[int], rows: QuerySet[Any], link: str = "transcript") -> QuerySet[Any]:
    """Found by the range of `ids`, which are in order. Most tables have no row in it, and so cost nothing."""
    first, last = (ids[0], ids[-1]) if ids else (0, 0)
    nearby = rows.filter(**{f"{link}__gte": first, f"{link}__lte": last})
    if len(ids) == last - first + 1:
        return nearby
    # Others were stored in between. As a sum, or SQLite would look up each id.
    linked = ExpressionWrapper(F(link) + 0, BigIntegerField())
    return nearby.alias(linked=linked).filter(linked__in=id_list(ids))


def _remove(rows: QuerySet[Any], hidden_owner: Study | None) -> None:
    if hidden_owner:
        rows.update(study=hidden_owner)
    else:
        delete_rows(rows)


def _require_untouched(study: Study, taken: Import, ids: list[int]) -> None:
    companion = companion_of(study)
    ratings = Rating.objects.filter(assignment__in=_about(ids, Assignment.objects.all()))
    verdicts = _about(ids, Verdict.objects.filter(failed=False))
    uses = {
        "rated": ratings.exclude(revision=None).values("assignment__transcript"),
        "begun by a rater": ratings.filter(revision=None).values("assignment__transcript"),
        "judged": verdicts.values("transcript"),
    }
    counts = {use: rows.distinct().count() for use, rows in uses.items()}
    if companion:
        counts["scanned for awareness"] = companion.transcripts.filter(
            key__in=_about(ids, study.transcripts.all(), "pk").values("key")
        ).count()
    if not any(counts.values()):
        for link in _links_to_transcripts():
            if link.model not in (*_GO_WITH_IT, Entry):
                user = (link.model._meta.auto_created or link.model)._meta  # type: ignore[union-attr]
                rows = _rows_linking(link, ids).values(link.name)
                counts[f"used in {user.verbose_name_plural}"] = rows.distinct().count()
    if found := [f"{count:,} {use}" for use, count in counts.items() if count]:
        raise InputError(
            f"Import {taken.id} cannot be undone. Of its {taken.count:,} transcripts: {', '.join(found)}. "
            "They can still be erased."
        )
    items = _judging_items(study, ids)
    waiting = items.filter(state=WorkItem.State.PENDING, run__state__in=[Run.State.RUNNING, Run.State.PAUSED])
    if item := waiting.first():
        raise InputError(f"Run {item.run_id} is to judge some of them. Cancel it, and then {_THEN}.")
    tests = [run.pk for run in _judge_tests(study, ids)]
    runs = study.runs.filter(pk__in=[*items.values_list("run", flat=True).distinct(), *tests])
    require_no_calls(runs, _THEN)
    require_no_batches(runs, _THEN)


def _links_to_transcripts() -> list[ForeignKey[Any, Any]]:
    tables = reversed(paths_to_study())
    return [link for table in tables for link in links_of(table) if target_of(link) is Transcript]


def _rows_linking(link: ForeignKey[Any, Any], ids: list[int]) -> QuerySet[Any]:
    return _about(ids, link.model._base_manager.all(), link.name)


def _judging_items(study: Study, ids: list[int]) -> QuerySet[WorkItem]:
    runs = study.runs.filter(judging__isnull=False)
    return _about(ids, WorkItem.objects.filter(run__in=runs), "subject_id")


def _judge_tests(study: Study, ids: list[int]) -> list[Run]:
    return [
        run
        for run in study.runs.filter(kind=JUDGE_TEST)
        if not {case.transcript for case in JudgeTestParams.read(run.params).cases}.isdisjoint(ids)
    ]


def _forget_calls(study: Study, ids: list[int]) -> None:
    """Failed ones may quote a transcript, and a retry would look for it. A run keeps its total spend."""
    items = _judging_items(study, ids)
    erase_replies(items)
    for rows in (BatchRequest.objects.filter(item__in=items), Call.objects.filter(item__in=items), items):
        delete_rows(rows)
    for run in _judge_tests(study, ids):
        cancel_run(run)
        erase_replies(run.items.all())


def _delete_emptied(
    study: Study, rounds: list[Round], configurations: set[int], vignettes: set[int], owner: Study | None
) -> None:
    for emptied in rounds:
        if not emptied.transcripts.exists():
            RandomDraw.objects.filter(round=emptied).delete()
            emptied.delete()
    # A partner's configuration stays private, in case its transcripts come back.
    unused = study.configurations.filter(target=None, privacy=None, audits=None)
    names_only = study.vignettes.filter(variables={}, membership=None, exposures=None)
    for rows, link, used in ((unused, "configuration", configurations), (names_only, "vignette", vignettes)):
        others = Transcript.objects.filter(**{link: OuterRef("pk")}).exclude(study=owner)
        ids = sorted(used.intersection(rows.filter(~Exists(others)).values_list("pk", flat=True)))
        for start in range(0, len(ids), 900):
            _remove(rows.model.objects.filter(pk__in=ids[start : start + 900]), owner)
