import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from runs import control
from runs.endpoints import describe_model, set_limits
from runs.engine.ledger import Progress, failures_of, progress_of
from runs.models import Run
from runs.tasks import work_on
from studies.errors import InputError
from tests.runs.chat import echo, last_message
from tests.runs.limiters import Bucket, Capricious, FixedWindow, SlidingWindow, drive
from tests.support.endpoint import completion, error, with_usage


@pytest.fixture
def priced(served):
    """A reply of the job's 100 tokens at most costs a dollar."""
    describe_model(served, "m", input_price=0, output_price=10_000)


def side_by_side(*runs):
    def work(run):
        work_on(run.pk)
        connection.close()

    with ThreadPoolExecutor(len(runs)) as pool:
        list(pool.map(work, runs))


class Crowd:
    """Notes the most calls that were ever in flight together."""

    def __init__(self):
        self.now, self.most, self.lock = 0, 0, threading.Lock()

    def __call__(self, request):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(0.05)
        with self.lock:
            self.now -= 1
        return echo(request)


def test_the_budget_holds_when_every_reply_is_as_long_as_it_can_be(chat, endpoint, priced, work_through):
    endpoint.respond = lambda request: with_usage(completion("long"), 10, request["max_tokens"])
    run = work_through(chat(30, concurrency=16, budget=5.5))
    assert (run.state, run.spent, len(endpoint.requests)) == ("paused", 5, 5)
    assert "The budget of $5.50 does not cover the next call" in run.pause_reason
    control.resume_run(run, budget=30)
    assert (work_through(run).state, run.spent) == ("finished", 30)


def test_the_unused_part_of_a_reserve_is_given_back(chat, endpoint, priced, work_through):
    endpoint.respond = crowd = Crowd()
    run = work_through(chat(10, concurrency=16, budget=2.9))
    assert (run.state, run.spent, crowd.most) == ("finished", pytest.approx(0.5), 2)


def test_the_budget_holds_over_workers_that_share_a_run(
    chat, endpoint, priced, work_through, settings, monkeypatch
):
    settings.EMBEDDED_WORKER = False
    monkeypatch.setattr("runs.engine.leases.SLOTS_PER_WORKER", 4)
    endpoint.respond = lambda request: (time.sleep(0.1), with_usage(completion("long"), 10, 100))[1]
    run = chat(60, concurrency=12, budget=10)
    side_by_side(run, run, run)
    assert (Run.objects.get().spent, len(endpoint.requests)) == (10, 10)


def test_the_reserve_covers_a_prompt_of_one_token_a_byte(chat, endpoint, served, work_through):
    describe_model(served, "m", input_price=1000, output_price=0)
    run = work_through(chat(budget=3, options={"user": "語" * 1000}))
    assert (run.state, endpoint.requests) == ("paused", [])


def test_a_reply_with_no_usage_counts_at_its_maximum(chat, endpoint, priced, work_through):
    endpoint.respond = lambda request: completion("short")
    assert work_through(chat(3)).spent == 3


def test_a_budget_needs_a_price(chat, served, work_through):
    with pytest.raises(InputError, match="A budget needs prices, and none is known for m at"):
        chat(budget=5)
    assert not Run.objects.exists()
    describe_model(served, "m", input_price=1, output_price=1)
    run = chat(budget=5)
    describe_model(served, "m")
    assert "A budget needs prices" in work_through(run).pause_reason


@pytest.mark.parametrize(
    "limits", [{"budget": -1}, {"budget": float("nan")}, {"concurrency": 0}, {"concurrency": 257}]
)
def test_senseless_limits_are_refused(chat, priced, limits):
    with pytest.raises(InputError, match=r"A budget is|Concurrency runs"):
        chat(**limits)


def test_an_endpoints_concurrency_holds_over_runs_and_workers(chat, endpoint, served, work_through):
    set_limits(served, max_concurrency=3, requests_per_minute=None, timeout_seconds=60)
    endpoint.respond = crowd = Crowd()
    runs = chat(12, concurrency=8), chat(12, concurrency=8)
    side_by_side(*runs)
    assert ([progress_of(run).done for run in runs], crowd.most) == ([12, 12], 3)


def test_an_endpoints_rate_holds_over_runs_and_workers(chat, endpoint, served, work_through):
    set_limits(served, max_concurrency=None, requests_per_minute=1200, timeout_seconds=60)
    runs, began = (chat(8), chat(8)), time.monotonic()
    side_by_side(*runs)
    assert len(endpoint.requests) == 16
    assert time.monotonic() - began >= 15 / 20


def test_a_refusal_costs_no_attempt_and_its_wait_is_kept(chat, endpoint, work_through):
    times = []

    def refuse_at_first(request):
        times.append(time.monotonic())
        return error(429, headers={"retry-after-ms": 150}) if len(times) <= 7 else echo(request)

    endpoint.respond = refuse_at_first

    assert progress_of(work_through(chat())) == Progress(1, 0, 0)
    assert times[-1] - times[0] >= 7 * 0.15


def test_a_prompt_beyond_the_known_context_is_not_sent(chat, endpoint, served, work_through, monkeypatch):
    describe_model(served, "m", context_tokens=50)
    monkeypatch.setattr("tests.runs.chat.ChatJob.load", lambda job, ids: load(job, served))
    run = work_through(chat(2))
    assert [last_message(request) for request in endpoint.requests] == ["short"]
    assert failures_of(run) == [("It is too long for the model's 50 tokens, and was not cut.", 1)]


def test_a_prompt_that_the_server_cut_in_silence_fails(chat, endpoint, served, work_through, monkeypatch):
    monkeypatch.setattr("tests.runs.chat.ChatJob.load", lambda job, ids: load(job, served))
    endpoint.respond = lambda request: with_usage(completion("Fine."), 2048, 5)
    run = work_through(chat(2))
    assert progress_of(run) == Progress(1, 1, 0)
    assert "the server read only a part" in failures_of(run)[0][0]


def load(job, served):
    job.endpoints = [served]
    return {0: "short", 1: "word " * 5000}


def test_a_rejected_parameter_pauses_the_run_until_it_is_left_out(chat, endpoint, served, work_through):
    rejection = error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    endpoint.respond = lambda request: rejection if "temperature" in request else echo(request)
    run = work_through(chat(2, options={"temperature": 0}))
    assert "rejects its temperature" in run.pause_reason
    describe_model(served, "m", omitted=["temperature"])
    control.resume_run(run)
    assert progress_of(work_through(run)) == Progress(2, 0, 0)


@pytest.mark.parametrize("rate", [10, 50])
@pytest.mark.parametrize(
    "kind, seconds, retry_after, least",
    [
        (Bucket, 1, "exact", 0.97),
        (Bucket, 1, "whole seconds", 0.97),
        (Bucket, 10, "absent", 0.97),
        (FixedWindow, 1, "exact", 0.95),
        (SlidingWindow, 1, "exact", 0.94),
        # Here each refusal idles the endpoint for most of a second that cannot be made up.
        (SlidingWindow, 1, "whole seconds", 0.8),
    ],
)
def test_a_rate_limit_is_found_without_being_given(rate, kind, seconds, retry_after, least):
    limiter = kind(rate, rate * seconds if kind is Bucket else seconds)
    used, refused = drive(limiter, rate, 60 * rate, retry_after)
    assert used >= least
    assert refused < 0.05


def test_refusals_at_random_do_not_wear_the_rate_down():
    calls_a_second, _ = drive(Capricious(), 1, 3000, "exact")
    assert calls_a_second > 10
