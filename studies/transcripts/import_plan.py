"""Compares staged transcripts with a study's, and finds what is to be stored. It only reads, and so needs no lock."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count, Max, Q, Sum

from studies.committed_imports import between_imports
from studies.files.notes import add_note
from studies.files.records import MISSING_VALUES
from studies.files.sides import Side, Sides
from studies.models import Study
from studies.transcripts.differences import check_not_misread, contradiction
from studies.transcripts.models import Purpose
from studies.transcripts.staging import Staged
from studies.transcripts.stated_split import StatedSplit

# What must match for a known id to be the same transcript, by the name that a user knows it by.
_IDENTITY = {
    "text": "hash",
    "model": "configuration__model",
    "provider": "configuration__provider",
    "prompt": "configuration__prompt",
    "reasoning": "configuration__reasoning",
    "release": "configuration__release",
    "vignette": "vignette__key",
    "protocol": "protocol",
    "risks": "risks",
    "purpose": "purpose",
}
_ARE_UNLISTED = (
    "Unlisted transcripts stay out of the gate and of every public figure until an admin lists them."
)
_STAY = "Some of these are in the study already, and stay {}. An import does not list or unlist a transcript."

# A transcript's cluster, whether it is unlisted, and then its identity.
_Known = tuple[Any, ...]


class ImportPlan:
    def __init__(self, study: Study, batches: Iterable[list[Staged]], purpose: str, sides: Sides) -> None:
        self.study, self.batches, self.purpose, self.sides = study, batches, purpose, sides
        self.notes: list[str] = []
        self.unchanged = 0
        self.lacks_a_model = False
        # What the new transcripts need, in the order in which any that the study lacks are made.
        self.clusters: dict[str, None] = {}
        self.vignettes: dict[str, dict[str, str] | None] = {}
        self.configurations: dict[tuple[str, ...], None] = {}
        self.listed_clusters: set[str] = set()
        # For each batch, the places of its new transcripts.
        self.new: list[list[int]] = []
        self.adopted: list[str] = []
        self.stated, self.stated_of_unlisted = StatedSplit(), StatedSplit()

        self._known: dict[str, _Known] = {}
        summary = {"last": Max("pk", default=0), "total": Sum("pk", default=0)}
        ids = between_imports(study, lambda: study.transcripts.aggregate(**summary))
        self._last, self._total = ids["last"], ids["total"]
        self._before: dict[str, int] | None = None
        for batch in batches:
            self._compare(batch)

    @property
    def added(self) -> int:
        return sum(map(len, self.new))

    def is_current(self) -> bool:
        """False if another import, an undo, a listing or a given model may have touched these transcripts since."""
        # A large import's ids are given out before it is revealed, so it may arrive below the last.
        earlier = self.study.transcripts.filter(pk__lte=self._last)
        if earlier.aggregate(total=Sum("pk", default=0))["total"] != self._total:
            return False
        later = self.study.transcripts.filter(pk__gt=self._last).values_list("key", flat=True)
        return self._known.keys().isdisjoint(later) and (not self._before or self._before == self._summary())

    def made_again(self) -> "ImportPlan":
        return ImportPlan(self.study, self.batches, self.purpose, self.sides)

    def cluster_of(self, row: Staged) -> str:
        if self.purpose != Purpose.BENCHMARK:
            return self.purpose
        return f"vignette:{row.vignette}" if row.vignette else f"transcript:{row.id}"

    def is_unlisted(self, row: Staged) -> bool:
        return row.unlisted and self.purpose == Purpose.BENCHMARK

    def _summary(self) -> dict[str, int]:
        return self.study.transcripts.filter(pk__lte=self._last).aggregate(
            Count("pk"), Count("configuration"), hidden=Sum("pk", filter=Q(unlisted=True))
        )

    def _compare(self, batch: list[Staged]) -> None:
        check_not_misread(self.study, batch)
        self._look_up([row.id for row in batch])
        places = [place for place, row in enumerate(batch) if self._is_new(row)]
        self.new.append(places)
        new = [batch[place] for place in places]
        self.clusters |= dict.fromkeys(sorted(map(self.cluster_of, new)))
        self.listed_clusters |= {self.cluster_of(row) for row in new if not self.is_unlisted(row)}
        self.lacks_a_model |= not all(row.model for row in new)
        self.configurations |= dict.fromkeys(row.configuration for row in new if row.model)
        for row in sorted((row for row in new if row.vignette), key=lambda row: row.vignette):
            self.vignettes.setdefault(row.vignette, row.risks)
        if self.study.edition > 1:
            inherited = self.study.transcripts.inherited()
            listed = [row.id for row in batch if not row.unlisted]
            self.adopted += inherited.filter(key__in=listed).values_list("key", flat=True)
        for row in batch if self.sides else ():
            # The file may leave out the vignette of a transcript that the study has.
            cluster, unlisted, *_ = self._known[row.id]
            stated = self.stated_of_unlisted if unlisted or row.unlisted else self.stated
            stated.add(cluster, self.sides.get(row.id, Side.UNSTATED))

    def _look_up(self, keys: list[str]) -> None:
        stored = self.study.transcripts.filter(key__in=keys, pk__lte=self._last)
        # The summary reads the whole study, which an import of nothing but new transcripts is spared.
        if not self._before:
            if not stored.exists():
                return
            self._before = self._summary()
        rows = stored.values_list("key", "cluster__key", "unlisted", *_IDENTITY.values())
        self._known |= {row[0]: row[1:] for row in rows}

    def _is_new(self, row: Staged) -> bool:
        """One that the study has, or that came earlier in the files, must be the same."""
        given: dict[str, Any] = {"text": row.hash, "purpose": self.purpose}
        values = [given[name] if name in given else getattr(row, name) for name in _IDENTITY]
        if row.id not in self._known:
            self._known[row.id] = (self.cluster_of(row), self.is_unlisted(row), *values)
            if self.is_unlisted(row):
                add_note(self.notes, _ARE_UNLISTED)
            return True
        _, unlisted, *identity = self._known[row.id]
        for name, old, value in zip(_IDENTITY, identity, values, strict=True):
            # A file that says less than the study knows contradicts nothing, unless what it knows is "NA".
            if value != old and (value not in ("", None) or (name == "vignette" and old in MISSING_VALUES)):
                raise contradiction(self.study, row, name, old, value)
        self.unchanged += 1
        if self.is_unlisted(row) != unlisted:
            add_note(self.notes, _STAY.format("listed" if row.unlisted else "unlisted"))
        return False
