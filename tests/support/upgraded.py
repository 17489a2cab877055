"""The database that version 1 stored, upgraded once for all the tests that read a copy of it."""

import lzma

import pytest

from calibrant.database import prepare_database
from tests.stored.version_1 import DATABASE
from tests.stored.version_1.installation import using_sqlite
from tests.support.once import built_once

_FILE = "calibrant.sqlite3"


@pytest.fixture(scope="session")
def upgraded_database(django_db_setup, django_db_blocker):
    def upgrade(folder):
        (folder / _FILE).write_bytes(lzma.decompress(DATABASE.read_bytes()))
        with django_db_blocker.unblock(), using_sqlite(folder / _FILE):
            prepare_database()

    return built_once("version-1", upgrade) / _FILE
