"""Lets a migration make the database itself refuse changes to a table's rows.

SQLite drops a table's triggers when a migration rebuilds it, so such a migration must add them again.
"""

from typing import Any

from django.db import migrations


def forbid_updates(table: str) -> migrations.RunPython:
    return _forbid("UPDATE", table, f"{table}_frozen", f"rows of {table} cannot be changed")


def forbid_updates_unless(table: str, condition: str) -> migrations.RunPython:
    """In place of `forbid_updates`. `condition` is SQL over OLD and NEW, in which `<=>` is equality of nullables."""
    narrowed = _forbid("UPDATE", table, f"{table}_frozen", f"rows of {table} cannot be changed", condition)
    return migrations.RunPython(narrowed.code, forbid_updates(table).code)


def forbid_deletes(table: str) -> migrations.RunPython:
    return _forbid("DELETE", table, f"{table}_kept", f"rows of {table} cannot be deleted")


def _forbid(statement: str, table: str, trigger: str, message: str, unless: str = "") -> migrations.RunPython:
    def drop(apps: Any, editor: Any) -> None:
        on_table = "" if editor.connection.vendor == "sqlite" else f" ON {table}"
        editor.execute(f"DROP TRIGGER IF EXISTS {trigger}{on_table}")

    def create(apps: Any, editor: Any) -> None:
        drop(apps, editor)
        if editor.connection.vendor == "sqlite":
            action = f"BEGIN SELECT RAISE(ABORT, '{message}'); END"
        else:
            editor.execute(
                f"CREATE OR REPLACE FUNCTION {trigger}() RETURNS trigger LANGUAGE plpgsql AS "
                f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{message}'; END $$"
            )
            action = f"EXECUTE FUNCTION {trigger}()"
        if unless:
            same = "IS" if editor.connection.vendor == "sqlite" else "IS NOT DISTINCT FROM"
            action = f"WHEN (NOT ({unless.replace('<=>', same)})) {action}"
        editor.execute(f"CREATE TRIGGER {trigger} BEFORE {statement} ON {table} FOR EACH ROW {action}")

    return migrations.RunPython(create, drop)
