"""Each kind of export, for the command and the dashboard alike."""

from typing import BinaryIO

from analytics.explorer.exporting import score_columns, score_rows
from annotate import exporting as ratings
from annotate.effective_ratings import effective_adjudications, submitted_ratings
from judges import exporting as verdicts
from judges.models import Judge, Verdict
from judges.versions import find_judge
from studies.accounts.models import User
from studies.advice import Advice
from studies.errors import InputError
from studies.files.writers import write_table, write_transcripts
from studies.models import Study
from studies.transcripts.answer_files import turn_column
from studies.transcripts.exporting import transcript_records, vignette_table
from studies.transcripts.exposure import record_exposure
from studies.transcripts.models import Purpose
from studies.transcripts.sealing import sealed_transcripts

KINDS = ("transcripts", "ratings", "verdicts", "vignettes", "scores", "adjudications")
# The first are protected text throughout, and the second hold some when it is asked for.
PROTECTED_KINDS = ("transcripts", "vignettes")
KINDS_WITH_TEXT = ("ratings", "verdicts", "adjudications")


def export(
    study: Study,
    kind: str,
    file_format: str,
    stream: BinaryIO,
    *,
    judge: str | None = None,
    clinicians: bool = False,
    protected_text: bool = False,
    reader: User | None = None,
) -> list[str]:
    """Returns notes on what was left out."""
    _check_choices(kind, judge, clinicians, protected_text)
    given_away = "ratings" if clinicians else kind
    judged: list[int] = []
    if kind == "transcripts":
        write_transcripts(transcript_records(study), file_format, stream)
    elif kind == "ratings":
        columns = ratings.rating_columns(study) + ratings.TEXT_COLUMNS * protected_text
        write_table(columns, ratings.rating_rows(study, protected_text=protected_text), file_format, stream)
    elif kind == "verdicts":
        rows = verdicts.verdict_rows(study, _judges(study, judge), protected_text=protected_text)
        turn = turn_column(each.version.rubric_version.rubric for each in _judges(study, judge))
        write_table(
            verdicts.COLUMNS + turn + verdicts.TEXT_COLUMNS * protected_text, rows, file_format, stream
        )
    elif kind == "adjudications":
        columns = ratings.ADJUDICATION_COLUMNS + turn_column([study.rubric]) + ["reason"] * protected_text
        write_table(columns, ratings.adjudication_rows(study), file_format, stream)
    elif kind == "scores":
        version = find_judge(study, judge).version if judge else None
        scores = score_rows(study, version)
        write_table(score_columns(study, version), scores.values(), file_format, stream)
        judged = list(scores) if judge else []
    else:
        write_table(*vignette_table(study), file_format, stream)
    if reader:
        record_exposure(reader, judged + _transcripts_given_away(study, given_away, reader))
    sealed = sealed_transcripts(study).count() if protected_text and kind != "verdicts" else 0
    return export_notes(study, kind, judge) + _counted("Sealed transcripts, whose text is left out", sealed)


def _check_choices(kind: str, judge: str | None, clinicians: bool, protected_text: bool) -> None:
    if kind == "scores" and bool(judge) == clinicians:
        raise InputError(
            Advice(
                "Scores are one judge's, or the clinicians'.",
                "Choose one of them.",
                command="Give either --judge or --clinicians.",
            )
        )
    if clinicians and kind != "scores":
        raise InputError("Only scores can be chosen as the clinicians'. Their answers are the ratings.")
    if protected_text and kind == "scores":
        raise InputError("Scores have no text. Reasons are in the verdicts, and notes in the ratings.")


def export_notes(study: Study, kind: str, judge: str | None = None) -> list[str]:
    """What an export would leave out. A download cannot say so itself, so its page does."""
    erased = study.transcripts.filter(purpose=Purpose.BENCHMARK).exclude(erased_at=None)
    if kind == "transcripts":
        count = study.transcripts.exclude(erased_at=None).count()
        practice = study.transcripts.filter(purpose=Purpose.PRACTICE, erased_at=None).count()
        return _counted("Transcripts left out because their text was erased", count) + _counted(
            "Practice transcripts left out", practice
        )
    if kind == "scores":
        return verdicts.verdict_notes(study, _judges(study, judge)) if judge else []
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
    return list(effective_adjudications(study, with_unlisted=True)) if kind == "adjudications" else []
