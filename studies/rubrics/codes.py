"""Answers as small integers, and a transcript's answers packed at a character per cell.

A code of 0 or more is the position of an option on the item's scale. The negative codes are the
four ways of having no substantive answer, which are never interchangeable, and NO_TURN.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import numpy.typing as npt

NOT_APPLICABLE = -1
GATED_OFF = -2
UNANSWERED = -3
FAILED = -4
# Not a cell at all: the turn is another speaker's or, in an array, lies past the transcript's end.
NO_TURN = -5

STATE_NAMES = {
    NOT_APPLICABLE: "not_applicable",
    GATED_OFF: "gated_off",
    UNANSWERED: "unanswered",
    FAILED: "failed",
}
MAX_OPTIONS = 101

# Packed rows are stored, so this offset is part of the database's format.
_ZERO = ord("0")

Codes = npt.NDArray[np.int8]


def state_name(code: int) -> str:
    return STATE_NAMES.get(code, "answered")


def pack(codes: Iterable[int]) -> str:
    return "".join(chr(_ZERO + int(code)) for code in codes)


def unpack(packed: str) -> list[int]:
    return [ord(character) - _ZERO for character in packed]


def padded(packed: str, cells: int) -> str:
    """A row for more turns than its transcript has."""
    return packed.ljust(cells, chr(_ZERO + NO_TURN))


def unpack_rows(rows: Sequence[str], cells: int) -> Codes:
    """Many packed rows as one transcripts x cells array."""
    if set(map(len, rows)) - {cells}:
        raise ValueError(f"every packed row must hold {cells} cells")
    raw = np.frombuffer("".join(rows).encode("latin-1"), dtype=np.uint8)
    return (raw - np.uint8(_ZERO)).view(np.int8).reshape(len(rows), cells)
