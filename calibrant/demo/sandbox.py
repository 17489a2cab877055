"""A loopback server that speaks the OpenAI chat protocol, with scripted models behind it."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from calibrant.demo import chatbots, habits, judge_habits, patients

JUDGE_MODEL = "sandbox-judge"
LENIENT_MODEL = "sandbox-lenient"

# Each takes the request, and returns the reply's text or the fields of its message.
MODELS: dict[str, Callable[[dict[str, Any]], str | dict[str, Any]]] = {
    JUDGE_MODEL: judge_habits.judge,
    LENIENT_MODEL: judge_habits.lenient_judge,
    patients.PATIENT_MODEL: patients.speak,
    **dict.fromkeys(chatbots.CHATBOTS, habits.chatbot),
    **dict.fromkeys(habits.TUNED, habits.tuned),
}


def complete(request: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    if request["model"] not in MODELS:
        return 404, {"error": {"message": "The sandbox has no such model.", "code": "model_not_found"}}
    answer = MODELS[request["model"]](request)
    message = {"content": answer} if isinstance(answer, str) else answer
    sent = _tokens(*(each.get("content") for each in request["messages"]))
    received = _tokens(*message.values())
    finish_reason = "tool_calls" if message.get("tool_calls") else "stop"
    return 200, {
        "id": "sandbox",
        "object": "chat.completion",
        "created": 0,
        "model": request["model"],
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant"} | message}],
        "usage": {
            "prompt_tokens": sent,
            "completion_tokens": received,
            "total_tokens": sent + received,
            "completion_tokens_details": {"reasoning_tokens": _tokens(message.get("reasoning_content"))},
        },
    }


def _tokens(*parts: object) -> int:
    """About four characters to a token."""
    return sum(len(str(part or "")) for part in parts) // 4


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        try:
            status, answer = complete(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        except (LookupError, TypeError, ValueError):
            status, answer = 400, {"error": {"message": "The sandbox cannot read this request."}}
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not worth a line each."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def sandbox(preferred_port: int = 0) -> Iterator[str]:
    """Serves until the block ends, and yields its base URL."""
    try:
        server = _Server(("127.0.0.1", preferred_port), _Handler)
    except OSError:
        server = _Server(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, args=[0.05], name="sandbox", daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/v1"
    finally:
        server.shutdown()
        server.server_close()
