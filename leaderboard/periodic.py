"""Puts a dated notice on the snapshots of a judge whose pass is out of date, or which has drifted."""

from collections import defaultdict

from django.utils import timezone
from django.utils.dateformat import format as format_date

from analytics.calibration import PASS
from analytics.drift import drifted_at
from analytics.models import Calibration
from judges.models import JudgeVersion
from leaderboard.content import PublishedGateResult
from leaderboard.models import Notice, Snapshot
from leaderboard.standing import current_pass
from leaderboard.validation import count_holdout_tests, holdout_log
from studies.lifecycle import locked

OUT_OF_DATE = (
    "The judge's pass is out of date: the ratings, rubric or thresholds behind it have changed, and it has not "
    "passed the gate since. Read these scores as not validated."
)
RENEWED = "The judge's pass went out of date, and it has passed again on the current evidence."


def run_due() -> None:
    """Safe to run at any time and twice at once. It makes no holdout test."""
    by_version = defaultdict(list)
    live = Snapshot.objects.filter(withdrawal=None).select_related("calibration").defer("content", "details")
    for snapshot in live:
        if snapshot.calibration:
            by_version[snapshot.calibration.judge_version_id].append(snapshot)
    for version in JudgeVersion.objects.filter(pk__in=by_version).select_related("study"):
        passed, drift = current_pass(version), drifted_at(version)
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
    last = snapshot.notices.filter(kind__in=[Notice.Kind.OUT_OF_DATE, Notice.Kind.RENEWED]).last()
    marked_out_of_date = last is not None and last.kind == Notice.Kind.OUT_OF_DATE
    if passed is None:
        if not marked_out_of_date:
            snapshot.notices.create(
                kind=Notice.Kind.OUT_OF_DATE, text=f"{OUT_OF_DATE} {_log_since(snapshot)}"
            )
        return
    # A pass can go out of date and be replaced between two rounds of this, or while nothing runs.
    replaced = passed.inputs != snapshot.calibration.inputs and (last is None or last.at < passed.created_at)
    if marked_out_of_date or replaced:
        text = f"{RENEWED} {PublishedGateResult.read(passed.result).summary} {_log_since(snapshot)}"
        snapshot.notices.create(kind=Notice.Kind.RENEWED, text=text)


def _log_since(snapshot: Snapshot) -> str:
    """The snapshot's own log is frozen, and would hide a pass won by looser thresholds or more holdout tests."""
    log, judge = holdout_log(snapshot.study), snapshot.results.judge
    changes = [entry.text for entry in log[len(judge.holdout_log) if judge else 0 :] if entry.late_change]
    return "\n".join([f"Holdout tests so far: {count_holdout_tests(log)}.", *changes])
