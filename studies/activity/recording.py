"""Writing to the log. Requests are logged by the middleware, which views can tell more."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from studies.activity.models import Action, Entry

View = TypeVar("View", bound=Callable[..., Any])


@dataclass
class RequestEntry:
    """What the code behind one request has said of it."""

    fields: dict[str, Any] = field(default_factory=dict)
    unlogged: bool = False


current_entry: ContextVar[RequestEntry] = ContextVar("entry")


def record(action: Action, what: str, **links: Any) -> None:
    Entry.objects.create(action=action, what=what[:300], **links)


def describe_request(**fields: Any) -> None:
    """Sets fields of the entry that this request will get. Outside a request it does nothing."""
    current_entry.get(RequestEntry()).fields.update(fields)


def leave_unlogged() -> None:
    current_entry.get(RequestEntry()).unlogged = True


def polled(view: View) -> View:
    """For a view that htmx asks for progress. Opening its page is logged, and each poll is not."""
    view.is_polled = True  # type: ignore[attr-defined]
    return view
