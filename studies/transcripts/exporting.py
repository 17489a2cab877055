"""Transcripts and vignettes, as the records and rows that the file writers take."""

from collections.abc import Iterator
from typing import Any

from studies.files.records import TranscriptRecord
from studies.files.sides import Side
from studies.models import Study
from studies.transcripts.models import Configuration, Purpose
from studies.transcripts.stated_split import side_of


def transcript_records(study: Study) -> Iterator[TranscriptRecord]:
    transcripts = study.transcripts.filter(purpose=Purpose.BENCHMARK, erased_at=None).select_related(
        "cluster", "configuration", "vignette"
    )
    for transcript in transcripts.order_by("pk").iterator(chunk_size=500):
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
    vignettes = study.vignettes.order_by("pk")
    names = {name for each in vignettes.values_list("variables", flat=True).iterator(500) for name in each}
    rows = (
        variables | {"id": key, "risks": risks}
        for key, risks, variables in vignettes.values_list("key", "risks", "variables").iterator(500)
    )
    return list(dict.fromkeys(["id", "risks", "coherence", *sorted(names)])), rows
