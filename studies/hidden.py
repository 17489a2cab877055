"""Hidden studies, which own rows that nobody may see: those of an unfinished import, copy or deletion.

Every page and figure starts from a study, and `Study.objects` leaves these out. Whoever last gave one its random
slug may write to it, so taking one over is always safe: its former writer's next step raises `Discarded`.
"""

import time
import uuid
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from typing import Any, TypeVar

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F, ProtectedError, Q, QuerySet
from django.utils import timezone

from studies.activity.models import Entry
from studies.holdings import delete_rows, paths_to_study, rows_of
from studies.lifecycle import locked
from studies.models import Study
from studies.rubrics.library import history_of
from studies.steps import Steps

# How long without a step before another import takes over, and before the sweeper does.
IDLE = timedelta(seconds=5)
ABANDONED = timedelta(minutes=5)
# If other changes keep overtaking the work, it is then done under the lock after all.
TRIES = 3

T = TypeVar("T")


class Discarded(Exception):
    """Someone else has taken the hidden study over, and deletes what was written."""


def hidden_studies() -> QuerySet[Study]:
    """Without that of a committed import, which nobody may take over or discard."""
    return Study._base_manager.filter(hidden_at__isnull=False, moving_from=None)


def new_claim() -> dict[str, Any]:
    """No address or command can name such a slug."""
    return {"slug": f".{uuid.uuid4().hex}", "hidden_at": timezone.now()}


class Hidden:
    def __init__(self, study: Study) -> None:
        self.study = study
        self._own = hidden_studies().filter(pk=study.pk, slug=study.slug)

    @contextmanager
    def step(self) -> Iterator[None]:
        with transaction.atomic():
            if not self._own.update(hidden_at=timezone.now()):
                raise Discarded
            yield

    def discard(self) -> None:
        """Deletes it with all its rows, unless it has been revealed, committed or taken over."""
        if not self._own.exists():
            return
        is_deletion = self.study.hidden_for is None
        with suppress(Discarded):
            if is_deletion:
                self._keep_its_log()
            try:
                self._empty()
            except IntegrityError:
                # A request that began before the study was hidden has added a row.
                with self.step():
                    self._keep_its_log()
                    self._empty()
        # Another edition may share them.
        with suppress(ProtectedError):
            for version in history_of(self.study.rubric_version) if is_deletion else ():
                type(version).objects.filter(pk=version.pk).delete()

    def _empty(self) -> None:
        for table in reversed(paths_to_study()):
            self._in_steps(rows_of(table, self.study), delete_rows)
        with self.step():
            delete_rows(self._own)

    def _keep_its_log(self) -> None:
        about_transcripts = Entry.objects.filter(transcript__study=self.study)
        self._in_steps(
            about_transcripts, lambda rows: rows.update(former_transcript=F("transcript"), transcript=None)
        )
        name = self.study.title
        self._in_steps(self.study.activity.all(), lambda rows: rows.update(former_study=name, study=None))

    def _in_steps(self, rows: QuerySet[Any], change: Callable[[QuerySet[Any]], object]) -> None:
        ids = array("q", rows.order_by("pk").values_list("pk", flat=True).iterator())
        Steps(self.step).write(ids, lambda batch: change(rows.model._base_manager.filter(pk__in=list(batch))))


def hide_to_delete(study: Study) -> Hidden:
    """Its title keeps its short name, for the audit log."""
    Study.objects.filter(pk=study.pk).update(title=F("slug"), series=None, **new_claim())
    return Hidden(hidden_studies().select_related("rubric_version").get(pk=study.pk))


def take_over(studies: QuerySet[Study]) -> Iterator[Hidden]:
    for study in studies.order_by("pk"):
        claim = new_claim()
        if studies.filter(pk=study.pk).update(**claim):
            vars(study).update(claim)
            yield Hidden(study)


def discard_hidden(studies: Sequence[Study]) -> None:
    """What is being imported into these or copied from them, and any study that is half deleted."""
    chosen = Q(hidden_for__in=[each.pk for each in studies]) | Q(hidden_for=None)
    for hidden in take_over(hidden_studies().filter(chosen)):
        hidden.discard()


@contextmanager
def discarding(hidden: Hidden) -> Iterator[Hidden]:
    try:
        yield hidden
    finally:
        # Then it is left to the sweeper.
        with suppress(DatabaseError):
            hidden.discard()


def stand_in_for(study: Study) -> Hidden:
    """Holds an import's rows until they move to `study`. There is one at most, so a second import waits."""
    # An id that SQLite stores in as many bytes as the study's, so that it changes a row without rewriting its text.
    pk = 0 if study.pk == 1 else -study.pk
    taken = hidden_studies().filter(pk=pk)
    while True:
        for left in take_over(taken.filter(hidden_at__lt=timezone.now() - IDLE)):
            left.discard()
        with locked(study):
            if not taken.exists():
                return blank_for(study, pk)
        time.sleep(0.2)


def blank_for(study: Study, pk: int | None = None) -> Hidden:
    blank = {"rubric_version_id": study.rubric_version_id, "holdout_share": 0, "seed": 0}
    return Hidden(Study.objects.create(pk=pk, hidden_for=study.pk, **blank, **new_claim()))


@contextmanager
def prepared_and_locked(
    study: Study, prepare: Callable[[Hidden], T] | None, is_current: Callable[[T], bool] = lambda _: True
) -> Iterator[T | None]:
    """`locked`, after `prepare` has written to a hidden study. Gives its result, or None if there is none."""
    for _ in range(TRIES):
        if not prepare or connection.in_atomic_block:
            break
        with locked(study):
            hidden = blank_for(study)
        with discarding(hidden), ExitStack() as last_step:
            try:
                prepared = prepare(hidden)
                last_step.enter_context(locked(study))
                last_step.enter_context(hidden.step())
            except (Discarded, IntegrityError):
                continue
            if is_current(prepared):
                yield prepared
                return
    with locked(study):
        yield None
