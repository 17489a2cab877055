"""Each kind of export, for the command and the dashboard alike."""

from typing import BinaryIO

from annotate import exporting as ratings
from annotate.effective_ratings import submitted_ratings
from judges import exporting as verdicts
from judges.models import Judge, Verdict
from judges.versions import find_judge
from studies.accounts.models import User
from studies.files.writers import write_table, write_transcripts
from studies.models import Study
from studies.transcripts.exporting import transcript_records, vignette_table
from studies.transcripts.exposure import record_exposure
from studies.transcripts.models import Purpose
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
    if kind == "transcripts":
        write_transcripts(transcript_records(study), file_format, stream)
    elif kind == "ratings":
        write_table(ratings.COLUMNS, ratings.rating_rows(study), file_format, stream)
    elif kind == "verdicts":
        write_table(
            verdicts.COLUMNS, verdicts.verdict_rows(study, _judges(study, judge)), file_format, stream
        )
    else:
        write_table(*vignette_table(study), file_format, stream)
    if reader:
        record_exposure(reader, _transcripts_given_away(study, kind, reader))
    return export_notes(study, kind, judge)


def export_notes(study: Study, kind: str, judge: str | None = None) -> list[str]:
    """What an export would leave out. A download cannot say so itself, so its page does."""
    erased = study.transcripts.filter(purpose=Purpose.BENCHMARK).exclude(erased_at=None)
    if kind == "transcripts":
        count = study.transcripts.exclude(erased_at=None).count()
        practice = study.transcripts.filter(purpose=Purpose.PRACTICE, erased_at=None).count()
        return _counted("Transcripts left out because their text was erased", count) + _counted(
            "Practice transcripts left out", practice
        )
    if kind == "ratings":
        notes = ratings.rating_notes(study)
        answered = erased.filter(pk__in=submitted_ratings(study).values("assignment__transcript"))
    elif kind == "verdicts":
        judges = _judges(study, judge)
        notes = verdicts.verdict_notes(study, judges)
        judged = Verdict.objects.filter(version__in=[each.version_id for each in judges])
        answered = erased.filter(pk__in=judged.values("transcript")).exclude(pk__in=sealed_transcripts(study))
    else:
        return []
    return notes + _counted(f"Erased transcripts, whose {kind} another study cannot import", answered.count())


def _counted(what: str, count: int) -> list[str]:
    return [f"{what}: {count:,}."] if count else []


def _judges(study: Study, name: str | None) -> list[Judge]:
    return [find_judge(study, name)] if name else list(study.judges.all())


def _transcripts_given_away(study: Study, kind: str, reader: User) -> list[int]:
    if kind == "ratings":
        by_others = study.assignments.filter(ratings__revision__isnull=False).exclude(rater=reader)
        return list(by_others.values_list("transcript", flat=True))
    if kind == "verdicts":
        shown = Verdict.objects.filter(version__study=study).exclude(transcript__in=sealed_transcripts(study))
        return list(shown.values_list("transcript", flat=True))
    return []
