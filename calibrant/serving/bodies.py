"""A large upload passes through a temporary file of Waitress's, and then one of Django's. Both are written back."""

from django.core.files.uploadhandler import TemporaryFileUploadHandler
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import RequestEntityTooLarge

from studies.files.limits import MAX_FILE_BYTES, MEGABYTE
from studies.files.temporary import write_back

TOO_LARGE = (
    f"Nothing was stored, because at most {MAX_FILE_BYTES // MEGABYTE:,} MB can be sent at once. "
    "Go back, and send the files in parts."
)


class _Parser(HTTPRequestParser):
    def received(self, data: bytes) -> int:
        size_before = len(self.body_rcv or ())
        consumed: int = super().received(data)
        if isinstance(self.error, RequestEntityTooLarge):
            self.error.body = TOO_LARGE
        if self.body_rcv and (body := self.body_rcv.getbuf()).overflowed:
            write_back(body.getfile(), size_before, len(body))
        return consumed


class Channel(HTTPChannel):
    parser_class = _Parser

    def handle_close(self) -> None:
        super().handle_close()
        # An idle thread may still refer to this channel, which would keep an abandoned upload on the disk.
        if self.request is not None:
            self.request.close()


class LargeFileHandler(TemporaryFileUploadHandler):
    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        super().receive_data_chunk(raw_data, start)
        write_back(self.file, start, start + len(raw_data))
