"""A chatbot behind its own API, on the loopback, which records every message of every thread."""

import json
import threading
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

KEY = "bot-key/for&tests"
# What `fault` returns to close the connection with no answer.
DROP = "drop"


class Chatbot(ThreadingHTTPServer):
    """`fault` is given each request, and returns None for an ordinary reply, or (status, body[, headers])."""

    def __init__(self, port):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v2/talk"
        self.fault = lambda request: None
        self.requests, self.threads = [], defaultdict(list)

    def handle_error(self, request, client_address):
        """Tests abandon calls."""

    def http(self, **changes):
        return {
            "url": self.url,
            "headers": {"X-Key": "${BOT_KEY}"},
            "body": {"thread": "{{conversation}}", "input": {"text": "{{message}}"}, "state": "{{session}}"},
            "reply": "out[0].say",
            "session": "meta.id",
        } | changes


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        thread = self.server.threads[body.get("thread")]
        request = SimpleNamespace(body=body, path=self.path, headers=self.headers, turn=len(thread) + 1)
        self.server.requests.append(request)
        thread.append(body.get("input", {}).get("text"))
        said = {
            "out": [{"say": f"Reply {request.turn}."}],
            "meta": {"id": f"{body.get('thread')}/{request.turn}"},
        }
        if (answer := self.server.fault(request) or (200, said)) == DROP:
            self.close_connection = True
            return
        status, content, *headers = answer
        if status == 429:
            thread.pop()
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), "Set-Cookie": "seen=1", **dict(*headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


@contextmanager
def serving(port=0):
    with Chatbot(port) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def in_turn(turn, *faults):
    """Each fault once, to the messages that come at that turn."""
    left = list(faults)
    return lambda request: left.pop(0) if left and request.turn == turn else None


def chatbot_model(http, **more):
    return {"model": "our-bot", "base_url": "", "http": http} | more
