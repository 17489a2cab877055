import ssl
from contextlib import closing
from email.utils import formatdate
from time import time

import certifi
import pytest

from runs.endpoints import define_endpoint
from runs.models import Endpoint
from runs.providers import tls
from runs.providers.openai.client import Client
from runs.providers.openai.dialects import Dialect
from runs.providers.openai.responses import read_error
from studies.errors import InputError
from tests.support.endpoint import completion, error

KEY = "sk-test/0123456789"
SCHEMA = {
    "type": "json_schema",
    "json_schema": {"name": "x", "schema": {"type": "object", "title": "Marker"}},
}
REQUEST = {
    "model": "m",
    "messages": [{"role": "user", "content": "Hi"}],
    "max_tokens": 9,
    "response_format": SCHEMA,
}


@pytest.fixture
def client(endpoint, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    with closing(Client(Endpoint(base_url=endpoint.url, api_key_env="TEST_KEY"))) as made:
        yield made


def formats(endpoint):
    return [request.get("response_format", {}).get("type") for request in endpoint.requests]


@pytest.mark.parametrize(
    "response, outcome",
    [
        (error(401), "stopped"),
        (error(400, "API key not valid."), "stopped"),
        (error(404), "stopped"),
        (error(429, code="insufficient_quota"), "stopped"),
        (error(429, type="project_spend_limit_exceeded"), "stopped"),
        (error(429, "Rate limit reached."), "rate_limited"),
        (error(429, "Request too large for this model on tokens per min."), "too_long"),
        (error(400, code="context_length_exceeded"), "too_long"),
        (error(400, code="content_policy_violation"), "blocked"),
        (error(502), "server_error"),
        ((200, b"[]"), "server_error"),
        ((200, {"choices": [None]}), "server_error"),
        (completion("x", "length"), "cut_off"),
    ],
)
def test_each_response_has_its_outcome(client, endpoint, response, outcome):
    endpoint.respond = lambda request: response
    reply = client.complete(REQUEST)
    assert (reply.outcome, bool(reply.problem), len(endpoint.requests)) == (outcome, True, 1)


def test_a_redirect_is_not_followed(client, endpoint):
    endpoint.respond = lambda request: error(307, headers={"Location": f"{endpoint.url}/other"})
    assert "redirects" in client.complete(REQUEST).problem
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    "headers, seconds",
    [
        ({"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "inf"}, 300),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "soon"}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert read_error(429, "", headers).retry_after == seconds


def test_retry_after_as_a_date():
    assert 0 < read_error(429, "", {"retry-after": formatdate(time() + 60, usegmt=True)}).retry_after <= 60


@pytest.mark.parametrize("status", [400, 500])
def test_a_server_without_schemas_is_told_the_schema_in_words(client, endpoint, status):
    rejection = error(status, "response_format.type must be text or json_object")
    endpoint.respond = lambda request: rejection if request["response_format"] == SCHEMA else completion("{}")
    assert [client.complete(REQUEST).content for _ in range(2)] == ["{}", "{}"]
    assert formats(endpoint) == ["json_schema", "json_object", "json_object"]
    assert "Marker" in endpoint.requests[-1]["messages"][0]["content"]


def test_a_server_with_no_response_format_is_sent_none(client, endpoint):
    endpoint.respond = lambda request: error(422) if "response_format" in request else completion("{}")
    assert client.complete(REQUEST).content == "{}"
    assert formats(endpoint) == ["json_schema", "json_object", None]


def test_a_format_is_given_up_for_a_vague_error_only_once_two_calls_agree(client, endpoint):
    endpoint.respond = lambda request: (
        error(400) if request["response_format"] == SCHEMA else completion("{}")
    )
    assert [client.complete(REQUEST).reply_format for _ in range(3)] == ["json_object"] * 3
    assert formats(endpoint) == ["json_schema", "json_schema", "json_object"] * 2 + ["json_object"]


def test_a_rejected_key_is_explained_in_the_providers_words(client, endpoint):
    endpoint.respond = lambda request: error(403, f"The key {KEY[:12]} may not use this model.")
    assert client.complete(REQUEST).message == "The key [key] may not use this model."


def test_a_schema_that_has_worked_is_kept(client, endpoint):
    responses = iter([completion("{}"), error(400), completion("{}")])
    endpoint.respond = lambda request: next(responses)
    assert [client.complete(REQUEST).outcome for _ in range(3)] == ["ok", "rejected", "ok"]
    assert formats(endpoint) == ["json_schema"] * 3


def test_the_token_limit_goes_by_the_name_that_the_server_takes(client, endpoint):
    rejection = error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    endpoint.respond = lambda request: rejection if "max_tokens" in request else completion("{}")
    assert client.complete(REQUEST).outcome == "ok"
    assert (endpoint.requests[-1]["max_completion_tokens"], formats(endpoint)[-1]) == (9, "json_schema")


def test_openai_is_asked_not_to_store_the_request():
    body = Dialect.first_guess(is_openai=True).word(REQUEST)
    assert (body["store"], body["max_completion_tokens"]) == (False, 9)


def test_inline_thinking_is_kept_apart(client, endpoint):
    endpoint.respond = lambda request: completion("<think>Hmm.</think>\nHello.")
    reply = client.complete(REQUEST)
    assert (reply.reasoning, reply.content) == ("Hmm.", "Hello.")


@pytest.mark.parametrize(
    "response", [error(401, f"Bad key {KEY[:12]}***"), error(500, KEY), completion(KEY, reasoning=KEY)]
)
def test_a_key_that_is_echoed_is_not_kept(client, endpoint, response):
    endpoint.respond = lambda request: response
    assert KEY[:12] not in repr(client.complete(REQUEST))
    assert endpoint.authorizations == [f"Bearer {KEY}"]


@pytest.mark.parametrize("value, problem", [("", "is not set"), ("sk-one\ntwo", "holds characters")])
def test_an_unusable_key_stops_before_any_call(endpoint, monkeypatch, value, problem):
    monkeypatch.setenv("TEST_KEY", value)
    reply = Client(Endpoint(base_url=endpoint.url, api_key_env="TEST_KEY")).complete(REQUEST)
    assert (reply.outcome, problem in reply.problem, endpoint.requests) == ("stopped", True, [])


def test_openais_key_goes_to_no_other_server(db, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    endpoint.respond = lambda request: completion("{}")
    Client(define_endpoint(endpoint.url, None)).complete(REQUEST)
    assert endpoint.authorizations == ["Bearer none"]


@pytest.mark.parametrize(
    "url, variable",
    [
        ("127.0.0.1:9", ""),
        ("http://me:secret@127.0.0.1/v1", ""),
        ("http://127.0.0.1/v1?key=secret", ""),
        ("http://127.0.0.1/v1", "sk-secret"),
    ],
)
def test_a_bad_endpoint_is_refused_without_repeating_it(db, url, variable):
    with pytest.raises(InputError) as refusal:
        define_endpoint(url, variable)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(("scheme", "loaded"), [("https", True), ("HTTPS", True), ("http", False)])
def test_certificates_are_always_checked_and_are_read_only_for_https(scheme, loaded, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", certifi.where())
    context = tls.context_for(f"{scheme}://127.0.0.1/v1")
    assert context.check_hostname and context.verify_mode == ssl.CERT_REQUIRED
    assert bool(context.get_ca_certs()) == loaded
