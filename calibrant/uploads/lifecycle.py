"""An upload's way from the browser to the study, and the end of its bytes."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from calibrant.uploads.deleting_parts import delete_parts
from calibrant.uploads.importing import ImportOptions
from calibrant.uploads.models import UNDER_WAY, Part, Upload
from calibrant.uploads.parts import write_parts
from runs.engine import dispatch
from studies.accounts.models import User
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


def confirm(upload: Upload) -> bool:
    """False if someone else got there first."""
    return _start(upload, [State.READY], State.IMPORTING)


def discard(upload: Upload) -> None:
    """A worker that has it stops, and stores nothing."""
    with transaction.atomic():
        # This waits for an import that is already being stored.
        state = (
            Upload.objects.select_for_update().filter(pk=upload.pk).values_list("state", flat=True).first()
        )
        if state == State.IMPORTED:
            raise InputError("It was too late to stop: the files have been imported.")
        Upload.objects.filter(pk=upload.pk).update(state=State.RECEIVING, lease=None)
    _delete(Upload.objects.filter(pk=upload.pk))


def forget_uploads(study: Study) -> None:
    """Deletes the study's uploads, with their files, previews and notes, any of which may quote a transcript."""
    study.uploads.all().delete()


def uploads_that_may_name(user: User, studies: list[Study]) -> QuerySet[Upload]:
    """A file's name or notes may spell a person's name in any way, so only transcripts that wait are spared."""
    name = user.username.casefold()

    def may_name(upload: Upload) -> bool:
        if upload.state == State.IMPORTED or upload.options["kind"] != "transcripts":
            return True
        return any(name in file["name"].casefold() for file in upload.files)

    uploads = Upload.objects.filter(study__in=studies).only("state", "options", "files")
    return Upload.objects.filter(pk__in=[upload.pk for upload in uploads if may_name(upload)])


def delete_expired() -> None:
    left = Upload.objects.exclude(state__in=[*UNDER_WAY, State.IMPORTED])
    expired = left.filter(changed_at__lt=timezone.now() - KEPT_FOR)
    expired.update(state=State.RECEIVING)
    _delete(expired.filter(state=State.RECEIVING))
    # Left by a worker that died just after storing.
    delete_parts(Part.objects.filter(upload__state=State.IMPORTED))


def _delete(uploads: QuerySet[Upload]) -> None:
    """They must first be marked as RECEIVING, so that nothing is imported from what is left of a file."""
    delete_parts(Part.objects.filter(upload__in=uploads))
    uploads.delete()


def _start(upload: Upload, allowed: list[State], state: State, **changes: Any) -> bool:
    # Conditional, so that a second click or a second tab starts nothing.
    unchanged = Upload.objects.filter(pk=upload.pk, state__in=allowed, changed_at=upload.changed_at)
    started = unchanged.update(
        state=state, changed_at=timezone.now(), attempts=0, progress={}, problem="", **changes
    )
    if started:
        dispatch.send(Upload.CELERY_TASK, upload.pk)
    return bool(started)
