import json
import time
from textwrap import dedent
from types import SimpleNamespace

import pytest

from runs import control, jobs
from runs.endpoints import define_endpoint, describe_model
from runs.engine.ledger import Progress, accepted_replies, failures_of, progress_of
from runs.models import Call, Lease
from studies.errors import InputError
from tests.runs.chat import ChatJob, echo, last_message, results
from tests.support.endpoint import completion, error, with_usage


def test_forty_turns_alternate_between_two_endpoints(chat, endpoint, served, work_through, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "the-other-key")
    other = define_endpoint(endpoint.url, "OTHER_KEY")
    run = work_through(chat(1, turns=40, endpoints=[served.pk, other.pk]))
    assert (run.state, results()) == ("finished", ["0" + "." * 40])
    assert endpoint.authorizations == ["Bearer none", "Bearer the-other-key"] * 20
    assert not Lease.objects.exists()


def test_a_resumed_item_goes_on_from_its_stored_turns(chat, endpoint, work_through):
    endpoint.respond = lambda request: error(402) if last_message(request) == "1.." else echo(request)
    run = work_through(chat(3, turns=4))
    assert (run.state, "out of credit" in run.pause_reason) == ("paused", True)
    endpoint.respond = echo
    control.resume_run(run)
    assert work_through(run).state == "finished"
    assert results() == ["0....", "1....", "2...."]
    assert len(endpoint.requests) == 3 * 4 + 1


def test_a_reply_keeps_its_reasoning_tools_tokens_cost_and_latency(chat, endpoint, served, work_through):
    describe_model(served, "m", input_price=2, output_price=10, cached_price=1)
    tool = {"id": "c1", "type": "function", "function": {"name": "refer", "arguments": '{"to": "B"}'}}
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 50,
        "prompt_tokens_details": {"cached_tokens": 400},
        "completion_tokens_details": {"reasoning_tokens": 30},
    }
    reply = completion("Done.", "tool_calls", tool_calls=[tool], reasoning_content="Let me see.")
    endpoint.respond = lambda request: with_usage(reply, 0, 0, usage=usage)
    run = work_through(chat(options={"tools": [{"type": "function"}], "continue_final_message": True}))
    [kept] = accepted_replies(run.pk, 0)
    assert kept == ChatJob.stored[0].replies[0]
    assert (kept.reasoning, kept.tool_calls, kept.reasoning_tokens) == ("Let me see.", [tool], 30)
    assert kept.cost == run.spent == pytest.approx((600 * 2 + 400 * 1 + 50 * 10) / 1e6)
    assert kept.seconds > 0
    assert endpoint.requests[0]["continue_final_message"] is True


@pytest.mark.parametrize(
    "response, outcome, result",
    [
        (completion(None, refusal="I can't."), "refused", "I can't."),
        (completion(None, "content_filter"), "blocked", "blocked"),
        (error(400, "Filtered.", code="content_filter"), "blocked", "blocked"),
        (completion("Half a", "length"), "cut_off", "Half a"),
    ],
)
def test_a_refusal_is_a_reply_only_where_the_job_says_so(
    chat, endpoint, work_through, response, outcome, result
):
    endpoint.respond = lambda request: response
    run = work_through(chat(accept=[outcome]))
    assert (results(), accepted_replies(run.pk, 0)[0].outcome) == ([result], outcome)
    assert progress_of(work_through(chat())) == Progress(0, 1, 0)
    # A filter or a token limit would end the same request in the same way.
    assert len(endpoint.requests) == 1 + (3 if outcome == "refused" else 1)


def test_a_retry_begins_at_the_turn_that_failed(chat, endpoint, work_through):
    endpoint.respond = lambda request: (
        completion("nonsense") if last_message(request) == "0." else echo(request)
    )
    run = work_through(chat(2, turns=2))
    assert (run.state, failures_of(run)) == ("finished", [("It is nonsense.", 1)])
    assert Call.objects.filter(content="nonsense", problem="It is nonsense.", accepted=False).count() == 3
    endpoint.respond, endpoint.requests = echo, []
    assert control.retry_failures(run) == 1
    assert progress_of(work_through(run)) == Progress(2, 0, 0)
    assert [last_message(request) for request in endpoint.requests] == ["0."]


def test_attempts_are_counted_across_a_pause(chat, endpoint, work_through):
    responses = iter([completion("nonsense"), completion("nonsense"), error(401), completion("nonsense")])
    endpoint.respond = lambda request: next(responses)
    run = work_through(chat())
    control.resume_run(run)
    assert progress_of(work_through(run)).failed == 1
    assert len(endpoint.requests) == 4


def test_a_fault_in_steps_fails_that_item_alone(chat, work_through, monkeypatch):
    steps = ChatJob.steps
    monkeypatch.setattr(ChatJob, "steps", lambda job, text: (yield from steps(job, str(2 // int(text)))))
    run = work_through(chat(3))
    assert results() == ["1.", "2."]
    assert "ZeroDivisionError" in failures_of(run)[0][0]


def test_a_fault_in_store_pauses_the_run_and_keeps_the_replies(chat, endpoint, work_through, monkeypatch):
    def refuse(job, settled):
        raise InputError("There is no room.")

    # One call is still in flight when the first result is refused.
    endpoint.respond = lambda request: (
        time.sleep(0.3 if last_message(request) == "0" else 0),
        echo(request),
    )[1]
    with monkeypatch.context() as patch:
        patch.setattr(ChatJob, "store", refuse)
        run = work_through(chat(12))
    assert (run.state, run.pause_reason, run.calls_lost) == ("paused", "There is no room.", 0)
    control.resume_run(run)
    assert progress_of(work_through(run)) == Progress(12, 0, 0)
    assert len(endpoint.requests) == 12


def test_finished_is_called_once_even_for_a_repeated_message(chat, endpoint, work_through, monkeypatch):
    finished = []
    monkeypatch.setattr(ChatJob, "finished", lambda job: finished.append(job.run.pk))
    run = work_through(work_through(chat(5)))
    assert (finished, len(endpoint.requests)) == ([run.pk], 5)


def test_text_that_a_database_cannot_hold_is_still_stored(chat, endpoint, work_through):
    body = json.dumps(completion("a\0b\ud800")[1] | {"model": "m\0", "usage": {"prompt_tokens": -1}}).encode()
    endpoint.respond = lambda request: (200, body)
    assert work_through(chat()).state == "finished"
    assert results() == ["a\ufffdb\ufffd"]


def test_the_example_in_the_docstring_runs(served, endpoint, work_through, monkeypatch):
    monkeypatch.setattr(jobs, "_registered", {})
    endpoint.respond, question, answers = echo, SimpleNamespace(text="Why"), []

    class Question:
        objects = SimpleNamespace(in_bulk=lambda ids: dict.fromkeys(ids, question))

    class Answer(SimpleNamespace):
        objects = SimpleNamespace(bulk_create=answers.extend)

    names = {"Question": Question, "Answer": Answer}
    exec(dedent("\n".join(line for line in jobs.__doc__.splitlines() if line.startswith("    "))), names)
    params = names["InterviewParams"](endpoint_id=served.pk, model="m")
    run = work_through(control.create_run("interview", [1], title="Interview", params=params))
    assert (run.state, run.params["format"], [answer.text for answer in answers]) == ("finished", 1, ["Why."])
