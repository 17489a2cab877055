"""Django's sessions in the database, read without the ORM, which took a tenth of the time of saving an answer."""

from typing import Any

from django.contrib.sessions.backends import db
from django.db import connection
from django.utils import timezone

from studies.sql import rows_of

_UNEXPIRED = "SELECT session_data FROM django_session WHERE session_key = %(key)s AND expire_date > %(now)s"


# A session is signed with its class's name, so under another name nobody would stay signed in.
class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        if rows := rows_of(_UNEXPIRED, {"key": self.session_key, "now": now}):
            return self.decode(rows[0][0])
        # So that a key which the browser made up is never stored.
        self._session_key = None
        return {}
