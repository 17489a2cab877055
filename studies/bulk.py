"""Writes many rows without making a model instance of each, which would take most of the time."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL

T = TypeVar("T")

_ROWS_AT_ONCE = 200


def batches_of(values: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """A query can take only so many parameters."""
    return (values[start : start + size] for start in range(0, len(values), size))


def id_list(ids: Sequence[int]) -> RawSQL:
    """For `__in`, as one parameter, since there may be more of them than a query can take."""
    if connection.vendor == "postgresql":
        # Its planner counts an array's elements, and would guess 100 for JSON's.
        return RawSQL("SELECT unnest(%s::bigint[])", ["{" + ",".join(map(str, ids)) + "}"])
    return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(ids)])


def insert_rows(table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Values are as the database driver takes them, with JSON as text."""
    quote = connection.ops.quote_name
    target = f"{quote(table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            marks, waiting = f"({', '.join(['?'] * len(columns))})", iter(rows)
            # Many to a statement, since on a table with a trigger each statement opens a journal of its own.
            while batch := list(islice(waiting, _ROWS_AT_ONCE)):
                # The driver's own cursor never logs them.
                connection.connection.execute(
                    f"INSERT INTO {target} VALUES {', '.join([marks] * len(batch))}", list(chain(*batch))
                )
            return
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def insert_like(blank: Model, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Rows that are like the unsaved `blank`, but for the values of the columns in `names`."""
    rest = _other_values(blank, names)
    insert_rows(blank._meta.db_table, [*names, *rest], ((*row, *rest.values()) for row in rows))


def insert_for_each(blank: Model, name: str, targets: QuerySet[Any]) -> None:
    """A row like `blank` for each of `targets` in turn, whose id is in the column `name`, unless there is one."""
    rest, quote = _other_values(blank, [name]), connection.ops.quote_name
    ids, parameters = targets.order_by().values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {quote(blank._meta.db_table)} ({', '.join(map(quote, [name, *rest]))}) "
            f"SELECT ids.*{', %s' * len(rest)} FROM ({ids}) AS ids ORDER BY 1 ON CONFLICT DO NOTHING",
            [*rest.values(), *parameters],
        )


def _other_values(blank: Model, names: Sequence[str]) -> dict[str, Any]:
    return {
        str(field.column): field.get_db_prep_save(field.pre_save(blank, True), connection)
        for field in blank._meta.concrete_fields
        if not field.primary_key and field.column not in names
    }


def update_rows(table: type[Model], names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Each row has an id, and then a value for each of the fields in `names`."""
    quote, meta = connection.ops.quote_name, table._meta
    fields = [each for name in names for each in meta.concrete_fields if each.attname == name]
    # Or PostgreSQL would take a column of NULLs for text.
    cast = "::{}" * (connection.vendor == "postgresql")
    changes = ", ".join(
        f"{quote(str(each.column))} = given.column{place}{cast.format(each.cast_db_type(connection))}"
        for place, each in enumerate(fields, start=2)
    )
    marks, target = f"({', '.join(['%s'] * (len(names) + 1))})", quote(meta.db_table)
    with connection.cursor() as cursor:
        for batch in batches_of(rows, _ROWS_AT_ONCE):
            cursor.execute(
                f"UPDATE {target} SET {changes} FROM (VALUES {', '.join([marks] * len(batch))}) AS given "
                f"WHERE {target}.id = given.column1",
                [value for row in batch for value in row],
            )


def refresh_statistics(*tables: type[Model]) -> None:
    """Of these tables, or of all, after a large write.

    Until autovacuum comes by, PostgreSQL would expect one row of the study, and choose joins that take quadratic time.
    """
    if connection.vendor == "postgresql":
        names = ", ".join(connection.ops.quote_name(table._meta.db_table) for table in tables)
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {names}")
