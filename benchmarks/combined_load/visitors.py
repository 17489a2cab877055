"""Anonymous connections that ask again as soon as they are answered."""

import itertools
import threading
from collections import Counter

from benchmarks.public_load import VISITORS, Browser, new_search


def act_as_visitors(port, slug, stop):
    """Each has an address of its own. Half make up parameters, and half search for something new each time."""
    statuses, numbers = Counter(), itertools.count()
    pages = [f"/leaderboard/{slug}/", f"/api/v1/leaderboards/{slug}/"]

    def visit(number):
        browser, query = Browser(port), ("x={}".format, new_search)[number // 2 % 2]
        browser.headers["X-Forwarded-For"] = f"192.0.2.{number + 1}"
        while not stop.is_set():
            browser.ask(f"{pages[number % 2]}?{query(next(numbers))}")
            statuses[browser.response.status] += 1

    for number in range(VISITORS):
        threading.Thread(target=visit, args=[number], daemon=True).start()
    stop.wait()
    print(f"The visitors got {dict(statuses)}.", flush=True)
