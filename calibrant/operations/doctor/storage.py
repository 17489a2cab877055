import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.db import Error, connection

from calibrant.operations.doctor.findings import Finding
from calibrant.operations.schema import applied_migrations, needs_migrating, unknown_migrations
from studies.files.limits import MEGABYTE

LOW_SPACE = 500 * MEGABYTE


def check_disks() -> Iterator[Finding]:
    folders = [settings.HOME, Path(tempfile.gettempdir())]
    if connection.vendor == "sqlite":
        folders.append(Path(connection.settings_dict["NAME"]).parent)
    for folder in dict.fromkeys(folders):
        try:
            with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
                probe.write(bytes(4096))
            free = shutil.disk_usage(folder).free
        except OSError as error:
            remedy = "Free some space there, and let this account write to it."
            yield Finding("disk", "fault", f"{folder} cannot be written to: {error.strerror}.", remedy)
            continue
        detail = f"{folder} has {free // MEGABYTE:,} MB free."
        yield (
            Finding("disk", "warning", detail, "Free some space.")
            if free < LOW_SPACE
            else Finding("disk", "ok", detail)
        )


def check_database(timeout: float) -> tuple[Finding, bool]:
    """The finding, and whether the tables can be read."""
    is_embedded, name = connection.vendor == "sqlite", connection.settings_dict["NAME"]
    what = f"{connection.display_name} ({name})"
    unmade = Finding(
        "database", "warning", f"{what} has no tables yet.", "Run `calibrant migrate` to make them."
    )
    if is_embedded and not Path(name).exists():
        return unmade, False
    if not is_embedded:
        connection.settings_dict["OPTIONS"].setdefault("connect_timeout", max(2, round(timeout)))
    restore = "Stop the site, move the file aside, and run `calibrant restore` on your latest backup."
    try:
        applied = applied_migrations()
        fault = _damage() if is_embedded else _read_only()
    except Error as error:
        cause = str(error).partition("\n")[0]
        remedy = (
            f"Check its permissions. If it is damaged: {restore}"
            if is_embedded
            else "Start PostgreSQL, or correct DATABASE_URL."
        )
        return Finding("database", "fault", f"{what} cannot be used: {cause}", remedy), False
    if fault:
        remedy = (
            restore if is_embedded else "Point DATABASE_URL at the primary server, as a user who may write."
        )
        return Finding("database", "fault", f"{what} is {fault}.", remedy), False
    if not applied:
        return unmade, False
    if unknown_migrations(applied):
        return Finding(
            "database", "fault", f"{what} is from a newer version.", "Upgrade Calibrant here."
        ), False
    if needs_migrating():
        return Finding(
            "database", "fault", f"{what} is from an older version.", "Run `calibrant migrate`."
        ), False
    return Finding("database", "ok", f"{what} answers, and is up to date."), True


def _damage() -> str:
    with connection.cursor() as cursor:
        verdict = cursor.execute("PRAGMA quick_check(1)").fetchone()[0]
    return "" if verdict == "ok" else f"damaged ({verdict.splitlines()[-1]})"


def _read_only() -> str:
    with connection.cursor() as cursor:
        cursor.execute("SHOW transaction_read_only")
        return "read-only" if cursor.fetchone()[0] == "on" else ""
