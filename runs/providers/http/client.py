"""One call to a chatbot behind its own API, with every outcome turned into a `Reply`."""

import json
import time
from typing import Any

import httpx2

from runs.extras import Extras
from runs.keys import UnusableVariable, read_secrets
from runs.models import Endpoint
from runs.providers import tls
from runs.providers.http.answers import read_answer, read_failure
from runs.providers.http.definition import HttpApi
from runs.providers.http.templates import Values, fill_body, fill_headers, fill_url
from runs.providers.openai.responses import retry_after
from runs.replies import Outcome, Reply

_CONNECT_SECONDS = 10
_LARGEST_ANSWER = 10 * 2**20
_USUAL_HEADERS = {"content-type": "application/json", "accept": "application/json", "user-agent": "Calibrant"}


class Client:
    """Safe to share between threads."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._api = HttpApi.stored(endpoint.http)
        self._http = httpx2.Client(
            verify=tls.context_for(self._api.url),
            timeout=httpx2.Timeout(endpoint.timeout_seconds, connect=_CONNECT_SECONDS),
            # On a connection that the server had closed while idle, a message's fate would be unknown.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0),
        )

    def close(self) -> None:
        self._http.close()

    def complete(self, request: dict[str, Any], extras: Extras | None = None) -> Reply:
        """Reads `messages`, and any `conversation` and `session`. The definition holds all else that is sent."""
        api, messages, session = self._api, request["messages"], request.get("session")
        try:
            secrets = read_secrets([api.url, api.headers, api.body])
        except UnusableVariable as error:
            return Reply(problem=str(error), outcome=Outcome.STOPPED, status=0)
        values = {
            "message": messages[-1]["content"],
            "messages": messages,
            "conversation": request.get("conversation"),
            "session": session and json.loads(session),
        }
        started = time.monotonic()
        reply = self._post(values, secrets)
        reply.seconds = time.monotonic() - started
        return reply

    def _post(self, values: Values, secrets: dict[str, str]) -> Reply:
        try:
            response, body = self._send(values, secrets)
        except httpx2.InvalidURL:
            return Reply(problem="The chatbot's url cannot be used.", outcome=Outcome.REJECTED, status=0)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            return Reply(problem="The chatbot could not be reached.", outcome=Outcome.UNREACHABLE, status=0)
        except httpx2.HTTPError as error:
            timed_out = isinstance(error, httpx2.TimeoutException)
            how = "did not answer in time" if timed_out else "dropped the connection"
            return Reply(problem=f"The chatbot {how}.", outcome=Outcome.LOST, status=0)
        if not response.is_success:
            is_first = all(message["role"] != "assistant" for message in values["messages"])
            text = body.decode(errors="replace")
            reply = read_failure(response.status_code, text, secrets.values(), is_first_message=is_first)
            reply.retry_after = retry_after(response.headers)
            return reply
        if len(body) > _LARGEST_ANSWER:
            problem = f"The chatbot's answer is over {_LARGEST_ANSWER // 2**20} MiB."
            return Reply(problem=problem, outcome=Outcome.SERVER_ERROR)
        return read_answer(self._api, body, values["session"] is not None, secrets.values())

    def _send(self, values: Values, secrets: dict[str, str]) -> tuple[httpx2.Response, bytes]:
        headers = httpx2.Headers(_USUAL_HEADERS)
        headers.update(fill_headers(self._api.headers, values, secrets))
        # Not built by the client, which would add one conversation's cookies to another's request.
        request = httpx2.Request(
            "POST",
            fill_url(self._api.url, values, secrets),
            headers=headers,
            content=json.dumps(fill_body(self._api.body, values, secrets)).encode(),
        )
        response, body = self._http.send(request, stream=True, follow_redirects=False), bytearray()
        try:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _LARGEST_ANSWER:
                    break
        finally:
            response.close()
        return response, bytes(body)
