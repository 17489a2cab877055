"""Rules out names cheaply. Patterns are slow and most text names nobody, so they are tried only on what is left."""

from collections.abc import Iterable, Sequence

from studies.transcripts.known_names import Name

_ASCII = bytes(range(128))
_LOWER = bytes(range(256)).lower()
# What may break a name up, and in UTF-8 all of a symbol or emoji, and all but the first byte of a letter.
_DROPPED = (
    bytes(code for code in _ASCII if chr(code).isspace()) + b"*_.-" + bytes(range(0x80, 0xC3)) + b"\xe2\xf0"
)


class QuickSearch:
    """Any text that holds a name holds its clue, once both are folded."""

    def __init__(self, names: Iterable[Name]) -> None:
        self.plain: dict[bytes, list[Name]] = {}
        self.other: list[tuple[str, Name]] = []
        for name in sorted(names, key=lambda name: len(name.key)):
            clue = _fold(name.spelling)
            if clue.isascii():
                # The search for "gpt" serves "chatgpt" too.
                self.plain.setdefault(next((each for each in self.plain if each in clue), clue), []).append(
                    name
                )
            else:
                self.other.append((_beyond_ascii(name.key), name))

    def candidates(self, texts: Sequence[str]) -> list[tuple[int, Name]]:
        """Each name that a text may hold, with that text's index."""
        folded = list(map(_fold, texts))
        whole = b"\n".join(folded)
        found = [
            (at, name)
            for clue in filter(whole.__contains__, self.plain)
            for at, text in enumerate(folded)
            if clue in text
            for name in self.plain[clue]
        ]
        if not whole.isascii():
            for at, text in enumerate(folded):
                if not text.isascii():
                    rest = _beyond_ascii(texts[at])
                    found += [(at, name) for clue, name in self.other if clue in rest]
        return found


def _fold(text: str) -> bytes:
    return text.encode("utf-8", "ignore").translate(_LOWER, _DROPPED)


def _beyond_ascii(text: str) -> str:
    return text.encode("utf-8", "ignore").translate(None, _ASCII).decode().casefold()
