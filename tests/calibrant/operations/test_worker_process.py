"""The child process in which `serve` keeps its worker when there is no Redis."""

import os
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from runs.models import PeriodicTask
from tests.support.sites import SQLITE_FILE

pytestmark = pytest.mark.on_one_database

ASK_FOR_AN_EXPORT = """
from calibrant.serving import worker_process as module
from calibrant.uploads.export_contents import Choices
from calibrant.uploads.waiting_exports import request_export
from runs.engine import dispatch
from studies.accounts.models import User
from studies.lifecycle import create_study
from studies.rubrics.library import read_rubric_source
import sys, time

# With no sweeper, only the message can wake the worker.
module._PROGRAM[2:] = ["-c", '''
import contextlib
from calibrant.serving import child
child.start_django(is_server=True)
from runs.engine import dispatch
dispatch.sweeping = contextlib.nullcontext
child.main()
''']
study, reader = create_study("s", read_rubric_source("clinical")), User.objects.create(username="lead")
with module.worker_process():
    request_export(study, Choices("vignettes", "csv"), reader)
    while study.exports.get().state == "making":
        time.sleep(0.05)
print(study.exports.get().state, "calibrant.uploads.export_making" in sys.modules)
"""


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def processes():
    """The parent of each that is alive."""
    found = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = file.read_text().rpartition(")")[2].split()[:2]
        except OSError:
            continue
        if state != "Z":
            found[int(file.parent.name)] = int(parent)
    return found


def child_of(server, but_for=None):
    return until(
        lambda: [pid for pid, parent in processes().items() if parent == server.pid and pid != but_for]
    )[0]


def test_a_message_reaches_it_and_the_work_is_done_there(migrated_site):
    done = migrated_site.embedded().run("shell", "--no-imports", "--command", ASK_FOR_AN_EXPORT)
    assert done.out.split() == ["ready", "False"]


def test_it_is_started_again_if_it_dies_and_ends_with_a_server_that_is_killed(migrated_site):
    server, _ = migrated_site.embedded().start("serve", "--port", 0, until=r"http://\S+/\n")
    os.kill(first := child_of(server), signal.SIGKILL)
    second = child_of(server, but_for=first)
    with closing(sqlite3.connect(migrated_site.folder / SQLITE_FILE)) as database:
        until(lambda: database.execute(f"SELECT 1 FROM {PeriodicTask._meta.db_table}").fetchall())
    server.kill()
    until(lambda: second not in processes())
