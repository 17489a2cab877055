"""Threads that serve others pause while a rater's request is under way."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection, transaction
from django.template import Context, Template

from calibrant.serving import precedence
from calibrant.serving.precedence import give_way, giving_way, going_first, with_pauses
from calibrant.sqlite3.waiting import RATERS, rank


@contextmanager
def a_raters_request(kind=going_first):
    began, ended = threading.Event(), threading.Event()

    def serve():
        with kind():
            began.set()
            ended.wait()
            return rank.get()

    with ThreadPoolExecutor(1) as pool:
        served = pool.submit(serve)
        began.wait()
        try:
            yield ended.set
        finally:
            ended.set()
    assert served.result() == RATERS


@pytest.fixture
def pauses(monkeypatch):
    """Each one that was taken. None is waited out."""
    taken, clock = [], [1000.0]

    def wait(seconds):
        taken.append(seconds)
        clock[0] += seconds

    monkeypatch.setattr(precedence, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    monkeypatch.setattr(precedence, "MOST_PAUSE_SECONDS", 1)
    monkeypatch.setattr(precedence, "_own", threading.local())
    monkeypatch.setattr(precedence._changed, "wait", wait)
    return taken, clock


def test_an_exports_rows_wait_until_the_rater_is_served(monkeypatch):
    monkeypatch.setattr(precedence, "MOST_PAUSE_SECONDS", 600)
    with ThreadPoolExecutor(1) as pool, a_raters_request() as end:
        rows = pool.submit(list, with_pauses("abc"))
        with pytest.raises(TimeoutError):
            rows.result(0.05)
        end()
        assert rows.result(60) == ["a", "b", "c"]


def test_a_query_pauses_unless_its_transaction_may_hold_a_lock(transactional_db, pauses):
    taken, _ = pauses
    with giving_way():
        with transaction.atomic(), a_raters_request():
            connection.cursor().execute("SELECT 1")
        connection.cursor().execute("SELECT 1")
        assert not taken
        with a_raters_request():
            connection.cursor().execute("SELECT 1")
    assert taken == [1]


def test_a_templates_loop_pauses_but_not_on_a_raters_own_page(pauses):
    taken, _ = pauses
    template = Template("{% for n in numbers reversed %}{{ n }}{% empty %}none{% endfor %}")
    with going_first():
        assert template.render(Context({"numbers": [1, 2]})) == "21"
    assert not taken
    with a_raters_request():
        assert template.render(Context({"numbers": [1, 2]})) == "21"
    assert taken == [1]


def test_a_stalled_save_pauses_nobody_and_endless_ones_leave_half_of_the_time(pauses):
    taken, clock = pauses
    with a_raters_request():
        clock[0] += 2
        give_way()
        assert not taken
    for _ in range(8):
        with a_raters_request():
            give_way()
        clock[0] += 0.25
    assert taken == [1, 1]


def test_threads_switch_sooner_until_the_last_rater_is_served():
    with a_raters_request():
        with a_raters_request():
            pass
        assert sys.getswitchinterval() < precedence.SWITCH_SECONDS / 2
    assert sys.getswitchinterval() == pytest.approx(precedence.SWITCH_SECONDS, rel=0.01)


def test_a_raters_page_begins_once_saves_have_ended(monkeypatch):
    monkeypatch.setattr(precedence, "_MOST_SECONDS_BEHIND_SAVES", 600)

    def open_page():
        with precedence.after_saves():
            return rank.get()

    with ThreadPoolExecutor(1) as pool, a_raters_request(), a_raters_request(precedence.saving) as end:
        page = pool.submit(open_page)
        with pytest.raises(TimeoutError):
            page.result(0.05)
        end()
        assert page.result(60) == RATERS
