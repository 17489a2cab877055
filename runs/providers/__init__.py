"""A package for each wire protocol, behind one interface."""

from typing import Any, Protocol

from runs.extras import Extras
from runs.models import Endpoint
from runs.replies import Reply


class ChatClient(Protocol):
    """Calls one endpoint. It is shared between threads, and turns every outcome into a `Reply`."""

    def complete(self, request: dict[str, Any], extras: Extras | None = None) -> Reply:
        """`request` has `model`, `messages`, `max_tokens` and the options of a `runs.jobs.Request`."""

    def close(self) -> None: ...


def client_for(endpoint: Endpoint) -> ChatClient:
    from runs.providers.http.client import Client as HttpClient
    from runs.providers.openai.client import Client as OpenAIClient

    return HttpClient(endpoint) if endpoint.http else OpenAIClient(endpoint)
