import json
import uuid
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from kombu.exceptions import OperationalError
from redis import RedisError

from calibrant import __version__
from calibrant.celery import app
from calibrant.operations.doctor.findings import Finding
from calibrant.operations.tasks import answer_doctor, open_broker
from runs.engine.dispatch import queue_name


def check_workers(key_variables: list[str], timeout: float) -> Iterator[Finding]:
    if settings.EMBEDDED_WORKER:
        yield Finding("broker", "ok", "None is needed, because REDIS_URL is not set.")
        yield Finding(
            "workers", "ok", "One runs inside `calibrant serve`, and inside each command that needs it."
        )
        return
    try:
        answer = _ask_a_worker(key_variables, timeout)
    except (RedisError, OperationalError, ValueError) as error:
        detail = f"Redis cannot be used ({type(error).__name__})."
        yield Finding(
            "broker", "fault", detail, "Start Redis, or correct the address and password in REDIS_URL."
        )
        return
    yield Finding("broker", "ok", "Redis answers.")
    if answer is None:
        remedy = "Run `calibrant worker`, with the same DATABASE_URL and REDIS_URL as here."
        yield Finding("workers", "fault", f"None answered within {timeout:g} seconds.", remedy)
    elif answer["version"] != __version__:
        detail = f"A worker runs version {answer['version']}, and this is {__version__}."
        yield Finding("workers", "fault", detail, "Install one version everywhere, and restart the workers.")
    elif answer["unset"]:
        detail = f"A worker answers, but lacks {', '.join(answer['unset'])}."
        yield Finding("workers", "fault", detail, "Set each in the workers' environment, and restart them.")
    else:
        yield Finding("workers", "ok", "A worker answers, and has every endpoint's key.")


def _ask_a_worker(key_variables: list[str], timeout: float) -> dict[str, Any] | None:
    reply_to = f"{queue_name()}-doctor-{uuid.uuid4().hex}"
    with open_broker(timeout) as broker:
        broker.ping()
        app.signature(answer_doctor.name).apply_async(
            [reply_to, key_variables], queue=queue_name(), retry=False
        )
        reply: Any = broker.blpop([reply_to], timeout)
    return json.loads(reply[1]) if reply else None
