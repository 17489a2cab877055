"""The server's pools of threads, and the public's allowance of CPU."""

import http.client
import json
import threading
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from waitress import create_server

from calibrant.operations.proxies import trusted_networks, visitor_of
from calibrant.serving import public_pool
from calibrant.serving.allowances import PUBLIC_BURST, VISITOR_BURST, Allowances
from calibrant.serving.pools import THREADS, Pools, kind_of

REQUESTS = {
    "saves": ("POST", "/studies/pilot/rate/1/save/"),
    "rating": ("GET", "/studies/pilot/rate/1/"),
    "changes": ("POST", "/studies/pilot/rubric/edit/"),
    "pages": ("GET", "/studies/pilot/"),
    "instant": ("GET", "/healthz"),
    "public": ("GET", "/leaderboard/pilot/"),
}
PATIENCE = 60


@pytest.fixture
def server():
    """Waitress with the pools, around an application that holds each request with a query until it is released."""
    released, held, stop = threading.Event(), threading.Semaphore(0), threading.Event()

    def application(environ, start_response):
        if environ["QUERY_STRING"]:
            held.release()
            released.wait()
        start_response("200 OK", [("Content-Length", "0")])
        return []

    pools = Pools(0.25, trusted_networks("127.0.0.1"))
    waitress = create_server(application, host="127.0.0.1", port=0, _dispatcher=pools)

    def loop():
        while not stop.is_set():
            waitress.asyncore.loop(timeout=0.01, map=waitress._map, count=1)

    def send(method, path, visitor="192.0.2.1"):
        connection = http.client.HTTPConnection("127.0.0.1", int(waitress.effective_port), timeout=PATIENCE)
        connections.enter_context(closing(connection))
        connection.request(method, path, headers={"X-Forwarded-For": visitor})
        return connection

    thread = threading.Thread(target=loop)
    thread.start()
    with ExitStack() as connections:
        yield SimpleNamespace(send=send, held=held, release=released.set)
        released.set()
    pools.shutdown()
    stop.set()
    thread.join()
    waitress.asyncore.close_all(waitress._map)


@pytest.mark.parametrize("answered", REQUESTS)
def test_a_request_is_answered_while_every_other_pool_is_full(server, answered):
    waiting = []
    for kind, (method, path) in REQUESTS.items():
        if kind != answered:
            waiting += [
                server.send(method, f"{path}?hold", f"198.51.100.{n}") for n in range(THREADS[kind] + 2)
            ]
            assert all(server.held.acquire(timeout=PATIENCE) for _ in range(THREADS[kind]))
    assert server.send(*REQUESTS[answered]).getresponse().status == 200
    server.release()
    assert {connection.getresponse().status for connection in waiting} == {200}


def test_a_visitor_with_too_many_waiting_is_refused_and_holds_up_no_other(server, monkeypatch):
    monkeypatch.setattr(public_pool, "MOST_WAITING_OF_ONE", 1)
    waiting = [server.send("GET", "/leaderboard/pilot/?hold")]
    assert server.held.acquire(timeout=PATIENCE)
    waiting.append(server.send("GET", "/leaderboard/pilot/?hold"))
    assert server.send("GET", "/leaderboard/pilot/", "192.0.2.2").getresponse().status == 200
    refusal = server.send("GET", "/api/v1/snapshots/").getresponse()
    assert (refusal.status, refusal.headers["Retry-After"]) == (429, "10")
    assert json.load(refusal)["code"] == "throttled"
    page = server.send("GET", "/leaderboard/pilot/").getresponse()
    assert (page.status, page.headers.get_content_type()) == (429, "text/plain")
    assert page.read() == b"Too many public requests are waiting. Try again in 10 seconds."
    server.release()
    assert [connection.getresponse().status for connection in waiting] == [200, 200]


@pytest.mark.parametrize(
    ("method", "path", "authorization", "kind"),
    [
        ("GET", "//leaderboard/pilot/", "Bearer x", "public"),
        ("POST", "/api/v1/snapshots/", "", "public"),
        ("GET", "/api/v1/snapshots/", "Basic x", "public"),
        ("GET", "/api/schema/", "Bearer x", "public"),
        ("GET", "/api/v1/snapshots/", "bearer x", "pages"),
        ("POST", "/api/v1/studies/pilot/runs/", "Bearer x", "changes"),
        ("POST", "/studies/pilot/adjudicate/1/", "", "saves"),
        ("HEAD", "/static/css/site.css", "", "instant"),
    ],
)
def test_only_a_token_that_will_be_checked_takes_a_request_out_of_the_publics_pool(
    method, path, authorization, kind
):
    assert kind_of(method, path, authorization) == kind


@pytest.mark.parametrize(
    ("peer", "forwarded", "visitor"),
    [
        ("192.0.2.1", "198.51.100.1", "192.0.2.1"),
        ("10.0.0.1", "made-up, 198.51.100.1:443", "198.51.100.1"),
        ("10.0.0.1", "[2001:db8::5]:443", "2001:db8::/64"),
        ("10.0.0.1", "nonsense", "10.0.0.1"),
        ("2001:db8::1:2", "", "2001:db8::/64"),
        ("::ffff:192.0.2.1", "", "192.0.2.1"),
    ],
)
def test_only_a_trusted_proxy_may_name_the_visitor(peer, forwarded, visitor):
    assert visitor_of(peer, forwarded, trusted_networks("10.0.0.0/8")) == visitor


def spent_in(seconds, visitors, allowances):
    """The CPU that visitors who never stop asking get, at half a second a request, and the time by then."""
    now, spent = 1000.0, 0.0
    while now < 1000 + seconds:
        visitor, delay = allowances.next_of(visitors, now)
        now, spent = now + delay + 0.5, spent + 0.5
        allowances.charge(visitor, 0.5, now)
    return spent, now


@pytest.mark.parametrize(
    ("share", "visitors", "most"),
    [(0.25, 1, VISITOR_BURST + 125), (0.25, 50, PUBLIC_BURST + 250), (1, 1, 1000)],
)
def test_visitors_get_their_share_and_no_more(share, visitors, most):
    spent, _ = spent_in(1000, [str(n) for n in range(visitors)], Allowances(share))
    assert spent == pytest.approx(most, abs=1)


@pytest.mark.parametrize(("others", "longest_wait"), [(1, 0), (5, 2)])
def test_a_new_visitor_goes_before_those_who_have_used_their_share(others, longest_wait):
    allowances, heavy = Allowances(0.25), [str(n) for n in range(others)]
    _, now = spent_in(1000, heavy, allowances)
    visitor, delay = allowances.next_of([*heavy, "new"], now)
    assert visitor == "new" and delay <= longest_wait
