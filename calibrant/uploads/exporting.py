"""Each kind of export, for the command and the dashboard alike."""

from typing import BinaryIO

from annotate import exporting as ratings
from judges import exporting as verdicts
from judges.models import Verdict
from judges.versions import find_judge
from studies.accounts.models import User
from studies.files.writers import write_table, write_transcripts
from studies.models import Study
from studies.transcripts.exporting import transcript_records, vignette_table
from studies.transcripts.exposure import record_exposure
from studies.transcripts.sealing import sealed_transcripts

KINDS = ("transcripts", "ratings", "verdicts", "vignettes")


def export(
    study: Study,
    kind: str,
    file_format: str,
    stream: BinaryIO,
    *,
    judge: str | None = None,
    reader: User | None = None,
) -> list[str]:
    """Returns notes on what was left out."""
    notes: list[str] = []
    if kind == "transcripts":
        write_transcripts(transcript_records(study), file_format, stream)
        if erased := study.transcripts.exclude(erased_at=None).count():
            notes.append(f"Transcripts left out because their text was erased: {erased:,}.")
    elif kind == "ratings":
        write_table(ratings.COLUMNS, ratings.rating_rows(study), file_format, stream)
        notes += ratings.rating_notes(study)
    elif kind == "verdicts":
        judges = [find_judge(study, judge)] if judge else list(study.judges.all())
        write_table(verdicts.COLUMNS, verdicts.verdict_rows(study, judges, notes), file_format, stream)
    else:
        write_table(*vignette_table(study), file_format, stream)
    if reader:
        record_exposure(reader, _transcripts_given_away(study, kind, reader))
    return notes


def _transcripts_given_away(study: Study, kind: str, reader: User) -> list[int]:
    if kind == "ratings":
        by_others = study.assignments.filter(ratings__revision__isnull=False).exclude(rater=reader)
        return list(by_others.values_list("transcript", flat=True))
    if kind == "verdicts":
        shown = Verdict.objects.filter(version__study=study).exclude(transcript__in=sealed_transcripts(study))
        return list(shown.values_list("transcript", flat=True))
    return []
