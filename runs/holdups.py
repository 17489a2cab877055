"""Why a run that is running gets nowhere, and what to do, in words."""

from dataclasses import dataclass

from django.conf import settings

from runs.engine.rate_limit import REFUSED_FOR_SECONDS
from runs.provider_messages import without_quotation
from runs.replies import Outcome


@dataclass(frozen=True)
class Holdup:
    headline: str
    # What is happening, and what to do.
    notice: str
    # Nothing is wrong.
    is_expected: bool = False


def no_worker() -> Holdup:
    return Holdup(
        "Waiting for a worker",
        "No worker has this run yet. It needs one that is free, and has the endpoint's key."
        if settings.EMBEDDED_WORKER
        else "No worker has taken up this run. Check that Redis is up, and start one with `calibrant worker`.",
    )


def no_weights_worker() -> Holdup:
    waiting = "Runs on open weights are done one at a time, so it may be waiting for another."
    start = " If not, start `calibrant worker --weights` on the machine that is to run the model."
    return Holdup("Waiting for a worker", waiting + ("" if settings.EMBEDDED_WORKER else start))


def failing(seconds: float, calls: int, outcome: str, problem: str) -> Holdup:
    failed = (
        f"No call has succeeded for {duration(seconds)}, in {calls:,} {'try' if calls == 1 else 'tries'}."
    )
    if outcome == Outcome.RATE_LIMITED:
        return Holdup(
            "Held up by a rate limit",
            f"{failed} The endpoint answers HTTP 429, too many requests. The run waits and tries again, and "
            f"pauses after {REFUSED_FOR_SECONDS // 60} minutes of this. Check the account's rate limit and quota, "
            f"and what else uses its key.{problem.removeprefix(without_quotation(problem))}",
        )
    if outcome == Outcome.LOST:
        # Each try can take the whole timeout, and a test makes no second one.
        return Holdup("Held up by errors", f"{failed} {problem} Check the endpoint's server and its timeout.")
    return Holdup(
        "Held up by errors",
        f"{failed} {problem} The run keeps trying for up to six minutes, and then gives up or pauses. "
        "Check the endpoint's server.",
    )


def silent(seconds: float, in_flight: int) -> Holdup:
    if not in_flight:
        return Holdup(
            "Waiting for its turn",
            f"No call has been answered for {duration(seconds)}, and none is in flight. The endpoint's limits are "
            "shared with other runs. Wait, pause another run, or have the limits raised under Endpoints.",
        )
    return Holdup(
        "Waiting for the endpoint",
        f"No call has been answered for {duration(seconds)}, with {in_flight:,} in flight. A call is given up "
        "when it outlasts the endpoint's timeout. If the model is not usually this slow, check its server, or "
        "pause the run.",
    )


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
