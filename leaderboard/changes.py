"""What changed from one snapshot to the next."""

from dataclasses import dataclass

from analytics.scoring.answers import SCORES
from leaderboard.content import JudgeScorer, Row
from leaderboard.models import Snapshot

# Less than this would not show in a score as it is printed.
_VISIBLE = 0.05


@dataclass
class SnapshotChanges:
    since: int
    comparable: bool
    remarks: list[str]
    added: list[str]
    removed: list[str]
    moved: list[tuple[Row, Row]]  # before and after


def changes_between(before: Snapshot, after: Snapshot) -> SnapshotChanges:
    """Scores are set side by side only under the same judge, rubric and protocol."""
    old, new = before.results, after.results
    breaks = [
        sentence
        for changed, sentence in [
            (
                (old.judge and old.judge.version) != (new.judge and new.judge.version),
                "The scorer or its version changed.",
            ),
            (
                bool(old.correction) != bool(new.correction),
                f"The scores are {'now' if new.correction else 'no longer'} corrected by clinicians' ratings.",
            ),
            (old.rubric.hash != new.rubric.hash, "The rubric changed."),
            (old.inputs["protocols"] != new.inputs["protocols"], "The protocol changed."),
        ]
        if changed
    ]
    remarks = [*breaks, "Scores and ranks cannot be compared across that change."] if breaks else []
    if before.status != after.status:
        remarks.append(f"The status went from {before.status} to {after.status}.")
    remarks += _gate_remarks(old.judge, new.judge)
    if old.correction and new.correction and old.correction.rated != new.correction.rated:
        remarks.append(f"The rated sample went from {old.correction.rated:,} to {new.correction.rated:,}.")
    if old.declaration != new.declaration:
        remarks.append("The declaration of funding and conflicts changed.")
    was, now = ({row.key: row for row in content.rows} for content in (old, new))
    kept = was.keys() & now.keys()
    if old.judge_audits != new.judge_audits or any(was[key].audits != now[key].audits for key in kept):
        remarks.append("The audits changed.")
    return SnapshotChanges(
        since=before.pk,
        comparable=not breaks,
        remarks=remarks,
        added=[row.configuration for key, row in now.items() if key not in was],
        removed=[row.configuration for key, row in was.items() if key not in now],
        moved=[
            (was[key], row) for key, row in now.items() if not breaks and key in was and _moved(was[key], row)
        ],
    )


def _gate_remarks(old: JudgeScorer | None, new: JudgeScorer | None) -> list[str]:
    if not (old and old.calibration and new and new.calibration):
        return []
    remarks = []
    if old.calibration.thresholds != new.calibration.thresholds:
        remarks.append("The gate's thresholds changed.")
    if old.holdout_looks != new.holdout_looks:
        remarks.append(f"The count of holdout tests went from {old.holdout_looks} to {new.holdout_looks}.")
    return remarks


def _moved(before: Row, after: Row) -> bool:
    def differs(old: float | None, new: float | None) -> bool:
        return old != new if old is None or new is None else abs(old - new) >= _VISIBLE

    return any(differs(before[score].value, after[score].value) for score in SCORES)
