"""The CPU time and the queries of each page of the explorer, on the synthetic study of `board_study`.

CALIBRANT_HOME=$(mktemp -d) OPENBLAS_NUM_THREADS=1 python -m benchmarks.explorer --configurations 125

With DATABASE_URL, PostgreSQL must run on this machine, under Linux, since its CPU time is read from /proc.
"""

# ruff: noqa: E402 (Django must be set up before its models are imported)
import argparse
import os
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
django.setup()

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from analytics.scoring.names import configuration_key
from benchmarks.board_study import JUDGE, build_study
from calibrant.database import prepare_database
from studies.accounts.models import User
from studies.files.records import TranscriptRecord
from studies.models import Study
from studies.transcripts.importing import store_transcripts


def pages(study, version):
    judge, item = f"scorer={version.pk}", study.rubric.cells[-1].item.key
    first, second = study.transcripts.filter(vignette__key="v199").values_list("pk", flat=True)[:2]
    rated = study.assignments.filter(transcript__cluster__split="tuning").first().transcript_id
    configuration = configuration_key(study.configurations.first())
    return {
        "list, as it opens": "",
        "list, last page": f"?{judge}&page=1000000",
        "list, one configuration's critical failures": f"?{judge}&configuration={configuration}&critical=yes",
        "list, six filters": f"?{judge}&item={item}&split=tuning&rating=unrated&v.severity=high&at_most=90&counted=1",
        "list, by configuration": f"?{judge}&sort=configuration",
        "list, the clinicians' scores": "?scorer=clinicians",
        "heat map": f"heat-map/?{judge}",
        "transcript, rated": f"{rated}/?{judge}",
        "two side by side": f"{first}/?{judge}&beside={second}",
        "text that none has": f"?{judge}&text=nowhere",
        "text that all have": f"?{judge}&text=synthetic+turn",
    }


def server_time():
    """The CPU seconds of this connection's PostgreSQL process, and of any parallel workers that have ended."""
    if connection.vendor != "postgresql":
        return 0
    backend = connection.connection.info.backend_pid
    parent = Path(f"/proc/{backend}/stat").read_text().rpartition(")")[2].split()[1]
    ended = Path(f"/proc/{parent}/stat").read_text().rpartition(")")[2].split()[13:15]
    own = int(Path(f"/proc/{backend}/schedstat").read_text().split()[0])
    return own / 1e9 + sum(map(int, ended)) / os.sysconf("SC_CLK_TCK")


def measure(client, address):
    with CaptureQueriesContext(connection) as queries:
        start = process_time(), server_time(), perf_counter()
        response = client.get(address)
        own, server, elapsed = process_time() - start[0], server_time() - start[1], perf_counter() - start[2]
    assert response.status_code == 200, (address, response.status_code)
    return 1000 * (own + server), 1000 * server, 1000 * elapsed, len(queries)


def show(name, cpu, server, elapsed, queries):
    print(
        f"{name:48} {cpu:7.0f} ms of CPU ({server:5.0f} the server's) {elapsed:7.0f} ms elapsed {queries:4.0f} queries",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--configurations", type=int, default=125, help="each has 200 transcripts")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    prepare_database()
    study = (
        Study.objects.filter(slug="synthetic").first()
        or build_study("synthetic", args.configurations, 200)[0]
    )
    if connection.vendor == "postgresql":
        # As autovacuum would have by now.
        connection.cursor().execute("VACUUM ANALYZE")
    version, client = study.judges.get(name=JUDGE).version, Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get_or_create(username="benchmark", is_superuser=True)[0])
    base, addresses = f"/studies/{study.slug}/explore/", pages(study, version)
    print(
        f"{study.transcripts.count():,} synthetic transcripts on {connection.vendor}, median of {args.rounds}"
    )
    measure(client, "/")
    show("list, first in this process (once)", *measure(client, f"{base}?scorer={version.pk}"))
    last = version.verdicts.order_by("pk").last()
    turns = last.transcript.messages[:2]
    store_transcripts(study, [TranscriptRecord(key := f"later-{last.pk}", turns, model="synthetic-later")])
    show("list, first after another transcript (once)", *measure(client, f"{base}?scorer={version.pk}"))
    version.verdicts.create(transcript=study.transcripts.get(key=key), packed=last.packed, counts=True)
    show("list, first after another verdict (once)", *measure(client, f"{base}?scorer={version.pk}"))
    for name in [name for name in addresses if name.startswith("text")]:
        show(f"{name}, first search (once)", *measure(client, base + addresses[name]))
    rounds = [[measure(client, base + each) for each in addresses.values()] for _ in range(args.rounds)]
    for name, figures in zip(addresses, zip(*rounds, strict=True), strict=True):
        show(name, *map(median, zip(*figures, strict=True)))


if __name__ == "__main__":
    main()
