"""Makes the texts on which a pattern is likeliest to be slow: a start, one piece many times, and an end that fails."""

import random
from functools import cache
from re import _parser
from typing import NamedTuple

from tests.fuzzing.steps import CHARACTER, LOW_BOUND, Counter, leaf, tree_of

# The first that a class takes is the likeliest to suit its neighbours too.
_ALPHABET = " a1\n.,-_*[(\"'{<A\t!/:é中"
_ENDS = ["\0", "\n\0"]
_REPEATS = 32
_MOST_STEPS = 200_000


class Pumped(NamedTuple):
    start: str
    piece: str
    end: str

    def text(self, repeats):
        return self.start + self.piece * repeats + self.end


def texts_for(pattern, seed, rounds):
    """For each endless repeat: many of its own body, and many of all that leads up to it, also as lines."""
    tree, found = tree_of(pattern), {}
    for number in range(rounds):
        draw = random.Random(f"{seed} {number}")
        for start, body in _Writer(draw, tree.state.flags, is_plain=not number).repeats_in(tree):
            for pair in [
                (start, body),
                ("", start + body),
                ("", start),
                (start, start[-1:] + body),
                ("", f"{start}{body}\n"),
            ]:
                if pair[1] and pair not in found:
                    found[pair] = Pumped(*pair, _ENDS[len(found) % 2] if number else _ENDS[0])
    return list(found.values())


def slow_text(pattern, use, seed=0, rounds=8):
    """A text on which the steps grow faster than its length, if one is found."""
    texts = texts_for(pattern, seed, rounds)
    counter = texts and Counter(pattern, use)
    for pumped in texts:
        if (long := counter.count(pumped.text(_REPEATS), _MOST_STEPS)) < _REPEATS**2 / 3:
            continue
        short, middle = (counter.count(pumped.text(_REPEATS // part), _MOST_STEPS) for part in (4, 2))
        # Doubling the text doubles what the last doubling added, or makes it four times as much.
        if long > _MOST_STEPS or long - middle > 2.6 * (middle - short) + _REPEATS:
            return pumped
    return None


@cache
def _taken_by(matches, own):
    return [each for each in dict.fromkeys(_ALPHABET + own) if matches(each)] or ["\0"]


class _Writer:
    """Writes text that a pattern matches, and notes what it had written on reaching each endless repeat."""

    def __init__(self, draw, flags, is_plain):
        self.draw, self.flags, self.is_plain, self.repeats = draw, flags, is_plain, []

    def repeats_in(self, tree):
        self._write(tree, "")
        return self.repeats

    def _write(self, nodes, text):
        for node in nodes:
            kind, value = node[0].name, node[1]
            if kind in CHARACTER:
                text += self._character(node)
            elif kind == "BRANCH":
                text = self.draw.choice([self._write(way, text) for way in value[1]])
            elif kind in ("SUBPATTERN", "ATOMIC_GROUP"):
                text = self._write(value[3] if kind == "SUBPATTERN" else value, text)
            elif kind in ("ASSERT", "ASSERT_NOT"):
                written = self._write(value[1], text)
                text = written if kind == "ASSERT" and value[0] < 0 else text
            elif kind.endswith("_REPEAT"):
                least, most, body = value
                once = self._write(body, text)[len(text) :]
                if most == _parser.MAXREPEAT:
                    self.repeats.append((text, once))
                text += once * (min(least, LOW_BOUND) or (not self.is_plain and self.draw.random() < 0.5))
        return text

    def _character(self, node):
        kind, value = node
        if kind.name == "LITERAL":
            return chr(value)
        parts = value if kind.name == "IN" else []
        codes = (
            code[0] if name.name == "RANGE" else code
            for name, code in parts
            if name.name in ("LITERAL", "RANGE")
        )
        taken = _taken_by(leaf(node, self.flags), "".join(map(chr, codes)))
        return taken[0] if self.is_plain else self.draw.choice(taken)
