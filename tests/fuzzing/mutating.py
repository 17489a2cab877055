"""Texts that can be made any length by repeating parts of a real one, and a measure of the work that each takes."""

import cProfile
import random
import re
from contextlib import suppress
from typing import NamedTuple

from runs.jobs import Unusable
from studies.errors import InputError
from tests.fuzzing.finding import PACKAGES, ROOT

_PIECES = [
    each.encode() for each in [*" \n\t,;:|*_`>#-\\\"'[]{}(<0a\0é", '{"a":', "\r\n", "- ", "\\ud800", "1e9"]
]
_OURS = tuple(str(ROOT / folder) for folder in [*PACKAGES, "tests"])
_BOUNDARY = re.compile(rb"^|$|\b|[,{\[|]", re.MULTILINE)
_NUMBER = re.compile(rb"\d+")


class Mutant(NamedTuple):
    seed: bytes
    # Where each goes, from the last to the first.
    pieces: list[tuple[int, bytes]]
    # Whether each copy has a number of its own, so that it is no duplicate.
    is_numbered: bool

    def text(self, repeats):
        text = self.seed
        for at, piece in self.pieces:
            copies = (
                _NUMBER.sub(b"%d" % (1000 + n), piece) if self.is_numbered else piece for n in range(repeats)
            )
            text = text[:at] + b"".join(copies) + text[at:]
        return text


def mutants_of(starts, count, seed=0):
    """Pairs of a parser and a mutant. Up to three parts grow together, since work may be their product."""
    draw = random.Random(seed)
    for number in range(count):
        parse, text = starts[number % len(starts)]
        places = sorted({found.start() for found in _BOUNDARY.finditer(text)})
        lines = [0, *(found.end() for found in re.finditer(b"\n", text)), len(text)]
        pieces = []
        for _ in range(draw.choice([1, 1, 2, 3])):
            cuts = draw.choice([places, places, lines])
            first = draw.randrange(len(cuts) - 1)
            at, end = cuts[first], cuts[min(first + draw.choice([1, 1, 2, 3, 6]), len(cuts) - 1)]
            pieces.append((at, draw.choice(_PIECES) if draw.random() < 0.3 else text[at:end][:300]))
        yield parse, Mutant(text, sorted(pieces, reverse=True), draw.random() < 0.5)


def attempt(parse, text):
    """Refusing is fine. Any other error is a crash."""
    with suppress(InputError, Unusable):
        parse(text)


def calls_of(parse, text):
    """The calls that our own code makes. What happens inside a library is for the benchmark to time."""
    with cProfile.Profile() as profile:
        attempt(parse, text)
    ours = (entry for entry in profile.getstats() if getattr(entry.code, "co_filename", "").startswith(_OURS))
    return sum(called.callcount for entry in ours for called in entry.calls or [])


def grows_too_fast(parse, mutant):
    """A cost that only steps up at some length, or that a cache pays once, does not show at every scale."""
    attempt(parse, mutant.text(1))
    for repeats in (4, 16, 64):
        short, middle, long = (calls_of(parse, mutant.text(repeats * times)) for times in (1, 2, 4))
        if long - middle <= 2.1 * max(middle - short, 0) + repeats:
            return False
    return long - middle > 2.6 * (middle - short)
