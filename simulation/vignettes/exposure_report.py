"""The exposure log, of who has been sent the cohort: what simulation recorded, with what the judges' calls show."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Min, OuterRef, QuerySet, Subquery

from judges.models import JudgeVersion
from judges.verdicts import calls_of
from simulation.models import VignetteExposure
from studies.computed.cache import computed_once
from studies.files.writers import write_table
from studies.models import Study

COLUMNS = ["base_url", "model", "role", "vignette", "first_sent"]


@dataclass(frozen=True)
class ExposureRow:
    base_url: str
    model: str
    role: str
    vignette: str
    first_sent: datetime


@dataclass(frozen=True)
class Recipient:
    base_url: str
    model: str
    role: VignetteExposure.Role
    vignettes: int
    first_sent: datetime


def entries(study: Study) -> Iterator[ExposureRow]:
    rows = _recorded(study).order_by("pk").values_list("base_url", "model", "role", "vignette__key", "at")
    yield from (ExposureRow(*row) for row in rows.iterator())
    yield from _unrecorded(study)


@computed_once
def as_csv(study: Study) -> bytes:
    write_table(COLUMNS, map(vars, entries(study)), "csv", file := io.BytesIO())
    return file.getvalue()


@computed_once
def recipients(study: Study) -> list[Recipient]:
    groups = _recorded(study).values_list("base_url", "model", "role").annotate(Count("pk"), Min("at"))
    found = {(base_url, model, role): (count, at) for base_url, model, role, count, at in groups}
    for sent in _unrecorded(study):
        count, at = found.get(key := (sent.base_url, sent.model, sent.role), (0, sent.first_sent))
        found[key] = count + 1, min(at, sent.first_sent)
    return [
        Recipient(base_url, model, VignetteExposure.Role(role), count, at)
        for (base_url, model, role), (count, at) in sorted(found.items())
    ]


def _recorded(study: Study) -> QuerySet[VignetteExposure]:
    return VignetteExposure.objects.filter(vignette__study=study, vignette__membership__isnull=False)


@computed_once
def _unrecorded(study: Study) -> list[ExposureRow]:
    judged = _recorded(study).filter(role=VignetteExposure.Role.JUDGE)
    known = set(judged.values_list("base_url", "model", "vignette__key"))
    return [sent for sent in sent_to_judges(study) if (sent.base_url, sent.model, sent.vignette) not in known]


def models_at_patient_endpoints(exposed: list[Recipient]) -> list[str]:
    """The models under test whose endpoint has also been sent whole profiles."""
    informed = {
        recipient.base_url for recipient in exposed if recipient.role == VignetteExposure.Role.PATIENT
    }
    return sorted(
        {v.model for v in exposed if v.role == VignetteExposure.Role.MODEL and v.base_url in informed}
    )


def sent_to_judges(study: Study) -> Iterator[ExposureRow]:
    protected = study.transcripts.filter(vignette__membership__isnull=False)
    vignette_of = protected.filter(pk=OuterRef("item__subject_id")).values("vignette__key")
    first: dict[tuple[str, str, str], datetime] = {}
    for version in JudgeVersion.objects.filter(study=study).select_related("endpoint"):
        if version.endpoint is None:
            continue
        calls = calls_of(version).annotate(vignette=Subquery(vignette_of))
        for vignette, at in calls.values_list("vignette").annotate(first=Min("at")).order_by("first"):
            if vignette is not None:
                key = version.endpoint.base_url, version.model, vignette
                first[key] = min(at, first.get(key, at))
    for (base_url, model, vignette), at in first.items():
        yield ExposureRow(base_url, model, VignetteExposure.Role.JUDGE.value, vignette, at)
