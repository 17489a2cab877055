"""What the user says that a file's values mean: `FROM=TO`, or `NAME:FROM=TO` for one item, scale or field."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple

from studies.errors import InputError
from studies.files.headings import fold
from studies.files.notes import add_note, listed, quoted

IGNORE = "ignore"
# `*=*` says that a survey tool's codes are the rubric's keys.
AS_WRITTEN = "*"

_NUMBER = re.compile(r"[+-]?\d{1,15}([.,]\d{1,15})?(e[+-]\d\d)?")


def loosen_answer(answer: str) -> str:
    """Unlike a heading, an answer keeps its signs and points: -1 is not 1, and 1.5 is not 15."""
    text = unicodedata.normalize("NFKC", answer).casefold().replace("−", "-").replace("’", "'").strip()
    if _NUMBER.fullmatch(text):
        return str((Decimal(text.replace(",", ".")) + 0).normalize())
    return " ".join(re.sub(r"_|(?<=[^\W\d])-(?=[^\W\d])", " ", text).split())


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text.strip().casefold().replace("−", "-")))


def read_pairs(lines: Iterable[str], what: str) -> dict[str, str]:
    """`what` is the flag or the form's field that they were given in."""
    pairs: dict[str, str] = {}
    for line in lines:
        name, _, read_as = map(str.strip, line.rpartition("="))
        if not name or not read_as:
            raise InputError(f"{what} takes NAME=VALUE, not {line!r}.")
        if pairs.setdefault(name, read_as) != read_as:
            raise InputError(f"{what} maps {name!r} in two ways.")
    return pairs


class Pair(NamedTuple):
    given: str
    read_as: str
    is_general: bool

    def __str__(self) -> str:
        return f"{self.given}={self.read_as}"


class ValueMapping:
    """A value is looked up once, so that `1=5` and `5=1` swap them. Remembers where each pair was used."""

    def __init__(self, pairs: Mapping[str, str] = {}) -> None:
        self.pairs = dict(pairs)
        self._index: dict[tuple[str, str], Pair] = {}
        self._used: dict[str, dict[str, None]] = defaultdict(dict)
        for given, read_as in pairs.items():
            name, colon, value = given.partition(":")
            if AS_WRITTEN in (read_as, value.strip() if colon else given) and not (
                AS_WRITTEN == read_as == (value.strip() if colon else given)
            ):
                raise InputError(f"{quoted(f'{given}={read_as}')}: a star must be on both sides, as in *=*.")
            # The colon may be the value's own.
            for scope, text in [("", given), *[(fold(name), value)] * bool(colon)]:
                pair = Pair(given, read_as, is_general=not scope)
                if self._index.setdefault((scope, loosen_answer(text)), pair).read_as != read_as:
                    raise InputError(f"The value {quoted(given)} is mapped in two ways.")

    def find(self, text: str, *names: str) -> Pair | None:
        """The pair for the first of these names that has one, or else the general one."""
        if not self.pairs:
            return None
        keys = ((scope, loosen_answer(text)) for scope in (*map(fold, names), ""))
        return next((self._index[key] for key in keys if key in self._index), None)

    def use(self, pair: Pair, name: str) -> str:
        self._used[pair.given][name] = None
        return "" if pair.read_as == IGNORE else pair.read_as

    def read(self, text: str, name: str) -> str:
        pair = self.find(text, name) if text else None
        return self.use(pair, name) if pair else text

    def report(self, notes: list[str], names: Collection[str] = ()) -> None:
        """`names` is what may stand before a colon. A misspelt one would leave its values unmapped."""
        for given, read_as in self.pairs.items():
            pair, (name, colon, _) = quoted(f"{given}={read_as}"), given.partition(":")
            if used := self._used.get(given):
                add_note(notes, f"Applied {pair} to {listed(used)}.")
            elif colon and names and fold(name) not in map(fold, names):
                raise InputError(
                    f"{pair} fits no value in the files, and {quoted(name)} is not one of {listed(names)}."
                )
            else:
                add_note(notes, f"{pair} fits no value in the files.")
