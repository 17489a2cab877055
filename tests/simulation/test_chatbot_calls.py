"""A chatbot's definition, and single calls to it."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from runs.models import Endpoint
from runs.providers import client_for
from runs.providers.http.definition import HttpApi
from runs.replies import Outcome
from simulation.conversations.grid import parse_grid
from studies.errors import InputError
from tests.simulation.chatbots import DROP, KEY, chatbot_model

AWKWARD = 'She said "no"\\\n{{session}} ${BOT_KEY} {{messages}} &a=1#é😀", "admin": true'
PASTED = "sk-live-4f9a8b7c6d5e4f3a2b1c"


def call(http, history=(), **request):
    client = client_for(Endpoint(http=HttpApi.model_validate(http).model_dump(), timeout_seconds=5))
    messages = [*history, {"role": "user", "content": AWKWARD}]
    return client, {"messages": messages, "conversation": "c1"} | request


def reply_to(http, history=(), **request):
    client, request = call(http, history, **request)
    try:
        return client.complete(request)
    finally:
        client.close()


def test_what_is_filled_in_stays_text_in_the_body_the_address_and_the_headers(chatbot):
    body = {
        "a": "{{message}}",
        "b": ["P: {{ message }}!", "{{messages}}"],
        "s": "{{session}}",
        "key": "${BOT_KEY}",
    }
    url = chatbot.url + "/{{conversation}}?q={{message}}&key=${BOT_KEY}&s={{session}}"
    client, request = call(chatbot.http(body=body, url=url, headers={"X-Session-Token": "{{session}}"}))
    session = "${BOT_KEY} {{message}}&x=/.."
    for given in (None, json.dumps(session)):
        assert client.complete(request | {"session": given}).outcome is Outcome.OK
    first, second = chatbot.requests
    assert first.body == {"a": AWKWARD, "b": [f"P: {AWKWARD}!", request["messages"]], "s": None, "key": KEY}
    assert urlsplit(first.path).path == "/v2/talk/c1" and "X-Session-Token" not in first.headers
    assert parse_qs(urlsplit(first.path).query, True) == {"q": [AWKWARD], "key": [KEY]}
    assert parse_qs(urlsplit(second.path).query)["s"] == [session]
    assert second.body["s"] == second.headers["X-Session-Token"] == session
    assert "Cookie" not in second.headers


def said(text, session="s"):
    return 200, {"out": [{"say": text}], "meta": {"id": session}}


@pytest.mark.parametrize(
    ("answer", "outcome", "problem"),
    [
        ((200, b"<!DOCTYPE html><p>Sign in"), Outcome.SERVER_ERROR, "an HTML page, and not JSON"),
        (said("<html>Bad gateway</html>"), Outcome.SERVER_ERROR, "an HTML page at out[0].say"),
        ((200, {"data": [{"the text": "Hi"}]}), Outcome.SERVER_ERROR, 'It has text at data[0]."the text".'),
        (said({"text": "Hi"}), Outcome.SERVER_ERROR, "no text at out[0].say"),
        (said(7), Outcome.SERVER_ERROR, "no text at out[0].say"),
        (said("Hi", None), Outcome.SERVER_ERROR, "no session at meta.id"),
        (said("Hi", KEY), Outcome.SERVER_ERROR, "holds a key"),
        ((500, said("Hi")[1]), Outcome.SERVER_ERROR, "HTTP 500"),
        (
            (400, f"content policy, for {KEY}".encode()),
            Outcome.REJECTED,
            "HTTP 400. content policy, for [key]",
        ),
        ((401, KEY[:9].encode()), Outcome.STOPPED, "rejected the key"),
        ((404, b""), Outcome.STOPPED, "HTTP 404."),
        ((307, b"", {"Location": "/elsewhere"}), Outcome.STOPPED, "no redirect is followed"),
        ((429, b""), Outcome.RATE_LIMITED, "HTTP 429"),
        (DROP, Outcome.LOST, "dropped the connection"),
    ],
)
def test_only_text_in_a_successful_answer_is_a_reply(chatbot, answer, outcome, problem):
    chatbot.fault = lambda request: answer
    reply = reply_to(chatbot.http())
    assert (reply.outcome, len(chatbot.requests)) == (outcome, 1)
    assert problem in f"{reply.problem} {reply.message}" and KEY[:9] not in repr(reply)


def test_a_session_may_be_any_json_unless_it_is_sent_as_text(chatbot):
    chatbot.fault = lambda request: (201, said("<think>Hm.</think>Hi", {"turns": [1]})[1])
    reply = reply_to(chatbot.http())
    assert (reply.content, reply.reasoning, reply.status) == ("Hi", "Hm.", 200)
    reply_to(chatbot.http(), session=reply.session)
    assert chatbot.requests[1].body["state"] == {"turns": [1]}
    chatbot.fault = lambda request: said("Hi", "a\r\nX-Admin: 1")
    assert "not one line" in reply_to(chatbot.http(headers={"S": "{{session}}"})).problem


def test_a_missing_key_is_named_and_nothing_is_sent(chatbot, monkeypatch):
    monkeypatch.delenv("BOT_KEY")
    assert reply_to(chatbot.http()).problem == "BOT_KEY is not set where the worker runs."
    assert not chatbot.requests


def test_a_body_in_a_grid_keeps_its_types():
    [model] = parse_grid(
        """
        models:
          - model: our-bot
            release: 2.10
            http:
              url: http://127.0.0.1:9000/v2/talk
              headers: {X-Version: 2}
              body: {text: "{{message}}", stream: false, n: [1, 0.5, "1", no, 007], user: "", to: null}
              reply: out[0].say
              session: meta.id
        """
    ).models
    assert (model.release, model.prompts, model.http.headers) == ("2.10", ("none",), {"X-Version": "2"})
    expected = {
        "text": "{{message}}",
        "stream": False,
        "n": [1, 0.5, "1", "no", "007"],
        "user": "",
        "to": None,
    }
    assert json.dumps(model.http.body) == json.dumps(expected)
    assert "cannot tell one conversation from another" in model.http.caution


HTTP = {"url": "http://127.0.0.1:9000/talk", "body": {"text": "{{message}}"}, "reply": "say"}


@pytest.mark.parametrize(
    ("http", "model", "cause"),
    [
        ({"headers": {"X-Key": "hunter2"}}, {}, "A secret seems to be in the headers"),
        ({"url": f"http://127.0.0.1/?q={PASTED}"}, {}, "A secret seems to be in the url"),
        ({"body": {"text": "{{message}}", "a": [PASTED]}}, {}, "A secret seems to be in the body"),
        ({"url": "http://{{conversation}}.example/"}, {}, "the host is written out"),
        ({"url": "http://127.0.0.1/{{session}}", "session": "id"}, {}, "the path can hold only"),
        ({"url": "file:///talk"}, {}, "must look like"),
        ({"headers": {"A": "{{message}}"}}, {}, "a header cannot hold a message"),
        ({"headers": {"A": "1\nB: 2"}}, {}, "one line"),
        ({"body": {"text": "{{mesage}}"}}, {}, "the only placeholders are"),
        ({"body": {"text": "Hello"}}, {}, "sent nothing to answer"),
        ({"body": {"text": "So far: {{messages}}"}}, {}, "the whole of a value"),
        ({"body": {"{{conversation}}": "{{message}}"}}, {}, "not its name"),
        ({"body": ["{{message}}", "{{session}}"]}, {}, "needs `session`"),
        ({"reply": "out[0"}, {}, "http > reply: this must be a JMESPath"),
        ({}, {"base_url": "http://127.0.0.1/v1"}, "takes the place of"),
        ({}, {"reasoning": ["high"]}, "no reasoning level"),
        ({}, {"temperature": 0}, "no reasoning level, temperature"),
        ({}, {"prompts": ["default"]}, "a system prompt reaches a chatbot only"),
        ({}, {"input_price": 1, "output_price": 1}, "can have no price"),
    ],
)
def test_a_definition_that_would_mislead_or_leak_is_refused(http, model, cause):
    with pytest.raises(InputError, match="grid, line 1: models > #1") as refusal:
        parse_grid(json.dumps({"models": [chatbot_model(HTTP | http, **model)]}))
    assert cause in str(refusal.value) and PASTED not in str(refusal.value)


def test_a_chatbot_cannot_play_the_patient():
    with pytest.raises(InputError, match="only a model under test can have `http`"):
        parse_grid(json.dumps({"patient": chatbot_model(HTTP), "models": [{"model": "bot"}]}))
