"""Matches a pattern by backtracking, as `re` does, and counts the steps. The count is the same on any machine."""

import sys
from contextlib import contextmanager, suppress
from functools import cache
from re import _compiler, _parser

# A repeat with a high bound grows as an endless one does on short texts, so it is given this bound.
LOW_BOUND = 4
CHARACTER = {"LITERAL", "NOT_LITERAL", "ANY", "IN"}


class _TooMany(Exception):
    pass


@contextmanager
def _deep_recursion():
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(50_000)
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


@cache
def tree_of(pattern):
    text = pattern.pattern
    return _parser.parse(text if isinstance(text, str) else text.decode("latin-1"), pattern.flags)


@cache
def _leaf(kind, value, flags, repeated):
    state = _parser.State()
    state.flags = flags
    node = (kind, list(value) if kind.name == "IN" else value)
    if repeated:
        node = (_parser.MAX_REPEAT, (0, _parser.MAXREPEAT, _parser.SubPattern(state, [node])))
    return _compiler.compile(_parser.SubPattern(state, [node])).match


def leaf(node, flags, repeated=False):
    """The real engine's `match` for one character or anchor, or for a run of the character."""
    kind, value = node
    return _leaf(kind, tuple(value) if kind.name == "IN" else value, flags, repeated)


class Counter:
    """Each part of the pattern becomes a function from a place in the text to the end of the whole match, or None."""

    def __init__(self, pattern, use, bound=LOW_BOUND):
        self.use, self.bound, tree = use, bound, tree_of(pattern)
        self.first = self._sequence(tree, tree.state.flags, self._end)

    def count(self, text, most):
        """The steps, or about `most` if there are more. `spans` are then the matches."""
        self.text, self.most, self.steps, self.groups, self.spans, at = text, most, 0, {}, [], 0
        with suppress(_TooMany), _deep_recursion():
            while at <= len(text):
                if (end := self.first(at)) is not None:
                    self.spans.append((at, end))
                if self.use in ("match", "fullmatch") or (self.use == "search" and self.spans):
                    break
                at = max(at + 1, end or 0)
        return self.steps

    def _end(self, at):
        return at if self.use != "fullmatch" or at == len(self.text) else None

    def _step(self, steps=1):
        self.steps += steps
        if self.steps > self.most:
            raise _TooMany

    def _sequence(self, nodes, flags, then):
        for node in reversed(list(nodes)):
            then = self._part(node, flags, then)
        return then

    def _part(self, node, flags, then):
        kind, value = node[0].name, node[1]
        if kind in CHARACTER or kind == "AT":
            matches = leaf(node, flags)

            def one(at):
                self.steps += 1
                return then(found.end()) if (found := matches(self.text, at)) else None

            return one
        if kind == "BRANCH":
            ways = [self._sequence(way, flags, then) for way in value[1]]
            return lambda at: self._first_of(ways, at)
        if kind == "SUBPATTERN":
            return self._group(value, flags, then)
        if kind.endswith("_REPEAT"):
            return self._repeat(kind, value, flags, then)
        if kind == "ATOMIC_GROUP":
            return _atomic(self._sequence(value, flags, _same), then)
        if kind in ("ASSERT", "ASSERT_NOT"):
            inner, back = self._sequence(value[1], flags, _same), value[1].getwidth()[0] * (value[0] < 0)
            wanted = kind == "ASSERT"
            return lambda at: then(at) if (at >= back and inner(at - back) is not None) == wanted else None
        if kind == "GROUPREF":

            def again(at):
                self._step()
                same = self.groups.get(value)
                return then(at + len(same)) if same is not None and self.text.startswith(same, at) else None

            return again
        if kind == "FAILURE":
            return lambda at: None
        raise NotImplementedError(f"Teach the counter {kind}.")

    def _first_of(self, ways, at):
        self._step()
        for way in ways:
            if (end := way(at)) is not None:
                return end
        return None

    def _group(self, value, flags, then):
        number, added, removed, nodes = value

        def close(at):
            self.groups[number] = self.text[self.groups["start", number] : at]
            return then(at)

        def start(at):
            self.groups["start", number] = at
            return inner(at)

        inner = self._sequence(nodes, (flags | added) & ~removed, close if number else then)
        return start if number else inner

    def _repeat(self, kind, value, flags, then):
        least, most, nodes = value
        if most != _parser.MAXREPEAT:
            most = min(most, self.bound)
        least = min(least, self.bound)
        if kind == "POSSESSIVE_REPEAT":
            return _atomic(self._repeat("MAX_REPEAT", value, flags, _same), then)
        if kind == "MAX_REPEAT" and len(nodes) == 1 and nodes[0][0].name in CHARACTER:
            run = leaf(nodes[0], flags, repeated=True)

            def longest_first(at):
                end = run(self.text, at, at + most).end()
                self._step(end - at)
                for place in range(end, at + least - 1, -1):
                    if (whole := then(place)) is not None:
                        return whole
                return None

            return longest_first
        rounds = []

        def choose(at, done=0, last=-1):
            def more(at):
                rounds.append((done + 1, at))
                try:
                    return body(at)
                finally:
                    rounds.pop()

            ways = [more] * (done < least or (done < most and at != last)) + [then] * (done >= least)
            return self._first_of(ways if kind == "MAX_REPEAT" else ways[::-1], at)

        body = self._sequence(nodes, flags, lambda at: choose(at, *rounds[-1]))
        return choose


def _same(at):
    return at


def _atomic(inner, then):
    return lambda at: None if (end := inner(at)) is None else then(end)
