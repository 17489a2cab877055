"""A worker's part: checking an upload for its preview, or importing it."""

import logging
from dataclasses import asdict
from typing import Any

from django.db.models import F
from django.utils import timezone

from annotate.imported_raters import ANONYMISED_NOTE
from calibrant.operations.disk import DISK_FULL, is_disk_full
from calibrant.uploads.deleting_parts import delete_parts
from calibrant.uploads.importing import ImportObserver, ImportOptions, run_import
from calibrant.uploads.models import Upload
from calibrant.uploads.parts import StoredFiles
from calibrant.uploads.previews import SAMPLE_SIZE, as_raters_see, preview_of, sample_of
from runs.engine.background import Attempt
from runs.engine.leases import LeaseLost
from runs.engine.outages import DATABASE_FAULTS
from runs.models import Lease
from studies.advice import worded_for
from studies.errors import InputError
from studies.files.cells import storable
from studies.files.records import TranscriptRecord
from studies.files.speakers import UnknownSpeaker
from studies.importing import ImportResult
from studies.transcripts.answer_files import Sheet

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 3
State = Upload.State


def process(upload_id: int) -> None:
    _UploadAttempt.make(Upload.awaiting_worker().filter(pk=upload_id))


def _as_json(result: ImportResult) -> dict[str, Any]:
    return asdict(result) | {
        "notes": [worded_for("preview", note) for note in result.notes],
        "warnings": [worded_for("preview", warning) for warning in result.warnings],
    }


def _nameless(upload: Upload, result: ImportResult) -> dict[str, Any]:
    """Its page outlasts its files, and must not bring back the name of someone who was anonymised."""
    return {
        "files": [file | {"name": f"File {number}"} for number, file in enumerate(upload.files, start=1)],
        "options": ImportOptions(upload.options["kind"]).as_json(),
        "result": asdict(result) | {"notes": [ANONYMISED_NOTE]},
    }


class _UploadAttempt(Attempt[Upload], ImportObserver):
    def __init__(self, upload: Upload, lease: Lease) -> None:
        super().__init__(upload, lease)
        self.files = StoredFiles(upload)
        self.preview: dict[str, Any] = upload.preview
        self.records = 0
        self.is_storing = False

    def work(self) -> None:
        try:
            self._check_or_import()
        except LeaseLost:
            # A worker that is shutting down hands it back, and that is no failed attempt.
            self.finish(attempts=F("attempts") - 1)
        except InputError as error:
            if isinstance(error, UnknownSpeaker):
                self.preview["speakers"] = [
                    *self.preview.get("speakers", []),
                    storable(error.speaker.strip()),
                ]
            self._fail(worded_for("preview", error))
        except Exception as error:
            if isinstance(error, DATABASE_FAULTS) and not is_disk_full(error):
                raise
            logger.exception("Upload %s met an error", self.task.pk)
            unexpected = f"Calibrant met an unexpected {type(error).__name__}, which is in the worker's log."
            self._fail(DISK_FULL if is_disk_full(error) else unexpected)

    def progress(self) -> dict[str, Any]:
        return {"share": self.files.share_read, "records": self.records, "storing": self.is_storing}

    def _check_or_import(self) -> None:
        upload, options = self.task, ImportOptions.read(self.task.options)
        if upload.attempts > MOST_ATTEMPTS:
            raise InputError(
                f"{MOST_ATTEMPTS} workers in turn stopped while reading these files, perhaps for lack of memory. "
                "Split the files, or try again."
            )
        if upload.state == State.IMPORTING:
            run_import(upload.study, self.files.sources(), options, observer=self)
            delete_parts(upload.parts.all())
            return
        self.preview = preview_of(upload.study, StoredFiles(upload).sources(), options)
        result = run_import(upload.study, self.files.sources(), options, dry_run=True, observer=self)
        self._end_as(State.READY, result=_as_json(result), preview=self.preview)

    def read(self, record: TranscriptRecord | Sheet) -> None:
        self.check_lease()
        self.records += 1
        if self.records <= SAMPLE_SIZE and self.task.state == State.CHECKING:
            self.preview["sample"].append(sample_of(record))
            if self.records == 1 and isinstance(record, TranscriptRecord):
                self.preview["whole"] = as_raters_see(self.task.study, record)

    def storing(self) -> None:
        # On SQLite nothing can be renewed during the import's last transaction.
        self.is_storing = True
        self.renew()

    def stored(self, result: ImportResult) -> None:
        # In the import's own transaction: both happen, or neither.
        kept = (
            _nameless(self.task, result) if ANONYMISED_NOTE in result.notes else {"result": _as_json(result)}
        )
        if not self._end_as(State.IMPORTED, preview={}, **kept):
            raise LeaseLost

    def _fail(self, problem: str) -> None:
        self._end_as(State.FAULTY, problem=storable(problem), result=None, preview=self.preview)

    def _end_as(self, state: State, **changes: Any) -> bool:
        return self.finish(state=state, changed_at=timezone.now(), **changes)
