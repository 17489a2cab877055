"""Honours what files say of the split. A cluster only ever moves to a side that is more freely read."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from studies.files.sides import Side
from studies.holdout import has_been_seen
from studies.models import Cluster, HoldoutEvent, Split, Study

_KEYS_AT_ONCE = 900


def side_of(split: str, unsealed_at: datetime | None) -> Side:
    if split == Split.TUNING:
        return Side.TUNING
    return Side.UNSEALED if unsealed_at else Side.HOLDOUT


class StatedSplit:
    """What the files of one import say of each cluster, by its key."""

    def __init__(self) -> None:
        self.sides: dict[str, set[Side]] = defaultdict(set)

    def add(self, cluster: str, side: Side) -> None:
        if side:
            self.sides[cluster].add(side)

    def changes_to(self, study: Study, created: Collection[str] = ()) -> "SplitChanges":
        """The clusters that this import has `created` have no side of their own yet."""
        stored = {
            key: side_of(split, unsealed_at)
            for clusters in _clusters(study, [key for key in self.sides if key not in created])
            for key, split, unsealed_at in clusters.filter(awaits_split=False).values_list(
                "key", "split", "unsealed_at"
            )
        }
        return SplitChanges(study, self.sides, stored)


class SplitChanges:
    def __init__(self, study: Study, stated: dict[str, set[Side]], stored: dict[str, Side]) -> None:
        self.study = study
        self.mixed = [key for key, sides in stated.items() if Side.TUNING in sides and len(sides) > 1]
        wanted = {key: max(sides) for key, sides in stated.items()}
        self.kept = [key for key, side in stored.items() if side == Side.TUNING != wanted[key]]
        changed = {key: side for key, side in wanted.items() if side > stored.get(key, Side.UNSTATED)}
        self.held_out = [key for key, side in changed.items() if side != Side.TUNING]
        self.unsealed = [key for key, side in changed.items() if side == Side.UNSEALED]
        self.moved = [key for key, side in changed.items() if side == Side.TUNING and key in stored]
        # Once its figures are known, a smaller holdout could buy a pass.
        self.is_late = bool(self.moved) and has_been_seen(study)

    def notes(self) -> list[str]:
        late = " The holdout has been seen, so this is published in its log, and a pass may go out of date."
        notes = [
            ("Clusters that the files put on both sides of the split, which count as tuning", self.mixed, ""),
            (
                "Clusters that move from the holdout to the tuning split, because the files say that they were "
                "open to tuning",
                self.moved,
                late * self.is_late,
            ),
            (
                "Clusters that the files put in the holdout, but that stay open to tuning in this study",
                self.kept,
                "",
            ),
            (
                "Holdout clusters that were unsealed before they were exported, and so are unsealed here",
                self.unsealed,
                " No judge of this study can be validated on them.",
            ),
        ]
        return [f"{what}: {len(keys):,}.{more}" for what, keys, more in notes if keys]

    def store(self, apart_from: Collection[str] = ()) -> None:
        """`apart_from` has new clusters that are on their stated side already."""
        study = self.study
        for clusters in _clusters(study, [key for key in self.held_out if key not in apart_from]):
            clusters.update(split=Split.HOLDOUT)
        for clusters in _clusters(study, [key for key in self.unsealed if key not in apart_from]):
            # Nothing says when, so any of the study's judges may have been tuned on them.
            clusters.update(unsealed_at=study.created_at)
        for clusters in _clusters(study, self.moved):
            clusters.update(split=Split.TUNING)
            if self.is_late:
                # An earlier result's bundle waits for all that it tested to be unsealed.
                clusters.filter(unsealed_at=None).update(unsealed_at=timezone.now())
        if self.unsealed:
            self._log(clusters=len(self.unsealed), by="import")
        if self.is_late:
            self._log(clusters=len(self.moved), by="import", moved_to_tuning=True)

    def _log(self, **detail: object) -> None:
        self.study.holdout_events.create(kind=HoldoutEvent.Kind.UNSEAL, detail=detail)


def _clusters(study: Study, keys: list[str]) -> Iterator[QuerySet[Cluster]]:
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        yield study.clusters.filter(key__in=keys[start : start + _KEYS_AT_ONCE])
