"""Triggers give a table a new stamp with each write, whoever makes it and however.

A stamp is random, so none comes back after a rollback or a restore. It commits along with the write.
The stamps and triggers are derived from the models, and so belong to no migration and to no backup.
"""

import hashlib
from typing import Any

from django.apps import apps as installed
from django.db import connection, transaction

from studies.computed.watched import Write, watched_writes

Stamps = dict[str, str]

_PREFIX = "stamp_"
_TABLE = "CREATE TABLE IF NOT EXISTS table_stamps (name text NOT NULL, stamp text NOT NULL)"
# On PostgreSQL, writers that shared a row would wait for each other. So each adds a row of its own, and takes
# away those that nobody else is taking. Its later writes change only a setting, which ends with the transaction.
_FUNCTION = """
    CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE unused text;
    BEGIN
        IF TG_OP = 'TRUNCATE' OR {condition} THEN
            IF coalesce(current_setting('stamps.{table}', true), '') = '' THEN
                DELETE FROM table_stamps WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM table_stamps WHERE name = '{table}' FOR UPDATE SKIP LOCKED));
                INSERT INTO table_stamps VALUES ('{table}', gen_random_uuid());
            END IF;
            unused := set_config('stamps.{table}', random()::text, true);
        END IF;
        RETURN NULL;
    END $$
"""
_READ = {
    "sqlite": "SELECT name, stamp FROM table_stamps",
    "postgresql": """
        SELECT name, string_agg(stamp, '' ORDER BY stamp) || coalesce(current_setting('stamps.' || name, true), '')
        FROM table_stamps GROUP BY name
    """,
}
_TRIGGERS = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'trigger'",
    "postgresql": "SELECT tgname FROM pg_trigger WHERE NOT tgisinternal AND pg_table_is_visible(tgrelid)",
}


def read_stamps() -> Stamps:
    """Of every table that is watched, in one query."""
    with connection.cursor() as cursor:
        cursor.execute(_READ[connection.vendor])
        return dict(cursor.fetchall())


def watch_tables(apps: Any = installed) -> None:
    """Makes the triggers, unless they are all there as they should be."""
    writes = watched_writes(apps)
    wanted = {_name_of(write): write for write in writes}
    if _triggers() == wanted.keys():
        return
    with transaction.atomic(), connection.cursor() as cursor:
        stop_watching()
        for name, write in wanted.items():
            for statement in _statements(name, write):
                cursor.execute(statement)
        stamp = "random()" if connection.vendor == "sqlite" else "gen_random_uuid()"
        for table in {write.table for write in writes}:
            cursor.execute(f"INSERT INTO table_stamps VALUES (%s, {stamp})", [table])


def stop_watching() -> None:
    """With no stamps, nothing is kept until the tables are watched again."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(_TABLE)
        if connection.vendor == "sqlite":
            cursor.execute("CREATE UNIQUE INDEX IF NOT EXISTS one_stamp ON table_stamps (name)")
        else:
            cursor.execute("LOCK TABLE table_stamps IN EXCLUSIVE MODE")
        for name in _triggers():
            is_sqlite = connection.vendor == "sqlite"
            cursor.execute(f"DROP TRIGGER {name}" if is_sqlite else f"DROP FUNCTION {name} CASCADE")
        cursor.execute("DELETE FROM table_stamps")


def _triggers() -> set[str]:
    with connection.cursor() as cursor:
        cursor.execute(_TRIGGERS[connection.vendor])
        return {name for (name,) in cursor.fetchall() if name.startswith(_PREFIX)}


def _name_of(write: Write) -> str:
    """It changes with the definition, so that a release which changes that makes the trigger again."""
    return _PREFIX + hashlib.sha256(repr(_statements("", write)).encode()).hexdigest()[:16]


def _statements(name: str, write: Write) -> list[str]:
    trigger = f"CREATE TRIGGER {name} AFTER {write.event} ON {write.table} FOR EACH ROW"
    if connection.vendor == "sqlite":
        renew = f"UPDATE table_stamps SET stamp = random() WHERE name = '{write.table}'"
        return [f"{trigger} WHEN {write.condition} BEGIN {renew}; END"]
    statements = [
        _FUNCTION.format(name=name, table=write.table, condition=write.condition),
        f"{trigger} EXECUTE FUNCTION {name}()",
    ]
    if write.event == "DELETE":
        statements.append(
            f"CREATE TRIGGER all_{name} AFTER TRUNCATE ON {write.table} EXECUTE FUNCTION {name}()"
        )
    return statements
