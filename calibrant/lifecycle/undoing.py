"""Taking back an import of transcripts that nobody has rated or judged.

Its clusters stay, so a transcript that is imported again lands on the same side of the split.
"""

from contextlib import ExitStack, suppress
from typing import Any

from django.db import connection
from django.db.models import Exists, F, ForeignKey, OuterRef, QuerySet

from analytics.explorer.matching import transcripts_with_ids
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
    _require_untouched(study, taken, taken.transcripts)
    assigned = Assignment.objects.filter(
        transcript__in=taken.transcripts, state=Assignment.State.OPEN
    ).count()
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
    with locked(study), ExitStack() as step:
        owner = None
        if hidden:
            with suppress(Discarded):
                step.enter_context(hidden.step())
                owner = hidden.study
        # By id, since each search for them by their time would read all of the study's.
        transcripts = transcripts_with_ids(study, list(taken.transcripts.values_list("pk", flat=True)))
        # A first save that is under way ends before the check, and a later one finds nothing.
        hold_saves(Assignment.objects.filter(transcript__in=transcripts))
        if connection.features.has_select_for_update:
            # Or a rater who opens one meanwhile adds an assignment, and a line to the log, that point to it.
            list(transcripts.select_for_update().values_list("pk"))
        _require_untouched(study, taken, transcripts)
        configurations, vignettes = (
            set(transcripts.values_list(name, flat=True).distinct()) for name in ("configuration", "vignette")
        )
        rounds = list(study.rounds.filter(transcripts__in=transcripts, is_review=False).distinct())
        _forget_calls(study, transcripts)
        forget_exports([study])
        Entry.objects.filter(transcript__in=transcripts).update(
            former_transcript=F("transcript"), transcript=None
        )
        for link in _links_to_transcripts():
            delete_rows(_rows_linking(link, transcripts))
        _remove(transcripts, owner)
        if study.edition > 1:
            study.transcripts.filter(adopted_at=taken.at).update(adopted_at=None)
        _delete_emptied(study, rounds, configurations, vignettes, owner)


def _remove(rows: QuerySet[Any], hidden_owner: Study | None) -> None:
    if hidden_owner:
        rows.update(study=hidden_owner)
    else:
        delete_rows(rows)


def _require_untouched(study: Study, taken: Import, transcripts: QuerySet[Transcript]) -> None:
    companion = companion_of(study)
    ratings = Rating.objects.filter(assignment__transcript__in=transcripts)
    verdicts = Verdict.objects.filter(transcript__in=transcripts, failed=False)
    uses = {
        "rated": ratings.exclude(revision=None).values("assignment__transcript"),
        "begun by a rater": ratings.filter(revision=None).values("assignment__transcript"),
        "judged": verdicts.values("transcript"),
    }
    counts = {use: rows.distinct().count() for use, rows in uses.items()}
    if companion:
        counts["scanned for awareness"] = companion.transcripts.filter(
            key__in=transcripts.values("key")
        ).count()
    if not any(counts.values()):
        for link in _links_to_transcripts():
            if link.model not in (*_GO_WITH_IT, Entry):
                user = (link.model._meta.auto_created or link.model)._meta  # type: ignore[union-attr]
                rows = _rows_linking(link, transcripts).values(link.name)
                counts[f"used in {user.verbose_name_plural}"] = rows.distinct().count()
    if found := [f"{count:,} {use}" for use, count in counts.items() if count]:
        raise InputError(
            f"Import {taken.id} cannot be undone. Of its {taken.count:,} transcripts: {', '.join(found)}. "
            "They can still be erased."
        )
    items = _judging_items(study, transcripts)
    waiting = items.filter(state=WorkItem.State.PENDING, run__state__in=[Run.State.RUNNING, Run.State.PAUSED])
    if item := waiting.first():
        raise InputError(f"Run {item.run_id} is to judge some of them. Cancel it, and then {_THEN}.")
    tests = [run.pk for run in _judge_tests(study, transcripts)]
    runs = study.runs.filter(pk__in=[*items.values_list("run", flat=True).distinct(), *tests])
    require_no_calls(runs, _THEN)
    require_no_batches(runs, _THEN)


def _links_to_transcripts() -> list[ForeignKey[Any, Any]]:
    tables = reversed(paths_to_study())
    return [link for table in tables for link in links_of(table) if target_of(link) is Transcript]


def _rows_linking(link: ForeignKey[Any, Any], transcripts: QuerySet[Transcript]) -> QuerySet[Any]:
    return link.model._base_manager.filter(**{f"{link.name}__in": transcripts})


def _judging_items(study: Study, transcripts: QuerySet[Transcript]) -> QuerySet[WorkItem]:
    runs = study.runs.filter(judging__isnull=False)
    return WorkItem.objects.filter(run__in=runs, subject_id__in=transcripts.values("pk"))


def _judge_tests(study: Study, transcripts: QuerySet[Transcript]) -> list[Run]:
    return [
        run
        for run in study.runs.filter(kind=JUDGE_TEST)
        if transcripts.filter(
            pk__in=[case.transcript for case in JudgeTestParams.read(run.params).cases if case.transcript]
        ).exists()
    ]


def _forget_calls(study: Study, transcripts: QuerySet[Transcript]) -> None:
    """Failed ones may quote a transcript, and a retry would look for it. A run keeps its total spend."""
    items = _judging_items(study, transcripts)
    erase_replies(items)
    for rows in (BatchRequest.objects.filter(item__in=items), Call.objects.filter(item__in=items), items):
        delete_rows(rows)
    for run in _judge_tests(study, transcripts):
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
