"""Knowing a full disk by the errors that it causes."""

import errno
from collections.abc import Iterator


# Django's `gettext_noop` needs the settings, which a full disk may keep from loading.
def gettext_noop(message: str) -> str:
    return message


DISK_FULL = gettext_noop(
    "The disk is full, or refuses to be written to, so this could not be finished. What was saved before is safe. "
    "Free some space on the server, for the database and for temporary files, and try again."
)
_ERRNOS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
# A quota or a limit on a file's size reaches SQLite as a failure to write.
_SQLITE_NAMES = {"SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_TRUNCATE"}
_POSTGRESQL_STATE = "53100"


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and then each that led to it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def is_disk_full(error: BaseException | None) -> bool:
    return any(
        (isinstance(cause, OSError) and cause.errno in _ERRNOS)
        or getattr(cause, "sqlite_errorname", None) in _SQLITE_NAMES
        or getattr(cause, "sqlstate", None) == _POSTGRESQL_STATE
        for cause in causes(error)
    )
