"""Makes room in transcripts' rows for the id of a configuration, before the transaction that gives it to them.

SQLite rewrites all of a row's text when a column before it changes size. So that is done first, in steps, by putting
as many spaces before the JSON of its metadata. They mean nothing, so those that a crash leaves do no harm.
"""

from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from studies.sql import rows_of
from studies.steps import Steps
from studies.transcripts.importing import FEW
from studies.transcripts.models import Configuration, Transcript


def pad_for_configuration(
    transcripts: QuerySet[Transcript], configuration: Configuration | None, model_since: int | None
) -> None:
    """`configuration` is None if it is yet to be made. A wrong guess at either value costs only time."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    if len(ids := list(transcripts.values_list("pk", flat=True))) <= FEW:
        return
    pk = configuration.pk if configuration else _next_id()
    # SQLite stores 1 in no bytes, as it does NULL.
    spaces = " " * (0 if pk == 1 else pk.bit_length() // 8 + 1)
    # Nothing reads `model_since` of a transcript that has no model.
    padded = {"metadata": RawSQL("%s || ltrim(metadata)", [spaces]), "model_since": model_since}
    waiting = Transcript.objects.filter(configuration=None)
    Steps().write(ids, lambda batch: waiting.filter(pk__in=batch).update(**padded))


def unpadded() -> dict[str, Any]:
    """Goes in the update that sets the configuration."""
    return {"metadata": RawSQL("ltrim(metadata)", [])} if connection.vendor == "sqlite" else {}


def _next_id() -> int:
    last = rows_of(
        "SELECT seq FROM sqlite_sequence WHERE name = %(table)s", {"table": Configuration._meta.db_table}
    )
    return int(last[0][0]) + 1 if last else 1
