from dataclasses import replace

from runs.jobs import Request
from runs.providers.http.definition import HttpApi


def chatbot_request(request: Request, session: str | None) -> Request:
    """As its endpoint needs it. `session` is the latest that a reply in this conversation has had."""
    if request.endpoint.http is None:
        return request
    return replace(
        request, options={"session": session}, once=HttpApi.stored(request.endpoint.http).is_stateful
    )
