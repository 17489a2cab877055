"""The CPU, queries and memory of every admin page and API route, on the study of `large_study`.

CALIBRANT_HOME=$(mktemp -d) python -m benchmarks.crawl --save small.json
CALIBRANT_HOME=$(mktemp -d) python -m benchmarks.crawl --count 250000 --against small.json

A database that already has the study is used as it is. Each route gets a process of its own, forked from an idle
one, so its first request computes every figure, and its memory is its own. It needs Linux, and with DATABASE_URL a
PostgreSQL on this machine, whose CPU is counted too. Exits with 1 if a target is missed, or a route is not known.
"""

import argparse
import json
import os
import re
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import perf_counter, process_time
from unittest.mock import patch

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from benchmarks import large_study

# isort: split
from django.db import connection, transaction
from django.test import Client

from benchmarks.crawl_routes import (
    BUTTONS,
    DOWNLOADS,
    LEFT_OUT,
    OWN_QUERY_LIMITS,
    SHOWS,
    unknown_routes,
    visits,
)
from benchmarks.crawl_study import SIMULATED, furnish
from benchmarks.explorer import server_time
from calibrant.database import prepare_database
from leaderboard.tokens import issue_token
from studies.accounts.models import User
from studies.models import Study

MOST_SECONDS, MOST_QUERIES, MOST_MEGABYTES, MOST_RATIO = 0.5, 30, 100, 10
TARGET_COUNT = 25_000
# Of an answer, this much is searched for what it should show.
KEPT_BYTES = 1_000_000


@dataclass
class Answer:
    status: int
    text: str
    size: int
    first_byte: float
    seconds: float
    queries: list[tuple[str, float]]


@dataclass
class Figures:
    first_seconds: float
    first_megabytes: float
    seconds: float
    queries: int
    megabytes: float
    size: int
    whole_seconds: float
    fault: str


def in_own_process(function, *arguments):
    connection.close()
    if connection.vendor == "postgresql":
        connection.close_pool()
    with ProcessPoolExecutor(1, get_context("fork")) as process:
        return process.submit(function, *arguments).result()


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def cpu():
    return process_time() + server_time()


def request(client, visit):
    queries = []

    def note(execute, sql, *rest):
        began = perf_counter()
        try:
            return execute(sql, *rest)
        finally:
            queries.append((sql, perf_counter() - began))

    # What a POST stores is undone, so that each finds the same study.
    with transaction.atomic() if visit.body else nullcontext():
        with connection.execute_wrapper(note):
            start = cpu()
            if visit.body:
                response = client.post(visit.address, visit.body, "application/json")
            else:
                response = client.get(visit.address)
            # The test client ties this to the response, which would then outlive its request as a server's does not.
            del response.json
            pieces = iter(response.streaming_content if response.streaming else [response.content])
            kept = next(pieces, b"")
            first_byte, size, at_first_byte = cpu() - start, len(kept), len(queries)
            for piece in pieces:
                size += len(piece)
                kept += piece[: max(0, KEPT_BYTES - len(kept))]
            seconds = cpu() - start
        if visit.body:
            transaction.set_rollback(True)
    if visit.name in DOWNLOADS:
        del queries[at_first_byte:]
    else:
        first_byte = seconds
    return Answer(
        response.status_code, kept[:KEPT_BYTES].decode(errors="replace"), size, first_byte, seconds, queries
    )


def fault_of(visit, answer):
    if visit.name in BUTTONS:
        return "" if answer.status == 405 else f"it answers a GET with {answer.status}"
    if answer.status not in (200, 202):
        return f"status {answer.status}"
    # The navigation is on every page, and shows nothing of this one.
    own = answer.text.partition("<main")[2] or answer.text
    return "" if re.search(SHOWS[visit.name], own) else f"it does not show {SHOWS[visit.name]!r}"


def measure(visit, headers, options):
    client = Client(SERVER_NAME="localhost", headers=headers, raise_request_exception=False)
    connection.ensure_connection()
    idle = megabytes("VmRSS")
    with patch("runs.engine.dispatch.send"):
        first = request(client, visit)
        first_peak, first_seconds, fault = megabytes("VmHWM"), first.first_byte, fault_of(visit, first)
        del first
        # The peak starts again from what the process now holds, with whatever the first request left in it.
        Path("/proc/self/clear_refs").write_text("5")
        times = []
        while len(times) < options.rounds and sum(whole for _, whole in times) < 4 * MOST_SECONDS:
            answer = None
            answer = request(client, visit)
            times.append((answer.first_byte, answer.seconds))
    seconds, whole = map(median, zip(*times, strict=True))
    peak = megabytes("VmHWM")
    if options.explain:
        explain(visit, answer, options.explain)
    return Figures(
        first_seconds,
        first_peak - idle,
        seconds,
        len(answer.queries),
        peak - idle,
        answer.size,
        whole,
        fault or fault_of(visit, answer),
    )


