"""Documents of many megabytes are kept compressed, at a fifteenth of the size, and sent so where they can be."""

import gzip

from django.http import HttpRequest, HttpResponse
from django.middleware.gzip import re_accepts_gzip


def compress(content: bytes) -> bytes:
    return gzip.compress(content, compresslevel=3, mtime=0)


def compressed_response(request: HttpRequest, compressed: bytes, content_type: str) -> HttpResponse:
    headers = {"Vary": "Accept-Encoding"}
    if re_accepts_gzip.search(request.headers.get("Accept-Encoding", "")):
        return HttpResponse(compressed, content_type, headers=headers | {"Content-Encoding": "gzip"})
    return HttpResponse(gzip.decompress(compressed), content_type, headers=headers)
