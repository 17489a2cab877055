"""Logs of calls to a chatbot. A conversation's calls may lie in several files, so they are joined at the end."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import IO, Any

from studies.files.column_mapping import AS_NAMED, ColumnMapping
from studies.files.grouping import grouped_on_disk
from studies.files.json_values import JsonObject
from studies.files.logged_turns import Turn, read_turns
from studies.files.notes import add_note
from studies.files.remarks import Remarks, Unreadable, one_model
from studies.files.sessions import Exchange, join_exchanges
from studies.files.sources import Source
from studies.files.temporary import append_pickled

# The field in which a reader passes on a `Call`, in place of a conversation.
CALL = "\0call"
_INSTRUCTIONS = ("system", "developer")
_FROM_INSIDE = (
    "Where a trace's own input or output is missing or unreadable, the model's were read. "
    "They may hold text that the user never wrote or saw."
)


@dataclass
class Call:
    """A trace, span or event. One with no messages still links the others."""

    where: str
    trace: str
    id: str
    parent: str = ""
    conversation: str = ""
    time: str = ""
    name: str = ""
    model: str = ""
    provider: str = ""
    expects_messages: bool = False
    exchange: Exchange | None = None
    # Why its messages cannot be read.
    fault: str = ""
    notes: list[str] = field(default_factory=list)

    def read(self, given: Any, returned: Any, mapping: ColumnMapping, instructions: Any = None) -> None:
        try:
            asked, replies, system = (
                read_turns(value, role, self.where, self.notes, mapping)
                for value, role in ((given, "user"), (returned, "assistant"), (instructions, "system"))
            )
        except Unreadable as reason:
            self.fault = str(reason)
            return
        # An agent may return the whole conversation.
        if said := [at for at, turn in enumerate(replies, 1) if turn.role == "user"]:
            asked, replies = replies[: said[-1]], replies[said[-1] :]
        system += [turn for turn in asked if turn.role in _INSTRUCTIONS and turn not in system]
        asked, replies = (
            [turn for turn in each if turn.role not in _INSTRUCTIONS] for each in (asked, replies)
        )
        if asked or replies:
            self.exchange = Exchange(self.trace, self.time, self.name, system, asked, replies)


class CallLog:
    def __init__(self) -> None:
        self.mapping = AS_NAMED
        self._name = ""
        self._file: IO[bytes] | None = None
        self._count = 0

    def add(self, call: Call, source: Source) -> None:
        if self._file is None:
            self._file, self._name, self.mapping = TemporaryFile(), source.name, source.mapping  # noqa: SIM115
        append_pickled(call, self._file)
        self._count += 1

    def close(self) -> None:
        if self._file:
            self._file.close()

    def conversations(self, notes: list[str]) -> Iterator[tuple[str, JsonObject]]:
        if not (file := self._file):
            return
        file.seek(0)
        traces = grouped_on_disk(
            (call.trace, call) for call in (pickle.load(file) for _ in range(self._count))
        )
        remarks, is_any_read = Remarks(), False
        for conversation, chosen in grouped_on_disk(
            each for _, trace in traces for each in _outermost(trace)
        ):
            found: list[str] = []
            try:
                fields = _conversation(chosen, found)
            except Unreadable as reason:
                remarks.skip(reason, conversation)
                continue
            remarks.add_all(found, conversation)
            for call, _ in chosen:
                for note in call.notes:
                    add_note(notes, note)
            is_any_read = True
            yield chosen[0][0].where, {"id": conversation, **fields}
        remarks.report(self._name, notes, is_any_read=is_any_read)


# A call, and the calls inside it.
_Chosen = tuple[Call, list[Call]]


def _outermost(trace: list[Call]) -> Iterator[tuple[str, _Chosen]]:
    """The calls nearest to the user that hold both sides, each under its conversation's id."""
    # Exports that overlap repeat a call, perhaps from before it had ended.
    calls = {call.id: call for call in sorted(trace, key=_is_whole)}
    above = {key: _ancestors(call, calls) for key, call in calls.items()}
    candidates = [call for call in calls.values() if call.exchange or call.fault or call.expects_messages]
    inside: dict[str, list[Call]] = {key: [] for key in calls}
    for call in candidates:
        for outer in above[call.id]:
            inside[outer.id].append(call)
    read = {c.id for c in candidates if _is_whole(c) or not any(i.exchange or i.fault for i in inside[c.id])}
    stated = {call.conversation for call in trace} - {""}
    only = stated.pop() if len(stated) == 1 else ""
    for call in calls.values():
        if call.id in read and read.isdisjoint(outer.id for outer in above[call.id]):
            call.conversation = next(filter(None, (c.conversation for c in (call, *above[call.id]))), only)
            if any(outer.fault or _asked(outer) not in (None, _asked(call)) for outer in above[call.id]):
                add_note(call.notes, _FROM_INSIDE)
            yield call.conversation or call.trace, (call, inside[call.id])


def _asked(call: Call) -> list[Turn] | None:
    return call.exchange.asked if call.exchange else None


def _is_whole(call: Call) -> bool:
    return bool(call.exchange and call.exchange.asked and call.exchange.replies)


def _ancestors(call: Call, calls: dict[str, Call]) -> list[Call]:
    found = {call.id: call}
    while (parent := calls.get(call.parent)) and parent.id not in found:
        found[parent.id] = call = parent
    return list(found.values())[1:]


def _conversation(chosen: list[_Chosen], remarks: list[str]) -> JsonObject:
    if fault := next((call.fault for call, _ in chosen if call.fault), None):
        raise Unreadable(fault)
    if not (exchanges := [call.exchange for call, _ in chosen if call.exchange]):
        raise Unreadable("the log holds no messages, only that calls were made")
    if len(exchanges) < len(chosen):
        remarks.append("Some calls were logged without their messages, so turns may be missing")
    if not chosen[0][0].conversation:
        remarks.append("With no session or conversation id, each trace is a transcript, and they may overlap")
    turns = join_exchanges(exchanges, remarks)
    # A guardrail's or a router's model is not the one that replied.
    said = set(turns)
    repliers = [c for call, inside in chosen for c in (call, *inside) if _wrote(c, call, said)]
    if any(c.exchange and _user_turns(c.exchange.asked) > _user_turns(turns) for c in repliers):
        remarks.append("The model was given more turns than the traces hold, so the start may be missing")
    return {
        "messages": [turn._asdict() for turn in turns],
        "model": one_model((call.model for call in repliers), remarks),
        "provider": " + ".join(sorted({call.provider for call in repliers if call.model} - {""})),
    }


def _wrote(call: Call, outer: Call, said: set[Turn]) -> bool:
    if not call.exchange or not outer.exchange:
        return False
    shown = [reply.content for reply in outer.exchange.replies if reply in said]
    return any(text in reply.content for text in shown for reply in call.exchange.replies)


def _user_turns(turns: list[Turn]) -> int:
    return sum(turn.role == "user" for turn in turns)
