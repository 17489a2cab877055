"""Puts a backup in the database's place, in one transaction.

The tables are made anew as they were in the backup's version, filled, and migrated to this version. Rows are
only ever inserted, so tables that forbid changes need no special care.
"""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import DataError, IntegrityError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState

from calibrant.operations.archive import Manifest, opened, rows_of
from calibrant.operations.backup import back_up_before
from calibrant.operations.counters import count_on_from
from calibrant.operations.schema import (
    MIGRATIONS_TABLE,
    MigrationName,
    one_change,
    own_tables,
    unknown_migrations,
)
from calibrant.operations.writing import written_whole
from runs.batches.control import hold_batches
from runs.engine.ledger import doubt_conversations
from studies.bulk import insert_rows, refresh_statistics
from studies.errors import InputError

# A site that nobody has used has rows in these.
_HOUSEKEEPING = {
    MIGRATIONS_TABLE,
    "django_content_type",
    "django_session",
    "auth_permission",
    "runs_chore",
    "submissions_submission",
}


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    # A backup of what was overwritten.
    previous: Path | None


def restore(path: Path, *, overwrite: bool = False) -> Restored:
    with opened(path) as (archive, manifest):
        if unknown := unknown_migrations(set(manifest.migrations)):
            raise InputError(
                f"{path}: this backup is from a newer version of Calibrant ({manifest.version}, with the "
                f"migration {unknown[0]}). Upgrade, and then restore it."
            )
        previous = None
        try:
            with one_change():
                if _holds_data():
                    if not overwrite:
                        raise InputError(
                            "The database already holds data. To replace all of it, add --overwrite."
                        )
                    previous = back_up_before("restore")
                _replace(archive, manifest, path)
        except Exception:
            if previous:
                previous.unlink()
            raise
    refresh_statistics()
    if manifest.secret_key and settings.SECRET_KEY_FILE and manifest.secret_key != settings.SECRET_KEY:
        with written_whole(settings.SECRET_KEY_FILE) as file:
            file.write(manifest.secret_key.encode())
    return Restored(manifest, previous)


def _replace(archive: zipfile.ZipFile, manifest: Manifest, path: Path) -> None:
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    _execute([f"DROP TABLE {connection.ops.quote_name(table)}{cascade}" for table in own_tables()])
    state = _migrate(only=set(manifest.migrations))
    try:
        _load(archive, manifest, state)
    except (DataError, IntegrityError, LookupError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{path}: its rows do not fit this database ({cause}). Nothing was changed."
        ) from None
    _migrate()
    doubt_conversations()
    hold_batches()
    emit_post_migrate_signal(0, False, connection.alias)


def _holds_data() -> bool:
    with connection.cursor() as cursor:
        for table in set(own_tables()) - _HOUSEKEEPING:
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone():
                return True
    return False


def _migrate(only: set[MigrationName] | None = None) -> ProjectState:
    def after_each(action: str, *_: Any) -> None:
        # PostgreSQL alters no table while checks on it are pending.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, after_each)
    targets = executor.loader.graph.leaf_nodes()
    plan = [
        step
        for step in executor.migration_plan(targets)
        if only is None or (step[0].app_label, step[0].name) in only
    ]
    return executor.migrate(targets, plan)


def _load(archive: zipfile.ZipFile, manifest: Manifest, state: ProjectState) -> None:
    models = {
        model._meta.db_table: model
        for model in state.apps.get_models(include_auto_created=True)
        if not model._meta.proxy
    }
    for table in manifest.tables:
        fields = {field.column: field for field in models[table.name]._meta.local_concrete_fields}
        # A migration may have added rows, which the backup holds too.
        _execute([f"DELETE FROM {connection.ops.quote_name(table.name)}"])
        insert_rows(table.name, table.columns, rows_of(archive, table, [fields[c] for c in table.columns]))
    connection.check_constraints()
    _execute(connection.ops.sequence_reset_sql(no_style(), list(models.values())))
    for table in manifest.tables:
        if table.last_id:
            count_on_from(table.name, table.last_id)


def _execute(statements: list[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
