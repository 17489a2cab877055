"""Refusing a file that contradicts a stored transcript, in words that say how the two differ.

Nothing here quotes a stored turn, which whoever imports may not be allowed to read.
"""

import json
from typing import Any

from studies.advice import Advice
from studies.errors import InputError
from studies.files.notes import quoted
from studies.files.records import Message
from studies.models import Study
from studies.transcripts.staging import Staged


def contradiction(study: Study, row: Staged, name: str, stored: Any, given: Any) -> InputError:
    if name == "model" and stored is None:
        return InputError(
            Advice(
                f"{row.where}: the study has {row.id!r} already, with no model.",
                "Give it one under Data, or undo its import.",
                command=f"To give it one: calibrant import model {study.slug} MODEL",
            )
        )
    if name == "text":
        # None if the other is earlier in the same import.
        messages = study.transcripts.filter(key=row.id).values_list("messages", flat=True).first()
        detail = _how_texts_differ(messages or [], json.loads(row.messages_json))
    else:
        detail = f"the study has {_shown(stored)}, and the file {_shown(given)}"
    problem = (
        f"{row.where}: the id {row.id!r} is already used by a transcript with different {name}"
        f"{detail and f': {detail}'}. Transcripts cannot be changed."
    )
    return InputError(
        _with_remedy(
            problem, "If this is another conversation, give it a new id. If the stored one is wrong,"
        )
    )


def check_not_misread(study: Study, batch: list[Staged]) -> None:
    """A misreading may have another id, or more details, so that nothing else would show it."""
    misread = [(row, row.misread) for row in batch if row.misread]
    if not misread:
        return
    stored = study.transcripts.filter(key__in=[former.id for _, former in misread])
    known = {key: rest for key, *rest in stored.values_list("key", "hash", "configuration__prompt")}
    for row, former in misread:
        text, prompt = known.get(former.id, (None, None))
        is_as_now = (former.id, text, prompt or "") == (row.id, row.hash, row.prompt)
        if text == former.hash and former.prompt in ("", prompt) and not is_as_now:
            problem = (
                f"{row.where}: the study already has this as {quoted(former.id)}, from an earlier version of "
                f"Calibrant that {former.fault}."
            )
            raise InputError(_with_remedy(problem, "To put it right,"))


def _with_remedy(problem: str, condition: str) -> Advice:
    again = "and import the file again. Once it is rated or judged, use a new study."
    return Advice(
        problem,
        f"{condition} undo the import that brought it, under Data, {again}",
        command=f"{condition} undo the import that brought it, with `calibrant import undo`, {again}",
    )


def _shown(value: Any) -> str:
    return (
        quoted(value if isinstance(value, str) else json.dumps(value)) if value not in ("", None) else "none"
    )


def _how_texts_differ(stored: list[Message], given: list[Message]) -> str:
    if not stored:
        return ""
    old, new = ([(turn["role"], turn["content"]) for turn in turns] for turns in (stored, given))
    if sorted(old) == sorted(new):
        return "it has the same turns in another order"
    if len(old) != len(new):
        return f"it has {len(old):,} turn{'s' * (len(old) != 1)}, and the file {len(new):,}"
    number, (before, after) = next(
        pair for pair in enumerate(zip(old, new, strict=True), 1) if pair[1][0] != pair[1][1]
    )
    if before[1] == after[1]:
        return f"its turn {number} is the {before[0]}'s, and the file's is the {after[0]}'s"
    if not before[1].isascii() and not after[1].isascii():
        return f"its turn {number} has other letters, perhaps from another encoding"
    return f"its turn {number} has other words"
