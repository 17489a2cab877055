"""A large temporary file goes to the disk as it grows, and not all at once."""

import os
from http.client import HTTPConnection

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from studies.files.temporary import STEP_BYTES
from studies.transcripts import staging
from tests.calibrant.operations.test_deployment import serving  # noqa: F401
from tests.support.studies import record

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


def test_an_uploaded_file(rf, steps_synced):
    with rf.post("/", {"file": SimpleUploadedFile("large.jsonl", BODY)}).FILES["file"] as file:
        assert (file.read() == BODY, steps_synced) == (True, [1, 2, 3])


def test_transcripts_that_wait_to_be_stored(study, steps_synced, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 1)
    records = [record(n, "word " * (STEP_BYTES // 20)) for n in range(10)]
    with staging.staged(study, records, []) as batches:
        assert [row.id for (row,) in batches] == [each.id for each in records]
    assert steps_synced == [1, 2]
