"""A large upload passes through a temporary file of Waitress's, and then one of Django's. Both are written back."""

from django.core.files.uploadhandler import TemporaryFileUploadHandler
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from studies.files.temporary import write_back


class _Parser(HTTPRequestParser):
    def received(self, data: bytes) -> int:
        size_before = len(self.body_rcv or ())
        consumed: int = super().received(data)
        if self.body_rcv and (body := self.body_rcv.getbuf()).overflowed:
            write_back(body.getfile(), size_before, len(body))
        return consumed


class Channel(HTTPChannel):
    parser_class = _Parser


class LargeFileHandler(TemporaryFileUploadHandler):
    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        super().receive_data_chunk(raw_data, start)
        write_back(self.file, start, start + len(raw_data))
