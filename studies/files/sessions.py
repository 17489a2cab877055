"""Joining a session's calls into one conversation, whether each repeats all, some or none of the history."""

from itertools import pairwise
from typing import NamedTuple

from studies.files.logged_turns import Turn
from studies.files.remarks import Unreadable
from studies.files.times import have_no_dates, readings_of_times

_NO_ORDER = "the times of the calls do not tell their order"


class Exchange(NamedTuple):
    trace: str
    time: str
    name: str
    instructions: list[Turn]
    asked: list[Turn]
    replies: list[Turn]


class _Line(NamedTuple):
    """The conversation after a call, and the calls that led to it."""

    turns: list[Turn]
    exchanges: list[Exchange]


def join_exchanges(exchanges: list[Exchange], remarks: list[str]) -> list[Turn]:
    ordered, has_ties = _in_order(exchanges)
    # The first call may start with a greeting.
    if _has_history(ordered[0].asked[1:]) or any(_has_history(each.asked) for each in ordered[1:]):
        line = _longest_line(ordered, remarks)
    elif has_ties:
        raise Unreadable(_NO_ORDER)
    else:
        line = _one_after_another(ordered, remarks)
    last = line.exchanges[-1]
    if any(each.instructions != last.instructions for each in line.exchanges):
        remarks.append(
            "The system prompt changed between calls. The last is kept; check that all are the chat's"
        )
    if len({each.name for each in line.exchanges}) > 1:
        remarks.append("Traces with different names were joined. Check that all are the chat's")
    roles = [turn.role for turn in line.turns]
    if ("user", "user") in pairwise([*roles, "user"]):
        remarks.append("No reply was logged to a turn of the user's")
    if any(not each.asked for each in line.exchanges):
        remarks.append("A reply was logged without what it answers")
    logged = {reply for each in exchanges for reply in each.replies}
    if _has_history(opening := line.exchanges[0].asked[1:]) and logged.isdisjoint(opening):
        remarks.append(
            "The first call already holds earlier turns. Check that they are not a prompt's examples"
        )
    return last.instructions + line.turns


def _in_order(exchanges: list[Exchange]) -> tuple[list[Exchange], bool]:
    """Also whether two of them have one time, as after a spreadsheet has dropped the seconds."""
    if len(exchanges) == 1:
        return exchanges, False
    texts = [each.time for each in exchanges]
    readings = [[time or 0 for time in times] for times in readings_of_times(texts) if None not in times]
    orders = {
        tuple(at for *_, at in sorted((times[at], len(each.asked), at) for at, each in enumerate(exchanges)))
        for times in readings
    }
    if len(orders) != 1 or have_no_dates(texts):
        raise Unreadable(_NO_ORDER)
    return [exchanges[at] for at in orders.pop()], len(set(readings[0])) < len(exchanges)


def _has_history(asked: list[Turn]) -> bool:
    return ("assistant", "user") in pairwise(turn.role for turn in asked)


def _overlap(turns: list[Turn], asked: list[Turn]) -> int:
    """How many of the turns that a call was given are the last ones of the conversation."""
    if not turns or turns[-1] not in asked:
        return 0
    sizes = range(min(len(turns), len(asked)), 0, -1)
    return next((n for n in sizes if asked[n - 1] == turns[-1] and asked[:n] == turns[-n:]), 0)


def _continued(line: _Line, exchange: Exchange) -> _Line:
    new = exchange.asked[_overlap(line.turns, exchange.asked) :]
    return _Line(line.turns + new + exchange.replies, [*line.exchanges, exchange])


def _one_after_another(exchanges: list[Exchange], remarks: list[str]) -> _Line:
    line = _continued(_Line([], []), exchanges[0])
    for before, exchange in pairwise(exchanges):
        if not _overlap(line.turns, exchange.asked):
            if exchange.trace == before.trace:
                raise Unreadable("a trace has several calls, and nothing says which reply the user saw")
            if exchange.asked == before.asked:
                remarks.append(
                    "One message was answered twice in a row. Both are kept, though one may be a retry"
                )
        line = _continued(line, exchange)
    return line


def _longest_line(exchanges: list[Exchange], remarks: list[str]) -> _Line:
    lines = [_Line([], [])]
    for exchange in exchanges:
        size, at = max((_overlap(line.turns, exchange.asked), at) for at, line in enumerate(lines))
        lines.append(_continued(lines[at if size else 0], exchange))
    # A guardrail may be given the same history as the chatbot, but under other instructions.
    best = max(reversed(lines), key=lambda line: (len(line.turns), _keeps_instructions(line)))
    said = set(best.turns)
    others = [each for each in exchanges if not said.issuperset(each.asked + each.replies)]
    if any(not said.issuperset(each.asked) for each in others):
        remarks.append(
            "Kept the longest chain of calls, and left out messages that it does not repeat. "
            "They may be edits, prompts to a helper model, or another chat"
        )
    elif others:
        remarks.append(
            "Left out other replies to the same message, such as a regenerated one or a guardrail's"
        )
    return best


def _keeps_instructions(line: _Line) -> bool:
    return len(line.exchanges) > 1 and line.exchanges[-1].instructions == line.exchanges[-2].instructions
