"""Twenty raters save while an admin edits the rubric, imports and exports, and 16 visitors vary their query strings.

python -m benchmarks.combined_load
scripts/with-services python -m benchmarks.combined_load

It starts a site of its own, and with Redis a worker. Exits 1 if a save fails, an answer is lost, or the 99th
percentile under load is over ten times the idle median. Its times are by the clock, so it needs a quiet machine.
"""

import argparse
import gc
import itertools
import json
import math
import multiprocessing
import os
import re
import shutil
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import django

from benchmarks.combined_load.admin import act_as_admin
from benchmarks.combined_load.raters import Rater, count_lost
from benchmarks.combined_load.visitors import act_as_visitors
from benchmarks.importing import installation
from benchmarks.locks import transcripts
from benchmarks.rating import CHECKOUT

TRANSCRIPTS, RATERS, IDLE_SECONDS, MOST_RATIO = 25_000, 20, 30, 10


@contextmanager
def running(*arguments):
    command = [sys.executable, "manage.py", *arguments]
    with subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def session_of(username):
    from django.test import Client

    from studies.accounts.models import User

    client = Client()
    client.force_login(User.objects.get(username=username))
    return client.cookies["sessionid"].value


def write_upload(file, count):
    with file.open("w") as stream:
        for each in transcripts(count, "new"):
            stream.write(json.dumps({"id": each.id, "model": each.model, "messages": each.messages}) + "\n")


def line(title, timings, start, end):
    """Prints the figures of what was due in that time, and returns its median and 99th percentile."""
    if not (times := sorted(each.ms for each in timings if start <= each.due < end)):
        return math.nan, math.nan
    median, p99 = statistics.median(times), times[math.ceil(0.99 * len(times)) - 1]
    print(f"{title:<34}{end - start:>8.0f}{len(times):>8,}{median:>8.1f}{p99:>8.0f}{times[-1]:>9.0f}")
    return median, p99


def report(raters, idle_from, phases, end):
    """Returns the loaded 99th percentile over the idle median."""
    saves = [each for rater in raters for each in rater.saves]
    openings = [each for rater in raters for each in rater.openings]
    loaded_from = phases[0][1]
    print(f"{'Saves, in ms':<34}{'seconds':>8}{'count':>8}{'median':>8}{'p99':>8}{'slowest':>9}")
    idle, _ = line("Idle", saves, idle_from, loaded_from)
    for (title, start), (_, until) in itertools.pairwise([*phases, ("", end)]):
        line(f"  {title}", saves, start, until)
    _, loaded = line("Under load", saves, loaded_from, end)
    line("Opening a transcript, idle", openings, idle_from, loaded_from)
    line("Opening a transcript, under load", openings, loaded_from, end)
    return loaded / idle


def measure(port, study, judge, file):
    rubric, stop = study.rubric, threading.Event()
    # One that every rating answered, so that all of them go back for a top-up.
    item = [cell.item.key for cell in rubric.cells if not cell.rule][-1]
    position = [each.key for each in rubric.definition.items].index(item)
    raters = [Rater(port, session_of(f"rater-{n}"), study, n) for n in range(RATERS)]
    threads = [threading.Thread(target=rater.work, args=[stop]) for rater in raters]
    admins_task = [act_as_admin, port, session_of("admin"), study.slug, judge, position, file]
    # The others have processes of their own, so that the raters' clocks do not wait for them.
    processes = multiprocessing.get_context("spawn")
    stop_visiting = processes.Event()
    visitors = processes.Process(target=act_as_visitors, args=[port, study.slug, stop_visiting])
    gc.freeze()
    with ProcessPoolExecutor(1, processes) as admin:
        admin.submit(int).result()
        idle_from = time.monotonic()
        try:
            for thread in threads:
                thread.start()
            time.sleep(IDLE_SECONDS)
            visitors.start()
            phases, end = admin.submit(*admins_task).result(), time.monotonic()
        finally:
            stop.set()
            stop_visiting.set()
    for each in (*threads, visitors):
        each.join()
    ratio = report(raters, idle_from, phases, end)

    study.refresh_rubric()
    acknowledged = [each for rater in raters for each in rater.acknowledged]
    lost = count_lost(study, acknowledged, {cell.key for cell in rubric.cells if cell.item.key == item})
    failures = [rater.failure for rater in raters if rater.failure]
    print(
        *failures,
        f"Acknowledged: {sum(len(each.answers) for each in acknowledged):,} answers and "
        f"{sum(each.submitted for each in acknowledged):,} submissions. Lost: {lost}. Failed: {len(failures)}.",
        f"The 99th percentile under load is {ratio:.1f} times the idle median, and may be {MOST_RATIO}.",
        sep="\n",
    )
    return not failures and not lost and ratio <= MOST_RATIO


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copy", type=Path, metavar="HOME", help="on SQLite, one that large_study has built")
    args = parser.parse_args()
    with installation() as environment, ExitStack() as stack:
        os.environ.update(
            environment, DJANGO_SETTINGS_MODULE="calibrant.settings", CALIBRANT_TRUSTED_PROXY="127.0.0.1"
        )
        home = Path(environment["CALIBRANT_HOME"])
        if args.copy:
            shutil.copytree(args.copy, home, dirs_exist_ok=True)
        else:
            build = [sys.executable, "-m", "benchmarks.large_study", f"--count={TRANSCRIPTS}"]
            subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
        write_upload(file := home / "synthetic.jsonl", TRANSCRIPTS)
        django.setup()
        from django.conf import settings
        from django.db import connection

        from benchmarks.large_study import JUDGE, SLUG
        from calibrant.database import prepare_database
        from studies.lifecycle import find_study

        prepare_database()
        if connection.vendor == "postgresql":
            connection.cursor().execute("VACUUM ANALYZE")
        os.sync()
        if not settings.EMBEDDED_WORKER:
            stack.enter_context(running("worker"))
        server = stack.enter_context(running("serve", "--port", "0"))
        port = int(re.findall(r":(\d+)/", server.stdout.readline())[0])
        print(
            f"On {connection.vendor}, with {'the embedded worker' if settings.EMBEDDED_WORKER else 'Redis'}"
        )
        study = find_study(SLUG)
        held = study.transcripts.count()
        is_met = measure(port, study, JUDGE, file)
        assert study.transcripts.count() == held + TRANSCRIPTS
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
