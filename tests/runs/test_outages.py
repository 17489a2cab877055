"""An endpoint that is away for a time. Waits are counted in tries, so the tests can shorten them."""

import pytest

from runs import control
from runs.endpoints import describe_model
from runs.engine import item_state
from runs.engine.item_state import OUTAGE_ATTEMPTS, backoff_seconds
from runs.engine.ledger import Progress, explained_failures, progress_of
from runs.erasing import erase_replies
from runs.models import Call
from runs.replies import Reply
from tests.runs.chat import echo, last_message
from tests.support.endpoint import completion, error, with_usage
from tests.support.providers import OpenAI


@pytest.fixture
def no_waits(work_through, monkeypatch):
    monkeypatch.setattr(item_state, "FIRST_BACKOFF_SECONDS", 0)


def test_the_tries_in_an_outage_span_minutes():
    assert 4 * 60 < sum(backoff_seconds(tries, Reply()) for tries in range(OUTAGE_ATTEMPTS - 1)) < 7 * 60


@pytest.mark.parametrize("status, items", [(503, 1), (502, 1), (500, 2)])
def test_an_outage_of_many_tries_fails_nothing(chat, endpoint, work_through, no_waits, status, items):
    endpoint.respond = lambda request: error(status) if len(endpoint.requests) <= 9 * items else echo(request)
    assert progress_of(work_through(chat(items))) == Progress(items, 0, 0)


def test_a_server_that_stays_away_pauses_the_run_with_its_words(chat, endpoint, work_through, no_waits):
    endpoint.respond = lambda request: error(503, "Loading model")
    run = work_through(chat())
    assert (run.state, progress_of(run), len(endpoint.requests)) == (
        "paused",
        Progress(0, 0, 1),
        OUTAGE_ATTEMPTS,
    )
    assert run.pause_reason.endswith("The endpoint said: “Loading model”")


def test_two_requests_that_always_break_the_server_fail_in_the_end(chat, endpoint, work_through, no_waits):
    endpoint.respond = lambda request: error(500, f"Cannot read {last_message(request)}")
    run = work_through(chat(2))
    assert (run.state, explained_failures(run)) == (
        "finished",
        [("The endpoint answered HTTP 500. The endpoint said: “Cannot read 0”", 2)],
    )


def test_a_reply_that_is_paid_for_and_broken_off_is_tried_only_six_times(
    chat, endpoint, work_through, no_waits
):
    endpoint.respond = lambda request: with_usage(completion("...please ca", "error"), 10, 5)
    assert (progress_of(work_through(chat(2))), len(endpoint.requests)) == (Progress(0, 2, 0), 12)


def test_replies_that_are_all_cut_off_pause_the_run_after_a_few(chat, endpoint, work_through):
    endpoint.respond = lambda request: completion("", "length")
    run = work_through(chat(24, concurrency=1))
    assert (len(endpoint.requests), "Allow more tokens" in run.pause_reason) == (5, True)


def test_a_server_that_bills_beyond_the_limit_gets_a_larger_reserve(chat, endpoint, served, work_through):
    describe_model(served, "m", input_price=0, output_price=1000)
    usage = {"prompt_tokens": 10, "completion_tokens": 50, "total_tokens": 1010}
    endpoint.respond = lambda request: (200, completion("Done.")[1] | {"usage": usage})
    run = work_through(chat(9, concurrency=1, budget=2.5))
    assert (run.state, run.spent) == ("paused", 2)


def test_tools_that_openai_refuses_beside_reasoning_pause_the_run(chat, endpoint, work_through):
    endpoint.respond = OpenAI()
    run = work_through(chat(3, options={"tools": [{"type": "function"}]}))
    assert (progress_of(run), "takes no tools while it reasons" in run.pause_reason) == (
        Progress(0, 0, 3),
        True,
    )


def test_the_providers_words_are_erased_wherever_they_were_kept(chat, endpoint, work_through, no_waits):
    quoted = "Cannot process: my secret history"
    endpoint.respond = lambda request: error(503 if last_message(request) == "1" else 400, quoted)
    run = work_through(chat(2))

    def kept():
        run.refresh_from_db()
        places = [run.pause_reason, run.faults, explained_failures(run), list(Call.objects.values())]
        return [quoted in str(place) for place in places]

    assert kept() == [True] * 4
    erase_replies(run.items.all())
    assert (kept(), run.pause_reason.startswith("The endpoint answered HTTP 503.")) == ([False] * 4, True)
    endpoint.respond = echo
    control.retry_failures(run)
    assert progress_of(work_through(run)) == Progress(2, 0, 0)
