"""SQLite copies its log into the database at whichever commit finds the log long, and that may be a rater's save."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection
from django.db.backends.signals import connection_created

from runs.engine.background import repeating


@contextmanager
def checkpoints_apart() -> Iterator[None]:
    """A thread does this process's checkpoints, and none of its requests does."""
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
    connection.connection.execute("PRAGMA wal_autocheckpoint = 0").close()


def _checkpoint() -> None:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
