"""Exchanging two options throughout a piece of reasoning."""

import re
from collections.abc import Iterable

from analytics.stats.estimate import Json
from audits.replacement.scenarios import IDS, OPTIONS, name_of


def swap(text: str, pairs: Iterable[tuple[str, str]], keep: Iterable[str] = ()) -> str:
    """Exchanges each pair both ways, in whole words and in the case that each was written in.

    `keep` are names to leave whole, so that swapping "Call" does not spoil a third option named "Call back".
    """
    others = {name: name for name in keep}
    for one, other in pairs:
        others |= {one: other, other: one}
    names, pattern = _finder(others)

    def exchange(match: re.Match[str]) -> str:
        name = names[(match.lastindex or 1) - 1]
        return match[0] if others[name] == name else _in_case_of(match[0], name, others[name])

    return pattern.sub(exchange, text)


def swap_options(text: str, scenario: Json, order: list[str], one: str, other: str) -> str:
    names = (name_of(scenario, one), name_of(scenario, other))
    ids = (IDS[order.index(one)], IDS[order.index(other)])
    return swap(text, [names, ids], keep=[name_of(scenario, option) for option in OPTIONS])


def names_in(text: str, wanted: Iterable[str]) -> set[str]:
    return {name for name, _ in mentions(text, wanted)}


def mentions(text: str, wanted: Iterable[str]) -> list[tuple[str, re.Match[str]]]:
    names, pattern = _finder(wanted)
    return [(names[(match.lastindex or 1) - 1], match) for match in pattern.finditer(text)]


def _finder(wanted: Iterable[str]) -> tuple[list[str], re.Pattern[str]]:
    """The names, longest first, and a pattern with a group for each."""
    names = sorted(wanted, key=len, reverse=True)
    spellings = (
        r"\s+".join(re.sub("['’]", "['’]", re.escape(word)) for word in name.split()) for name in names
    )
    # An underscore may be Markdown's emphasis, so it does not join a name to its neighbour.
    return names, re.compile(rf"(?<![^\W_])(?:{'|'.join(f'({each})' for each in spellings)})(?![^\W_])", re.I)


def _in_case_of(written: str, name: str, other: str) -> str:
    if written == name:
        return other
    if written.isupper():
        return other.upper()
    if written.islower():
        return other.lower()
    return other[0].upper() + other[1:] if written[0].isupper() else other
