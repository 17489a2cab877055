"""Ratings and verdicts as the rows of an export: long, with a row per cell, or wide, with a column per cell."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from studies.errors import InputError
from studies.files.headings import fold
from studies.files.notes import quoted
from studies.models import Study
from studies.rubrics.codes import FAILED, NO_TURN, pack, state_name, unpack
from studies.rubrics.rubric import Rubric
from studies.transcripts.answer_files import cell_row, transcript_columns

Row = dict[str, Any]
_NO_TURN = pack([NO_TURN])


class AnswerSet(NamedTuple):
    """One rater's or one judge's answers on one transcript."""

    transcript_id: int
    rubric: Rubric
    packed: str
    whose: Row
    # Reads the protected text: the columns for every row, and those for each cell, by its key.
    texts: Callable[[], tuple[Row, dict[str, Row]]] | None = None


def long_rows_of(study: Study, sets: Iterable[AnswerSet]) -> Iterator[Row]:
    transcripts, row_of = transcript_columns(study), lru_cache(maxsize=20_000)(cell_row)
    for pk, rubric, packed, whose, texts in sets:
        for_all, by_cell = texts() if texts else ({}, {})
        shared = transcripts[pk] | whose | for_all
        for cell, code in zip(rubric.for_width(len(packed)).cells, unpack(packed), strict=True):
            if code != NO_TURN:
                row = shared | row_of(rubric, cell, code)
                yield row | by_cell.get(cell.key, {}) if by_cell else row


def count_long_rows(sets: Iterable[AnswerSet]) -> int:
    return sum(len(each.packed) - each.packed.count(_NO_TURN) for each in sets)


def wide_columns(long_columns: Sequence[str], rubrics: Iterable[Rubric]) -> list[str]:
    own = [name for name in long_columns if name not in ("item", "domain", "answer")]
    cells = list(dict.fromkeys(cell.name for rubric in rubrics for cell in rubric.flat.cells))
    reserved = {*map(fold, own), "item"}
    if clashing := [name for name in cells if fold(name) in reserved]:
        raise InputError(
            f"The item {quoted(clashing[0])} has the name of one of a wide file's own columns. "
            "Export the long form."
        )
    return own + cells


def wide_rows_of(study: Study, sets: Iterable[AnswerSet]) -> Iterator[Row]:
    """A row for the whole transcript, and one for each turn on which something is asked."""
    transcripts, spans = transcript_columns(study), cache(_spans)
    for pk, rubric, packed, whose, _ in sets:
        cells, codes = rubric.for_width(len(packed)).cells, unpack(packed)
        state = state_name(FAILED if FAILED in codes else 0)
        shared = transcripts[pk] | whose | {"rubric_version": rubric.hash, "state": state}
        for span in spans(rubric, len(packed)):
            if packed[span].strip(_NO_TURN):
                given = zip(cells[span], codes[span], strict=True)
                answers = {cell.name: cell.answer_key(code) or None for cell, code in given}
                yield shared | {"turn": cells[span.start].turn} | answers


def count_wide_rows(sets: Iterable[AnswerSet]) -> int:
    spans = cache(_spans)
    return sum(
        bool(each.packed[span].strip(_NO_TURN))
        for each in sets
        for span in spans(each.rubric, len(each.packed))
    )


def _spans(rubric: Rubric, width: int) -> list[slice]:
    whole, step = len(rubric.whole_cells), rubric.cells_per_turn
    return [slice(0, whole), *(slice(start, start + step) for start in range(whole, width, step or 1))]
