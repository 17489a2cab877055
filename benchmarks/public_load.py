"""A rater's saves while 16 anonymous connections vary their query strings, and readers while saves are waiting.

python -m benchmarks.public_load
CALIBRANT_PUBLIC_CPU_SHARE=1 python -m benchmarks.public_load

It starts a site of its own. The server's CPU is read from /proc, so it needs Linux.
"""

import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import django

from benchmarks.rating import CHECKOUT, CSRF, build_study, page_state, sessions
from calibrant.serving.allowances import VISITOR_BURST

VISITORS, WAITING_SAVES, SECONDS = 16, 20, 12
PAGES = ["/leaderboard/synthetic/", "/api/v1/leaderboards/synthetic/"]


class Browser:
    def __init__(self, port, session=""):
        self.connection = HTTPConnection("127.0.0.1", port, timeout=600)
        self.headers = {"Accept-Encoding": "gzip", "Content-Type": "application/json"}
        if session:
            self.headers |= {"Cookie": f"sessionid={session}; csrftoken={CSRF}", "X-CSRFToken": CSRF}

    def ask(self, path, body=None):
        started = time.perf_counter()
        self.connection.request("POST" if body else "GET", path, body and json.dumps(body), self.headers)
        self.response = self.connection.getresponse()
        self.content = self.response.read()
        return 1000 * (time.perf_counter() - started)


def saver(port, session, study):
    browser, sequence = Browser(port, session), itertools.count(1)
    browser.ask(f"/studies/{study.slug}/rate/next/")
    browser.ask(browser.response.headers["Location"])
    state, cell = page_state(browser.content.decode()), study.rubric.cells[-1].key

    def save():
        n = next(sequence)
        changes = {"tab": "t", "sequence": n, "base": state["edits"], "rubric": state["rubric"]}
        ms = browser.ask(state["url"], changes | {"answers": {cell: {"value": ("yes", "no")[n % 2]}}})
        assert browser.response.status == 200, browser.content
        return ms

    return save


def new_search(number):
    """White space finds every row, so each of these draws the whole table afresh."""
    return "q=" + f"{number:b}".replace("0", "+").replace("1", "%09")


def cpu_of(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def under_load(title, query, port, pid, save):
    stop, statuses, numbers, times = threading.Event(), Counter(), itertools.count(), []

    def visit(page):
        browser = Browser(port)
        while not stop.is_set():
            browser.ask(f"{page}?{query(next(numbers))}")
            statuses[browser.response.status] += 1

    for page in PAGES * (VISITORS // len(PAGES)) * bool(query):
        threading.Thread(target=visit, args=[page], daemon=True).start()
    # The figures are for what can be kept up, once the burst is spent.
    cpu = cpu_of(pid)
    while query and cpu_of(pid) - cpu < 1.2 * VISITOR_BURST:
        time.sleep(0.5)
    started, cpu = time.monotonic(), cpu_of(pid)
    while time.monotonic() - started < SECONDS:
        times.append(save())
        time.sleep(0.1)
    share = (cpu_of(pid) - cpu) / (time.monotonic() - started)
    stop.set()
    print(
        f"{title:24} saves: median {statistics.median(times):5.0f} ms, slowest {max(times):5.0f} ms; "
        f"server at {share:.2f} of a core; visitors got {dict(statuses)}"
    )


def while_saves_wait(port, saves):
    from django.db import connection, transaction

    with ThreadPoolExecutor(len(saves)) as pool, transaction.atomic():
        # On SQLite, the transaction itself has taken the lock.
        if connection.vendor == "postgresql":
            connection.cursor().execute("LOCK TABLE annotate_assignment IN EXCLUSIVE MODE")
        waiting = [pool.submit(save) for save in saves]
        time.sleep(1)
        times = {path: Browser(port).ask(path) for path in ("/healthz", *PAGES)}
        assert not any(each.done() for each in waiting)
    print(f"While {len([each.result() for each in waiting])} saves waited, and were then stored:")
    print(*(f"  {path} took {ms:.0f} ms" for path, ms in times.items()), sep="\n")


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CALIBRANT_HOME=home, DJANGO_SETTINGS_MODULE="calibrant.settings")
        subprocess.run([sys.executable, "-m", "benchmarks.board_study"], check=True)
        django.setup()
        study = build_study("rated", 250, in_round=False)
        keys = [client.cookies["sessionid"].value for client in sessions(study)[:WAITING_SAVES]]
        command = [sys.executable, "manage.py", "serve", "--port", "0"]
        with subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.PIPE, text=True) as server:
            try:
                port = int(re.findall(r":(\d+)/", server.stdout.readline())[0])
                saves = [saver(port, key, study) for key in keys]
                for page in PAGES:
                    Browser(port).ask(page)
                while_saves_wait(port, saves)
                under_load("Nobody else", None, port, server.pid, saves[0])
                under_load("Made-up parameters", "x={}".format, port, server.pid, saves[0])
                under_load("A new search each time", new_search, port, server.pid, saves[0])
            finally:
                threading.excepthook = lambda _: None  # the visitors who are still waiting are cut off
                server.terminate()


if __name__ == "__main__":
    main()
