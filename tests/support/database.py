"""The database of the tests that run Calibrant inside their own process."""

import shutil

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.db import connection
from django.db.models.signals import post_migrate
from django.test import TransactionTestCase

from studies.immutability import forbid_deletes


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings, template_database):
    # Calibrant uses neither, and Django would make them again after every test that commits.
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)
    if connection.vendor == "postgresql":
        connection.settings_dict["TEST"]["TEMPLATE"] = template_database
    else:
        shutil.copy(template_database, connection.settings_dict["TEST"]["NAME"])


@pytest.fixture(scope="session")
def django_db_keepdb():
    """Django would otherwise delete the copy of the template. It goes with the tests' home folder."""
    return connection.vendor == "sqlite"


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    """Tables are emptied between tests with DELETE, which the audit log refuses.

    The test of that refusal uses an installation of its own.
    """
    with django_db_blocker.unblock(), connection.schema_editor() as editor:
        forbid_deletes("activity_entry").reverse_code(None, editor)
    if connection.vendor == "postgresql":
        type(connection.ops).sql_flush = _delete_all_rows
        # A new connection must learn every table again, which costs the server more than most tests do.
        TransactionTestCase._should_reload_connections = lambda case: False
    yield
    # Django closes only the connection that made the database, which is another if a test in Chromium came first.
    connection.close()


@pytest.fixture(autouse=True)
def _live_server_keeps_connections(request, monkeypatch):
    """As a real server does. Each is still closed when its visitor leaves."""
    if "live_server" in request.fixturenames:
        monkeypatch.setitem(connection.settings_dict, "CONN_MAX_AGE", None)


def _delete_all_rows(operations, style, tables, *, reset_sequences, allow_cascade):
    """Django's TRUNCATE makes a new file for every table and index, which takes longer than most tests."""
    assert not reset_sequences
    deletions = [f"DELETE FROM {operations.quote_name(table)}" for table in tables]
    return ["; ".join(["DISCARD TEMP", "SELECT pg_advisory_unlock_all()", *deletions])]
