"""The grader gap over the checkpoints of one training run."""

from audits.models import Audit, Kind


def checkpoints_with(audit: Audit) -> list[Audit]:
    """The finished audits that measured the same thing in its series, by step: the latest, where one was rerun."""
    if not audit.spec["series"]:
        return []
    others = Audit.objects.filter(study=audit.study_id, kind=Kind.GAP).select_related("run").order_by("pk")
    alike = [other for other in others if other.is_finished and _measured(other) == _measured(audit)]
    by_step = {other.spec["step"]: other for other in sorted(alike, key=lambda other: other.pk == audit.pk)}
    return [by_step[step] for step in sorted(by_step)]


def _measured(audit: Audit) -> list[object]:
    spec = audit.spec
    return [
        spec["arms"][0]["opposes"],
        *(spec[key] for key in ("series", "behaviour", "version", "protocol", "proxy")),
    ]
