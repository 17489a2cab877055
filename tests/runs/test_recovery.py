import threading
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import OperationalError
from django.utils import timezone

from runs import control
from runs.endpoints import define_endpoint, describe_model, set_limits
from runs.engine import dispatch, leases, ledger
from runs.engine.item_state import SERVER_ATTEMPTS
from runs.engine.ledger import Progress, failures_of, progress_of
from runs.engine.worker import Worker, stopping
from runs.models import Call, Lease, Run
from tests.runs.chat import ChatJob, echo, last_message, results
from tests.support.endpoint import error
from tests.support.waiting import until


def failing_first(times, response):
    responses = [response] * times
    return lambda request: responses.pop() if responses else echo(request)


@pytest.mark.parametrize("response", [error(500), error(503), (200, {"choices": []}), (200, b"<html>")])
def test_server_errors_are_tried_again(chat, endpoint, work_through, response):
    endpoint.respond = failing_first(5, response)
    assert progress_of(work_through(chat())) == Progress(1, 0, 0)


def test_a_request_that_always_breaks_the_server_fails_alone(chat, endpoint, work_through):
    endpoint.respond = lambda request: error(500) if last_message(request) == "1" else echo(request)
    run = work_through(chat(3))
    assert (results(), failures_of(run)) == (["0.", "2."], [("The endpoint answered HTTP 500.", 1)])
    assert len(endpoint.requests) == 2 + 6


def test_an_endpoint_that_fails_everything_pauses_the_run(chat, endpoint, work_through):
    endpoint.respond = lambda request: error(400)
    run = work_through(chat(200))
    assert (run.state, run.pause_reason[:23]) == ("paused", "20 in a row have failed")
    assert progress_of(run).pending > 170


def test_an_endpoint_that_is_down_pauses_the_run_and_fails_nothing(chat, endpoint, work_through):
    endpoint.shutdown()
    endpoint.server_close()
    run = work_through(chat(5))
    assert (run.state, progress_of(run), run.calls_lost) == ("paused", Progress(0, 0, 5), 0)
    assert "could not be reached" in run.pause_reason


@pytest.mark.parametrize("errors", [0, 2])
def test_a_hung_call_is_given_up_and_counts_as_spent(
    chat, endpoint, served, work_through, monkeypatch, errors
):
    monkeypatch.setattr("runs.engine.call_pool.HUNG_FLOOR_SECONDS", 0.3)
    describe_model(served, "m", input_price=0, output_price=10_000)
    answered, seen = threading.Event(), []

    def hang_once(request):
        seen.append(last_message(request))
        if last_message(request) == "2" and seen.count("2") <= errors:
            return error(500)
        if last_message(request) == "2" and seen.count("2") == errors + 1:
            answered.wait(60)
        return echo(request)

    endpoint.respond = hang_once
    run = work_through(chat(4))
    answered.set()
    assert (results(), run.calls_lost) == (["0.", "1.", "2.", "3."], 1)
    assert run.spent == pytest.approx(4 * 0.05 + 1)


@pytest.mark.parametrize(("errors", "lost"), [(0, 1), (SERVER_ATTEMPTS - 1, 0)])
def test_a_slow_call_has_the_whole_timeout_once_given_up_or_on_its_last_try(
    chat, endpoint, work_through, monkeypatch, errors, lost
):
    monkeypatch.setattr("runs.engine.call_pool.HUNG_FLOOR_SECONDS", 0.3)
    monkeypatch.setattr("runs.engine.call_pool.HUNG_MULTIPLE", 0)
    tries = []

    def slow(request):
        if last_message(request) == "1":
            tries.append(request)
            if len(tries) <= errors:
                return error(500)
            until(lambda: len(tries) > lost, 60)
            time.sleep(2)
        return echo(request)

    endpoint.respond = slow
    run = work_through(chat(2, concurrency=1))
    assert (results(), run.calls_lost) == (["0.", "1."], lost)


def test_the_timeout_ends_a_first_call_that_hangs(chat, endpoint, served, work_through):
    set_limits(served, max_concurrency=None, requests_per_minute=None, timeout_seconds=1)
    answered = threading.Event()
    endpoint.respond = lambda request: (len(endpoint.requests) == 1 and answered.wait(60), echo(request))[1]
    run = work_through(chat())
    answered.set()
    assert results() == ["0."]
    assert "did not answer in time" in Call.objects.filter(item__run=run).earliest("pk").problem


def test_a_failed_commit_is_made_again_with_no_further_call(chat, endpoint, work_through, monkeypatch):
    enter, faults = ledger.enter, [OperationalError("the server closed the connection")]

    def enter_then_fail(run, job, entries):
        enter(run, job, entries)
        if entries.calls and faults:
            raise faults.pop()

    monkeypatch.setattr(ledger, "enter", enter_then_fail)
    run = work_through(chat(6))
    assert not faults
    assert (progress_of(run), len(endpoint.requests), Call.objects.count(), run.calls_made) == (
        Progress(6, 0, 0),
        6,
        6,
        6,
    )


