"""OpenAI's Batch and Files APIs: the lines of a batch's files, and the calls that move them."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, Any

from runs.extras import Extras
from runs.keys import UnusableVariable, expand, read_secrets, without_secrets
from runs.models import Endpoint
from runs.provider_messages import cleaned
from runs.providers.openai.client import Client, extra_headers, lost
from runs.providers.openai.errors import reply_to_error
from runs.providers.openai.responses import read_completion
from runs.replies import Outcome, Reply, storable

MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000
ENDED = ("completed", "expired", "cancelled", "failed")
_PATH = "/v1/chat/completions"
_NOT_RUN = ("batch_expired", "batch_cancelled")
_QUEUE_FULL = re.compile(r"token_limit_exceeded|enqueued.token", re.I)
_QUEUE_LIMIT = re.compile(r"limit:? (\d[\d,]{0,18}) enqueued", re.I)


class BatchError(Exception):
    """A call to the Batch or Files API failed."""

    def __init__(self, reply: Reply, base_url: str) -> None:
        super().__init__(reply.problem)
        self.reply, self.base_url = reply, base_url

    @property
    def is_missing(self) -> bool:
        return self.reply.status == 404

    @property
    def is_refusal(self) -> bool:
        """It was not acted on, and asking again would change nothing."""
        passing = (Outcome.RATE_LIMITED, Outcome.SERVER_ERROR, Outcome.LOST, Outcome.UNREACHABLE)
        return self.reply.outcome not in passing or self.reply.status == 501


@dataclass(frozen=True)
class RemoteBatch:
    id: str
    status: str
    metadata: dict[str, Any]
    input_file: str
    # The output file and the error file, where it has them.
    result_files: list[str]
    size: int
    answered: int
    created_at: datetime | None
    expires_at: datetime | None
    # Why it failed, in the provider's words.
    message: str


def queue_limit(said: str) -> int | None:
    """None unless this says that too many tokens are waiting. Then the limit, or 0 if it names none."""
    if not _QUEUE_FULL.search(said):
        return None
    found = _QUEUE_LIMIT.search(said)
    return int(found[1].replace(",", "")) if found else 0


def request_line(custom_id: str, body: dict[str, Any], extras: Extras) -> bytes:
    added = expand(extras, read_secrets(extras)).get("body", {})
    line = {"custom_id": custom_id, "method": "POST", "url": _PATH, "body": added | body}
    return json.dumps(line, separators=(",", ":")).encode() + b"\n"


class BatchClient(Client):
    """For one thread. Every method raises `BatchError`."""

    def __init__(self, endpoint: Endpoint, extras: Extras) -> None:
        super().__init__(endpoint)
        self._extras, self._hidden = extras, [self._key]

    def upload(self, name: str, file: IO[bytes]) -> str:
        with self._calling() as (client, options):
            sent = client.files.with_raw_response.create(
                file=(name, file, "application/jsonl"), purpose="batch", **options
            )
            return str(json.loads(sent.text)["id"])

    def is_ready(self, file_id: str) -> bool:
        """Azure takes a while over a file before a batch can use it."""
        with self._calling() as (client, options):
            file = json.loads(client.files.with_raw_response.retrieve(file_id, **options).text)
            return file.get("status") not in ("pending", "running")

    def create(self, file_id: str, metadata: dict[str, str]) -> RemoteBatch:
        with self._calling() as (client, options):
            made = client.batches.with_raw_response.create(
                input_file_id=file_id, endpoint=_PATH, completion_window="24h", metadata=metadata, **options
            )
            return self._read_batch(json.loads(made.text))

    def retrieve(self, batch_id: str) -> RemoteBatch:
        with self._calling() as (client, options):
            found = client.batches.with_raw_response.retrieve(batch_id, **options)
            return self._read_batch(json.loads(found.text))

    def cancel(self, batch_id: str) -> None:
        with self._calling() as (client, options):
            client.batches.with_raw_response.cancel(batch_id, **options)

    def batches_since(self, since: datetime) -> list[RemoteBatch]:
        found: list[RemoteBatch] = []
        with self._calling():
            for entry in self._listed("batches", limit=100):
                found.append(self._read_batch(entry))
                newest, last = found[0].created_at, found[-1].created_at
                # Only a list that is seen to run from new to old can be left early.
                if newest and last and last < min(since, newest):
                    break
        return found

    def files_named(self, name: str) -> list[str]:
        with self._calling():
            return [file["id"] for file in self._listed("files", purpose="batch") if file["filename"] == name]

    def download(self, file_id: str, to: IO[bytes]) -> None:
        with (
            self._calling() as (client, options),
            client.files.with_streaming_response.content(file_id, **options) as response,
        ):
            to.writelines(response.iter_bytes())

    def delete(self, file_id: str) -> None:
        with self._calling() as (client, options):
            client.files.with_raw_response.delete(file_id, **options)

    def read_line(self, line: bytes) -> tuple[str, Reply | None]:
        """Its id, which is empty if it cannot be read, and its reply, which is None if it was never run."""
        try:
            entry = json.loads(line)
            custom_id, response = str(entry["custom_id"]), entry.get("response") or {}
            error, status = entry.get("error"), int(response.get("status_code") or 0)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            return "", None
        if isinstance(error, dict) and error.get("code") in _NOT_RUN:
            return custom_id, None
        body = response.get("body") or {"error": error or "The line has no reply."}
        text = without_secrets(body if isinstance(body, str) else json.dumps(body), self._hidden)
        reply = reply_to_error(status, text) if status >= 300 else read_completion(text)
        reply.message = cleaned(reply.message, self._hidden)
        return custom_id, reply

    def _listed(self, kind: str, **query: Any) -> Iterator[dict[str, Any]]:
        while True:
            with self._calling() as (client, options):
                page = json.loads(getattr(client, kind).with_raw_response.list(**query, **options).text)
            yield from page["data"]
            if not (page.get("has_more") and page["data"]) or query.get("after") == page["data"][-1]["id"]:
                return
            query["after"] = page["data"][-1]["id"]

    def _read_batch(self, batch: dict[str, Any]) -> RemoteBatch:
        counts, errors = batch.get("request_counts") or {}, (batch.get("errors") or {}).get("data") or []
        said = dict.fromkeys(f"{error.get('message') or ''} ({error.get('code')})" for error in errors[:20])
        return RemoteBatch(
            id=str(batch["id"]),
            status=storable(batch["status"].lower()[:20]),
            metadata=dict(batch.get("metadata") or {}),
            input_file=str(batch.get("input_file_id") or ""),
            result_files=[
                str(batch[name]) for name in ("output_file_id", "error_file_id") if batch.get(name)
            ],
            size=int(counts.get("total") or 0),
            answered=int(counts.get("completed") or 0) + int(counts.get("failed") or 0),
            created_at=_time(batch.get("created_at")),
            expires_at=_time(batch.get("expires_at")),
            message=cleaned(" ".join(said), self._hidden),
        )

    def _error(self, reply: Reply) -> BatchError:
        return BatchError(reply, self._endpoint.base_url)

    @contextmanager
    def _calling(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        import httpx2
        import openai

        if fault := self._key_fault():
            raise self._error(fault)
        try:
            secrets = read_secrets(self._extras)
            added, self._hidden = expand(self._extras, secrets), [self._key, *secrets.values()]
            yield self._idle[0], {"extra_headers": extra_headers(added), "extra_query": added.get("query")}
        except UnusableVariable as error:
            raise self._error(Reply(problem=str(error), outcome=Outcome.STOPPED, status=0)) from None
        except openai.APIStatusError as error:
            reply = reply_to_error(error.status_code, without_secrets(error.response.text, self._hidden))
            reply.message = cleaned(reply.message, self._hidden)
            raise self._error(reply) from None
        except (openai.APIConnectionError, httpx2.HTTPError):
            raise self._error(lost("could not be reached, or dropped the connection")) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            problem = "The endpoint's answer is not one of a Batch API."
            raise self._error(Reply(problem=problem, outcome=Outcome.SERVER_ERROR)) from None


def _time(seconds: object) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if isinstance(seconds, int) and 0 < seconds < 2**33 else None
