"""The `split` and `unsealed` fields, in which a file says which side of the split a transcript was on."""

from enum import IntEnum
from functools import lru_cache
from typing import Any

from studies.files.cells import cell_text
from studies.files.headings import fold
from studies.files.notes import add_note

SIDE_FIELDS = ("split", "unsealed")


class Side(IntEnum):
    """In order of how freely it may have been read, so that where files disagree, the greatest holds."""

    UNSTATED = 0
    HOLDOUT = 1
    UNSEALED = 2
    TUNING = 3

    def as_fields(self) -> dict[str, str]:
        if not self:
            return {}
        split = "tuning" if self == Side.TUNING else "holdout"
        return {"split": split, "unsealed": "yes" if self == Side.UNSEALED else "no"}


class Sides(dict[str, Side]):
    """By the id of a transcript, or the key of a cluster."""

    def state(self, key: str, side: Side) -> None:
        if side > self.get(key, Side.UNSTATED):
            self[key] = side


def read_side(split: Any, unsealed: Any, notes: list[str]) -> Side:
    """Many data sets have a `split` of their own, such as train and test, so no value is an error."""
    side = _side(text := cell_text(split), cell_text(unsealed))
    if not side and text.strip():
        add_note(notes, "Ignored the values of `split` that are neither `tuning` nor `holdout`.")
    return side


@lru_cache(maxsize=64)
def _side(split: str, unsealed: str) -> Side:
    if fold(split) == "holdout":
        return Side.UNSEALED if fold(unsealed) in ("yes", "true", "1") else Side.HOLDOUT
    return Side.TUNING if fold(split) == "tuning" else Side.UNSTATED
