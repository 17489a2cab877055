"""From answers to the turns at which each of a rubric's events happens."""

from dataclasses import dataclass

import numpy as np

from analytics.stats.estimate import Integers, Mask
from studies.rubrics.codes import FAILED, NO_TURN, UNANSWERED, Codes
from studies.rubrics.definition import Event
from studies.rubrics.rubric import Cell, Rubric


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


def event_codes(rubric: Rubric, event: Event, codes: Codes) -> Codes:
    """From ... x cells to ... x turns: 1 where it happens, 0 where it does not, UNANSWERED or NO_TURN.

    With a per-domain item, it happens if it does in any domain.
    """
    answers = rubric.answers_for(event)
    cells = [cell for key in answers for cell in rubric.flat.cells_of[key]]
    given = np.array([_on_each_turn(rubric, cell, codes) for cell in cells])
    matches = [
        np.isin(own, [cell.choices[key] for key in answers[cell.item.key]])
        for own, cell in zip(given, cells, strict=True)
    ]
    states = [given[0] == NO_TURN, np.isin(given, [UNANSWERED, FAILED]).any(axis=0)]
    return np.select(states, [NO_TURN, UNANSWERED], np.any(matches, axis=0)).astype(np.int8)


def occurrences(rubric: Rubric, event: Event, codes: Codes) -> Occurrences:
    """From readings x cells."""
    found = event_codes(rubric, event, codes)
    missing = (found == UNANSWERED).any(axis=1) | (codes == FAILED).any(axis=1)
    return Occurrences(found == 1, found != NO_TURN, ~missing)


def in_replies(rubric: Rubric, event: Event, codes: Codes) -> Occurrences:
    """All that the assistant says before the user speaks again is one reply, which stands at its first turn.

    Otherwise a chatbot that calls a tool, or sends two messages, would seem slower than one that does not.
    """
    found = occurrences(rubric, event, codes)
    if rubric.items[next(iter(rubric.answers_for(event)))].per_turn == "user":
        return found
    users = [cell for cell in rubric.flat.cells if cell.item.per_turn == "user"]
    # With no item of the user's, the answers cannot tell their turns from a tool's.
    is_users = _on_each_turn(rubric, users[0], codes) != NO_TURN if users else ~found.spoken
    replied_to = np.maximum.accumulate(np.where(found.spoken, is_users.cumsum(axis=1), -1), axis=1)
    opens = np.diff(replied_to, axis=1, prepend=-1) > 0
    opening = np.maximum.accumulate(np.where(opens, np.arange(opens.shape[1]), 0), axis=1)
    happens, (rows, turns) = np.zeros_like(opens), np.nonzero(found.happens)
    happens[rows, opening[rows, turns]] = True
    return Occurrences(happens, opens, found.is_known)


def _on_each_turn(rubric: Rubric, flat: Cell, codes: Codes) -> Codes:
    return codes[..., flat.index :: rubric.cells_per_turn]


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
