import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from runs import control
from runs.engine import leases, ledger
from runs.engine.call_pool import CallPool
from runs.models import Run
from runs.status import status_of, statuses_of
from tests.runs.chat import ChatJob, echo
from tests.support.endpoint import completion, error


@pytest.fixture
def seen_while_working(work_through, monkeypatch, lead):
    """The status and the page once `ready` holds, as if the run had been going for two minutes."""

    def watch(run, ready):
        seen, collect = [], CallPool.collect

        def look(pool, timeout):
            if not seen and ready(status_of(run)):
                Run.objects.update(resumed_at=timezone.now() - timedelta(minutes=2))
                status = status_of(run)
                seen.extend([status.headline, status.notice, lead.get(f"/runs/{run.pk}/").text])
                control.pause_run(run)
                released.set()
            return collect(pool, timeout)

        monkeypatch.setattr(CallPool, "collect", look)
        work_through(run)
        return seen

    released = watch.released = threading.Event()
    return watch


@pytest.mark.parametrize(
    "answer, headline, told",
    [
        (error(429, headers={"Retry-After": 0.01}), "Held up by a rate limit", "pauses after 15 minutes"),
        (error(503), "Held up by errors", "The endpoint answered HTTP 503."),
    ],
)
def test_a_run_whose_calls_all_fail_says_so(
    chat, endpoint, study, seen_while_working, answer, headline, told
):
    run = chat(2, study=study)
    endpoint.respond = lambda request: answer
    shown, notice, page = seen_while_working(run, lambda status: status.run.faults)
    assert shown == headline and f"<h2>{headline}</h2>" in page
    assert notice.startswith("No call has succeeded for 2 min") and told in notice and told in page
    control.resume_run(run)
    assert (run.faults, status_of(run).headline, status_of(run).notice) == (None, "Running", "")


def test_a_run_that_hangs_says_so(chat, endpoint, study, seen_while_working):
    run = chat(2, study=study)
    endpoint.respond = lambda request: seen_while_working.released.wait(30) and echo(request)
    shown, notice, page = seen_while_working(run, lambda status: status.calls_in_flight == 2)
    assert shown == "Waiting for the endpoint"
    assert "No call has been answered for 2 min, with 2 in flight." in notice and "pause the run" in page
    # A test, and a chatbot that keeps the conversation, are sent nothing twice.
    assert "again" not in notice


def test_no_more_tries_are_promised_after_a_timeout(chat):
    run = chat()
    leases.take(run.pk)
    faults = [1, "lost", "The endpoint did not answer in time."]
    Run.objects.update(resumed_at=timezone.now() - timedelta(minutes=10), faults=faults)
    assert status_of(run).notice == (
        "No call has succeeded for 10 min, in 1 try. The endpoint did not answer in time. "
        "Check the endpoint's server and its timeout."
    )


def test_a_run_with_no_call_in_flight_is_waiting_for_its_turn(chat):
    run = chat()
    leases.take(run.pk)
    Run.objects.update(resumed_at=timezone.now() - timedelta(minutes=2))
    assert status_of(run).headline == "Waiting for its turn"


def test_a_reply_clears_the_faults_before_it(chat, endpoint, work_through):
    run = chat()
    endpoint.respond = lambda request: error(503) if len(endpoint.requests) < 3 else echo(request)
    assert work_through(run).faults is None and run.answered_at
    assert (status_of(run).headline, status_of(run).tone) == ("Finished", "good")


def test_a_stopped_run_promises_nothing(chat, endpoint, work_through):
    run = chat(2)
    control.pause_run(run)
    assert str(status_of(run)).startswith("0 done, 0 failed, 2 not yet done;")
    control.cancel_run(run)
    assert str(status_of(run)).startswith("0 done, 0 failed, 2 left undone;")
    failing = chat()
    endpoint.respond = lambda request: completion("nonsense")
    status = status_of(work_through(failing))
    assert (status.headline, status.tone) == ("Finished with failures", "warn")


def test_a_list_of_runs_has_each_ones_own_status_and_counts_items_once(chat, django_assert_num_queries):
    runs = [chat(count) for count in (1, 2, 3)]
    runs[1].items.filter(pk=runs[1].items.first().pk).update(state="failed", failure="No.")
    runs[2].items.filter(pk=runs[2].items.first().pk).update(state="failed", failure=ledger.WITHDRAWN)
    runs[0].leases.create(slots=1, expires_at=timezone.now() + timedelta(minutes=1), in_flight={"1": 4})
    # Two of the first five read the tables' stamps.
    for queries in (5, 2):
        with django_assert_num_queries(queries):
            statuses = statuses_of(runs)
    assert [(each.progress, each.has_worker, each.calls_in_flight) for each in statuses] == [
        (ledger.Progress(0, 0, 1), True, 4),
        (ledger.Progress(0, 1, 1), False, 0),
        (ledger.Progress(0, 0, 2), False, 0),
    ]
    runs[0].items.update(state="done")
    assert statuses_of(runs)[0].progress == ledger.Progress(1, 0, 0)


def test_a_finished_run_tells_of_the_run_that_it_started(chat, work_through, monkeypatch):
    first, second = work_through(chat()), chat()
    monkeypatch.setattr(ChatJob, "follow_on", lambda job: second if job.run == first else None)
    assert status_of(first).headline == f"Finished, and run {second.pk} is running"
    ledger.pause(second, "The account is out of credit.")
    status = status_of(first)
    assert (status.headline, status.tone) == (f"Finished, but run {second.pk} is paused", "warn")
    assert status.notice == f"Run {second.pk} (Chat) is paused. The account is out of credit."
    control.resume_run(second)
    work_through(second)
    assert (status_of(first).headline, status_of(first).notice) == ("Finished", "")
