"""No regular expression in the source takes steps that grow faster than its text."""

import random
import re

import pytest

from tests.fuzzing.finding import EXCUSED, every_pattern, patterns_in
from tests.fuzzing.pumping import slow_text, texts_for
from tests.fuzzing.steps import Counter


@pytest.fixture(scope="module")
def patterns():
    return every_pattern()


def test_every_pattern_is_linear(patterns):
    """To mend one: bound the repeat, make it possessive, or put a lookbehind before a repeat that opens a search."""
    assert len(patterns) > 200
    tried = [(each.place, slow_text(each.pattern, each.use)) for each in patterns if not each.is_excused]
    assert [(place, text) for place, text in tried if text] == []


@pytest.mark.parametrize("place", EXCUSED)
def test_each_excuse_is_needed(patterns, place):
    assert any(slow_text(each.pattern, each.use) for each in patterns if each.place.startswith(place))


def test_the_counter_finds_what_the_real_engine_does(patterns):
    draw = random.Random(0)
    for pattern in dict.fromkeys(each.pattern for each in patterns if isinstance(each.pattern.pattern, str)):
        if texts := texts_for(pattern, 0, 2):
            counter = Counter(pattern, "search", bound=10**6)
            for _ in range(4):
                text = draw.choice(texts).text(2)[:-1] + draw.choice(texts).text(1)
                counter.count(text, 10**6)
                assert counter.spans == [found.span() for found in [pattern.search(text)] if found], (
                    pattern,
                    text,
                )


@pytest.mark.parametrize(
    ("source", "is_slow"),
    [
        (r'_A = re.compile(r"\s*\[END\]"); _A.finditer("")', True),
        (r'_A = re.compile(r"\s*\[END\]"); _A.match("")', False),
        (r'_A = re.compile(r"(?<!\s)\s*\[END\]"); _A.sub("", "")', False),
        (r'_A = [re.compile(r"(a+)+b")]; _A[0].fullmatch("")', True),
        (r'def f(x): re.search(rf"{x}\[END[^\]]*\]", "")', True),
        (r'def f(x): re.search(rf"{x}\[END[^\]]{{0,99}}\]", "")', False),
        (r'def f(): re.findall(r"^\s*x", "", re.MULTILINE)', True),
        (r'def f(): re.findall(r"^\s*x", "")', False),
        ('_A = {"a": r"\\d+x"}\ndef f(key): re.search(_A[key], "")', True),
    ],
)
def test_a_new_pattern_is_found_and_judged_by_its_use(source, is_slow):
    exec(source, namespace := {"re": re})
    *_, found = patterns_in(source, namespace, "new")
    assert bool(slow_text(found.pattern, found.use)) == is_slow
