"""The names that a study's admins have added to its blind view, or exempted from it."""

import json
from contextvars import ContextVar
from typing import Any, NamedTuple

from django.db import connection

from studies.computed.reads import is_computing

# Written out, because every rating page asks, and building it with the ORM takes longer than a blind view.
_LATEST = """
    SELECT edition, CAST(added AS TEXT), CAST(everywhere AS TEXT), CAST(exempt AS TEXT)
    FROM transcripts_namelist WHERE study_id = %s ORDER BY edition DESC LIMIT 1
"""


class Names(NamedTuple):
    edition: int = 0
    # Hidden where they are used as the chatbot's name or its maker's.
    added: tuple[str, ...] = ()
    # Hidden wherever they appear.
    everywhere: tuple[str, ...] = ()
    exempt: tuple[str, ...] = ()

    @classmethod
    def of(cls, row: Any) -> "Names":
        return cls(row.edition, tuple(row.added), tuple(row.everywhere), tuple(row.exempt))


_held: ContextVar[dict[int, Names] | None] = ContextVar("names", default=None)


def names_of(study_id: int | None) -> Names:
    """One query, or none if this request has already asked."""
    if study_id is None:
        return Names()
    held = _held.get()
    # A figure that is kept learns its inputs from its queries.
    if held is None or is_computing():
        return read_names(study_id)
    if study_id not in held:
        held[study_id] = read_names(study_id)
    return held[study_id]


def read_names(study_id: int) -> Names:
    with connection.cursor() as cursor:
        cursor.execute(_LATEST, [study_id])
        row = cursor.fetchone()
    if row is None:
        return Names()
    return Names(row[0], *(tuple(json.loads(listed)) for listed in row[1:]))


def begin_request(**_: Any) -> None:
    _held.set({})


def end_request(**_: Any) -> None:
    _held.set(None)


def forget_names() -> None:
    if held := _held.get():
        held.clear()
