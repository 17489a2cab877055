"""Runs SQL that is written out. On a rater's busiest paths, the ORM takes longer to build a query than the rest."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import connection


def rows_of(sql: str, values: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """As the driver gives them: on SQLite a boolean is a number, and JSON is text."""
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())


def execute(sql: str, values: Sequence[Any]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
