"""A large import of transcripts that is committed, and whose rows then move from its hidden study in steps.

It can only be completed, and anyone may do that. Each transcript is whole when it moves. Whatever reports or decides
on the set of transcripts calls `finish_import` first, as `locked`, `find_study` and an admin's requests do.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import QuerySet

from studies.bulk import refresh_statistics
from studies.holdings import delete_rows
from studies.models import Study
from studies.steps import Steps

T = TypeVar("T")


class _Finished(Exception):
    """By someone else. The hidden study's id may be the next import's by now."""


def commit_import(study: Study, hidden: Study, at: datetime) -> None:
    """Last in a transaction that holds both. `at` becomes its transcripts' time of creation."""
    both = Study._base_manager.filter(pk__in=[study.pk, hidden.pk])
    both.update(moving_from=hidden.pk, import_committed_at=at)
    study.import_committed_at = at


def finish_import(study: Study) -> datetime | None:
    """Returns when the study's last large import was committed. That one is now whole."""
    source, at = _state_of(study)
    if source is None:
        return at
    unfinished = Study.objects.filter(pk=study.pk, moving_from=source, import_committed_at=at)

    @contextmanager
    def step() -> Iterator[None]:
        with transaction.atomic():
            if not unfinished.select_for_update(no_key=True).values_list("pk"):
                raise _Finished
            yield

    hidden = Study(pk=source)
    with suppress(_Finished):
        for rows in (hidden.clusters, hidden.vignettes):
            _move(rows.all(), Steps(step), study=study)
        _move(hidden.transcripts.all(), Steps(step), study=study, created_at=at)
        with step():
            unfinished.update(moving_from=None)
            delete_rows(Study._base_manager.filter(pk=source))
        refresh_statistics(hidden.clusters.model, hidden.vignettes.model, hidden.transcripts.model)
    return at


def with_import_finished(study: Study) -> Study:
    """For a study that has just been fetched. It usually takes no query."""
    if study.moving_from is not None:
        study.import_committed_at, study.moving_from = finish_import(study), None
    return study


def has_import_since(study: Study, at: datetime | None) -> bool:
    """If so, what was read since `finish_import` returned `at` may hold part of it."""
    return _state_of(study)[1] != at


def between_imports(study: Study, read: Callable[[], T]) -> T:
    """What `read` gives while no import is moving. It takes no lock, and so may be called again."""
    while True:
        at, result = finish_import(study), read()
        if not has_import_since(study, at):
            return result


def _state_of(study: Study) -> tuple[int | None, datetime | None]:
    state = Study.objects.filter(pk=study.pk).values_list("moving_from", "import_committed_at")
    return state.first() or (None, None)


def _move(rows: QuerySet[Any], steps: Steps, **changes: Any) -> None:
    """Each step takes the next that are left, since others may be moving them too."""
    last = 0

    def move_next(places: Sequence[int]) -> None:
        nonlocal last
        if ids := list(rows.filter(pk__gt=last).order_by("pk").values_list("pk", flat=True)[: len(places)]):
            rows.filter(pk__range=(ids[0], ids[-1])).update(**changes)
            last = ids[-1]

    steps.write(range(rows.count()), move_next)
