"""However a text is stretched, a parser reads or refuses it, with work in proportion to its length."""

import os

import pytest

from studies.transcripts import markup
from tests.fuzzing.mutating import Mutant, attempt, grows_too_fast, mutants_of
from tests.fuzzing.parsers import parsers

PARSERS = parsers()
EXAMPLES = int(os.environ.get("CALIBRANT_FUZZ_EXAMPLES", 12))
BEYOND_RECURSION = 1100


@pytest.mark.parametrize("name", PARSERS)
def test_no_crash_and_no_work_that_outgrows_the_text(name):
    starts = PARSERS[name]
    for parse, mutant in mutants_of(starts, max(EXAMPLES, EXAMPLES * len(starts) // 6)):
        assert not grows_too_fast(parse, mutant), mutant
        if sum(len(piece) for _, piece in mutant.pieces) < 6:
            attempt(parse, mutant.text(BEYOND_RECURSION))


@pytest.mark.parametrize("name", PARSERS)
def test_each_parser_starts_from_a_text_that_it_reads(name):
    parse, text = PARSERS[name][0]
    assert parse(text)


def test_a_crash_and_quadratic_work_are_both_found():
    def compare_lines(text):
        return [one.startswith(other) for one in text.splitlines() for other in text.splitlines()]

    assert any(grows_too_fast(*each) for each in mutants_of([(compare_lines, b"one\ntwo\n")], 12))
    with pytest.raises(ValueError, match="invalid literal"):
        all(not grows_too_fast(*each) for each in mutants_of([(int, b"12")], 12))


def test_a_table_that_grows_both_ways_is_bounded():
    table = Mutant(b"|a\n|-\nb\n", [(6, b"b\n"), (3, b"|-"), (0, b"|a")], is_numbered=False)
    assert not grows_too_fast(lambda data: markup.turn_html(data.decode()), table)


@pytest.mark.parametrize("piece", [b"  - key: warmth\n", b"unknown1: a\n"])
def test_a_document_with_many_faults_is_refused_in_linear_work(piece):
    [(parse, text)] = PARSERS["rubric"]
    assert not grows_too_fast(parse, Mutant(text, [(len(text), piece)], is_numbered=True))
