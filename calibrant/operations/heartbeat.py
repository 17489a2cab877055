"""A worker for weights takes one message at a time, so while it is busy it could not answer the doctor's."""

from contextlib import AbstractContextManager, suppress

from calibrant import __version__
from calibrant.operations.tasks import open_broker
from runs.engine.background import repeating
from runs.engine.dispatch import queue_name

HEARD_SECONDS = 30


def beating() -> AbstractContextManager[None]:
    _beat()
    return repeating(_beat)


def version_heard(timeout: float) -> str | None:
    """That of the worker for weights that was last heard from, if one has been lately."""
    with open_broker(timeout) as broker:
        heard = broker.get(_key())
    return heard.decode() if isinstance(heard, bytes) else None


def _beat() -> None:
    from redis import RedisError

    with suppress(RedisError), open_broker(5) as broker:
        broker.set(_key(), __version__, ex=HEARD_SECONDS)


def _key() -> str:
    return f"{queue_name(weights=True)}-heartbeat"
