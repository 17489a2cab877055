"""Log lines that say what went wrong and where, and never with what.

An exception's message, a request's path or a library's own sentence may quote a transcript, a key or the token
in a link. No filter can know those when it sees them, so a line is built only from parts that cannot hold them.
"""

import json
import logging
import os
import sys
import threading
import traceback
import warnings
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from calibrant.operations.disk import causes

WITHHELD = "[withheld]"
_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")
_OURS = (
    *("analytics.", "annotate.", "audits.", "calibrant.", "judges."),
    *("leaderboard.", "runs.", "simulation.", "studies."),
)


def logging_settings(log_format: str, level: str, *, debug: bool) -> dict[str, Any]:
    log_format, level = log_format or ("text" if sys.stderr.isatty() else "json"), level.upper() or "WARNING"
    if log_format not in ("json", "text"):
        raise ImproperlyConfigured("CALIBRANT_LOG_FORMAT must be json or text.")
    if level not in _LEVELS:
        raise ImproperlyConfigured(f"CALIBRANT_LOG_LEVEL must be one of {', '.join(_LEVELS)}.")
    whole = {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"lines": whole if debug else {"()": JsonLines if log_format == "json" else TextLines}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "lines"}},
        "root": {"handlers": ["stderr"], "level": level},
        "loggers": {
            "django": {"handlers": [], "level": level},
            "django.request": {"level": "ERROR" if level == "WARNING" else level},
            "waitress.queue": {"level": "ERROR"},
        },
    }


def log_uncaught_errors() -> None:
    """Python would print errors and warnings itself, messages and all."""
    logger = logging.getLogger(__name__)
    sys.excepthook = lambda _, error, __: logger.critical("The process met an error", exc_info=error)
    threading.excepthook = lambda hook: logger.error("A thread met an error", exc_info=hook.exc_value)
    sys.unraisablehook = lambda hook: logger.error("An error was passed over", exc_info=hook.exc_value)
    warnings.showwarning = lambda message, category, filename, lineno, file=None, line=None: logger.handle(
        logger.makeRecord(logger.name, logging.WARNING, filename, lineno, category.__name__, (), None)
    )


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_entry(record))


class TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = _entry(record)
        lines = ["{time} {level} {logger}: {message} ({at})".format_map(entry)]
        for error in entry.get("errors", []):
            lines += [f"  {error['type']}", *(f"    {frame}" for frame in error["frames"])]
        return "\n".join(lines)


def _entry(record: logging.LogRecord) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": _message(record),
        "at": _place(record.pathname, record.lineno),
        "process": record.process,
    }
    if (request := getattr(record, "request", None)) and hasattr(record, "status_code"):
        # The route's pattern, because the address itself may hold a token.
        route = f"/{match.route}" if (match := getattr(request, "resolver_match", None)) else None
        entry |= {"route": route, "status": record.status_code}
        entry["message"] = f"Answered {record.status_code} at {route or 'an address with no route'}"
    if record.exc_info:
        entry["errors"] = [
            {
                "type": _kind(error),
                "frames": [
                    f"{_place(frame.f_code.co_filename, line)} in {frame.f_code.co_name}"
                    for frame, line in traceback.walk_tb(error.__traceback__)
                ],
            }
            for error in causes(record.exc_info[1])
        ]
    return entry


def _message(record: logging.LogRecord) -> str:
    if not isinstance(record.msg, str):
        return str(_safe(record.msg))
    if not record.args:
        # Libraries often fill in their sentences before they log them.
        return record.msg if record.name.startswith(_OURS) else WITHHELD
    try:
        if isinstance(record.args, Mapping):
            return record.msg % {name: _safe(value) for name, value in record.args.items()}
        return record.msg % tuple(_safe(value) for value in record.args)
    except (KeyError, TypeError, ValueError):
        return record.msg


def _safe(value: object) -> object:
    if isinstance(value, BaseException):
        return " from ".join(dict.fromkeys(map(_kind, causes(value))))
    if value is None or isinstance(value, int | float):
        return value
    return value if isinstance(value, str) and value in sys.modules else WITHHELD


def _kind(error: BaseException) -> str:
    """Its class, with the code that the system or the database gave it."""
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None)
    if isinstance(error, OSError) and isinstance(error.errno, int):
        code = os.strerror(error.errno)
    return f"{type(error).__name__} ({code})" if code else type(error).__name__


def _place(file: str, line: int) -> str:
    return f"{'/'.join(Path(file).parts[-3:])}:{line}"
