"""A worker's part: making an export, and storing it in the database, which is all that it shares with the site."""

import hashlib
import logging
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from calibrant.operations.disk import DISK_FULL, is_disk_full
from calibrant.uploads.deleting_parts import delete_parts
from calibrant.uploads.export_contents import Contents, contents_of
from calibrant.uploads.exporting import notes_on
from calibrant.uploads.models import WaitingExport
from calibrant.uploads.waiting_exports import KEPT_FOR, choices_of
from runs.engine.background import Attempt
from runs.engine.leases import LeaseLost
from runs.engine.outages import DATABASE_FAULTS
from studies.errors import InputError, Refusal
from studies.files.cells import storable
from studies.files.limits import MEGABYTE
from studies.files.writers import TEXT_FORMATS, text_pieces, write_table

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 3
PART_BYTES = 2 * MEGABYTE
State = WaitingExport.State


def make(export_id: int) -> None:
    _ExportAttempt.make(WaitingExport.awaiting_worker().filter(pk=export_id))


class _ExportAttempt(Attempt[WaitingExport]):
    rows_written = 0
    row_count: int | None = None

    def work(self) -> None:
        try:
            self._make()
        except LeaseLost:
            # A worker that is shutting down hands it back, and that is no failed attempt.
            self.finish(attempts=F("attempts") - 1)
        except (InputError, Refusal) as error:
            self._fail(str(error))
        except Exception as error:
            if isinstance(error, DATABASE_FAULTS) and not is_disk_full(error):
                raise
            logger.exception("Export %s met an error", self.task.pk)
            unexpected = f"Calibrant met an unexpected {type(error).__name__}, which is in the worker's log."
            self._fail(DISK_FULL if is_disk_full(error) else unexpected)

    def progress(self) -> dict[str, Any]:
        return {"rows": self.rows_written, "of": self.row_count}

    def _make(self) -> None:
        export, choices = self.task, choices_of(self.task)
        if export.attempts > MOST_ATTEMPTS:
            raise InputError(
                f"{MOST_ATTEMPTS} workers in turn stopped while making this file, perhaps for lack of memory. "
                "Choose one judge, or try again."
            )
        for number in list(export.parts.values_list("number", flat=True)):
            with transaction.atomic():
                self._hold()
                export.parts.filter(number=number).delete()
        contents = contents_of(export.study, choices, export.reader)
        self.row_count, notes = contents.row_count, notes_on(export.study, choices)
        size, digest = 0, hashlib.sha256()
        for number, part in enumerate(_joined(self._pieces(contents, choices.file_format))):
            size, compressed = size + len(part), zlib.compress(part, 1)
            digest.update(part)
            # Each in a transaction of its own, so that no rater's save waits for a whole file.
            with transaction.atomic():
                self._hold()
                export.parts.create(number=number, data=compressed)
        self.finish(
            state=State.READY,
            progress=self.progress(),
            expires_at=timezone.now() + KEPT_FOR,
            size=size,
            sha256=digest.hexdigest(),
            notes=notes,
            given_away=sorted(set(map(int, contents.given_away))),
            while_unsealed=sorted(set(map(int, contents.while_unsealed))),
        )

    def _pieces(self, contents: Contents, file_format: str) -> Iterator[bytes]:
        rows = self._counted(contents.rows)
        if file_format in TEXT_FORMATS:
            yield from text_pieces(contents.columns, rows, file_format)
            return
        with tempfile.TemporaryFile() as file:
            write_table(contents.columns, rows, file_format, file, contents.types)
            file.seek(0)
            yield from iter(partial(file.read, PART_BYTES), b"")

    def _counted(self, rows: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for row in rows:
            if not self.rows_written % 100:
                self.check_lease()
            self.rows_written += 1
            yield row

    def _hold(self) -> None:
        """Until the transaction ends, the export can neither be deleted nor go to another worker."""
        if not self.update(progress=self.progress()):
            raise LeaseLost

    def _fail(self, problem: str) -> None:
        if self.finish(state=State.FAILED, problem=storable(problem)):
            delete_parts(self.task.parts.all())


def _joined(pieces: Iterable[bytes]) -> Iterator[bytes]:
    part = bytearray()
    for piece in pieces:
        part += piece
        if len(part) >= PART_BYTES:
            yield bytes(part)
            part.clear()
    if part:
        yield bytes(part)
