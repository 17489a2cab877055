"""Sending an export, in such a way that a download that breaks off cannot pass for a whole file."""

import mimetypes
import tempfile
from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.http import FileResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from calibrant.serving.precedence import with_pauses
from calibrant.uploads.export_contents import Choices, contents_of
from calibrant.uploads.exporting import give_away, write_contents
from calibrant.uploads.models import WaitingExport
from calibrant.uploads.waiting_exports import choices_of, pieces_of
from studies.accounts.models import User
from studies.files.writers import TEXT_FORMATS, text_pieces
from studies.models import Study

# Its quotation mark is never closed, so the file is neither CSV nor JSON Lines.
BROKEN_OFF = b'"This export broke off here, and is not whole. Download it again.\n'


def send_export(request: Any, study: Study, choices: Choices, reader: User) -> StreamingHttpResponse:
    contents, name = contents_of(study, choices, reader), choices.file_name(study)
    contents.rows = with_pauses(contents.rows)
    # HTTP/1.1 marks the end of a stream. In HTTP/1.0, which some proxies speak, only a stated length does.
    if choices.file_format in TEXT_FORMATS and request.META.get("SERVER_PROTOCOL") == "HTTP/1.1":
        pieces = text_pieces(contents.columns, contents.rows, choices.file_format)
        # Until the first piece is sent, a fault can still be answered with an error.
        response = _attachment(chain([next(pieces, b"")], pieces), name)
    else:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
        try:
            write_contents(contents, choices.file_format, file)
        except Exception:
            file.close()
            raise
        file.seek(0)
        response = FileResponse(
            file, as_attachment=True, filename=name, headers={"Cache-Control": "no-store"}
        )
    give_away(study, reader, contents.given_away)
    return response


def send_waiting(export: WaitingExport) -> StreamingHttpResponse:
    give_away(export.study, export.reader, export.given_away)
    return _attachment(pieces_of(export), choices_of(export).file_name(export.study), export.size)


def _attachment(pieces: Iterator[bytes], name: str, size: int | None = None) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "no-store"}
    if size is not None:
        headers["Content-Length"] = str(size)
    content_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return StreamingHttpResponse(_marking_a_break(pieces), content_type=content_type, headers=headers)


def _marking_a_break(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """For a client that keeps what it got. The error then makes the server hang up without ending the stream."""
    try:
        yield from pieces
    except Exception:
        yield BROKEN_OFF
        raise
