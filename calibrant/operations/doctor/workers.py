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
from calibrant.operations.heartbeat import HEARD_SECONDS, version_heard
from calibrant.operations.tasks import answer_doctor, open_broker
from runs.engine.dispatch import queue_name
from runs.jobs import is_local
from runs.models import Run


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
        yield _other_version("workers", answer["version"])
    elif answer["unset"]:
        detail = f"A worker answers, but lacks {', '.join(answer['unset'])}."
        yield Finding("workers", "fault", detail, "Set each in the workers' environment, and restart them.")
    else:
        yield Finding("workers", "ok", "A worker answers, and has every endpoint's key.")


def check_weights_worker(timeout: float) -> Iterator[Finding]:
    """Most sites need none, so its absence is a fault only while a run waits for it."""
    if settings.EMBEDDED_WORKER:
        return
    try:
        version = version_heard(timeout)
    except (RedisError, ValueError):
        return  # the broker's finding says so
    if version == __version__:
        yield Finding(
            "weights", "ok", f"A worker for open weights was up in the last {HEARD_SECONDS} seconds."
        )
    elif version:
        yield _other_version("weights", version)
    elif waiting := next(filter(is_local, Run.objects.filter(state=Run.State.RUNNING).order_by("pk")), None):
        detail = f"No worker for open weights is running, and run {waiting.pk} is waiting for one."
        remedy = "Run `calibrant worker --weights` on the machine that is to run the model."
        yield Finding("weights", "fault", detail, remedy)
    else:
        yield Finding(
            "weights", "ok", "No worker for open weights is running, and no run is waiting for one."
        )


def _other_version(check: str, version: str) -> Finding:
    detail = f"A worker runs version {version}, and this is {__version__}."
    return Finding(check, "fault", detail, "Install one version everywhere, and restart the workers.")


def _ask_a_worker(key_variables: list[str], timeout: float) -> dict[str, Any] | None:
    reply_to = f"{queue_name()}-doctor-{uuid.uuid4().hex}"
    with open_broker(timeout) as broker:
        broker.ping()
        app.signature(answer_doctor.name).apply_async(
            [reply_to, key_variables], queue=queue_name(), retry=False
        )
        reply: Any = broker.blpop([reply_to], timeout)
    return json.loads(reply[1]) if reply else None
