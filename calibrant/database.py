"""Brings the database up to date before a command uses it."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from studies.computed.stamps import watch_tables
from studies.errors import InputError


def prepare_database() -> None:
    # Two commands may start side by side on a new database.
    with FileLock(settings.HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        applied = executor.loader.applied_migrations
        if unknown := sorted(applied.keys() - executor.loader.disk_migrations.keys()):
            raise InputError(
                f"The database is from a newer version of Calibrant, which has the migration {'.'.join(unknown[0])}. "
                "Upgrade Calibrant, or restore a backup from before the database was upgraded."
            )
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            # An upgrade may bring no migration, or have been stopped just after its last.
            watch_tables()
            return
        # Other machines may be using a shared database, so upgrading it is the operator's decision.
        if connection.vendor != "sqlite" and applied:
            raise InputError(
                "The database is from an older version. Run `calibrant backup FILE`, then `calibrant migrate`."
            )
        call_command("migrate", verbosity=0)
