"""One call to an OpenAI-compatible endpoint, with every outcome turned into a `Reply`."""

import json
import os
import re
import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from runs.extras import Extras
from runs.keys import PASTED_KEY, UnusableVariable, expand, read_secrets, without_secrets
from runs.models import Endpoint
from runs.provider_messages import cleaned
from runs.providers import tls
from runs.providers.openai.dialects import Dialect, is_openai
from runs.providers.openai.responses import read_completion, read_embeddings, read_error, retry_after
from runs.replies import Outcome, Reply

if TYPE_CHECKING:
    import openai

_CONNECT_SECONDS = 10
_PATHS = ("/chat/completions", "/embeddings")
# They describe this machine and the library's own retries, and every header is checked several times a call.
_UNSENT_HEADERS = ("X-Stainless-Async", "X-Stainless-Read-Timeout", "X-Stainless-Retry-Count")
_LIBRARY_HEADERS = ("Accept", "Authorization", "OpenAI-Organization", "OpenAI-Project", "User-Agent")
_SPELLINGS = {name.lower(): name for name in _LIBRARY_HEADERS}


class Client:
    """Safe to share between threads."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._key_env = endpoint.api_key_env
        self._key = os.environ.get(self._key_env, "").strip() if self._key_env else ""
        self._first_guess = Dialect.first_guess(is_openai(endpoint.base_url))
        self._dialects: dict[str, Dialect] = {}
        self._endpoint, self._tls = endpoint, tls.context_for(endpoint.base_url)
        # One client for each call in flight: a shared one searches all of its connections twice a call.
        self._made: list[openai.OpenAI] = []
        self._idle = deque([self._new_client()])
        # Whole addresses, which the library would otherwise put together again for each call.
        base = self._made[0].base_url
        self._urls = {
            path: str(base.copy_with(raw_path=base.raw_path + path.lstrip("/").encode())) for path in _PATHS
        }

    def close(self) -> None:
        for client in self._made:
            client.close()

    def complete(self, request: dict[str, Any], extras: Extras | None = None) -> Reply:
        """`request` is the JSON body of a chat completion. It is reworded for a server that needs that.

        `extras` are the endpoint's own unless they are given.
        """
        if fault := self._key_fault():
            return fault
        started, model = time.monotonic(), request["model"]
        dialect = self._dialects.get(model, self._first_guess)
        reply = self._post("/chat/completions", dialect.word(request), read_completion, extras)
        while other := dialect.instead(request, reply):
            dialect = other
            reply = self._post("/chat/completions", dialect.word(request), read_completion, extras)
        self._dialects[model] = self._dialects.get(model, self._first_guess).after(dialect, request, reply)
        reply.seconds, reply.reply_format = time.monotonic() - started, dialect.format_of(request)
        return reply

    def embed(self, model: str, texts: list[str], extras: Extras | None = None) -> Reply:
        body = {"model": model, "input": texts, "encoding_format": "float"}
        return self._key_fault() or self._post("/embeddings", body, read_embeddings, extras)

    def _key_fault(self) -> Reply | None:
        if not self._key_env or re.fullmatch(r"[!-~]+", self._key):
            return None
        if self._endpoint.has_pasted_key:
            return Reply(problem=PASTED_KEY, outcome=Outcome.STOPPED, status=0)
        state = "holds characters that no key has" if self._key else "is not set where the worker runs"
        return Reply(problem=f"{self._key_env} {state}.", outcome=Outcome.STOPPED, status=0)

    def _new_client(self) -> "openai.OpenAI":
        import openai

        client = openai.OpenAI(
            base_url=self._endpoint.base_url,
            api_key=self._key or "none",
            max_retries=0,
            timeout=openai.Timeout(self._endpoint.timeout_seconds, connect=_CONNECT_SECONDS),
            # Transcripts go only to the address that an operator gave.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, verify=self._tls),
        )
        client.platform_headers = dict  # type: ignore[method-assign]
        self._made.append(client)
        return client

    def _post(
        self, path: str, body: dict[str, Any], read: Callable[[str], Reply], extras: Extras | None
    ) -> Reply:
        import httpx2
        import openai

        extras = self._endpoint.extras if extras is None else extras
        try:
            secrets = read_secrets(extras)
        except UnusableVariable as error:
            return Reply(problem=str(error), outcome=Outcome.STOPPED, status=0)
        added, hidden = expand(extras, secrets), [self._key, *secrets.values()]
        headers = dict.fromkeys(_UNSENT_HEADERS, openai.Omit()) | extra_headers(added)
        try:
            client = self._idle.pop()
        except IndexError:
            client = self._new_client()
        try:
            # The typed call spends most of its time checking and converting what is already plain JSON.
            response = client.post(
                self._urls[path],
                cast_to=httpx2.Response,
                content=json.dumps(added.get("body", {}) | body, separators=(",", ":")).encode(),
                options={"headers": headers, "params": added.get("query", {})},
            )
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                return Reply(
                    problem="The endpoint could not be reached.", outcome=Outcome.UNREACHABLE, status=0
                )
            timed_out = isinstance(error, openai.APITimeoutError)
            return lost("did not answer in time" if timed_out else "dropped the connection")
        finally:
            self._idle.append(client)
        text = without_secrets(response.text, hidden)
        reply = read(text) if response.is_success else read_error(response.status_code, text, {})
        if reply.problem:
            reply.message, reply.retry_after = cleaned(reply.message, hidden), retry_after(response.headers)
        return reply


def extra_headers(extras: Extras) -> dict[str, Any]:
    """Early releases of the library send its own header too, unless the name is spelt as it spells it."""
    return {_SPELLINGS.get(name, name): value for name, value in extras.get("headers", {}).items()}


def lost(how: str) -> Reply:
    return Reply(problem=f"The endpoint {how}.", outcome=Outcome.LOST, status=0)
