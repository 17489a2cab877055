"""Never make the stored files anew to pass these: a failure here is what an upgrade would do to a real study."""

import json
import lzma
import sqlite3
import zipfile
from contextlib import closing

import pytest

from calibrant.operations.archive import MANIFEST
from tests.stored import BACKUP, DATABASE, FACTS, FOLDER
from tests.support.sites import Site

# Without its migration, the stored version is an older one even on the day that it is made.
FORGET_SESSIONS = "DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions';"
VERSION_2 = FOLDER / "version_2"


def assert_whole(site, facts=FACTS):
    stored = json.loads(facts.read_text())
    found = json.loads(site.run("shell", "-v0", "-c", "from tests.stored.facts import show; show()").out)
    found["rows"] = {model: found["rows"].get(model) for model in stored["rows"]}
    assert found == stored


def execute(site, script):
    with closing(sqlite3.connect(site.folder / "home" / "calibrant.sqlite3")) as database:
        database.executescript(script)
        return list(database.iterdump())


@pytest.fixture
def older_site(tmp_path):
    site = Site(tmp_path).embedded()
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "calibrant.sqlite3").write_bytes(lzma.decompress(DATABASE.read_bytes()))
    execute(site, FORGET_SESSIONS)
    return site


def test_the_stored_database_is_backed_up_migrated_and_whole(older_site):
    assert_whole(older_site)
    [backup] = older_site.folder.glob("home/backups/before-upgrade-*.zip")
    with zipfile.ZipFile(backup) as made, zipfile.ZipFile(BACKUP) as stored:
        assert "sessions" not in dict(json.loads(made.read(MANIFEST))["migrations"])
        for name in set(stored.namelist()) - {MANIFEST}:
            assert made.read(name) == stored.read(name), name


def test_an_upgrade_that_fails_changes_nothing(older_site):
    before = execute(older_site, "CREATE TABLE django_session_expire_date_a5c62663 (takes_an_indexs_name)")
    assert "could not be used" in older_site.run("migrate", status=2).err
    assert execute(older_site, "") == before


def test_a_database_from_a_newer_version_is_left_alone(older_site):
    before = execute(
        older_site, "INSERT INTO django_migrations VALUES (NULL, 'studies', '9999_future', '2031-01-01')"
    )
    assert "newer version" in older_site.run("agreement", "demo", status=2).err
    assert execute(older_site, "") == before


def test_the_stored_backup_of_sqlite_is_restored_whole_into_this_kind_of_database(site):
    with zipfile.ZipFile(BACKUP) as stored, zipfile.ZipFile(site.folder / "older.zip", "w") as older:
        manifest = json.loads(stored.read(MANIFEST))
        manifest["migrations"].remove(["sessions", "0001_initial"])
        for name in stored.namelist():
            older.writestr(name, json.dumps(manifest) if name == MANIFEST else stored.read(name))
    assert site.run("restore", "older.zip", "--json").json["previous"] is None
    assert_whole(site)


def test_the_database_of_version_2_opens_whole(tmp_path):
    site = Site(tmp_path).embedded()
    (tmp_path / "home").mkdir()
    database = lzma.decompress((VERSION_2 / DATABASE.name).read_bytes())
    (tmp_path / "home" / "calibrant.sqlite3").write_bytes(database)
    assert_whole(site, VERSION_2 / FACTS.name)


def test_the_backup_of_version_2_is_restored_whole_into_this_kind_of_database(site):
    site.run("restore", VERSION_2 / BACKUP.name)
    assert_whole(site, VERSION_2 / FACTS.name)
