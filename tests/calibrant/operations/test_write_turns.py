"""Writers take turns at SQLite's lock. Each test has a file of its own, so none needs the test database."""

import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext

import pytest
from django.db import OperationalError
from django.db.utils import ConnectionHandler

from calibrant.sqlite3 import base, checkpoints, waiting
from calibrant.sqlite3.waiting import OTHERS, RATERS, as_rater, waiting_for


@pytest.fixture
def file(tmp_path, django_db_blocker):
    path = str(tmp_path / "turns.sqlite3")
    with closing(sqlite3.connect(path)) as plain:
        plain.executescript("PRAGMA journal_mode=WAL; CREATE TABLE writes (who TEXT UNIQUE)")
    with django_db_blocker.unblock():
        yield path


def opened(file, timeout=60):
    options = {"ENGINE": "calibrant.sqlite3", "NAME": file, "OPTIONS": {"timeout": timeout}}
    return closing(ConnectionHandler({"default": options})["default"])


def write(file, who, rank=OTHERS):
    with opened(file) as database, as_rater() if rank == RATERS else nullcontext():
        database.cursor().execute("INSERT INTO writes VALUES (%s)", [who])


def written(file):
    with closing(sqlite3.connect(file)) as plain:
        return [who for (who,) in plain.execute("SELECT who FROM writes ORDER BY rowid")]


@pytest.fixture
def patient(monkeypatch):
    """So that a thread that a busy machine holds up keeps its place."""
    monkeypatch.setattr(waiting, "BELIEVED_SECONDS", 60)
    monkeypatch.setattr(base, "MOST_SECONDS_GIVING_WAY", 60)


def until_waiting(file, rank):
    # As another process would see it.
    seen = waiting_for.__wrapped__(file)
    deadline = time.monotonic() + 30
    while not seen.has(rank):
        assert time.monotonic() < deadline
        time.sleep(0.001)


@pytest.mark.parametrize("rank", [RATERS, OTHERS])
def test_one_who_waits_gets_in_between_two_batches(file, patient, rank):
    with opened(file) as database, ThreadPoolExecutor() as pool:
        cursor = database.cursor()
        cursor.execute("BEGIN IMMEDIATE")
        waiter = pool.submit(write, file, "waiter", rank)
        until_waiting(file, rank)
        cursor.execute("COMMIT")
        cursor.execute("BEGIN IMMEDIATE")
        cursor.execute("INSERT INTO writes VALUES ('next batch')")
        cursor.execute("COMMIT")
        waiter.result()
    assert written(file) == ["waiter", "next batch"]


def test_others_give_way_to_a_rater_and_a_rater_to_nobody(file, patient):
    for rank in (RATERS, OTHERS):
        waiting_for(file).join(rank)
    other = threading.Thread(target=write, args=[file, "other"])
    other.start()
    other.join(0.05)
    write(file, "rater", RATERS)
    for rank in (RATERS, OTHERS):
        waiting_for(file).leave(rank)
    other.join()
    assert written(file) == ["rater", "other"]


@pytest.mark.parametrize("never", [(waiting, "BELIEVED_SECONDS"), (base, "MOST_SECONDS_GIVING_WAY")])
def test_neither_a_dead_waiter_nor_endless_saves_stop_a_writer(file, monkeypatch, never):
    monkeypatch.setattr(*never, float("inf"))
    waiting_for(file).join(RATERS)
    write(file, "other")
    assert written(file) == ["other"]


def test_a_wait_ends_at_the_timeout_as_sqlites_own_does(file):
    with opened(file) as holder, opened(file, timeout=0.02) as database:
        holder.cursor().execute("BEGIN IMMEDIATE")
        with pytest.raises(OperationalError, match="locked") as refusal:
            database.cursor().execute("INSERT INTO writes VALUES ('late')")
        assert refusal.value.__cause__.sqlite_errorname == "SQLITE_BUSY"
        assert database.cursor().execute("PRAGMA busy_timeout").fetchone() == (20,)
    assert written(file) == []


def test_writing_needs_no_file_of_waiters(file, tmp_path):
    (tmp_path / "turns.sqlite3-waiting").mkdir()
    write(file, "alone")
    assert written(file) == ["alone"]


def test_only_raters_leave_their_checkpoints_to_a_thread(file, monkeypatch):
    monkeypatch.setattr(checkpoints, "connection", base.DatabaseWrapper)
    monkeypatch.setattr(checkpoints, "repeating", nullcontext)

    def pages_between_checkpoints():
        with opened(file) as database:
            return database.cursor().execute("PRAGMA wal_autocheckpoint").fetchone()[0]

    with checkpoints.checkpoints_apart():
        assert pages_between_checkpoints() == 1000
        with as_rater():
            assert pages_between_checkpoints() == 0
