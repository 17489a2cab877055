"""The exposure log, of who has been sent the cohort: what simulation recorded, with what the judges' calls show."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Min

from judges.models import JudgeVersion
from judges.verdicts import calls_of
from simulation.models import VignetteExposure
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
    recorded = VignetteExposure.objects.filter(vignette__study=study, vignette__membership__isnull=False)
    rows = list(recorded.order_by("pk").values_list("base_url", "model", "role", "vignette__key", "at"))
    yield from (ExposureRow(*row) for row in rows)
    known = {row[:-1] for row in rows}
    for sent in sent_to_judges(study):
        if (sent.base_url, sent.model, sent.role, sent.vignette) not in known:
            yield sent


def recipients(study: Study) -> list[Recipient]:
    times = defaultdict(list)
    for entry in entries(study):
        times[entry.base_url, entry.model, entry.role].append(entry.first_sent)
    return [
        Recipient(base_url, model, VignetteExposure.Role(role), len(sent), min(sent))
        for (base_url, model, role), sent in sorted(times.items())
    ]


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
    vignette_of = dict(protected.values_list("pk", "vignette__key"))
    first: dict[tuple[str, str, str], datetime] = {}
    for version in JudgeVersion.objects.filter(study=study).select_related("endpoint"):
        if version.endpoint is None:
            continue
        calls = calls_of(version)
        for transcript, at in calls.values_list("item__subject_id").annotate(at=Min("at")).order_by():
            if transcript in vignette_of:
                key = version.endpoint.base_url, version.model, vignette_of[transcript]
                first[key] = min(at, first.get(key, at))
    for (base_url, model, vignette), at in first.items():
        yield ExposureRow(base_url, model, VignetteExposure.Role.JUDGE.value, vignette, at)
