"""Moved to `runs.control`."""

from runs.control import (
    DEFAULT_CONCURRENCY,
    MAX_CONCURRENCY,
    cancel_run,
    check_limits,
    create_run,
    pause_run,
    paused_by,
    resume_run,
    retry_failures,
)

__all__ = [
    "DEFAULT_CONCURRENCY",
    "MAX_CONCURRENCY",
    "cancel_run",
    "check_limits",
    "create_run",
    "pause_run",
    "paused_by",
    "resume_run",
    "retry_failures",
]
