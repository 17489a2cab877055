"""Calibrant as separate processes, the way that it is really run.

With DATABASE_URL and REDIS_URL set these use PostgreSQL and workers on Redis; without, the embedded mode.
"""

import inspect
import os
import re
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from importlib import import_module
from urllib.parse import urlsplit

import django
import psycopg
import pytest
from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from studies.hashing import content_hash
from tests.shared_data import CHECKOUT
from tests.support.commands import Outcome
from tests.support.once import built_once, run_folder
from tests.support.waiting import PATIENCE

MANAGE = [sys.executable, str(CHECKOUT / "manage.py")]
SQLITE_FILE = "home/calibrant.sqlite3"


class Site:
    def __init__(self, folder, database_url=None, program=MANAGE):
        self.folder, self.program, self.processes = folder, program, []
        self.env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.env["CALIBRANT_HOME"] = str(folder / "home")
        # A crawl asks for more than a visitor may.
        self.env["CALIBRANT_PUBLIC_CPU_SHARE"] = "1"
        if database_url:
            self.env["DATABASE_URL"] = database_url

    def embedded(self):
        for name in ("DATABASE_URL", "REDIS_URL"):
            self.env.pop(name, None)
        return self

    def run(self, *arguments, status=0):
        command = [*self.program, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE
        )
        outcome = Outcome(done.returncode, done.stdout, done.stderr)
        assert outcome.status == status and "Traceback" not in outcome.err, outcome
        return outcome

    def start(self, *arguments, until=None):
        """Starts a process, and waits until it has printed the pattern `until`. Returns it and its output."""
        log = self.folder / f"process-{len(self.processes)}.log"
        with log.open("w") as output:
            command = [*self.program, *map(str, arguments)]
            process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=output, stderr=output)
        self.processes.append(process)
        deadline = time.monotonic() + PATIENCE
        while until and not re.search(until, log.read_text()):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        return process, log.read_text()

    def serve(self):
        """Returns the site's address and what it printed."""
        _, printed = self.start("serve", "--port", 0, until=r"http://\S+/\n")
        return re.search(r"http://[\d.:]+", printed)[0], printed

    def start_workers(self):
        if self.env.get("REDIS_URL"):
            self.start("worker", until="waiting for runs")

    def stop(self):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()


def url_of(database):
    return urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{database}").geturl()


def _on_server(statement):
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as server:
        server.execute(statement)


@pytest.fixture(scope="session")
def template_database(pytestconfig):
    """A migrated database to copy, which saves seconds: its name on PostgreSQL, or SQLite's file."""
    if connection.vendor == "sqlite":
        folder = built_once(
            f"template-{_schema_hash()}",
            lambda folder: _migrate(Site(folder).embedded()),
            kept_by=pytestconfig,
        )
        return folder / SQLITE_FILE
    name = run_folder().name

    def build(folder):
        _on_server(f"DROP DATABASE IF EXISTS {name}")
        _on_server(f"CREATE DATABASE {name}")
        _migrate(Site(folder, url_of(name)))

    built_once("template", build)
    return name


def _migrate(site):
    """As in a new installation, the first command makes the tables."""
    site.run("shell", "--no-imports", "--command", "import django.db; django.db.connection.close()")


def _schema_hash():
    """Of all that decides what a new database holds: the migrations, their triggers and the cache's table."""
    migrations = MigrationLoader(None).disk_migrations.values()
    modules = sorted({migration.__module__ for migration in migrations} | {"studies.immutability"})
    sources = [inspect.getsource(import_module(module)) for module in modules]
    return content_hash([django.__version__, settings.CACHES, sources])[:16]


def pytest_sessionfinish(session):
    is_last = not hasattr(session.config, "workerinput")
    if is_last and connection.vendor == "postgresql" and (run_folder() / "template").exists():
        _on_server(f"DROP DATABASE IF EXISTS {run_folder().name}")


@contextmanager
def _new_site(folder, template=None):
    database = f"site_{uuid.uuid4().hex}" if connection.vendor == "postgresql" else None
    if database:
        _on_server(f"CREATE DATABASE {database} TEMPLATE {template or 'DEFAULT'}")
    elif template:
        (folder / SQLITE_FILE).parent.mkdir(mode=0o700)
        shutil.copy(template, folder / SQLITE_FILE)
    made = Site(folder, database and url_of(database))
    yield made
    made.stop()
    if database:
        _on_server(f"DROP DATABASE {database} WITH (FORCE)")


@pytest.fixture
def site(tmp_path):
    """A new, empty installation."""
    with _new_site(tmp_path) as made:
        yield made


@pytest.fixture
def migrated_site(tmp_path, template_database):
    """A new installation that already has its tables. Quicker than `site`."""
    with _new_site(tmp_path, template_database) as made:
        yield made


@pytest.fixture
def workers(transactional_db, tmp_path):
    """With Redis, a worker process on the test's database. Embedded, `judge run` brings its own."""
    name = connection.settings_dict["NAME"]
    made = Site(tmp_path, url_of(name) if connection.vendor == "postgresql" else f"sqlite:///{name}")
    if not settings.EMBEDDED_WORKER:
        made.start_workers()
    yield made
    made.stop()
