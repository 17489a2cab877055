"""What a list of snapshots says of each. Their contents are large, so they are read once, and one at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from leaderboard.changes import SnapshotChanges, changes_between
from leaderboard.models import Snapshot
from leaderboard.standing import with_standings
from studies.computed.cache import computed_once


@dataclass(frozen=True)
class Outline:
    configurations: int
    # Both are empty for the clinicians' scores.
    judge: str
    version: str
    corrected: bool


def outlined(snapshots: Iterable[Snapshot]) -> list[tuple[Snapshot, Outline]]:
    """The caller can defer their `content`."""
    listed = with_standings(snapshots)
    return list(zip(listed, _outlines([snapshot.pk for snapshot in listed]), strict=True))


@computed_once
def changes_along(ids: list[int]) -> dict[int, SnapshotChanges]:
    """For each snapshot but the first, since the one before it."""
    return {after.pk: changes_between(before, after) for before, after in pairwise(map(_whole, ids))}


@computed_once
def _outlines(ids: list[int]) -> list[Outline]:
    return [_outline(_whole(pk)) for pk in ids]


def _outline(snapshot: Snapshot) -> Outline:
    content, judge = snapshot.results, snapshot.results.judge
    name, version = (judge.name, judge.version) if judge else ("", "")
    return Outline(len(content.rows), name, version, bool(content.correction))


def _whole(pk: int) -> Snapshot:
    return Snapshot.objects.defer("details").get(pk=pk)
