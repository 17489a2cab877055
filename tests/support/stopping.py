"""Stops a long write between two of its steps: to act on another connection, or to kill the process."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

from django.db import connection

from studies.steps import Steps
from tests.support.sites import Site, url_of

_KILLING = """
import os, signal, sys
from calibrant.cli import main
from studies.steps import Steps
write, steps = Steps.write, []
def write_and_die(self, rows, *rest, **named):
    write(self, rows, *rest, **named)
    steps.extend(rows[:1])
    if len(steps) == {after}:
        os.kill(os.getpid(), signal.SIGKILL)
Steps.write = write_and_die
sys.argv[0] = "calibrant"
main()
"""
# In the second step that moves transcripts, before it commits.
_KILLING_MOVER = """
import os, signal, sys
from calibrant.cli import main
from django.db.models import QuerySet
update, steps = QuerySet.update, []
def update_and_die(self, **changes):
    count = update(self, **changes)
    steps.extend({"created_at"} & set(changes))
    if len(steps) == 2:
        os.kill(os.getpid(), signal.SIGKILL)
    return count
QuerySet.update = update_and_die
sys.argv[0] = "calibrant"
main()
"""


def elsewhere(action):
    """On a connection of its own, which would wait for a lock that this one held."""
    return _start_elsewhere(action).result(20)


def until_it_waits(action):
    """Begins `action` elsewhere. Returns its future once it has ended, or waits for this transaction."""
    future = _start_elsewhere(action)
    with connection.cursor() as cursor:
        while connection.vendor == "postgresql" and not wait([future], 0.01).done:
            cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
            if cursor.fetchone():
                break
    return future


def _start_elsewhere(action):
    def act():
        try:
            return action()
        finally:
            connection.close()

    pool = ThreadPoolExecutor(1)
    future = pool.submit(act)
    pool.shutdown(wait=False)
    return future


def between_steps(monkeypatch, action, after=1, times=1):
    """Does `action` elsewhere once `after` runs of steps have written something. Returns its results."""
    write, runs, results = Steps.write, [], []

    def write_and_act(self, rows, *rest, **named):
        write(self, rows, *rest, **named)
        runs.extend(rows[:1])
        if rows and len(runs) >= after and len(results) < times:
            assert not connection.in_atomic_block
            results.append(None)
            results[-1] = elsewhere(action)

    monkeypatch.setattr(Steps, "write", write_and_act)
    return results


def kill_between_steps(site, *arguments, after):
    _run_until_killed(site, _KILLING.format(after=after), arguments)


def kill_while_moving(site, *arguments):
    _run_until_killed(site, _KILLING_MOVER, arguments)


def _run_until_killed(site, program, arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    done = subprocess.run(command, env=site.env, cwd=site.folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == -9, done


def site_on_this_database(folder):
    name = connection.settings_dict["NAME"]
    return Site(folder, url_of(name) if connection.vendor == "postgresql" else f"sqlite:///{name}")
