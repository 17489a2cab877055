"""A workbook's rows wait in files with names, which a process that is killed cannot delete."""

import io
import os
import subprocess
import sys
import tempfile

import pytest

from calibrant.uploads import periodic
from studies.files.writers import write_table

KILLED = """
import io, os, signal
from studies.files.writers import write_table
def rows():
    yield from [{"text": "Private words. " * 100}] * 100
    os.kill(os.getpid(), signal.SIGKILL)
write_table(["text"], rows(), "xlsx", io.BytesIO())
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def holds_the_words(folder):
    return any(b"Private words." in file.read_bytes() for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize("then", [periodic.run_due, lambda: write_table(["text"], [], "xlsx", io.BytesIO())])
def test_what_a_killed_process_left_is_deleted(db, temporary, then):
    subprocess.run([sys.executable, "-c", KILLED], env=os.environ | {"TMPDIR": str(temporary)}, check=False)
    assert holds_the_words(temporary)
    then()
    assert not list(temporary.iterdir())


def test_a_workbook_that_is_being_written_is_spared(db, temporary):
    def rows():
        yield from [{"text": "Private words. " * 100}] * 100
        periodic.run_due()
        assert holds_the_words(temporary)

    write_table(["text"], rows(), "xlsx", io.BytesIO())
    assert not list(temporary.iterdir())
