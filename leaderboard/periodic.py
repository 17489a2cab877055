"""Puts a dated notice on the snapshots of a judge whose pass has lapsed, or which has drifted."""

from collections import defaultdict

from django.utils import timezone
from django.utils.dateformat import format as format_date

from analytics.calibration import PASS, current_calibration
from analytics.drift import drifted_at
from analytics.holdout_tests import public_log
from analytics.models import Calibration
from judges.models import Judge, JudgeVersion
from leaderboard.models import Notice, Snapshot
from studies.lifecycle import locked
from studies.models import HoldoutEvent

LAPSED = (
    "The judge's pass has lapsed: the ratings, rubric or thresholds behind it have changed, and it has not "
    "passed the gate since. Read these scores as not validated."
)
RENEWED = "The judge's pass lapsed, and it holds one again, on the evidence as it now stands."


def run_due() -> None:
    """Safe to run at any time and twice at once. It takes no look at the holdout."""
    by_version = defaultdict(list)
    live = Snapshot.objects.filter(withdrawal=None).select_related("calibration").defer("content", "details")
    for snapshot in live:
        if snapshot.calibration:
            by_version[snapshot.calibration.judge_version_id].append(snapshot)
    for version in JudgeVersion.objects.filter(pk__in=by_version).select_related("study"):
        # The judge's name may have moved on to a later version, and it is this one that was published.
        standing = current_calibration(version.study, Judge(study=version.study, version=version))
        passed, drift = standing if standing and standing.decision == PASS else None, drifted_at(version)
        with locked(version.study):
            for snapshot in by_version[version.pk]:
                _note_pass(snapshot, passed)
                if drift and not snapshot.notices.filter(kind=Notice.Kind.DRIFT, at__gte=drift).exists():
                    day = format_date(timezone.localtime(drift), "j F Y")
                    snapshot.notices.create(
                        kind=Notice.Kind.DRIFT,
                        text=f"The judge has drifted: on {day} it no longer gave its earlier answers to the "
                        "same conversations. Scores that it gave at different times may not be comparable.",
                    )


def _note_pass(snapshot: Snapshot, passed: Calibration | None) -> None:
    if not snapshot.calibration or snapshot.calibration.decision != PASS:
        return
    last = snapshot.notices.filter(kind__in=[Notice.Kind.LAPSED, Notice.Kind.RENEWED]).last()
    marked_lapsed = last is not None and last.kind == Notice.Kind.LAPSED
    if passed is None:
        if not marked_lapsed:
            snapshot.notices.create(kind=Notice.Kind.LAPSED, text=f"{LAPSED} {_log_since(snapshot)}")
        return
    # A pass can lapse and be replaced between two rounds of this, or while nothing runs.
    replaced = passed.inputs != snapshot.calibration.inputs and (last is None or last.at < passed.created_at)
    if marked_lapsed or replaced:
        text = f"{RENEWED} {passed.result['summary']} {_log_since(snapshot)}"
        snapshot.notices.create(kind=Notice.Kind.RENEWED, text=text)


def _log_since(snapshot: Snapshot) -> str:
    """The snapshot's own log is frozen, and would hide a pass won by looser thresholds or more looks."""
    log = public_log(snapshot.study)
    later = log[len(snapshot.content["scorer"]["holdout_log"]) :]
    looks = sum(entry["kind"] == HoldoutEvent.Kind.LOOK for entry in log)
    changes = [entry["text"] for entry in later if entry["late_change"]]
    return "\n".join([f"Looks at the holdout so far: {looks}.", *changes])
