"""A study's editions, which `study copy` makes. They share a holdout, and nothing that is ranked."""

from django.db.models import QuerySet

from studies.models import Study
from studies.transcripts.models import Transcript, TranscriptQuerySet


def other_editions(study: Study) -> QuerySet[Study]:
    """Asks the database, since the study may have been copied after it was read."""
    series = Study.objects.filter(pk=study.pk).values("series")
    return Study.objects.filter(series__in=series).exclude(pk=study.pk).order_by("edition")


def has_only_inherited(study: Study) -> bool:
    return study.edition > 1 and not study.transcripts.benchmark().own().exists()


def of_this_edition(study: Study) -> TranscriptQuerySet:
    """What can be scored. Once an edition has transcripts of its own, those it inherited only test its judge."""
    transcripts = Transcript.objects.filter(study=study)
    return transcripts if study.edition == 1 or has_only_inherited(study) else transcripts.own()
