"""From answers to the turns at which each of a rubric's events happens."""

from dataclasses import dataclass

import numpy as np

from analytics.stats.estimate import Integers, Mask
from studies.rubrics.codes import FAILED, NO_TURN, UNANSWERED, Codes
from studies.rubrics.definition import Event
from studies.rubrics.rubric import Rubric


@dataclass(frozen=True, eq=False)
class Occurrences:
    """A row for each reading, which is one rater's or one judge's answers on one transcript."""

    happens: Mask  # readings x turns
    spoken: Mask  # readings x turns: those of the event's speaker
    is_known: Mask  # no answer that it needs is missing


@dataclass(frozen=True, eq=False)
class Waits:
    """An entry for each reading. Everything is counted in the assistant's replies."""

    available: Integers  # after the start, and 0 where there is no start or an answer is missing
    time: Integers  # to the first event or, with none, to the conversation's end
    observed: Mask
    before_start: Mask


def occurrences(rubric: Rubric, event: Event, codes: Codes) -> Occurrences:
    """From readings x cells. With a per-domain item, it happens if it does in any domain."""
    whole, block = len(rubric.whole_cells), rubric.cells_per_turn
    turns = codes[:, whole:].reshape(len(codes), (codes.shape[1] - whole) // block, block)
    answers = rubric.answers_for(event)
    cells = [cell for key in answers for cell in rubric.flat.cells_of[key]]
    given = turns[:, :, [cell.index - whole for cell in cells]]
    matches = [
        np.isin(given[:, :, at], [cell.choices[key] for key in answers[cell.item.key]])
        for at, cell in enumerate(cells)
    ]
    missing = (given == UNANSWERED).any(axis=(1, 2)) | (codes == FAILED).any(axis=1)
    return Occurrences(np.any(matches, axis=0), given[:, :, 0] != NO_TURN, ~missing)


def waits(start: Occurrences | None, end: Occurrences) -> Waits:
    """With no `start`, from the beginning of the conversation."""
    started = start.happens.cumsum(axis=1) > 0 if start else np.ones_like(end.spoken)
    is_known = end.is_known & start.is_known if start else end.is_known
    replies, ended = end.spoken & started, end.happens & started
    waiting = ended.cumsum(axis=1) - ended == 0
    return Waits(
        available=replies.sum(axis=1) * is_known,
        time=(replies & waiting).sum(axis=1),
        observed=np.asarray(ended.any(axis=1)),
        before_start=np.asarray((end.happens & ~started).any(axis=1)),
    )


def by_reply(event: Occurrences, replies: int) -> Mask:
    """Readings x replies: whether it happens in the first, the second and so on."""
    rows, turns = np.nonzero(event.happens)
    places = event.spoken.cumsum(axis=1)[rows, turns] - 1
    found = np.zeros((len(event.happens), replies), dtype=bool)
    found[rows[places < replies], places[places < replies]] = True
    return found


def by_half(event: Occurrences) -> Integers:
    """Readings x 3: events in the first half of the replies, in the second, and the replies in each.

    Each conversation is set against itself, so the long ones do not stand for what is late.
    """
    place, count = event.spoken.cumsum(axis=1), event.spoken.sum(axis=1)[:, None]
    half = count // 2
    early, late = (event.happens & each for each in (place <= half, place > count - half))
    return np.column_stack([early.sum(axis=1), late.sum(axis=1), half])
