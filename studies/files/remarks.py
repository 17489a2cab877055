"""Notes that hold for some conversations of a large export, each written once with the ids that it concerns."""

from collections import defaultdict
from collections.abc import Iterable

from studies.errors import InputError
from studies.files.notes import add_note, listed


class Unreadable(Exception):
    """One conversation cannot be read truly, though others may be. The text completes "Skipped, because"."""


class Remarks:
    def __init__(self) -> None:
        self._ids: dict[str, dict[str, None]] = defaultdict(dict)
        self._skipped: dict[str, list[str]] = defaultdict(list)

    def add(self, remark: str, conversation: str) -> None:
        self._ids[remark][conversation] = None

    def add_all(self, remarks: Iterable[str], conversation: str) -> None:
        for remark in remarks:
            self.add(remark, conversation)

    def skip(self, reason: Unreadable, conversation: str) -> None:
        self._skipped[str(reason)].append(conversation)

    def report(self, name: str, notes: list[str], *, is_any_read: bool) -> None:
        skips = [f"Skipped {listed(ids)}, because {reason}." for reason, ids in self._skipped.items()]
        if skips and not is_any_read:
            raise InputError(f"{name}: no conversation can be read. {' '.join(skips[:3])}")
        for note in (*skips, *(f"{remark}: {listed(ids)}." for remark, ids in self._ids.items())):
            add_note(notes, note)


def one_model(models: Iterable[str], remarks: list[str]) -> str:
    """A conversation in which the model changed must count towards neither."""
    names = sorted(set(filter(None, models)))
    if len(names) > 1:
        remarks.append("More than one model replied, so the model is named after them all, as in “a + b”")
    return " + ".join(names)
