"""The order of a conversation's rows: by their numbers, or else by their times, or else as they came."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, NoReturn

from studies.advice import Advice
from studies.errors import InputError
from studies.files.cells import WHOLE_NUMBER, read_whole_number
from studies.files.notes import add_note, quoted
from studies.files.times import (
    Times,
    have_no_dates,
    is_ascending,
    may_be_durations,
    may_span_a_clock_change,
    readings_of_times,
)

TURN_HEADINGS = ("turn", "turnindex", "turnnumber", "turnno", "messageindex", "position", "order")
# These may hold something else, so they count only where they number a conversation's rows.
LIKELY_TURN_HEADINGS = (
    *("turnidx", "turnnum", "turnorder", "messagenumber", "messageno", "messageorder", "utteranceindex"),
    *("sequencenumber", "sequence", "seq", "turnid"),
)
# Seconds since 1970, or a time with its zone.
_IS_UNIVERSAL = re.compile(r"^\d{9}|(?:Z|UTC|GMT|[+-]\d\d:?\d\d)$")
_RANK = {"system": 0, "developer": 0, "user": 1}


class Place(NamedTuple):
    """What a row says of its place. None where the table has no such column."""

    where: str
    role: str
    turn: str | None
    likely_turn: str | None
    time: str | None


def order_of(rows: Sequence[Place], table: str, notes: list[str]) -> list[int]:
    """The rows' positions, first turn first."""
    if rows[0].turn is not None:
        return _by_number(rows, [row.turn or "" for row in rows], table, notes)
    likely = [(row.likely_turn or "").strip() for row in rows]
    is_distinct = len({(number, row.role) for number, row in zip(likely, rows, strict=True)}) == len(rows)
    if is_distinct and all(map(WHOLE_NUMBER.fullmatch, likely)) and (len(rows) < 2 or len(set(likely)) > 1):
        return _by_number(rows, likely, table, notes)
    if rows[0].time is not None:
        return _by_time(rows, [row.time or "" for row in rows], table, notes)
    return list(range(len(rows)))


def _by_number(rows: Sequence[Place], texts: list[str], table: str, notes: list[str]) -> list[int]:
    numbers, seen = [], set()
    for row, text in zip(rows, texts, strict=True):
        numbers.append(number := read_whole_number(text, "the turn's number", row.where))
        # Some tables number exchanges, so that a question and its reply share a number.
        if (number, row.role) in seen:
            raise InputError(f"{row.where}: this id already has a turn {number} by the {row.role}.")
        seen.add((number, row.role))
    order = sorted(range(len(rows)), key=lambda at: (numbers[at], _rank(rows[at])))
    if any(numbers[first] == numbers[second] and first > second for first, second in pairwise(order)):
        add_note(
            notes, f"{table}: where two rows share a turn's number, the user's was put before the reply."
        )
    return order


def _by_time(rows: Sequence[Place], texts: list[str], table: str, notes: list[str]) -> list[int]:
    readings = readings_of_times(texts)
    unread = [at for at, time in enumerate(readings[0]) if time is None]
    if any(map(is_ascending, readings)):
        if any(texts[at].strip() for at in unread):
            add_note(notes, f"{table}: some times cannot be read, so those rows keep the order they came in.")
        return list(range(len(rows)))
    if unread:
        _refuse(rows[unread[0]], f"the time {quoted(texts[unread[0]])} cannot be read")
    if may_be_durations(texts):
        _refuse(rows[0], "their times are small numbers, which may be durations")
    if have_no_dates(texts) and not is_ascending(readings[0][::-1]):
        _refuse(rows[0], "their times have no dates, so may be on different days")
    if not _IS_UNIVERSAL.search(texts[0]) and any(map(may_span_a_clock_change, readings)):
        _refuse(rows[0], "the clocks may have gone back that night")
    first, *others = (_sorted_by(times, rows) for times in readings)
    if any(other != first for other in others):
        _refuse(rows[0], f"dates such as {quoted(texts[0])} may have the day or the month first")
    add_note(notes, f"{table}: some rows were not in order of time, and were put in that order.")
    return first


def _sorted_by(times: Times, rows: Sequence[Place]) -> list[int]:
    """Rows that share a time may be listed either way round, so the speakers' taking turns decides."""
    places = range(len(rows))
    orders = {
        tuple(sorted(places, key=lambda at: (times[at], at))),
        tuple(sorted(places, key=lambda at: (times[at], -at))),
        tuple(sorted(places, key=lambda at: (times[at], _rank(rows[at]), at))),
    }

    def oddness(order: tuple[int, ...]) -> tuple[int, int]:
        return sum(rows[a].role == rows[b].role for a, b in pairwise(order)), _rank(rows[order[0]])

    best, *others = sorted(orders, key=oddness)
    if others and oddness(others[0]) == oddness(best):
        _refuse(rows[0], "several share a time")
    return list(best)


def _rank(row: Place) -> int:
    return _RANK.get(row.role, len(_RANK))


def _refuse(row: Place, cause: str) -> NoReturn:
    add = "Add a `turn` column or, if the rows are in the right order,"
    raise InputError(
        Advice(
            f"{row.where}: this conversation's rows are not in order of time, and {cause}.",
            f"{add} remove the column of times.",
            command=f"{add} leave out the times with --column HEADING=ignore.",
            preview=f"{add} leave out the times under Columns.",
        )
    )
