"""A study's imports of transcripts. One is the transcripts that were stored at one instant."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Min, Q, QuerySet

from studies.advice import Advice
from studies.bulk import id_list
from studies.errors import InputError
from studies.files.notes import quoted
from studies.models import Study
from studies.transcripts.models import Purpose, Transcript

UNDONE = "An import of some of these transcripts was undone just now, so nothing was stored."


@dataclass(frozen=True)
class Import:
    study: Study
    # That of its first transcript, as in the explorer's addresses.
    id: int
    at: datetime
    count: int
    without_model: int
    first_key: str
    is_practice: bool

    @property
    def transcripts(self) -> QuerySet[Transcript]:
        return imported_into(self.study).filter(created_at=self.at)


def imported_into(study: Study) -> QuerySet[Transcript]:
    transcripts = study.transcripts.filter(conversation=None).exclude(purpose=Purpose.AUDIT)
    return transcripts if study.edition == 1 else transcripts.filter(from_edition=None)


def require_not_undone(study: Study, transcript_ids: Iterable[int]) -> None:
    """With the study locked, before storing what was worked out for these. An undo's rows outlast it for a while."""
    ids = sorted(set(transcript_ids))
    if study.transcripts.filter(pk__in=id_list(ids)).count() < len(ids):
        raise InputError(UNDONE)


def imports_of(study: Study, most: int | None = None) -> list[Import]:
    """Newest first."""
    return _grouped(study, imported_into(study), most)


def _grouped(study: Study, transcripts: QuerySet[Transcript], most: int | None = None) -> list[Import]:
    groups = transcripts.values_list("created_at").annotate(
        first=Min("pk"), count=Count("pk"), unnamed=Count("pk", filter=Q(configuration=None))
    )
    rows = list(groups.order_by("-first")[:most])
    firsts = Transcript.objects.only("key", "purpose").in_bulk([row[1] for row in rows])
    return [
        Import(study, pk, at, count, unnamed, firsts[pk].key, firsts[pk].purpose == Purpose.PRACTICE)
        for at, pk, count, unnamed in rows
    ]


def find_import(study: Study, typed: str) -> Import:
    if typed.isdecimal() and len(typed) < 19:
        at = study.transcripts.filter(pk=int(typed)).values("created_at")
        for found in _grouped(study, imported_into(study).filter(created_at__in=at)):
            if found.id == int(typed):
                return found
    raise InputError(
        Advice(
            f"The study has no import of transcripts numbered {quoted(typed)}.",
            "It may have been undone.",
            command=f"To see them: calibrant import list {study.slug}",
        )
    )
