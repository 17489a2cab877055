"""Gives an import's clusters their sides. A hidden import's own get them before the lock, in steps."""

from collections.abc import Collection, Iterable
from typing import Any

from studies.holdout import Tally, draw_holdout, tally_of
from studies.models import Cluster, Split
from studies.steps import Steps
from studies.transcripts.import_rows import ImportRows
from studies.transcripts.stated_split import StatedSplit


class ImportSplit:
    def __init__(self, rows: ImportRows) -> None:
        self.rows, self.study, self.stated = rows, rows.study, rows.plan.stated
        # By key, the clusters that `prepare` has given a side.
        self.prepared: dict[str, int] = {}
        # The hidden study's before the draw, and the real one's that the draw assumed.
        self.own = Tally(0, 0, 0)
        self.assumed: Tally | None = None
        self.held_out: list[int] = []

    def prepare(self) -> None:
        """Assumes that the study's own clusters will stay as they are."""
        self._settle(in_steps=True)
        self.prepared = dict(self.rows.created)
        stated = StatedSplit()
        stated.sides = {key: sides for key, sides in self.stated.sides.items() if key in self.prepared}
        changes = stated.changes_to(self.study, self.prepared)
        self._update((self.prepared[key] for key in changes.held_out), True, split=Split.HOLDOUT)
        unsealed = (self.prepared[key] for key in changes.unsealed)
        self._update(unsealed, True, unsealed_at=self.study.created_at)
        self.own, self.assumed = tally_of(self.rows.owner), tally_of(self.study)
        self._draw(self.assumed, self._unstated(self.prepared), in_steps=True)

    def store(self) -> list[str]:
        """Under the study's lock, after `update_existing`. Returns notes."""
        self._settle(in_steps=False)
        created = self.rows.created
        changes = self.stated.changes_to(self.study, created)
        changes.store(apart_from=self.prepared)
        is_as_prepared = len(created) == len(self.prepared)
        if created and not (is_as_prepared and tally_of(self.study) == self.assumed):
            self._update(self.held_out, False, split=Split.TUNING)
            if new := self._unstated(created):
                self._draw(tally_of(self.study, set(new.values())), new, in_steps=False)
        return changes.notes()

    def _settle(self, in_steps: bool) -> None:
        """An unlisted transcript can give a side to a cluster that it brings, as in an export, and moves no other."""
        rows, of_unlisted = self.rows, self.rows.plan.stated_of_unlisted.sides
        settled = {key: rows.waiting.pop(key) for key in of_unlisted if key in rows.waiting}
        self._update(settled.values(), in_steps, awaits_split=False)
        rows.created |= settled
        for key in of_unlisted.keys() & rows.created.keys():
            self.stated.sides[key] |= of_unlisted[key]

    def _unstated(self, clusters: dict[str, int]) -> dict[str, int]:
        return {key: pk for key, pk in clusters.items() if key not in self.stated.sides}

    def _draw(self, of_study: Tally, new: dict[str, int], in_steps: bool) -> None:
        self.held_out = draw_holdout(self.study, of_study.plus(self.own), new)
        self._update(self.held_out, in_steps, split=Split.HOLDOUT)

    def _update(self, ids: Iterable[int], in_steps: bool, **values: Any) -> None:
        def update(batch: Collection[int]) -> None:
            Cluster.objects.filter(pk__in=batch).update(**values)

        chosen = list(ids)
        if in_steps and self.rows.hidden:
            Steps(self.rows.hidden.step).write(chosen, update)
            return
        for start in range(0, len(chosen), 900):
            update(chosen[start : start + 900])
