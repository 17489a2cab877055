"""SQLite copies its log into the database at whichever commit finds the log long, and that may be a rater's save."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection
from django.db.backends.signals import connection_created

from calibrant.sqlite3.waiting import RATERS, rank
from runs.engine.background import repeating


@contextmanager
def checkpoints_apart() -> Iterator[None]:
    """A thread does the checkpoints that raters' requests would.

    Other writers still do their own. An upload would outrun the thread, and every save would then wait for the disk
    behind one large checkpoint.
    """
    if connection.vendor != "sqlite":
        yield
        return
    connection_created.connect(_leave_checkpoints)
    try:
        with repeating(_checkpoint):
            yield
    finally:
        connection_created.disconnect(_leave_checkpoints)


def _leave_checkpoints(connection: Any, **_: Any) -> None:
    # A thread, and so its connection, serves one kind of request.
    if rank.get() == RATERS:
        connection.connection.execute("PRAGMA wal_autocheckpoint = 0").close()


def _checkpoint() -> None:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
