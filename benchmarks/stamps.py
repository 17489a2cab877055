"""What it costs to notice writes, and to know that a figure's inputs are unchanged.

CALIBRANT_HOME=$(mktemp -d) python -m benchmarks.stamps

Times are CPU, with that of a PostgreSQL on this machine.
"""

# ruff: noqa: E402 (Django must be set up before its models are imported)
import os
import time
from pathlib import Path

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
django.setup()

from django.db import connection, transaction

from calibrant.database import prepare_database
from studies.bulk import insert_like
from studies.computed.cache import computed_once
from studies.computed.stamps import stop_watching, watch_tables
from studies.lifecycle import create_study
from studies.models import Cluster
from studies.rubrics.library import read_rubric_source

ROWS, TIMES, ROUNDS = 25_000, 500, 3


def cpu():
    if connection.vendor == "sqlite":
        return time.process_time()
    server = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")
    return time.process_time() + int(server.read_text().split()[0]) / 1e9


def timed(action, count):
    start = cpu()
    action()
    return (cpu() - start) / count * 1e6


def writes(study):
    clusters, blank = study.clusters.all(), Cluster(study=study, split="tuning")
    insert = transaction.atomic(lambda: insert_like(blank, ["key"], zip(map(str, range(ROWS)))))
    times = {"inserting a row of many": timed(insert, ROWS)}
    times["updating a row of many"] = timed(lambda: clusters.update(split="holdout"), ROWS)
    one = clusters.filter(pk=clusters.earliest("pk").pk)
    times["a transaction of one row"] = timed(
        lambda: [one.update(split="tuning") for _ in range(TIMES)], TIMES
    )
    clusters.delete()
    return times


def main():
    prepare_database()
    study = create_study("stamps", read_rubric_source("crisis"))
    rounds = {stop_watching: [], watch_tables: []}
    for _ in range(ROUNDS):
        for switch, found in rounds.items():
            switch()
            found.append(writes(study))
    for name in rounds[watch_tables][0]:
        without, watched = (min(each[name] for each in found) for found in rounds.values())
        print(f"{name}: {watched:.1f} µs, and {without:.1f} without the triggers")
    count = computed_once(lambda study: study.clusters.count())
    print(f"finding a kept figure: {timed(lambda: [count(study) for _ in range(TIMES)], TIMES):.0f} µs")


if __name__ == "__main__":
    main()
