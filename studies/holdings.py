"""The tables that hang from a study, found from the models' links so that none can be forgotten."""

from functools import cache
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db import connection
from django.db.models import ForeignKey, Model, QuerySet

from studies.models import Study

Table = type[Model]


def links_of(table: Table) -> list[ForeignKey[Any, Any]]:
    return [field for field in table._meta.concrete_fields if isinstance(field, ForeignKey)]


def target_of(link: ForeignKey[Any, Any]) -> Table:
    return link.remote_field.model


@cache
def paths_to_study() -> dict[Table, str]:
    """Each table's lookup of its study. A table comes after all those that it links to."""
    tables = apps.get_models(include_auto_created=True)
    parents = {
        table: [target_of(link) for link in links_of(table) if target_of(link) is not table]
        for table in tables
    }
    paths: dict[Table, str] = {}
    for table in TopologicalSorter(parents).static_order():
        links = [link for link in links_of(table) if target_of(link) is Study or target_of(link) in paths]
        if links:
            link = min(links, key=lambda each: (target_of(each) is not Study, each.null))
            paths[table] = link.name if target_of(link) is Study else f"{link.name}__{paths[target_of(link)]}"
    return paths


def rows_of(table: Table, study: Study) -> QuerySet[Any]:
    return table._base_manager.filter(**{paths_to_study()[table]: study})


def delete_rows(rows: QuerySet[Any]) -> None:
    """In one statement, where Django would load every row. The database checks the links on commit."""
    meta, quote = rows.model._meta, connection.ops.quote_name
    chosen, parameters = rows.order_by().values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"DELETE FROM {quote(meta.db_table)} WHERE {quote(meta.pk.column)} IN ({chosen})", parameters
        )
