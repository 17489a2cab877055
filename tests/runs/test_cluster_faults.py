"""One run on PostgreSQL, Redis and two Celery workers, through one fault after another."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
import time

import psycopg
import pytest
import redis
from celery import Celery

from studies.hashing import content_hash
from tests.runs.faults import FaultyJudge, prepare_study
from tests.support.sites import Site, url_of
from tests.support.waiting import PATIENCE, until

SIZE, SLOTS = 400, 64
PROGRAMS = os.pathsep.join([*glob.glob("/usr/lib/postgresql/*/bin"), os.environ["PATH"]])  # noqa: PTH207


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self):
        self.folder, self.port = tempfile.mkdtemp(), free_port()
        self.url = f"postgresql://calibrant@127.0.0.1:{self.port}/postgres"
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "-D", "pg", "-U", "calibrant", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"
        )

    def start(self):
        self._run(
            "pg_ctl",
            "start",
            "-D",
            "pg",
            "-w",
            "-l",
            "log",
            "-o",
            f"-h 127.0.0.1 -p {self.port} -k {self.folder}",
        )

    def copy(self, url):
        self._run("pg_dump", "--no-owner", "--no-privileges", "--file", "copy.sql", url)
        self._run("psql", "--no-psqlrc", "--set", "ON_ERROR_STOP=1", "--file", "copy.sql", self.url)

    def crash(self):
        self._run("pg_ctl", "stop", "-D", "pg", "-m", "immediate")

    def row(self, query):
        with psycopg.connect(self.url) as connection:
            return connection.execute(query).fetchone()

    def _run(self, program, *arguments):
        command = [shutil.which(program, path=PROGRAMS), *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture
def cluster(tmp_path, template_database):
    database, port = Postgres(), free_port()
    database.start()
    database.copy(url_of(template_database))
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    broker = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL)
    site = Site(tmp_path, database.url)
    site.env["REDIS_URL"] = f"redis://127.0.0.1:{port}/0"
    yield site, database
    for process in [*site.processes, broker]:
        process.kill()
        process.wait()
    database.crash()
    shutil.rmtree(database.folder)


def test_a_run_survives_every_fault_and_repeats_only_calls_in_flight(cluster, endpoint):
    site, database = cluster
    judge = endpoint.respond = FaultyJudge()
    broker, queue = redis.Redis.from_url(site.env["REDIS_URL"]), f"calibrant-{content_hash('postgres')[:12]}"
    prepare_study(site, endpoint.url, SIZE)
    command, _ = site.start("judge", "run", "s", "j", "--concurrency", SLOTS, "--budget", 2000, "--json")
    command_log = site.folder / "process-0.log"

    # With no worker the command says so. The first worker then takes the whole run.
    until(lambda: "No worker has taken up this run" in command_log.read_text())
    assert broker.llen(queue) > 0
    broker.flushall()
    doomed, _ = site.start("worker", until="waiting for runs")
    with judge.frozen(SLOTS):
        site.start("worker", until="waiting for runs")
        site.start("worker", until="waiting for runs")
    with judge.frozen(SLOTS) as at_the_kill:
        doomed.kill()
        doomed.wait()
        broker.flushall()
    with judge.frozen(SLOTS):
        judge.hang_next = True
    hung_since = time.monotonic()
    until(lambda: not judge.hang_next)

    with judge.frozen(SLOTS - 1):
        for _ in range(4):
            Celery(broker=site.env["REDIS_URL"], set_as_current=False).send_task(
                "studies.runs.tasks.work", [1], queue=queue
            )
        until(lambda: broker.llen(queue) == 0)
        time.sleep(0.3)
        assert len(judge.held) == SLOTS - 1
    with judge.frozen(SLOTS - 1) as at_the_restart:
        database.crash()
    # The replies arrive while the database is down.
    until(lambda: not judge.held)
    time.sleep(1)
    database.start()
    judge.allow(10 * SIZE)

    assert command.wait(PATIENCE) == 0, command_log.read_text()
    print(f"The run ended {time.monotonic() - hung_since:.0f} s after the hung call was sent.")
    assert f'"done": {SIZE}' in command_log.read_text()
    verdicts = (
        "SELECT count(*), count(DISTINCT transcript_id), count(*) FILTER (WHERE counts) FROM judges_verdict"
    )
    assert database.row(verdicts) == (SIZE, SIZE, SIZE)
    assert database.row("SELECT count(*) FROM runs_call WHERE accepted") == (2 * SIZE,)
    assert len(judge.paid) == 2 * SIZE and judge.errors > 20
    must_repeat = at_the_kill | {judge.hung}
    assert must_repeat <= judge.repeated() <= must_repeat | at_the_restart
    spent, lost = database.row("SELECT spent, calls_lost FROM runs_run")
    assert spent == 2 * SIZE + lost >= judge.paid.total()
    print(f"{judge.errors} errors, {lost} calls lost, {len(judge.repeated())} repeated")
