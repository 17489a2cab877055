"""Matching what people type to what is meant, whatever its case and spacing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Generic, TypeVar

T = TypeVar("T")

# Folded, and in order of preference: a bare `id` beside `conversation_id` numbers the rows.
ID_HEADINGS = (
    *("transcriptid", "conversationid", "convid", "dialogueid", "dialogid", "chatid", "sessionid"),
    *("transcript", "id", "sampleid", "conversation"),
)
# The vowel signs and other marks of Indic and other scripts, which are part of a word though `\w` omits them.
MARKS = "".join(
    chr(code)
    for code in (*range(0x370, 0x2000), *range(0xA800, 0xAC00))
    if unicodedata.category(chr(code))[0] == "M"
)
_NOT_IN_A_WORD = re.compile(rf"[^\w@{MARKS}]|_")


@lru_cache(maxsize=4096)
def fold(heading: str) -> str:
    """`Conversation ID`, `conversation_id` and `conversationId` all become `conversationid`."""
    return _NOT_IN_A_WORD.sub("", unicodedata.normalize("NFKC", heading).casefold())


class Lookup(Generic[T]):
    """Finds a thing by its exact name, or else by a looser spelling that fits nothing else."""

    def __init__(
        self, keys: dict[str, T], labels: Iterable[tuple[str, T]] = (), loosen: Callable[[str], str] = fold
    ) -> None:
        self._exact = keys
        self._loosen = loosen
        self._loose = self._index(labels) | self._index(keys.items())

    def matches(self, text: str) -> list[T]:
        if (name := text.strip()) in self._exact:
            return [self._exact[name]]
        return self._loose.get(self._loosen(name), [])

    def _index(self, names: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
        index: dict[str, list[T]] = defaultdict(list)
        for name, thing in names:
            if (loose := self._loosen(name)) and thing not in index[loose]:
                index[loose].append(thing)
        return index
