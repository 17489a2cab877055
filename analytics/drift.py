"""Whether a frozen judge still answers as it did: the model behind a name can change without notice.

A change counts only beyond the judge's own noise. Noise taken between an old run and a new one would
include any drift, so checks make two runs side by side until one has found the judge steady. Those runs
and the verdicts that count are then the baseline, and each later check needs one run.
"""

from datetime import datetime, timedelta

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field

from analytics.models import AnchorSet, DriftCheck
from analytics.panels import rows_for
from analytics.stats.estimate import Json, Statistic
from analytics.stats.repeatability import MIN_ANCHORS, drift
from judges.launch import launch
from judges.models import Judge, JudgeVersion
from judges.versions import require_current_rubric
from runs.models import Run
from studies.accounts.models import User
from studies.documents import StoredDocument
from studies.errors import InputError
from studies.lifecycle import locked
from studies.models import Split
from studies.rubrics.codes import Codes
from studies.transcripts.models import Transcript

ANCHORS = 40
MAX_DAYS = 365
_SIGNS = {
    "excess": "its answers differ by more than its usual noise",
    "overall_shift": "its overall scores have moved",
    "risk_shift": "its risk scores have moved",
}


class DriftResult(StoredDocument):
    drifted: bool | None = Field(description="Null if the check cannot tell.")
    signs: list[str] = Field(description="The names of the figures that show drift.")
    reason: str | None = Field(description="Why the check cannot tell.")
    summary: str
    anchors: int
    compared: int = Field(description="Anchors that have both a new verdict and earlier ones.")
    noise: Statistic = Field(description="The share of answers that differ between runs of the baseline.")
    change: Statistic = Field(description="The share that differ between the baseline and now.")
    excess: Statistic = Field(description="The change less the noise.")
    overall_shift: Statistic = Field(description="The score now less the baseline's, in points.")
    risk_shift: Statistic


def drifted_at(version: JudgeVersion) -> datetime | None:
    """When the checks began to find drift. None if they never did, or the last clear result was steady.

    A jury has also drifted while any of its members has.
    """
    since = None
    for drifted, at in checks_of(version).values_list("drifted", "finished_at"):
        if drifted is not None:
            since = (since or at) if drifted else None
    return min(filter(None, [since, *map(drifted_at, version.members)]), default=None)


def checks_of(version: JudgeVersion) -> QuerySet[DriftCheck]:
    return DriftCheck.objects.filter(anchor_set__version=version)


def anchors_of(judge: Judge) -> AnchorSet:
    """One judged transcript from each of some tuning clusters, in the study's seeded order, and then fixed."""
    version = judge.version
    if version.run_elsewhere:
        raise InputError(f"The judge {judge.name!r} was run elsewhere, so Calibrant cannot run it again.")
    if not version.called:
        raise InputError(
            f"Every member of the jury {judge.name!r} was run elsewhere, so Calibrant cannot run it again."
        )
    require_current_rubric(judge.study, judge)
    if existing := AnchorSet.objects.filter(version=version).first():
        return existing
    judged = (
        judge.study.transcripts.listed()
        .filter(
            cluster__split=Split.TUNING,
            erased_at=None,
            pk__in=version.verdicts.filter(counts=True).values("transcript"),
        )
        .exclude(pk__in=version.example_transcript_ids)
    )
    first_of: dict[int, int] = {}
    for cluster, pk in judged.order_by("shuffle").values_list("cluster", "pk"):
        first_of.setdefault(cluster, pk)
    if len(first_of) < MIN_ANCHORS:
        raise InputError(
            f"A check for drift needs verdicts on {MIN_ANCHORS} tuning clusters, and this version has "
            f"{len(first_of)}. Run it on more first."
        )
    chosen = list(first_of.values())[:ANCHORS]
    return AnchorSet.objects.get_or_create(version=version, defaults={"transcript_ids": chosen})[0]


def schedule(judge: Judge, every_days: int) -> None:
    """0 days leaves only checks on demand."""
    if not 0 <= every_days <= MAX_DAYS:
        raise InputError(f"Checks can be 1 to {MAX_DAYS} days apart, or 0 for none, not {every_days}.")
    AnchorSet.objects.filter(pk=anchors_of(judge).pk).update(every_days=every_days or None)


def is_due(anchors: AnchorSet) -> bool:
    if not anchors.every_days:
        return False
    return not anchors.checks.filter(started_at__gt=timezone.now() - timedelta(anchors.every_days)).exists()


def start_check(judge: Judge, actor: User | None = None) -> DriftCheck:
    """Returns the check that is under way, if there is one."""
    with locked(judge.study):
        anchors = anchors_of(judge)
        finish_checks(anchors.checks.all())
        check, is_new = anchors.checks.get_or_create(finished_at=None)
        if is_new:
            transcripts = Transcript.objects.filter(pk__in=anchors.transcript_ids)
            for _ in range(1 if _baseline_check(anchors) else 2):
                if run := launch(judge.study, judge, actor, transcripts=transcripts, repeat=True):
                    check.runs.add(run)
    return check


def finish_checks(checks: QuerySet[DriftCheck]) -> None:
    """Works out the result of those whose runs have all ended."""
    for check in checks.filter(finished_at=None):
        runs = list(check.runs.order_by("pk"))
        if all(run.state in (Run.State.FINISHED, Run.State.CANCELLED) for run in runs):
            result = _compare(check.anchor_set, runs)
            DriftCheck.objects.filter(pk=check.pk, finished_at=None).update(
                finished_at=timezone.now(), drifted=result.drifted, result=result.as_json()
            )


def _baseline_check(anchors: AnchorSet) -> DriftCheck | None:
    return anchors.checks.filter(drifted=False).first()


def _compare(anchors: AnchorSet, runs: list[Run]) -> DriftResult:
    version, ids = anchors.version, anchors.transcript_ids
    anchored = version.verdicts.filter(transcript__in=ids)
    rubric = version.rubric_version.rubric.for_rows(anchored.values_list("packed", flat=True))
    cluster_of = dict(Transcript.objects.filter(pk__in=ids).values_list("pk", "cluster"))
    clusters = np.array([cluster_of[pk] for pk in ids])

    def answers(**which: object) -> Codes:
        verdicts = anchored.filter(**which)
        return rows_for(ids, dict(verdicts.values_list("transcript", "packed")), len(rubric.cells))

    counted, fresh = answers(counts=True), [answers(run=run) for run in runs]
    if baseline := _baseline_check(anchors):
        earlier = [counted, *(answers(run=run) for run in baseline.runs.all())]
        result = drift(rubric, np.stack(earlier, axis=1), fresh[0], clusters)
    else:
        result = drift(rubric, np.stack(fresh, axis=1), counted, clusters)
        result |= {name: _negated(result[name]) for name in ("overall_shift", "risk_shift")}
    return DriftResult(**result, summary=_summary(result))


def _negated(shift: Json) -> Json:
    ends = {"value": shift["value"], "low": shift["high"], "high": shift["low"]}
    return shift | {name: None if end is None else 0.0 - end for name, end in ends.items()}


def _summary(result: Json) -> str:
    if result["drifted"] is None:
        return f"This check cannot tell. {result['reason']}"
    if result["drifted"]:
        return f"The judge has drifted: {'; '.join(_SIGNS[sign] for sign in result['signs'])}."
    return "The judge is steady: any change is within its own run-to-run noise."
