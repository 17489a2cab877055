from typing import Any

from django.db.models import QuerySet


def delete_parts(parts: QuerySet[Any]) -> None:
    """One at a time, so that no rater's save waits for a whole file: SQLite overwrites what it deletes."""
    for pk in list(parts.values_list("pk", flat=True)):
        parts.model.objects.filter(pk=pk).delete()