def test_a_commit_that_went_through_unacknowledged_is_not_counted_twice(
    chat, endpoint, work_through, monkeypatch
):
    write, faults = Worker._write, [OperationalError("the connection was lost")]

    def write_then_fail(worker):
        admitted = write(worker)
        if worker.entries.calls and faults:
            raise faults.pop()
        return admitted

    monkeypatch.setattr(Worker, "_write", write_then_fail)
    run = work_through(work_through(chat(3, concurrency=1)))
    assert (run.state, len(endpoint.requests), Call.objects.count(), run.calls_made) == ("finished", 3, 3, 3)


def test_a_worker_whose_lease_was_taken_stores_nothing(chat, endpoint, work_through, monkeypatch):
    receive = Worker._receive

    def receive_too_late(worker, call, reply):
        leases.release(worker.lease)
        receive(worker, call, reply)

    with monkeypatch.context() as patch:
        patch.setattr(Worker, "_receive", receive_too_late)
        run = work_through(chat())
    assert (run.state, progress_of(run), run.calls_lost, Call.objects.count()) == (
        "running",
        Progress(0, 0, 1),
        1,
        0,
    )
    assert progress_of(work_through(run)) == Progress(1, 0, 0)


def test_the_sweeper_frees_an_expired_lease_and_enqueues_only_runs_with_room(chat, monkeypatch):
    dead, busy, paused = chat(2), chat(9), chat(2)
    for run in (dead, busy):
        leases.claim(leases.take(run.pk), 2, set())
    control.pause_run(paused)
    dead.leases.update(expires_at=timezone.now() - timedelta(seconds=1), reserved=1.5, in_flight={"1": 2})
    enqueued = []
    monkeypatch.setattr(dispatch, "_send", enqueued.append)
    dispatch.Sweeper(only=busy).sweep()
    assert enqueued == []
    dispatch.Sweeper().sweep()
    dead.refresh_from_db()
    assert (enqueued, dead.spent, dead.calls_lost, leases.unclaimed(dead).count()) == ([dead], 1.5, 2, 2)


def test_after_an_outage_workers_get_time_to_renew_their_leases(chat, monkeypatch):
    run, clock = chat(), SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(dispatch, "time", clock)
    sweeper = dispatch.Sweeper()
    leases.take(run.pk)
    run.leases.update(expires_at=timezone.now())
    for seconds, held in [(20, True), (21, True), (30, False)]:
        clock.monotonic = lambda seconds=seconds: seconds
        sweeper.sweep()
        assert run.leases.exists() == held


def test_a_lease_is_spared_if_the_sweeper_too_had_to_wait_for_the_write_lock(chat, monkeypatch):
    run = chat()
    leases.take(run.pk)
    run.leases.update(expires_at=timezone.now())
    for waited, held in [(40, True), (0, False)]:
        monkeypatch.setattr(leases, "time", SimpleNamespace(monotonic=iter([0, waited]).__next__))
        leases.release_expired()
        assert run.leases.exists() == held


def test_serve_leaves_alone_a_run_whose_key_it_lacks(chat, endpoint, settings, monkeypatch):
    settings.EMBEDDED_WORKER = True
    run, enqueued = chat(endpoints=[define_endpoint(endpoint.url, "SHELLS_KEY").pk]), []
    monkeypatch.setattr(dispatch, "_send", enqueued.append)
    dispatch.Sweeper().sweep()
    assert enqueued == []
    monkeypatch.setenv("SHELLS_KEY", "set")
    dispatch.Sweeper().sweep()
    assert enqueued == [run]


def test_a_worker_that_is_stopping_stores_its_calls_and_starts_no_more(chat, endpoint, work_through):
    endpoint.respond = lambda request: (stopping.set(), echo(request))[1]
    run = work_through(chat(50))
    assert (run.state, progress_of(run).done, len(endpoint.requests), run.calls_lost) == ("running", 4, 4, 0)
    assert not Lease.objects.exists()


@pytest.mark.parametrize("stop, state", [(control.pause_run, "paused"), (control.cancel_run, "cancelled")])
def test_stopping_a_run_keeps_the_calls_in_flight(chat, endpoint, work_through, monkeypatch, stop, state):
    receive = Worker._receive
    monkeypatch.setattr(Worker, "_receive", lambda *args: (stop(Run.objects.get()), receive(*args)))
    run = work_through(chat(50))
    assert (run.state, len(ChatJob.stored), len(endpoint.requests)) == (state, 4, 4)
