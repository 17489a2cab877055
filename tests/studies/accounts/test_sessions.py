from datetime import timedelta

import time_machine
from django.contrib.sessions.backends import db as django_sessions
from django.utils import timezone

from studies.accounts.sessions import SessionStore


def test_a_session_of_djangos_own_is_read_until_it_expires_and_its_key_is_then_dropped(db):
    stored = django_sessions.SessionStore()
    stored["kept"] = 1
    stored.set_expiry(60)
    stored.save()
    assert SessionStore(stored.session_key)["kept"] == 1
    with time_machine.travel(timezone.now() + timedelta(seconds=61)):
        expired = SessionStore(stored.session_key)
        assert "kept" not in expired and expired.session_key is None
