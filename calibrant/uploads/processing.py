"""A worker's part: checking an upload for its preview, or importing it."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from django.db import connection
from django.db.models import F
from django.utils import timezone

from calibrant.operations.disk import DISK_FULL, is_disk_full
from calibrant.uploads.importing import ImportObserver, ImportOptions, run_import
from calibrant.uploads.models import UNDER_WAY, Upload
from calibrant.uploads.parts import StoredFiles, UploadStopped
from calibrant.uploads.previews import SAMPLE_SIZE, preview_of, sample_of
from runs.engine.outages import DATABASE_FAULTS
from runs.engine.worker import stopping
from studies.errors import InputError
from studies.files.cells import storable
from studies.files.records import TranscriptRecord
from studies.files.speakers import UnknownSpeaker
from studies.importing import ImportResult
from studies.transcripts.answer_files import Sheet

logger = logging.getLogger(__name__)

BEAT_SECONDS = 1
MOST_ATTEMPTS = 3
State = Upload.State


def process(upload_id: int) -> None:
    claim = uuid.uuid4().hex
    waiting = Upload.objects.filter(pk=upload_id, state__in=UNDER_WAY, claim="")
    if stopping.is_set() or not waiting.update(
        claim=claim, touched_at=timezone.now(), attempts=F("attempts") + 1
    ):
        return
    if upload := Upload.objects.select_related("study").filter(pk=upload_id, claim=claim).first():
        _Attempt(upload).run()


class _Attempt(ImportObserver):
    def __init__(self, upload: Upload) -> None:
        self.upload = upload
        self.held = Upload.objects.filter(pk=upload.pk, claim=upload.claim)
        self.files = StoredFiles(upload)
        self.preview: dict[str, Any] = upload.preview
        self.records = 0
        self.is_storing = self.is_lost = False

    def run(self) -> None:
        try:
            with self._beating():
                self._work()
        except UploadStopped:
            # A worker that is shutting down hands it back, and that is no failed attempt.
            self.held.update(claim="", attempts=F("attempts") - 1, progress={})
        except InputError as error:
            if isinstance(error, UnknownSpeaker):
                self.preview["speakers"] = [
                    *self.preview.get("speakers", []),
                    storable(error.speaker.strip()),
                ]
            self._fail(str(error))
        except Exception as error:
            if isinstance(error, DATABASE_FAULTS) and not is_disk_full(error):
                raise
            logger.exception("Upload %s met an error", self.upload.pk)
            unexpected = f"Calibrant met an unexpected {type(error).__name__}, which is in the worker's log."
            self._fail(DISK_FULL if is_disk_full(error) else unexpected)

    def _work(self) -> None:
        upload, options = self.upload, ImportOptions(**self.upload.options)
        if upload.attempts > MOST_ATTEMPTS:
            raise InputError(
                f"{MOST_ATTEMPTS} workers in turn stopped while reading these files, perhaps for lack of memory. "
                "Split the files, or try again."
            )
        if upload.state == State.IMPORTING:
            run_import(upload.study, self.files.sources(), options, observer=self)
            upload.parts.all().delete()
            return
        self.preview = preview_of(upload.study, StoredFiles(upload).sources(), options)
        result = run_import(upload.study, self.files.sources(), options, dry_run=True, observer=self)
        self._finish(State.READY, result=asdict(result), preview=self.preview)

    def read(self, record: TranscriptRecord | Sheet) -> None:
        if self.is_lost or stopping.is_set():
            raise UploadStopped
        self.records += 1
        if self.records <= SAMPLE_SIZE and self.upload.state == State.CHECKING:
            self.preview["sample"].append(sample_of(record))

    def storing(self) -> None:
        self.is_storing = True
        self._beat()

    def stored(self, result: ImportResult) -> None:
        # In the import's own transaction: both happen, or neither.
        if not self._finish(State.IMPORTED, result=asdict(result), preview={}):
            raise UploadStopped

    def _fail(self, problem: str) -> None:
        self._finish(State.FAULTY, problem=storable(problem), result=None, preview=self.preview)

    def _finish(self, state: State, **changes: Any) -> bool:
        return bool(self.held.update(state=state, claim="", touched_at=timezone.now(), **changes))

    def _beat(self) -> None:
        progress = {"share": self.files.share_read, "records": self.records, "storing": self.is_storing}
        self.is_lost = not self.held.update(touched_at=timezone.now(), progress=progress)

    @contextmanager
    def _beating(self) -> Iterator[None]:
        """On a thread of its own, because one step of reading a workbook can outlast the lease."""
        stop = threading.Event()

        def beat() -> None:
            while not stop.wait(BEAT_SECONDS):
                try:
                    self._beat()
                except DATABASE_FAULTS:
                    connection.close()
            connection.close()

        threading.Thread(target=beat, name="upload-beat", daemon=True).start()
        try:
            yield
        finally:
            stop.set()
