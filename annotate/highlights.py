"""Keeps highlights on their words when the blind view changes. Stored ones are offsets into the current view."""

from itertools import groupby
from typing import Any

from django.db.models import QuerySet

from studies.transcripts.blinding import Edit, TracedTurn, trace
from studies.transcripts.names import Names

# A version of the blind view, and the study's names.
View = tuple[int, Names]


def moved(citation: dict[str, int], old: list[TracedTurn], new: list[TracedTurn]) -> dict[str, int]:
    """Part of a hidden name becomes all of it. A highlight with none of its words left cites the whole turn."""
    turn = citation["turn"]
    if "start" not in citation or not 1 <= turn <= len(old) or old[turn - 1] == new[turn - 1]:
        return citation
    start, end = citation["start"], citation["end"]
    for edits in reversed(old[turn - 1].rounds):
        start, end = _carried(start, end, _undoing(edits))
    for edits in new[turn - 1].rounds:
        start, end = _carried(start, end, [(edit.start, edit.end, len(edit.replacement)) for edit in edits])
    return {"turn": turn, "start": start, "end": end} if start < end else {"turn": turn}


def move_highlights(answers: QuerySet[Any], transcripts: QuerySet[Any], old: View, new: View) -> None:
    """Of drafts and of every revision. It takes querysets so that a migration can call it."""
    cited = answers.exclude(evidence=[]).order_by("rating__assignment__transcript")
    rows = cited.values_list("rating__assignment__transcript", "pk", "evidence")
    for transcript_id, group in groupby(list(rows), key=lambda row: row[0]):
        transcript = transcripts.select_related("configuration").get(pk=transcript_id)
        before, after = trace(transcript, *old), trace(transcript, *new)
        for _, pk, evidence in group:
            if (now := [moved(citation, before, after) for citation in evidence]) != evidence:
                answers.filter(pk=pk).update(evidence=now)


def _undoing(edits: list[Edit]) -> list[tuple[int, int, int]]:
    undone, shift = [], 0
    for start, end, replacement in edits:
        undone.append((start + shift, start + shift + len(replacement), end - start))
        shift += len(replacement) - (end - start)
    return undone


def _carried(start: int, end: int, replaced: list[tuple[int, int, int]]) -> tuple[int, int]:
    """Where a span is, once each (start, end) of `replaced` has given way to text of that length."""
    new_start, new_end, shift = start, end, 0
    for first, last, length in replaced:
        growth = length - (last - first)
        if start >= last:
            new_start = start + shift + growth
        elif start > first:
            new_start = first + shift
        if end > first:
            new_end = max(end, last) + shift + growth
        shift += growth
    return new_start, new_end
