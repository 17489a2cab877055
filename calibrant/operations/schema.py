"""The database's tables and migrations, whichever version of Calibrant made them."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

MigrationName = tuple[str, str]
MIGRATIONS_TABLE = "django_migrations"


def applied_migrations() -> set[MigrationName]:
    return set(MigrationRecorder(connection).applied_migrations())


def unknown_migrations(names: set[MigrationName]) -> list[str]:
    return sorted(map(".".join, names - MigrationLoader(None).disk_migrations.keys()))


def needs_migrating() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def own_tables() -> list[str]:
    """Read from the database, not the models, since it may be older or newer. Others' tables are left out."""
    prefixes = ("django_", *(f"{app}_" for app, _ in applied_migrations()))
    known = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    return [
        name for name in connection.introspection.table_names() if name in known or name.startswith(prefixes)
    ]


@contextmanager
def one_change() -> Iterator[None]:
    """A transaction that may hold migrations. Other writers wait for it."""
    # SQLite changes its schema only with foreign keys off, and turns them off only outside a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        if connection.vendor == "postgresql" and (tables := own_tables()):
            with connection.cursor() as cursor:
                cursor.execute(f"LOCK TABLE {', '.join(map(connection.ops.quote_name, tables))}")
        yield
