"""OpenAI's Batch and Files APIs on a loopback server, written from their reference. They were not called."""

import json
import threading
import time
from email import message_from_bytes
from http.server import ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.endpoint import _Handler, error
from tests.support.providers.base import Provider, prompt_tokens

_PATH = "/v1/chat/completions"
_EXPIRED = {
    "code": "batch_expired",
    "message": "This request could not be executed before the completion window expired.",
}


class BatchEndpoint(ThreadingHTTPServer):
    """A batch waits until the test calls `finish`, unless `is_prompt`. `respond` answers its requests."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _BatchHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond, self.is_prompt, self.queue_limit, self.models = Provider(), False, None, None
        self.files, self.batches, self.lines = {}, {}, {}
        # Live calls, and the method, path, query and headers of every other.
        self.requests, self.authorizations, self.calls = [], [], []
        # From a method and a path to the answer to give in place of the usual one, or None.
        self.interfere = lambda method, path: None
        self._numbers = count(1)

    @property
    def waiting(self):
        return [each for each in self.batches.values() if each["status"] in ("validating", "in_progress")]

    @property
    def sizes(self):
        return [len(lines) for lines in self.lines.values()]

    def finish(self, status="completed", only=None):
        """Ends each waiting batch, having run `only` so many of its requests."""
        for batch in self.waiting:
            self._end(batch, status, only)

    def route(self, method, path, query, body):
        match method, path.split("/")[2:]:
            case "POST", ["files"]:
                return self._upload(body)
            case "GET", ["files"]:
                return _page([each for each, _ in self.files.values() if each["purpose"] == "batch"], query)
            case _, ["files", name, *_] if name not in self.files:
                return error(404, f"No such File object: {name}")
            case "GET", ["files", name, *content]:
                return 200, self.files[name][bool(content)]
            case "DELETE", ["files", name]:
                del self.files[name]
                return 200, {"id": name, "object": "file", "deleted": True}
            case "POST", ["batches"]:
                return self._create(body)
            case "GET", ["batches"]:
                return _page(list(self.batches.values()), query)
            case "GET", ["batches", name] if name in self.batches:
                return 200, self._advanced(self.batches[name])
            case "POST", ["batches", name, "cancel"] if self.batches.get(name) in self.waiting:
                self.batches[name]["status"] = "cancelling"
                return 200, self.batches[name]
        return error(404, "Not found.")

    def _upload(self, form):
        if form["purpose"].get_payload() != "batch" or not form["file"].get_filename().endswith(".jsonl"):
            return error(400, "Invalid file format for Batch API. Must be .jsonl")
        return 200, self._store(form["file"].get_filename(), "batch", form["file"].get_payload(decode=True))

    def _store(self, name, purpose, content):
        file = {
            "id": f"file-{next(self._numbers)}",
            "filename": name,
            "purpose": purpose,
            "bytes": len(content),
        }
        self.files[file["id"]] = file | {"object": "file", "status": "processed"}, content
        return self.files[file["id"]][0]

    def _create(self, body):
        is_valid = (body["endpoint"], body["completion_window"]) == (_PATH, "24h")
        fits = all(len(name) <= 64 and len(text) <= 512 for name, text in body.get("metadata", {}).items())
        if not (is_valid and fits and body["input_file_id"] in self.files):
            return error(400, "Invalid batch.")
        name, now = f"batch_{next(self._numbers)}", int(time.time())
        self.lines[name] = list(map(json.loads, self.files[body["input_file_id"]][1].splitlines()))
        self.batches[name] = body | {
            "id": name,
            "object": "batch",
            "status": "validating",
            "errors": None,
            "created_at": now,
            "expires_at": now + 86400,
            "request_counts": {"total": 0, "completed": 0, "failed": 0},
        }
        return 200, self.batches[name]

    def _advanced(self, batch):
        if batch["status"] == "cancelling":
            self._end(batch, "cancelled", batch["request_counts"]["completed"])
        if batch["status"] == "validating":
            self._validate(batch)
        elif batch["status"] == "in_progress" and self.is_prompt:
            self._end(batch, "completed", None)
        return batch

    def _validate(self, batch):
        lines, fault = self.lines[batch["id"]], None
        models = {line["body"]["model"] for line in lines}
        queued = [line["body"] for each in self.waiting for line in self.lines[each["id"]]]
        if len({line["custom_id"] for line in lines}) < len(lines):
            fault = "duplicate_custom_id", "The custom_id for this request is a duplicate of another request."
        elif len(models) > 1 or any((line["method"], line["url"]) != ("POST", _PATH) for line in lines):
            fault = "mismatched_model", "Each batch must contain requests for a single model."
        elif self.models is not None and not models <= self.models:
            fault = (
                "model_not_found",
                f"The provided model '{min(models)}' is not supported by the Batch API.",
            )
        elif self.queue_limit is not None and sum(map(prompt_tokens, queued)) > self.queue_limit:
            said = f"Enqueued token limit reached for {min(models)}. Limit: {self.queue_limit:,} enqueued tokens."
            fault = "token_limit_exceeded", said
        if fault:
            errors = {"object": "list", "data": [{"code": fault[0], "message": fault[1], "line": None}]}
            batch |= {"status": "failed", "errors": errors}
        else:
            batch["status"], batch["request_counts"]["total"] = "in_progress", len(lines)

    def _end(self, batch, status, only):
        lines, files = self.lines[batch["id"]], {"output_file_id": [], "error_file_id": []}
        for line in lines[:only]:
            code, body, *_ = self.respond(line["body"])
            response = {"status_code": code, "request_id": "req", "body": body}
            entry = {"custom_id": line["custom_id"], "response": response, "error": None}
            files["output_file_id" if code == 200 else "error_file_id"].append(entry)
        done, failed = map(len, files.values())
        for line in lines[done + failed :] if status == "expired" else []:
            files["error_file_id"].append(
                {"custom_id": line["custom_id"], "response": None, "error": _EXPIRED}
            )
        for name, entries in files.items():
            # The order is not that of the requests.
            content = "".join(json.dumps(entry) + "\n" for entry in reversed(entries)).encode()
            batch[name] = self._store(f"{name}.jsonl", "batch_output", content)["id"] if entries else None
        batch |= {
            "status": status,
            "request_counts": {"total": len(lines), "completed": done, "failed": failed},
        }


def _page(entries, query):
    """Newest first, and two at a time so that paging is tried."""
    entries = entries[::-1]
    start = [each["id"] for each in entries].index(query["after"]) + 1 if "after" in query else 0
    return 200, {"object": "list", "data": entries[start : start + 2], "has_more": start + 2 < len(entries)}


class _BatchHandler(_Handler):
    def do_POST(self):
        return super().do_POST() if urlsplit(self.path).path == _PATH else self.do_GET()

    def do_GET(self):
        address, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        query, kind = dict(parse_qsl(address.query)), self.headers["Content-Type"] or ""
        if kind.startswith("multipart/"):
            parts = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body).get_payload()
            body = {part.get_param("name", header="content-disposition"): part for part in parts}
        else:
            body = json.loads(body or "{}")
        self.server.calls.append((self.command, address.path, query, self.headers))
        status, answer, *_ = self.server.interfere(self.command, address.path) or self.server.route(
            self.command, address.path, query, body
        )
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_DELETE = do_GET


@pytest.fixture
def batch_api():
    with BatchEndpoint() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
