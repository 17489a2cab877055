"""Each kind of export, for the command and the dashboard alike."""

from typing import Any, BinaryIO

import numpy as np
import numpy.typing as npt
from django.db.models import Exists, OuterRef

from annotate import exporting as ratings
from annotate.effective_ratings import submitted_ratings
from calibrant.uploads.export_contents import Choices, Contents, Ids, contents_of, judges_named
from judges import exporting as verdicts
from judges.models import Verdict
from studies.accounts.models import User
from studies.computed.cache import computed_once
from studies.files.writers import write_table
from studies.models import Study
from studies.transcripts.exposure import record_exposure
from studies.transcripts.models import Exposure, Purpose, Transcript
from studies.transcripts.sealing import sealed_transcripts


def export(
    study: Study, kind: str, file_format: str, stream: BinaryIO, *, reader: User | None = None, **more: Any
) -> list[str]:
    """Returns notes on what was left out. `more` are the other fields of `Choices`."""
    choices = Choices(kind, file_format, **more)
    contents = contents_of(study, choices, reader)
    write_contents(contents, file_format, stream)
    if reader:
        give_away(study, reader, contents.given_away)
    return notes_on(study, choices)


def write_contents(contents: Contents, file_format: str, stream: BinaryIO) -> None:
    write_table(contents.columns, contents.rows, file_format, stream, contents.types)


def give_away(study: Study, reader: User, transcript_ids: Ids) -> None:
    """Records that the reader is no longer blind."""
    if len(transcript_ids):
        blind = _still_blind(study, reader.pk)
        record_exposure(reader, blind[np.isin(blind, transcript_ids)].tolist())


@computed_once
def _still_blind(study: Study, reader_id: int) -> npt.NDArray[np.int64]:
    exposed = Exposure.objects.filter(user=reader_id, transcript=OuterRef("pk"))
    return np.fromiter(study.transcripts.filter(~Exists(exposed)).values_list("pk", flat=True), np.int64)


def notes_on(study: Study, choices: Choices) -> list[str]:
    sealed = sealed_transcripts(study).count() if choices.protected_text and choices.kind != "verdicts" else 0
    notes = export_notes(study, choices.kind, choices.judge)
    notes += ["The holdout is left out, as was asked."] * choices.without_holdout
    return notes + _counted("Sealed transcripts, whose text is left out", sealed)


def export_notes(study: Study, kind: str, judge: str | None = None) -> list[str]:
    """What an export would leave out. A download cannot say so itself, so its page does."""
    # By their ids alone. Given the purpose too, SQLite reads all of the study's transcripts.
    erased = Transcript.objects.filter(
        pk__in=study.transcripts.exclude(erased_at=None).values("pk")
    ).benchmark()
    if kind == "transcripts":
        count = study.transcripts.exclude(erased_at=None).count()
        practice = study.transcripts.filter(purpose=Purpose.PRACTICE, erased_at=None).count()
        return _counted("Transcripts left out because their text was erased", count) + _counted(
            "Practice transcripts left out", practice
        )
    if kind == "scores":
        return verdicts.verdict_notes(study, judges_named(study, judge)) if judge else []
    if kind == "ratings":
        notes = ratings.rating_notes(study)
        answered = erased.filter(pk__in=submitted_ratings(study).values("assignment__transcript"))
    elif kind == "verdicts":
        judges = judges_named(study, judge)
        notes = verdicts.verdict_notes(study, judges)
        judged = Verdict.objects.filter(version__in=[each.version_id for each in judges])
        answered = erased.filter(Exists(judged.filter(transcript=OuterRef("pk"))))
        answered = answered.exclude(pk__in=sealed_transcripts(study))
    else:
        return []
    return notes + _counted(f"Erased transcripts, whose {kind} another study cannot import", answered.count())


def _counted(what: str, count: int) -> list[str]:
    return [f"{what}: {count:,}."] if count else []
