"""A large temporary file goes to the disk as it grows, and not all at once."""

import os
from contextlib import closing
from http.client import HTTPConnection

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from calibrant.serving import bodies
from studies.files.limits import MAX_FILE_BYTES
from studies.files.temporary import STEP_BYTES
from studies.transcripts import staging
from tests.calibrant.operations.test_deployment import serving  # noqa: F401
from tests.support.studies import record
from tests.support.waiting import until

BODY = b"0123456789abcdef" * (STEP_BYTES * 7 // 32)


@pytest.fixture
def steps_synced(monkeypatch):
    """How many whole steps a file held each time that it was synced."""
    sizes = []
    monkeypatch.setattr(os, "fsync", lambda file: sizes.append(os.fstat(file).st_size // STEP_BYTES))
    return sizes


@pytest.mark.parametrize("chunked", [False, True])
def test_the_body_of_a_request(serving, steps_synced, chunked):  # noqa: F811
    with serving() as address:
        for body in (b"small", BODY):
            connection = HTTPConnection(*address)
            connection.request("POST", "/", iter([body]) if chunked else body)
            assert connection.getresponse().status == 200
            connection.close()
    assert steps_synced == [1, 2, 3]


def test_the_body_of_an_abandoned_request_is_deleted_with_its_connection(serving, monkeypatch):  # noqa: F811
    files = []
    monkeypatch.setattr(bodies, "write_back", lambda file, *sizes: files.append(file))
    with serving() as address:
        connection = HTTPConnection(*address)
        connection.request("POST", "/", BODY, {"Content-Length": str(2 * len(BODY))})
        until(lambda: files)
        connection.close()
        until(lambda: files[0].closed)


def test_a_request_over_the_limit_is_told_what_to_do(serving):  # noqa: F811
    with serving() as address, closing(HTTPConnection(*address)) as connection:
        connection.request("POST", "/", headers={"Content-Length": str(2 * MAX_FILE_BYTES)})
        response = connection.getresponse()
        assert response.status == 413 and b"at most 8,192 MB" in response.read()


def test_too_many_files_are_refused_with_what_to_do(lead, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 2
    lead.get("/studies/pilot/data/")
    files = [SimpleUploadedFile(f"{n}.txt", b"User: Hello") for n in range(3)]
    response = lead.post("/studies/pilot/data/", {"kind": "transcripts", "transcripts-sources": files})
    assert response.status_code == 400 and "send them as one ZIP" in response.text


def test_an_uploaded_file(rf, steps_synced):
    with rf.post("/", {"file": SimpleUploadedFile("large.jsonl", BODY)}).FILES["file"] as file:
        assert (file.read() == BODY, steps_synced) == (True, [1, 2, 3])


def test_transcripts_that_wait_to_be_stored(study, steps_synced, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 1)
    records = [record(n, "word " * (STEP_BYTES // 20)) for n in range(10)]
    with staging.staged(study, records, []) as batches:
        assert [row.id for (row,) in batches] == [each.id for each in records]
    assert steps_synced == [1, 2]
