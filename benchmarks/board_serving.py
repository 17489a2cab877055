"""Requests a second for the leaderboard's page and API, against /healthz on the same server.

Give it the address of a site that serves a study, such as the one that `benchmarks.board_study` builds.
"""

import argparse
import statistics
from http.client import HTTPConnection
from time import perf_counter
from urllib.parse import urlsplit

ROUNDS, REQUESTS = 21, 50


def rate(connection, path, encoding):
    start = perf_counter()
    for _ in range(REQUESTS):
        connection.request("GET", path, headers={"Accept-Encoding": encoding})
        response = connection.getresponse()
        size = len(response.read())
        assert response.status == 200, (path, response.status)
    return REQUESTS / (perf_counter() - start), size


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", help="such as http://127.0.0.1:8000")
    parser.add_argument("--study", default="synthetic")
    args = parser.parse_args()
    connection = HTTPConnection(urlsplit(args.site).netloc)
    paths = [f"/leaderboard/{args.study}/", f"/api/v1/leaderboards/{args.study}/"]
    requests = [
        ("/healthz", "identity"),
        *((path, encoding) for path in paths for encoding in ("gzip", "identity")),
    ]
    # In turn, so that whatever else the machine is doing falls on all alike.
    rounds = [[rate(connection, *request) for request in requests] for _ in range(ROUNDS)]
    for place, (path, encoding) in enumerate(requests):
        served = statistics.median(each[place][0] for each in rounds)
        ratio = statistics.median(each[place][0] / each[0][0] for each in rounds)
        size = rounds[0][place][1] / 1000
        print(f"{path:36} {encoding:9} {size:6.1f} kB {served:6.0f} a second {ratio:5.2f} of /healthz")


if __name__ == "__main__":
    main()
