"""Which transcripts a change of the blind view affects. Comparing views is slow, so it is done before the lock."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import QuerySet

from studies.models import Study
from studies.transcripts.blinding import BLINDING_VERSION, TracedTurn, trace
from studies.transcripts.models import Configuration, Transcript
from studies.transcripts.names import Names

_BATCH = 200
# All that can change of what a transcript's view is made from.
_STATE = ("pk", "erased_at", "configuration_id")


class Affected(NamedTuple):
    transcript_id: int
    old: list[TracedTurn]
    new: list[TracedTurn]

    @property
    def reads_differently(self) -> bool:
        return any(then.text != now.text for then, now in zip(self.old, self.new, strict=True))


class ViewChange:
    """To the next edition of the names. Asked again under the lock, it compares only what is new or has changed."""

    def __init__(self, before: Names, after: Names, given: Configuration | None = None) -> None:
        """With `given`, the transcripts that it is asked about get that model in the same change."""
        self.before, self.after, self.given = before, after._replace(edition=before.edition + 1), given
        self._compared: dict[tuple[Any, ...], Affected | None] = {}

    def affected(self, transcripts: QuerySet[Transcript]) -> Iterator[Affected]:
        states = list(transcripts.order_by("pk").values_list(*_STATE))
        for start in range(0, len(states), _BATCH):
            batch = states[start : start + _BATCH]
            unknown = [state[0] for state in batch if state not in self._compared]
            for transcript in Transcript.objects.filter(pk__in=unknown).select_related("configuration"):
                state = tuple(getattr(transcript, name) for name in _STATE)
                self._compared[state] = self._compare(transcript)
            yield from filter(None, map(self._compared.get, batch))

    def _compare(self, transcript: Transcript) -> Affected | None:
        old = trace(transcript, BLINDING_VERSION, self.before)
        if self.given:
            transcript.configuration, transcript.model_since = self.given, self.after.edition
        new = trace(transcript, BLINDING_VERSION, self.after)
        return Affected(transcript.pk, old, new) if old != new else None


def assigned_in(study: Study) -> QuerySet[Transcript]:
    # By their ids alone. Given the study too, SQLite reads all of its transcripts.
    return Transcript.objects.filter(pk__in=study.assignments.values("transcript"))
