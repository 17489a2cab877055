"""How a snapshot stands now, which may be worse than the status that it was published with."""

from collections.abc import Iterable

from analytics.calibration import PASS, current_calibration
from analytics.drift import drifted_at
from analytics.models import Calibration
from judges.models import Judge, JudgeVersion
from leaderboard.models import Snapshot, Standing
from studies.computed.cache import computed_once


def standing_of(snapshot: Snapshot) -> Standing:
    if hasattr(snapshot, "withdrawal"):
        return Standing.WITHDRAWN
    if snapshot.status == Snapshot.Status.VALIDATED and (fault := judge_fault(snapshot)):
        return fault
    return Standing(snapshot.status)


def with_standings(snapshots: Iterable[Snapshot]) -> list[Snapshot]:
    """For a list, where asking each would cost a query."""
    listed = list(snapshots)
    validated = [
        each
        for each in listed
        if each.status == Snapshot.Status.VALIDATED and not hasattr(each, "withdrawal")
    ]
    faults = _faults_of({each.calibration_id for each in validated if each.calibration_id})
    for each in validated:
        each.standing = faults.get(each.calibration_id or 0) or Standing.VALIDATED
    return listed


def judge_fault(snapshot: Snapshot) -> Standing | None:
    """Why the pass that the snapshot's judge had no longer holds, if so. It waits for no sweeper.

    Corrected scores rest on no pass, and hold however the judge drifts, so their snapshot names no calibration.
    """
    if not snapshot.pk or not snapshot.calibration_id:
        return None
    return _fault_of(snapshot.calibration_id)


def current_pass(version: JudgeVersion) -> Calibration | None:
    # The judge's name may have moved on to a later version, and it is this one that was published.
    current = current_calibration(version.study, Judge(study=version.study, version=version))
    return current if current and current.decision == PASS else None


@computed_once
def _faults_of(calibration_ids: set[int]) -> dict[int, Standing | None]:
    return {pk: _fault_of(pk) for pk in calibration_ids}


@computed_once
def _fault_of(calibration_id: int) -> Standing | None:
    version = JudgeVersion.objects.select_related("study").get(calibrations=calibration_id)
    if drifted_at(version):
        return Standing.DRIFTED
    return None if current_pass(version) else Standing.OUT_OF_DATE
