"""Transcripts and vignettes, as the records and rows that the file writers take."""

from collections.abc import Iterator
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Func, IntegerField, Model, Q, QuerySet, Sum, TextField
from django.db.models.functions import Cast, Length

from studies.committed_imports import between_imports
from studies.files.records import TranscriptRecord
from studies.files.sides import Side
from studies.models import Study
from studies.transcripts.models import Configuration, Purpose, Transcript, Vignette
from studies.transcripts.stated_split import side_of

Stored = TypeVar("Stored", bound=Model)
_AT_ONCE = 500


def exported(study: Study) -> QuerySet[Transcript]:
    return study.transcripts.filter(purpose=Purpose.BENCHMARK, erased_at=None)


def count_turns(study: Study) -> int:
    function = "jsonb_array_length" if connection.vendor == "postgresql" else "json_array_length"
    turns = Func("messages", function=function, output_field=IntegerField())
    return exported(study).aggregate(turns=Sum(turns))["turns"] or 0


def _ids(study: Study, rows: QuerySet[Stored]) -> list[int]:
    return between_imports(study, lambda: list(rows.order_by("pk").values_list("pk", flat=True)))


def _in_batches(rows: QuerySet[Stored], ids: list[int]) -> Iterator[Stored]:
    """A query for each, since a cursor that a slow download kept open would keep erased text in the database."""
    for start in range(0, len(ids), _AT_ONCE):
        yield from rows.filter(pk__in=ids[start : start + _AT_ONCE]).order_by("pk")


def _with_text_over(transcripts: QuerySet[Transcript], characters: int) -> QuerySet[Transcript]:
    """Measured as JSON, which is never shorter than the text."""
    each = "jsonb_array_elements" if connection.vendor == "postgresql" else "json_each"
    longest = f"(SELECT max(length(CAST(value AS TEXT))) FROM {each}(%(expressions)s))"
    turn = Func("messages", template=longest, output_field=IntegerField())
    measured = transcripts.alias(turn=turn, rest=Length(Cast("metadata", TextField())))
    return measured.filter(Q(turn__gt=characters) | Q(rest__gt=characters))


def transcript_records(study: Study, *, longer_than: int = 0) -> Iterator[TranscriptRecord]:
    """With `longer_than`, only those that may have a turn or metadata of more characters."""
    wanted = _with_text_over(exported(study), longer_than) if longer_than else exported(study)
    ids = _ids(study, wanted)
    transcripts = Transcript.objects.filter(erased_at=None)
    for transcript in _in_batches(transcripts.select_related("cluster", "configuration", "vignette"), ids):
        configuration = transcript.configuration or Configuration()
        cluster = transcript.cluster
        yield TranscriptRecord(
            id=transcript.key,
            messages=transcript.messages,
            model=configuration.model,
            provider=configuration.provider,
            prompt=configuration.prompt,
            reasoning=configuration.reasoning,
            release=configuration.release,
            vignette=transcript.vignette.key if transcript.vignette else "",
            protocol=transcript.protocol,
            risks=transcript.risks,
            metadata=transcript.metadata,
            where="",
            side=Side.UNSTATED if cluster.awaits_split else side_of(cluster.split, cluster.unsealed_at),
            unlisted=transcript.unlisted,
        )


def vignette_table(study: Study) -> tuple[list[str], Iterator[dict[str, Any]]]:
    """Read twice, since any vignette may bring a new variable and there may be too many to hold."""
    ids = _ids(study, study.vignettes.all())
    names = {
        name for each in study.vignettes.values_list("variables", flat=True).iterator(500) for name in each
    }
    rows = (
        each.variables | {"id": each.key, "risks": each.risks}
        for each in _in_batches(Vignette.objects.all(), ids)
    )
    return list(dict.fromkeys(["id", "risks", "coherence", *sorted(names)])), rows
