import re
import sqlite3
import time
from typing import Any

from django.db.backends.sqlite3 import base

from calibrant.sqlite3.waiting import OTHERS, RATERS, Waiting, rank, waiting_for

RETRY_SECONDS = 0.001
# After a long wait the lock is held by something long, and trying so often would only waste CPU.
_SLOWEST_RETRY_SECONDS = 0.02
# So that an unbroken run of saves slows other writers, and does not stop them.
MOST_SECONDS_GIVING_WAY = 0.25
_TAKES_THE_LOCK = re.compile(r"BEGIN IMMEDIATE|INSERT |UPDATE |DELETE ")
_TAKEN = ("SQLITE_BUSY", "SQLITE_BUSY_RECOVERY")


class DatabaseWrapper(base.DatabaseWrapper):
    def create_cursor(self, name: str | None = None) -> Any:
        cursor = self.connection.cursor(factory=_Cursor)
        cursor.database_file = "" if self.is_in_memory_db() else str(self.settings_dict["NAME"])
        return cursor


class _Cursor(base.SQLiteCursorWrapper):
    database_file: str

    def execute(self, query: str, params: Any = None) -> Any:
        if self.connection.in_transaction or not _TAKES_THE_LOCK.match(query):
            return super().execute(query, params)
        (timeout_ms,) = self.connection.execute("PRAGMA busy_timeout").fetchone()
        self.connection.execute("PRAGMA busy_timeout = 0").close()
        try:
            return self._execute_in_turn(query, params, waiting_for(self.database_file), timeout_ms / 1000)
        finally:
            self.connection.execute(f"PRAGMA busy_timeout = {timeout_ms}").close()

    def _execute_in_turn(self, query: str, params: Any, waiting: Waiting, timeout: float) -> Any:
        own, started, has_joined = rank.get(), time.monotonic(), False
        while True:
            waited = time.monotonic() - started
            is_behind = own != RATERS and (waiting.has(RATERS) or (not has_joined and waiting.has(OTHERS)))
            if not is_behind or waited > MOST_SECONDS_GIVING_WAY:
                try:
                    cursor = super().execute(query, params)
                except sqlite3.OperationalError as error:
                    # Outside a transaction, a statement that found the lock taken has done nothing.
                    if getattr(error, "sqlite_errorname", "") not in _TAKEN or waited >= timeout:
                        raise
                    has_joined = True
                else:
                    if has_joined:
                        waiting.leave(own)
                    return cursor
            if has_joined:
                waiting.join(own)
            time.sleep(min(max(RETRY_SECONDS, waited / 50), _SLOWEST_RETRY_SECONDS))
