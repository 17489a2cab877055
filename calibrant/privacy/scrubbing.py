"""A database keeps overwritten rows in its files until it is told to tidy them.

SQLite's VACUUM holds the write lock while it copies the whole database, so it waits until nobody is rating.
Meanwhile `secure_delete` has written zeros over what was deleted.
"""

from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from annotate.models import Assignment
from runs.models import PeriodicTask

QUIET = timedelta(minutes=10)
LONGEST_WAIT = timedelta(days=1)
RETRY_AFTER = timedelta(hours=1)
_OWED, _BEGUN = "vacuum", "vacuum begun"
_CHECKPOINT_WAIT_MS = 100


def scrub_storage() -> None:
    # In the transaction, so that the sweeper does it if this process dies.
    _owe()
    transaction.on_commit(scrub_if_owed)


def scrub_if_owed() -> None:
    is_sqlite, now = connection.vendor == "sqlite", timezone.now()
    tasks = PeriodicTask.objects
    if tasks.filter(name=_BEGUN, due_at__lte=now).exists():
        _owe()
        tasks.filter(name=_BEGUN).delete()
    owed = tasks.filter(name=_OWED)
    if not (task := owed.first()):
        return
    if is_sqlite and now < task.due_at and Assignment.objects.filter(touched_at__gt=now - QUIET).exists():
        _empty_the_log()
        return
    # It is owed again unless it ends: the disk may be full, or this process killed.
    tasks.update_or_create(name=_BEGUN, defaults={"due_at": now + RETRY_AFTER})
    # First, so that an erasure which follows the VACUUM owes another.
    owed.delete()
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        # A reader, such as a backup, keeps the old pages in the files.
        is_held_up = is_sqlite and cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    if not is_held_up:
        tasks.filter(name=_BEGUN).delete()


def _owe() -> None:
    PeriodicTask.objects.get_or_create(name=_OWED, defaults={"due_at": timezone.now() + LONGEST_WAIT})


def _empty_the_log() -> None:
    """Truncating it keeps writers out while it waits for readers, so it waits only briefly."""
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
        cursor.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_WAIT_MS}")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
