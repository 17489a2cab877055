"""The statements that a worker repeats at every commit, for which building a query costs more than running it.

A condition is a field's value, or a list of its values. Fields go by their attributes, such as `run_id`.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.backends.base.base import BaseDatabaseWrapper

Row = TypeVar("Row", bound=models.Model)

# A value of this very type goes to the database as it is.
_PLAIN: dict[type, type] = {
    models.BigAutoField: int,
    models.BooleanField: bool,
    models.CharField: str,
    models.FloatField: float,
    models.ForeignKey: int,
    models.PositiveIntegerField: int,
    models.PositiveSmallIntegerField: int,
    models.TextField: str,
}


class _Column(NamedTuple):
    field: "models.Field[Any, Any]"
    quoted: str
    plain: type | None

    def stored(self, value: Any, database: BaseDatabaseWrapper) -> Any:
        if value is None or type(value) is self.plain:
            return value
        return self.field.get_db_prep_save(value, database)


def select(model: type[Row], *, lock: bool = False, **conditions: Any) -> list[Row]:
    """`lock` is as `select_for_update(no_key=True)`, in order of id. Otherwise there is no order."""
    database = connections[DEFAULT_DB_ALIAS]
    where, values = _where(model, conditions, database)
    names = ", ".join(column.quoted for column in _columns(model).values())
    locking = ' ORDER BY "id" FOR NO KEY UPDATE' if lock and database.features.has_select_for_update else ""
    if locking and not database.in_atomic_block:
        raise RuntimeError("A lock needs a transaction.")
    sql = f'SELECT {names} FROM "{model._meta.db_table}" {where}{locking}'
    with database.cursor() as cursor:
        cursor.execute(sql, values)
        found = [list(row) for row in cursor.fetchall()]
    for at, convert, expression in _converters(model, database):
        for row in found:
            row[at] = convert(row[at], expression, database)
    return [model.from_db(DEFAULT_DB_ALIAS, list(_columns(model)), row) for row in found]


def insert(objects: Sequence[models.Model]) -> None:
    """Objects of one model. Unlike `bulk_create`, it does not give them their ids."""
    if not objects:
        return
    database, model = connections[DEFAULT_DB_ALIAS], type(objects[0])
    columns = [column for column in _columns(model).values() if not column.field.primary_key]
    start = f'INSERT INTO "{model._meta.db_table}" ({", ".join(column.quoted for column in columns)}) VALUES '
    most = database.ops.bulk_batch_size([column.field for column in columns], list(objects))
    with database.cursor() as cursor:
        for at in range(0, len(objects), most):
            batch = objects[at : at + most]
            values = [
                column.stored(column.field.pre_save(each, True), database)
                for each in batch
                for column in columns
            ]
            cursor.execute(start + ", ".join([_places(len(columns))] * len(batch)), values)


def update(model: type[models.Model], changes: dict[str, Any], **conditions: Any) -> int:
    """Returns how many rows met the conditions."""
    database, columns = connections[DEFAULT_DB_ALIAS], _columns(model)
    where, values = _where(model, conditions, database)
    settings = ", ".join(f"{columns[name].quoted} = %s" for name in changes)
    changed = [columns[name].stored(value, database) for name, value in changes.items()]
    with database.cursor() as cursor:
        cursor.execute(f'UPDATE "{model._meta.db_table}" SET {settings} {where}', changed + values)
        return int(cursor.rowcount)


def _where(
    model: type[models.Model], conditions: dict[str, Any], database: BaseDatabaseWrapper
) -> tuple[str, list[Any]]:
    tests, values = [], []
    for name, wanted in conditions.items():
        column, allowed = _columns(model)[name], wanted if isinstance(wanted, list) else [wanted]
        if None in allowed:
            raise ValueError("Nothing is equal to NULL.")
        tests.append(f"{column.quoted} IN {_places(len(allowed))}" if allowed else "1 = 0")
        values += [column.stored(value, database) for value in allowed]
    return f"WHERE {' AND '.join(tests)}" if tests else "", values


def _places(count: int) -> str:
    return f"({', '.join(['%s'] * count)})"


def _converters(model: type[models.Model], database: BaseDatabaseWrapper) -> list[tuple[int, Any, Any]]:
    """Kept on the connection, since they are bound to it."""
    known: dict[type, list[tuple[int, Any, Any]]] = vars(database).setdefault("converters_by_model", {})
    if model not in known:
        expressions = [field.get_col(model._meta.db_table) for field in model._meta.concrete_fields]
        known[model] = [
            (at, convert, each)
            for at, each in enumerate(expressions)
            for convert in database.ops.get_db_converters(each) + each.get_db_converters(database)
        ]
    return known[model]


@cache
def _columns(model: type[models.Model]) -> dict[str, _Column]:
    return {
        field.attname: _Column(field, f'"{field.column}"', _PLAIN.get(type(field)))
        for field in model._meta.concrete_fields
    }
