"""A waiting export's way from being asked for to being deleted."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from calibrant.uploads.deleting_parts import delete_parts
from calibrant.uploads.export_contents import Choices, contents_of
from calibrant.uploads.models import ExportPart, WaitingExport
from runs.engine import dispatch
from studies.accounts.models import User
from studies.errors import Refusal
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.sealing import sealed_transcripts

KEPT_FOR = timedelta(days=1)
MOST_WAITING = 10
NOW_SEALED = (
    "A transcript in this file has been sealed since it was made, so it was deleted. Export it again."
)
WHILE_RATERS_WORK = (
    "If raters are still being given new transcripts, leave out the holdout, or this may recur."
)
State = WaitingExport.State


def request_export(study: Study, choices: Choices, reader: User) -> WaitingExport:
    """The same one again, if that is still being made."""
    contents_of(study, choices)
    # The lock waits for an erasure, which could not see this export, nor the worker see the erasure.
    with locked(study):
        own = exports_of(study, reader)
        if same := next(
            (each for each in own.filter(state=State.MAKING) if choices_of(each) == choices), None
        ):
            return same
        if own.filter(state__in=[State.MAKING, State.READY]).count() >= MOST_WAITING:
            raise Refusal(f"You have {MOST_WAITING} exports waiting in this study. Delete one of them first.")
        export = study.exports.create(
            reader=reader, choices=asdict(choices), expires_at=timezone.now() + KEPT_FOR
        )
    dispatch.send(WaitingExport.CELERY_TASK, export.pk)
    return export


def choices_of(export: WaitingExport) -> Choices:
    return Choices(**export.choices)


def exports_of(study: Study, reader: User) -> QuerySet[WaitingExport]:
    own = study.exports.filter(reader=reader, expires_at__gt=timezone.now())
    return own.defer("given_away", "while_unsealed").order_by("-pk")


def find_export(study: Study, reader: User, pk: int) -> WaitingExport | None:
    """Withdraws it first, if it holds what the seal has come to hide."""
    export = exports_of(study, reader).defer(None).filter(pk=pk).first()
    if export and export.state == State.READY and export.while_unsealed:
        sealed = set(sealed_transcripts(study).values_list("pk", flat=True))
        if not sealed.isdisjoint(export.while_unsealed):
            export.state, export.problem = State.WITHDRAWN, NOW_SEALED
            if choices_of(export).is_of_judges:
                export.problem += f" {WHILE_RATERS_WORK}"
            study.exports.filter(pk=pk).update(state=export.state, problem=export.problem)
            delete_parts(export.parts.all())
    return export


def pieces_of(export: WaitingExport) -> Iterator[bytes]:
    """A query for each, so that an erasure also stops a download that is under way."""
    number = sent = 0
    while sent < (export.size or 0):
        data = export.parts.filter(number=number).values_list("data", flat=True).first()
        if data is None:
            raise Refusal(f"Export {export.pk} was deleted while it was being downloaded.")
        yield (piece := zlib.decompress(data))
        number, sent = number + 1, sent + len(piece)


def delete_exports(exports: QuerySet[WaitingExport]) -> None:
    """A worker that has one stops. They expire first, so that a deletion that is cut short is finished later."""
    with transaction.atomic():
        ids = list(exports.select_for_update().order_by("pk").values_list("pk", flat=True))
        ended = WaitingExport.objects.filter(pk__in=ids)
        ended.update(state=State.WITHDRAWN, lease=None, expires_at=timezone.now())
    delete_parts(ExportPart.objects.filter(export__in=ids))
    ended.only("pk").delete()


@transaction.atomic
def forget_exports(studies: Iterable[Study]) -> None:
    """In the transaction that removes what they may hold."""
    for study in sorted(studies, key=lambda each: each.pk):
        with locked(study):
            delete_exports(study.exports.all())


def delete_expired_exports() -> None:
    if (expired := WaitingExport.objects.filter(expires_at__lte=timezone.now())).exists():
        delete_exports(expired)
