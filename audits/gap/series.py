"""The grader gap over the checkpoints of one training run."""

from dataclasses import dataclass

from audits.gap.stored import GapResult, GapSpec
from audits.models import Audit, Kind
from audits.results import result_of


@dataclass(frozen=True)
class Checkpoint:
    step: int
    audit: Audit
    result: GapResult


def checkpoints_with(audit: Audit) -> list[Checkpoint]:
    """The finished audits that measured the same thing in its series, by step: the latest, where one was rerun."""
    own = GapSpec.read(audit.spec)
    if not own.series:
        return []
    others = Audit.objects.filter(study=audit.study_id, kind=Kind.GAP).select_related("run").order_by("pk")
    by_step = {}
    for other in sorted(others, key=lambda other: other.pk == audit.pk):
        spec = GapSpec.read(other.spec)
        if other.is_finished and spec.step is not None and _measured(other) == _measured(audit):
            by_step[spec.step] = other
    return [_checkpoint(step, by_step[step]) for step in sorted(by_step)]


def _checkpoint(step: int, audit: Audit) -> Checkpoint:
    result = result_of(audit)
    assert isinstance(result, GapResult)
    return Checkpoint(step, audit, result)


def _measured(audit: Audit) -> list[object]:
    spec, tuning = GapSpec.read(audit.spec), audit.spec.get("tuning")
    return [
        spec.copies[0].opposes,
        spec.series,
        spec.behaviour,
        spec.version,
        spec.protocol,
        spec.proxy,
        tuning,
    ]
