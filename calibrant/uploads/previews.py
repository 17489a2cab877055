"""What the preview shows of an upload, as JSON."""

from dataclasses import asdict, replace
from functools import partial
from itertools import accumulate
from typing import Any

from calibrant.uploads.importing import ImportOptions
from calibrant.uploads.unknown_values import values_to_map
from studies.files import answer_sources, transcript_tables
from studies.files.column_mapping import ColumnMapping
from studies.files.preview import preview_files
from studies.files.records import TranscriptRecord
from studies.files.sources import Source
from studies.files.text import with_encoding
from studies.files.vocabulary import Vocabulary
from studies.models import Study
from studies.transcripts.answer_files import Sheet
from studies.transcripts.blinding import view_with
from studies.transcripts.models import Configuration, Transcript
from studies.transcripts.names import read_names

SAMPLE_SIZE = 3
SAMPLE_TURNS = 4
SAMPLE_CHARACTERS = 240
WHOLE_CHARACTERS = 200_000


def preview_of(study: Study, sources: list[Source], options: ImportOptions) -> dict[str, Any]:
    mapping = ColumnMapping(options.columns, options.speakers)
    sources = with_encoding(sources, options.encoding)
    of_transcripts = options.kind == "transcripts"
    has_answers = partial(answer_sources.is_header, vocabulary=Vocabulary(study.rubric))
    found = preview_files(
        [replace(source, mapping=mapping) for source in sources],
        transcript_tables.is_header if of_transcripts else has_answers,
    )
    # Sorted, so that values cannot be read across as one rater's answers on one transcript.
    columns = [[heading, sorted(examples)] for heading, examples in found.columns.items()]
    shown = {"columns": columns, "speakers": found.speakers if of_transcripts else [], "sample": []}
    if not of_transcripts:
        shown["values"] = values_to_map(study.rubric, sources, options)
    return shown


def as_raters_see(study: Study, record: TranscriptRecord) -> dict[str, Any]:
    names = {"model": record.model, "provider": record.provider, "release": record.release}
    configuration = Configuration(**names) if record.model else None
    transcript = Transcript(
        study=study, configuration=configuration, messages=record.messages, metadata=record.metadata
    )
    turns = view_with(transcript, read_names(study.pk))
    shown = sum(total <= WHOLE_CHARACTERS for total in accumulate(len(turn.text) for turn in turns)) or 1
    return {
        "turns": [asdict(turn) for turn in turns[:shown]],
        "more": len(turns[shown:]),
        "hidden": len(record.messages) - len(turns),
    }


def sample_of(record: TranscriptRecord | Sheet) -> dict[str, Any]:
    if isinstance(record, Sheet):
        # Not the answers themselves: an admin who saw them could no longer rate blind.
        return {"id": record.transcript_key, "rater": record.rater, "answers": len(record.answers)}
    turns = [
        {"role": turn["role"], "text": text[:SAMPLE_CHARACTERS] + "…" * (len(text) > SAMPLE_CHARACTERS)}
        for turn in record.messages[:SAMPLE_TURNS]
        for text in [turn["content"]]
    ]
    return {"id": record.id, "model": record.model, "length": len(record.messages), "turns": turns}
