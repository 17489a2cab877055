"""An upload's way from the browser to the study, and the end of its bytes."""

import logging
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError

from calibrant.uploads.importing import ImportOptions
from calibrant.uploads.models import UNDER_WAY, Part, Upload
from calibrant.uploads.parts import write_parts
from calibrant.uploads.tasks import process_upload
from runs.engine.dispatch import queue_name
from studies.errors import InputError
from studies.files.cells import storable
from studies.files.sources import Source
from studies.models import Study

logger = logging.getLogger(__name__)

# A worker that has been silent for this long is taken to be dead.
LEASE = timedelta(seconds=30)
KEPT_FOR = timedelta(days=1)
State = Upload.State


def receive(study: Study, sources: list[Source], options: ImportOptions) -> Upload:
    files = [{"name": storable(source.name), "size": source.size} for source in sources]
    upload = study.uploads.create(files=files, options=asdict(options))
    try:
        write_parts(upload, sources)
    except Exception:
        discard(upload)
        raise
    _start(upload, [State.RECEIVING], State.CHECKING)
    return upload


def check_again(upload: Upload, options: ImportOptions) -> None:
    _start(upload, [State.READY, State.FAULTY], State.CHECKING, options=asdict(options))


def confirm(upload: Upload) -> None:
    _start(upload, [State.READY], State.IMPORTING)


def discard(upload: Upload) -> None:
    """A worker that has it stops, and stores nothing."""
    with transaction.atomic():
        # This waits for an import that is already being stored.
        state = (
            Upload.objects.select_for_update().filter(pk=upload.pk).values_list("state", flat=True).first()
        )
        if state == State.IMPORTED:
            raise InputError("It was too late to stop: the files have been imported.")
        Upload.objects.filter(pk=upload.pk).delete()


def forget_uploads(study: Study) -> None:
    """Deletes the study's uploads, with their files, previews and notes, any of which may quote a transcript."""
    study.uploads.all().delete()


def revive(uploads: QuerySet[Upload]) -> None:
    """Wakes a worker for each of these whose worker has died, or whose message was lost."""
    silent = uploads.filter(state__in=UNDER_WAY, touched_at__lt=timezone.now() - LEASE)
    for pk in silent.values_list("pk", flat=True):
        with transaction.atomic():
            # A locked row is being stored at this moment.
            if not silent.select_for_update(skip_locked=True).filter(pk=pk).values_list("pk"):
                continue
            Upload.objects.filter(pk=pk).update(claim="", progress={}, touched_at=timezone.now())
        _wake(pk)


def delete_expired() -> None:
    Upload.objects.exclude(state=State.IMPORTED).filter(touched_at__lt=timezone.now() - KEPT_FOR).delete()
    # Left by a worker that died just after storing.
    Part.objects.filter(upload__state=State.IMPORTED).delete()


def _start(upload: Upload, allowed: list[State], state: State, **changes: Any) -> None:
    # Conditional, so that a second click or a second tab starts nothing.
    unchanged = Upload.objects.filter(pk=upload.pk, state__in=allowed, touched_at=upload.touched_at)
    if unchanged.update(
        state=state, touched_at=timezone.now(), attempts=0, progress={}, problem="", **changes
    ):
        _wake(upload.pk)


def _wake(pk: int) -> None:
    try:
        process_upload.apply_async([pk], queue=queue_name(), retry=False)
    except OperationalError as error:
        logger.warning("The broker is not answering, so upload %s must wait for it: %s", pk, error)
