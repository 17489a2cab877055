"""A conversation written as text, where each turn starts a line with its speaker and a colon.

Turns hold lines such as `Subject: ...` too. So each side has one label in a conversation,
and any other label is text, unless it is where a speaker should be.
"""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from studies.errors import InputError
from studies.files.column_mapping import AS_NAMED, NOT_A_SPEAKER, ColumnMapping
from studies.files.headings import fold
from studies.files.notes import add_note, quoted
from studies.files.records import Message
from studies.files.speaker_labels import find_labels, find_labels_with_asides, style_of, time_in
from studies.files.speakers import ROLE_OF, UnknownSpeaker
from studies.files.text import with_unix_newlines
from studies.files.times import NEWEST_FIRST, is_newest_first

_SIDES = ("user", "assistant")
# Such as `<b>User:`, `### User:` or `> User:`, which is as likely a quotation as a turn.
_LABEL_IN_MARKUP = re.compile(
    r"^(?:<\w{1,10}>|\x1b\[[\d;]{1,12}m|\d{1,4}[.)] |[#>*_ -]){1,12}(?P<name>\w{1,25})(?:</\w{1,10}>|[*_]{1,2})?"
    r"(?: ?[(\[][^\n()\[\]]{0,24}\d:\d\d[^\n()\[\]]{0,16}[)\]])?[:\uff1a]",
    re.MULTILINE,
)


@dataclass(frozen=True)
class _Label:
    name: str
    start: int
    end: int
    role: str | None
    # The user said what it means, so it is a speaker wherever it is.
    is_given: bool
    time: str
    style: str
    aside: str = ""


def labels_in(text: str) -> list[str]:
    """Those that may be speakers: the first two, any with a known role, and any that comes again."""
    counts = Counter(found["name"] for found in find_labels(with_unix_newlines(text)))
    opening = list(counts)[:2]
    return [
        name for name in counts.elements() if counts[name] > 1 or name in opening or fold(name) in ROLE_OF
    ]


def split_turns(text: str, where: str, notes: list[str], mapping: ColumnMapping = AS_NAMED) -> list[Message]:
    text = with_unix_newlines(text)
    labels = [
        _Label(
            found["name"],
            *found.span(),
            mapping.role(found["name"]),
            bool(given),
            time_in(found),
            style_of(found),
        )
        for found in find_labels(text)
        if (given := mapping.given_role(found["name"])) != NOT_A_SPEAKER
    ]
    if asides := _with_asides(text, labels, mapping):
        add_note(notes, "What is in brackets after a speaker's label was kept at the start of the turn.")
        labels = sorted(labels + asides, key=lambda label: label.start)
    speakers = _speakers_among(labels)
    others = sorted(set(labels) - set(speakers), key=lambda label: label.start)
    if {label.role for label in speakers}.issuperset(_SIDES):
        # Such as `9:00 Walk:` in a plan for the day, where the speakers' own labels have no times.
        styles = {"", *(label.style for label in speakers)}
        others = [label for label in others if label.style in styles or label.role]
    if stranger := _stranger(speakers, others):
        line = text.count("\n", 0, stranger.start) + 1
        place = f"{where}, line {line}"
        if stranger.role:
            raise InputError(
                f"{place}: {quoted(stranger.name)} is a second name for the {stranger.role}, or is out of "
                "place. Use one label for each speaker."
            )
        raise UnknownSpeaker(stranger.name, place)
    if not speakers:
        raise InputError(f"{where}: no line starts with a speaker, such as `User:` or `Assistant:`.")
    _check_markup(text, speakers, where, notes)
    if title := text[: speakers[0].start].strip():
        add_note(notes, f"{where}: ignored the text above the first turn: {quoted(title)}.")
    for name, count in Counter(label.name for label in others).items():
        if count > 1 or fold(name) in ROLE_OF:
            add_note(notes, f"Lines that start with {quoted(name + ':')} were read as text within a turn.")
    ends = [label.start for label in speakers[1:]] + [len(text)]
    turns = [
        {"role": str(label.role), "content": f"{label.aside} {text[label.end : end].strip()}".strip()}
        for label, end in zip(speakers, ends, strict=True)
    ]
    if speakers[0].time and is_newest_first([label.time for label in speakers]):
        add_note(notes, NEWEST_FIRST)
        turns.reverse()
    return turns


def _with_asides(text: str, plain: list[_Label], mapping: ColumnMapping) -> list[_Label]:
    """Such as `Client (crying):`, unless that side goes by another label."""
    starts, speakers = {label.start for label in plain}, _speakers_among(plain)
    names, heard = {fold(label.name) for label in speakers}, {label.role for label in speakers}
    labels = []
    for found in find_labels_with_asides(text):
        name, role, given = found["name"], mapping.role(found["name"]), mapping.given_role(found["name"])
        is_speaker = role in _SIDES and (given or fold(name) in names or role not in heard)
        if is_speaker and given != NOT_A_SPEAKER and found.start() not in starts:
            labels.append(_Label(name, *found.span(), role, bool(given), "", "", found["aside"]))
    return labels


def _check_markup(text: str, speakers: list[_Label], where: str, notes: list[str]) -> None:
    """Reading a turn as text would give one side's words to the other."""
    starts, roles = [label.start for label in speakers], {fold(label.name): label.role for label in speakers}
    for found in _LABEL_IN_MARKUP.finditer(text):
        after = bisect_right(starts, found.start())
        if fold(found["name"]) not in roles or (after and starts[after - 1] == found.start()):
            continue
        if after == 0 or (after < len(speakers) and speakers[after - 1].role == speakers[after].role):
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(
                f"{where}, line {line}: {quoted(found[0])} looks like a speaker. "
                "Remove the marks around the label, so that it starts the line."
            )
        add_note(notes, f"Lines that start with {quoted(found[0])} were read as text within a turn.")


def _speakers_among(labels: list[_Label]) -> list[_Label]:
    used = {fold(label.name): label.role for label in labels}
    chosen = {fold(label.name) for label in labels if label.is_given}
    for side in set(_SIDES) - {used[name] for name in chosen}:
        chosen.update([name for name in ROLE_OF if used.get(name) == side][:1])
    first = next((label.start for label in labels if fold(label.name) in chosen and label.role in _SIDES), 0)
    # `System:` and `Tool:` also open ordinary lines, and mistaking one would hide the rest from raters.
    chosen |= {
        fold(label.name)
        for label in labels
        if label.role not in (None, *_SIDES) and (label.start < first or label.name.islower())
    }
    return [label for label in labels if fold(label.name) in chosen]


def _stranger(speakers: list[_Label], others: list[_Label]) -> _Label | None:
    """A label that is where a speaker should be: first, or where one side would otherwise be missing."""
    if not others:
        return None
    if not {label.role for label in speakers}.issuperset(_SIDES) or others[0].start < speakers[0].start:
        return others[0]
    position = 0
    for before, after in pairwise(speakers):
        while position < len(others) and others[position].start < before.start:
            position += 1
        if before.role == after.role and position < len(others) and others[position].start < after.start:
            return others[position]
    return None
