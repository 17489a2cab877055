"""An upload's way from the browser to the study, and the end of its bytes."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from calibrant.uploads.importing import ImportOptions
from calibrant.uploads.models import UNDER_WAY, Part, Upload
from calibrant.uploads.parts import write_parts
from runs.engine import dispatch
from studies.errors import InputError
from studies.files.cells import storable
from studies.files.sources import Source
from studies.models import Study

KEPT_FOR = timedelta(days=1)
State = Upload.State


def receive(study: Study, sources: list[Source], options: ImportOptions) -> Upload:
    files = [{"name": storable(source.name), "size": source.size} for source in sources]
    upload = study.uploads.create(files=files, options=options.as_json())
    try:
        write_parts(upload, sources)
    except Exception:
        discard(upload)
        raise
    _start(upload, [State.RECEIVING], State.CHECKING)
    return upload


def check_again(upload: Upload, options: ImportOptions) -> None:
    _start(upload, [State.READY, State.FAULTY], State.CHECKING, options=options.as_json())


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


def delete_expired() -> None:
    left = Upload.objects.exclude(state__in=[*UNDER_WAY, State.IMPORTED])
    left.filter(changed_at__lt=timezone.now() - KEPT_FOR).delete()
    # Left by a worker that died just after storing.
    Part.objects.filter(upload__state=State.IMPORTED).delete()


def _start(upload: Upload, allowed: list[State], state: State, **changes: Any) -> None:
    # Conditional, so that a second click or a second tab starts nothing.
    unchanged = Upload.objects.filter(pk=upload.pk, state__in=allowed, changed_at=upload.changed_at)
    if unchanged.update(
        state=state, changed_at=timezone.now(), attempts=0, progress={}, problem="", **changes
    ):
        dispatch.send(Upload.CELERY_TASK, upload.pk)
