"""Loopback model endpoints: the demo's sandbox, and one that a test scripts."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from calibrant.demo.sandbox import JUDGE_MODEL, complete, sandbox
from runs.engine.worker import stopping
from runs.tasks import work_on


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content},
    }
    choice["message"] |= message
    return 200, {
        "id": "test",
        "object": "chat.completion",
        "created": 0,
        "model": "test",
        "choices": [choice],
    }


def with_usage(response, prompt_tokens, completion_tokens, **fields):
    status, body = response
    return status, body | {
        "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}
    } | fields


def error(status, message="", headers=(), **fields):
    return status, {"error": {"message": message, **fields}}, dict(headers)


def filled(schema, pick=0):
    """A value that fits the JSON schema, made with no knowledge of the prompt."""
    if "enum" in schema:
        return schema["enum"][pick]
    if schema["type"] == "object":
        return {name: filled(part, pick) for name, part in schema["properties"].items()}
    return (
        [filled(schema["items"])]
        if schema["type"] == "array"
        else {"integer": 1, "string": "x"}[schema["type"]]
    )


def schema_filler(request, pick=0):
    return completion(json.dumps(filled(request["response_format"]["json_schema"]["schema"], pick)))


def rule_based(request):
    return complete(request | {"model": JUDGE_MODEL})


class ScriptedEndpoint(ThreadingHTTPServer):
    """Set `respond` to a function from a request to (status, body), or (status, body, headers)."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond = rule_based
        self.requests = []
        self.authorizations = []

    def handle_error(self, request, client_address):
        # Tests kill workers and abandon calls.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.authorizations.append(self.headers["Authorization"])
        status, answer, *extra = self.server.respond(request)
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **dict(*extra),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def sandbox_url():
    with sandbox() as url:
        yield url


@pytest.fixture(autouse=True)
def _not_stopping():
    """An embedded worker that has stopped leaves this set, and a later test's tasks would then do nothing."""
    stopping.clear()


@pytest.fixture
def work_through(transactional_db, monkeypatch):
    """Works on a run on the test's own thread until it stops, with no broker and short waits."""
    monkeypatch.setattr("runs.engine.dispatch._send", lambda run: None)
    monkeypatch.setattr("runs.engine.item_state.FIRST_BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr("runs.engine.worker.TICK_SECONDS", 0.005)

    def work(run):
        stopping.clear()
        work_on(run.pk)
        run.refresh_from_db()
        return run

    return work
