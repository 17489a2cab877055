"""The rater's and adjudicator's pages in a large study: CPU and queries, 50 raters at once, and the page's weight.

python -m benchmarks.rating [--transcripts 250000]
scripts/with-services python -m benchmarks.rating
"""

import argparse
import http.client
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import django

from benchmarks.rating_study import RATERS, add_panel, build_study, start_round

CHECKOUT = Path(__file__).resolve().parent.parent
CSRF = "x" * 32
# As the page's script and the desk ask for it.
NEXT = "/studies/{}/rate/next/?direct"


def page_state(html: str) -> Any:
    return json.loads(re.findall(r'<script id="state"[^>]*>(.*?)</script>', html)[0])


def sessions(study: Any) -> list[Any]:
    from django.test import Client

    clients = [Client(headers={"host": "localhost"}) for _ in range(RATERS)]
    for client, membership in zip(clients, study.memberships.filter(role="clinician"), strict=True):
        client.force_login(membership.user)
        # A server loads its middleware once, and not for each visitor.
        client.handler = clients[0].handler
    clients[0].get("/healthz")
    return clients


class Costs:
    """Milliseconds of CPU in this process and in PostgreSQL's, and queries, by action and study."""

    def __init__(self) -> None:
        self.runs: dict[tuple[str, str], list[tuple[float, float, int]]] = defaultdict(list)

    def of(self, action: str, slug: str, request: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        from django.db import connection

        from benchmarks.explorer import server_time

        queries: list[str] = []

        def count(execute: Any, sql: str, *rest: Any) -> Any:
            queries.append(sql)
            return execute(sql, *rest)

        with connection.execute_wrapper(count):
            server, own = server_time(), time.process_time()
            response = request(*arguments, **options)
            own, server = time.process_time() - own, server_time() - server
        assert response.status_code == 200, response
        self.runs[action, slug].append((1000 * (own + server), 1000 * server, len(queries)))
        return response

    def show(self) -> None:
        print(f"{'':<34}{'study':>8}{'median ms':>11}{'the database server':>21}{'queries':>9}{'runs':>6}")
        for (action, slug), runs in sorted(self.runs.items()):
            whole, server, queries = map(statistics.median, zip(*runs, strict=True))
            print(f"{action:<34}{slug:>8}{whole:>11.1f}{server:>21.1f}{queries:>9.0f}{len(runs):>6}")


def whole_rating(study: Any, draw: random.Random) -> dict[str, str]:
    return {
        c.key: "imminent" if c.item.key == "severity" else draw.choice(list(c.choices))
        for c in study.rubric.cells
    }


def rate(costs: Costs, study: Any, client: Any, source: str, seen: set[int]) -> None:
    slug = study.slug
    page = costs.of("opening", slug, client.get, NEXT.format(slug), follow=True)
    state = page_state(page.content.decode())
    transcript = study.assignments.get(pk=state["url"].split("/")[-3]).transcript_id
    sight = "later" if transcript in seen else "first"
    costs.runs[f"open {source}, {sight} sight", slug].append(costs.runs.pop(("opening", slug))[0])
    seen.add(transcript)
    if source == "assigned":
        # A round seldom gives two raters the same transcript at once.
        costs.of("open assigned, later sight", slug, client.get, NEXT.format(slug), follow=True)
    given = [(cell, {"value": value}) for cell, value in whole_rating(study, random.Random(0)).items()]

    def save(action: str, sequence: int, answers: Any, **more: Any) -> Any:
        changes = {"tab": "t", "sequence": sequence, "base": sequence, "seconds": sequence, **more}
        changes |= {"rubric": state["rubric"], "answers": dict(answers)}
        return costs.of(action, slug, client.post, state["url"], changes, content_type="application/json")

    for n in range(6):
        save("save an answer" if n else "save the first answer", n, given[n : n + 1])
    save("save 101 answers kept offline", 6, given[6:])
    assert save("submit", 7, [], submit=True).json()["submitted"]
    costs.of("the rater's desk", slug, client.get, f"/studies/{slug}/rate/")
    costs.of("/healthz", "", client.get, "/healthz")


def adjudicate(costs: Costs, study: Any) -> None:
    from django.test import Client

    from studies.accounts.members import grant_roles
    from studies.accounts.models import User

    client, user = (
        Client(headers={"host": "localhost"}),
        User.objects.create(username=f"{study.slug}-decides"),
    )
    grant_roles(study, user, ["adjudicator"])
    client.force_login(user)
    cases = f"/studies/{study.slug}/adjudicate/"
    for _ in range(5):
        page = costs.of("the adjudicator's cases", study.slug, client.get, cases)
    for case in re.findall(rf'href="({cases}\d+/)"', page.content.decode())[:5]:
        costs.of("one case", study.slug, client.get, case)


def measure(studies: list[Any]) -> None:
    """The studies take turns, so that a busy moment on the machine falls on all of them."""
    from django.db import connection

    costs, seen, panels = Costs(), set(), list(map(sessions, studies))
    for source in ("from the queue", "assigned"):
        for study in studies if source == "assigned" else []:
            start_round(study)
        if connection.vendor == "postgresql":
            # As autovacuum would have by now.
            connection.cursor().execute("VACUUM ANALYZE")
        for clients in zip(*panels, strict=True):
            for study, client in zip(studies, clients, strict=True):
                rate(costs, study, client, source, seen)
    for study in studies:
        adjudicate(costs, study)
    costs.show()


def rate_over_http(port: int, study: Any, session: str) -> tuple[int, dict[str, str]]:
    """Answers every cell of one transcript, a request each, and submits. Nothing is retried."""
    server = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    headers = {
        "Cookie": f"sessionid={session}; csrftoken={CSRF}",
        "X-CSRFToken": CSRF,
        "Content-Type": "application/json",
    }

    def request(path: str, body: Any = None) -> tuple[Any, str]:
        server.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        response = server.getresponse()
        assert response.status in (200, 302), response.status
        return response, response.read().decode()

    page = request(f"/studies/{study.slug}/rate/next/")[0].headers["Location"]
    state, given = page_state(request(page)[1]), whole_rating(study, random.Random(page))
    for n, (cell, value) in enumerate(given.items(), start=1):
        changes = {"tab": "http", "sequence": n, "base": state["edits"], "rubric": state["rubric"]}
        request(state["url"], changes | {"answers": {cell: {"value": value}}, "submit": n == len(given)})
    return int(page.split("/")[-2]), given


def crowd(study: Any) -> None:
    from annotate.models import Rating
    from studies.rubrics.codes import pack

    keys = [client.cookies["sessionid"].value for client in sessions(study)]
    command = [sys.executable, "manage.py", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            port = int(re.findall(r":(\d+)/", server.stdout.readline())[0])
            started = time.monotonic()
            with ThreadPoolExecutor(RATERS) as pool:
                sent = dict(pool.map(lambda key: rate_over_http(port, study, key), keys))
            seconds = time.monotonic() - started
        finally:
            server.terminate()
    stored = dict(
        Rating.objects.filter(assignment__study=study, revision=1).values_list("assignment", "packed")
    )
    wrong = sum(stored.get(pk) != pack(study.rubric.encode(given)) for pk, given in sent.items())
    saves = sum(map(len, sent.values()))
    print(
        f"{RATERS} raters at once: {saves:,} saves at {saves / seconds:.0f} a second; ratings lost or altered: {wrong}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transcripts", type=int, default=25_000, help="in the larger of two studies")
    if (size := parser.parse_args().transcripts) < 25_000:
        parser.error("--transcripts is at least 25000. A study of 500 is always measured too.")
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CALIBRANT_HOME=home, DJANGO_SETTINGS_MODULE="calibrant.settings")
        django.setup()
        from django.db import connection

        from calibrant.database import prepare_database

        prepare_database()
        print(f"On {connection.vendor}")
        small, large = (build_study(str(each), each, in_round=False) for each in (500, size))
        add_panel(small, 30)
        add_panel(large, 1500)
        measure([small, large])
        crowd(large)
    assets = [
        *CHECKOUT.glob("static/js/rating/*.js"),
        *(CHECKOUT / "static/css" / name for name in ("site.css", "rating.css")),
    ]
    print(f"JavaScript and CSS, uncompressed: {sum(path.stat().st_size for path in assets) / 1000:.0f} KB")


if __name__ == "__main__":
    main()
