import sqlite3
import time
from contextlib import closing
from urllib.request import urlopen

import pytest

from tests.runs.faults import FaultyJudge, prepare_study
from tests.support.waiting import PATIENCE, until

SIZE, SLOTS = 60, 8


@pytest.mark.on_one_database
def test_a_killed_run_resumes_beside_serve_and_repeats_only_calls_in_flight(migrated_site, endpoint):
    site = migrated_site
    judge = endpoint.respond = FaultyJudge()
    prepare_study(site.embedded(), endpoint.url, SIZE)
    command = ("judge", "run", "s", "j", "--concurrency", SLOTS, "--budget", 1000, "--json")
    killed, _ = site.start(*command)
    judge.allow(30)
    with judge.frozen(SLOTS) as in_flight:
        killed.kill()
        killed.wait()

    began = time.monotonic()
    again, _ = site.start(*command)
    until(judge.repeated)
    print(f"Calls resumed after {time.monotonic() - began:.1f} s.")
    url, _ = site.serve()
    with judge.frozen(SLOTS):
        assert urlopen(f"{url}/healthz").status == 200
        # The server's own worker has had time to be woken, and must not add calls of its own.
        time.sleep(1.5)
        assert len(judge.held) == SLOTS
    judge.allow(10 * SIZE)

    assert again.wait(PATIENCE) == 0
    assert judge.repeated() == in_flight
    with closing(sqlite3.connect(site.folder / "home" / "calibrant.sqlite3")) as database:
        assert database.execute("SELECT count(*), sum(counts) FROM judges_verdict").fetchone() == (SIZE, SIZE)
        totals = database.execute("SELECT spent, calls_lost FROM runs_run").fetchall()
    assert totals == [(2 * SIZE + SLOTS, SLOTS)]
