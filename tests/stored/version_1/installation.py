"""Points the test's own process at a copy of the stored database, upgraded as a user's would be."""

import lzma
import shutil
from contextlib import contextmanager

import pytest
from django.conf import settings
from django.db import connections

from calibrant.database import prepare_database
from tests.stored.version_1 import DATABASE


@contextmanager
def using_sqlite(path):
    """For every thread, whichever database the suite runs on."""
    configured, connected = connections.settings["default"], connections["default"]
    options = configured["OPTIONS"] if connected.vendor == "sqlite" else {"transaction_mode": "IMMEDIATE"}
    sqlite = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path), "OPTIONS": options}
    settings.DATABASES["default"] = configured | sqlite
    connections["default"] = connections.create_connection("default")
    try:
        yield
    finally:
        connections["default"].close()
        settings.DATABASES["default"], connections["default"] = configured, connected


@pytest.fixture(scope="module")
def upgraded_database(tmp_path_factory, django_db_setup, django_db_blocker):
    path = tmp_path_factory.mktemp("version-1") / "calibrant.sqlite3"
    path.write_bytes(lzma.decompress(DATABASE.read_bytes()))
    with django_db_blocker.unblock(), using_sqlite(path):
        prepare_database()
    return path


@pytest.fixture
def installation(upgraded_database, transactional_db, tmp_path):
    with using_sqlite(shutil.copy(upgraded_database, tmp_path)):
        yield
