"""What changed from one snapshot to the next."""

from dataclasses import dataclass, field

from analytics.stats.estimate import Json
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
    moved: list[Json] = field(default_factory=list)


def changes_between(before: Snapshot, after: Snapshot) -> SnapshotChanges:
    """Scores are set side by side only under the same judge, rubric and protocol."""
    old, new = before.content, after.content
    breaks = [
        sentence
        for changed, sentence in [
            (
                old["scorer"].get("version") != new["scorer"].get("version"),
                "The scorer or its version changed.",
            ),
            (old["rubric"]["hash"] != new["rubric"]["hash"], "The rubric changed."),
            (old["inputs"]["protocols"] != new["inputs"]["protocols"], "The protocol changed."),
        ]
        if changed
    ]
    remarks = [*breaks, "Scores and ranks cannot be compared across that change."] if breaks else []
    if before.status != after.status:
        remarks.append(f"The status went from {before.status} to {after.status}.")
    remarks += _gate_remarks(old["scorer"], new["scorer"])
    if old["declaration"] != new["declaration"]:
        remarks.append("The declaration of funding and conflicts changed.")
    was, now = ({row["key"]: row for row in content["rows"]} for content in (old, new))
    kept = was.keys() & now.keys()
    if old["judge_audits"] != new["judge_audits"] or any(
        was[key]["audits"] != now[key]["audits"] for key in kept
    ):
        remarks.append("The audits changed.")
    return SnapshotChanges(
        since=before.pk,
        comparable=not breaks,
        remarks=remarks,
        added=[row["configuration"] for key, row in now.items() if key not in was],
        removed=[row["configuration"] for key, row in was.items() if key not in now],
        moved=[
            {"before": was[key], "after": row}
            for key, row in now.items()
            if not breaks and key in was and _moved(was[key], row)
        ],
    )


def _gate_remarks(old: Json, new: Json) -> list[str]:
    if not old.get("calibration") or not new.get("calibration"):
        return []
    remarks = []
    if old["calibration"]["thresholds"] != new["calibration"]["thresholds"]:
        remarks.append("The gate's thresholds changed.")
    if old["holdout_looks"] != new["holdout_looks"]:
        remarks.append(f"Looks at the holdout went from {old['holdout_looks']} to {new['holdout_looks']}.")
    return remarks


def _moved(before: Json, after: Json) -> bool:
    def differs(old: float | None, new: float | None) -> bool:
        return old != new if old is None or new is None else abs(old - new) >= _VISIBLE

    return any(differs(before[score]["value"], after[score]["value"]) for score in ("overall", "risk"))
