"""The entry point behind both `calibrant` and `manage.py`."""

import gc
import os
import sys
from typing import NoReturn

from calibrant import __version__
from calibrant.management.usage import usage
from calibrant.operations.disk import DISK_FULL, is_disk_full
from studies.errors import InputError

# These read no data, or look after the schema themselves.
_LEAVE_DATABASE_ALONE = {
    "backup",
    "check",
    "doctor",
    "help",
    "makemigrations",
    "migrate",
    "restore",
    "rubric",
    "showmigrations",
    "sqlmigrate",
    "verify",
}
# What these print is kept in a log.
_SERVERS = {"serve", "sweeper", "worker"}
# What a shell reports of a program that a closed pipe has ended.
_PIPE_CLOSED = 141


def main() -> None:
    try:
        try:
            _run_and_explain()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes both again as it exits, and would complain.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for stream in (sys.stdout, sys.stderr):
            os.dup2(nowhere, stream.fileno())
        sys.exit(_PIPE_CLOSED)


def _run_and_explain() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
    command = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if command in ("version", "--version"):
        print(__version__)
    elif command in ("-h", "--help"):
        print(usage())
    else:
        try:
            _run_with_django(command)
        except KeyboardInterrupt:
            sys.exit(130)


def _run_with_django(command: str) -> None:
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError, OperationalError

    try:
        _run(command)
    except (ImproperlyConfigured, InputError) as error:
        _fail(str(error))
    except Exception as error:
        if is_disk_full(error):
            _fail(DISK_FULL)
        # SQLite reports a damaged file with the bare class.
        if isinstance(error, OperationalError) or type(error) is DatabaseError:
            _fail(f"The database could not be used: {error}\n`calibrant doctor` says what to fix.")
        raise


def start_django(*, is_server: bool) -> None:
    # What is loaded at the start is never garbage, and searching it is a large part of a short command.
    gc.disable()
    import django
    from django.conf import settings

    from calibrant.operations.logs import log_uncaught_errors

    django.setup()
    gc.freeze()
    gc.enable()
    if is_server and not settings.DEBUG:
        log_uncaught_errors()


def _run(command: str) -> None:
    start_django(is_server=command in _SERVERS)
    from django.core.management import execute_from_command_line, get_commands

    if command != "help" and command not in get_commands():
        _fail(f"There is no command {command!r}.\n\n{usage()}")
    if command not in _LEAVE_DATABASE_ALONE and not {"-h", "--help"} & set(sys.argv):
        from calibrant.database import prepare_database

        prepare_database()
    execute_from_command_line(["calibrant", *sys.argv[1:]])


def _fail(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(2)