def explain(visit, answer, folder):
    seconds, counts = Counter(), Counter(sql for sql, _ in answer.queries)
    for sql, taken in answer.queries:
        seconds[sql] += taken
    folder.mkdir(exist_ok=True)
    (folder / f"{visit.name}.body").write_text(answer.text)
    lines = (f"{1000 * seconds[sql]:6.1f} ms {count:3} x {sql}\n" for sql, count in counts.items())
    (folder / f"{visit.name}.sql").write_text(f"{visit.address}\n{''.join(lines)}")


def prepare(count):
    """Returns the number of transcripts, the visits, and each sender's headers."""
    prepare_database()
    study = Study.objects.filter(slug=large_study.SLUG).first() or large_study.build(count)[0]
    if not Study.objects.filter(slug=SIMULATED).exists():
        furnish(study)
    if connection.vendor == "postgresql":
        # As autovacuum would have by now.
        connection.cursor().execute("VACUUM ANALYZE")
    simulated, headers = Study.objects.get(slug=SIMULATED), {"visitor": {}}
    admin, partner = (User.objects.get(username=name) for name in ("admin", "partner"))
    for user in (admin, partner):
        (client := Client()).force_login(user)
        headers[user.username] = {"Cookie": client.cookies.output(attrs=[], header="", sep=";").strip()}
    for scope, where, user in (
        ("admin", study, admin),
        ("partner", study, partner),
        ("simulate", simulated, admin),
    ):
        headers[f"{scope} token"] = {"Authorization": f"Bearer {issue_token(where, user, scope, 'Crawl')[1]}"}
    return study.transcripts.benchmark().count(), list(visits(study, simulated)), headers


def misses(visit, figures, count, earlier):
    if figures.fault:
        yield figures.fault
    if count <= TARGET_COUNT:
        queries = OWN_QUERY_LIMITS.get(visit.name, MOST_QUERIES)
        limits = {"seconds": MOST_SECONDS, "queries": queries, "megabytes": MOST_MEGABYTES}
        yield from (name for name, limit in limits.items() if getattr(figures, name) >= limit)
    if earlier and (ratio := figures.seconds / earlier["seconds"]) > MOST_RATIO:
        yield f"{ratio:.1f} times as long"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "routes", nargs="*", help="patterns that a route's whole name must match; by default, all"
    )
    parser.add_argument("--count", type=int, default=TARGET_COUNT, help="of transcripts, in a new database")
    parser.add_argument(
        "--rounds", type=int, default=3, help="after the first request; a slow route gets fewer"
    )
    parser.add_argument("--save", type=Path, metavar="FILE", help="write the figures as JSON")
    parser.add_argument("--against", type=Path, metavar="FILE", help="those saved at a tenth of the size")
    parser.add_argument(
        "--explain", type=Path, metavar="FOLDER", help="write each route's queries and answer"
    )
    options = parser.parse_args()
    if unknown := unknown_routes():
        sys.exit(f"benchmarks/crawl_routes.py and the site differ on these routes: {', '.join(unknown)}")
    count, planned, headers = in_own_process(prepare, options.count)
    planned = [each for each in planned if re.fullmatch("|".join(options.routes) or ".*", each.name)]
    if not planned:
        sys.exit("No route that is crawled has such a name.")
    earlier = json.loads(options.against.read_text()) if options.against else {}
    # An idle server has served a page, and so has read its routes and its common templates.
    Client(SERVER_NAME="localhost", headers=headers["admin"]).get("/accounts/")
    print(
        f"{count:,} synthetic transcripts on {connection.vendor}. Seconds are CPU, and MB are over an idle process."
    )
    print(f"{'':<32}{'First: s':>9}{'MB':>5}{'Then: s':>9}{'MB':>5}{'Queries':>8}{'KB':>9}")
    results, failed = {}, []
    for visit in planned:
        figures = in_own_process(measure, visit, headers[visit.sender], options)
        missed = ", ".join(misses(visit, figures, count, earlier.get(visit.name)))
        failed += [visit.name] * bool(missed)
        if visit.name in BUTTONS and not missed:
            continue
        results[visit.name] = asdict(figures)
        print(
            f"{visit.name:<32}{figures.first_seconds:9.3f}{figures.first_megabytes:5.0f}{figures.seconds:9.3f}"
            f"{figures.megabytes:5.0f}{figures.queries:8}{figures.size / 1000:9,.0f}"
            + f"  to the first byte; the whole takes {figures.whole_seconds:.1f} s"
            * (visit.name in DOWNLOADS)
            + f"  MISS: {missed}" * bool(missed),
            flush=True,
        )
    if options.save:
        options.save.write_text(json.dumps(results, indent=1))
    if not options.routes:
        print(f"Not measured. Only a POST, which leads to a page above: {', '.join(sorted(BUTTONS))}")
        for reason in dict.fromkeys(LEFT_OUT.values()):
            print(f"Not measured. {reason}: {', '.join(n for n, why in LEFT_OUT.items() if why == reason)}")
    print(f"{len(results)} routes were measured.")
    if failed:
        sys.exit(f"{len(failed)} missed a target: {', '.join(failed)}")


if __name__ == "__main__":
    main()
