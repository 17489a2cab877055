"""Copies the whole database to a file that either kind of database can take back."""

import zipfile
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from calibrant import __version__
from calibrant.operations.archive import FORMAT, MANIFEST, Manifest, StoredTable, encode_row, is_backup
from calibrant.operations.counters import last_id
from calibrant.operations.schema import MIGRATIONS_TABLE, applied_migrations, own_tables
from calibrant.operations.writing import written_whole
from studies.errors import InputError
from studies.moments import one_moment

# Restoring sessions would sign people in again who had signed out, and submitted forms go with them.
_LEFT_OUT = {MIGRATIONS_TABLE, "django_session", "submissions_submission"}
# A waiting export is to last a day, and can be made again.
_LEFT_OUT |= {"uploads_waitingexport", "uploads_exportpart"}
_ROWS_AT_ONCE = 100


def back_up(path: Path) -> Manifest:
    if path.is_file() and path.stat().st_size and not is_backup(path):
        raise InputError(f"{path}: this file is not a backup, so it was not replaced. Choose another name.")
    with one_moment():
        return _write(path)


def back_up_before(change: str) -> Path:
    """Call it inside `one_change`, so that nothing is saved between the backup and the change."""
    folder = settings.HOME / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    path = folder / f"before-{change}-{timezone.now():%Y%m%d-%H%M%S-%f}.zip"
    _write(path)
    return path


def _write(path: Path) -> Manifest:
    manifest = Manifest(
        format=FORMAT,
        version=__version__,
        made_at=timezone.now(),
        database=connection.vendor,
        migrations=sorted(applied_migrations()),
        tables=[],
        secret_key=settings.SECRET_KEY if settings.SECRET_KEY_FILE else None,
    )
    if not manifest.migrations:
        raise InputError(
            "The database is empty, so no backup was made. Check CALIBRANT_HOME and DATABASE_URL."
        )
    with (
        written_whole(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        manifest.tables = [_copy(name, archive) for name in own_tables() if name not in _LEFT_OUT]
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _copy(name: str, archive: zipfile.ZipFile) -> StoredTable:
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT * FROM {connection.ops.quote_name(name)}")
        table = StoredTable(name=name, columns=[column[0] for column in cursor.description])
        with archive.open(table.member, "w", force_zip64=True) as member:
            while rows := cursor.fetchmany(_ROWS_AT_ONCE):
                member.write("".join(encode_row(row) + "\n" for row in rows).encode())
                table.rows += len(rows)
    table.last_id = last_id(name)
    return table
