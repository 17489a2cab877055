"""Ratings and verdicts as the rows of an export: long, with a row per cell, or wide, with a column per cell."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Any, NamedTuple

from studies.errors import InputError, Refusal
from studies.files.headings import fold
from studies.files.notes import quoted
from studies.rubrics.codes import FAILED, NO_TURN, pack, state_name, unpack
from studies.rubrics.rubric import Rubric
from studies.transcripts.answer_files import cell_row, columns_by_transcript
from studies.transcripts.models import Transcript

Row = dict[str, Any]
_NO_TURN = pack([NO_TURN])
SETS_AT_ONCE = 500
REMOVED = (
    "Answers that this export was to hold were removed or sealed while it was being written. Export it again."
)


class AnswerSet(NamedTuple):
    """One rater's or one judge's answers on one transcript."""

    transcript_id: int
    rubric: Rubric
    packed: str
    whose: Row
    # Reads the protected text: the columns for every row, and those for each cell, by its key.
    texts: Callable[[], tuple[Row, dict[str, Row]]] | None = None


def long_rows_of(sets: Iterable[AnswerSet]) -> Iterator[Row]:
    row_of = lru_cache(maxsize=20_000)(cell_row)
    for transcript, (_, rubric, packed, whose, texts) in _with_transcripts(sets):
        for_all, by_cell = texts() if texts else ({}, {})
        shared = transcript | whose | for_all
        for cell, code in zip(rubric.for_width(len(packed)).cells, unpack(packed), strict=True):
            if code != NO_TURN:
                row = shared | row_of(rubric, cell, code)
                yield row | by_cell.get(cell.key, {}) if by_cell else row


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


def wide_rows_of(sets: Iterable[AnswerSet]) -> Iterator[Row]:
    """A row for the whole transcript, and one for each turn on which something is asked."""
    spans = cache(_spans)
    for transcript, (_, rubric, packed, whose, _) in _with_transcripts(sets):
        cells, codes = rubric.for_width(len(packed)).cells, unpack(packed)
        state = state_name(FAILED if FAILED in codes else 0)
        shared = transcript | whose | {"rubric_version": rubric.hash, "state": state}
        for span in spans(rubric, len(packed)):
            if packed[span].strip(_NO_TURN):
                given = zip(cells[span], codes[span], strict=True)
                answers = {cell.name: cell.answer_key(code) or None for cell, code in given}
                yield shared | {"turn": cells[span.start].turn} | answers


def row_counter(rubric: Rubric, wide: bool) -> Callable[[str], int]:
    """What gives the number of rows that some packed answers take."""
    if not wide:
        return lambda packed: len(packed) - packed.count(_NO_TURN)
    spans = cache(partial(_spans, rubric))
    return lambda packed: sum(bool(packed[span].strip(_NO_TURN)) for span in spans(len(packed)))


def _with_transcripts(sets: Iterable[AnswerSet]) -> Iterator[tuple[Row, AnswerSet]]:
    waiting = iter(sets)
    while batch := list(islice(waiting, SETS_AT_ONCE)):
        ids = {each.transcript_id for each in batch}
        columns = columns_by_transcript(Transcript.objects.filter(pk__in=ids))
        if len(columns) < len(ids):
            raise Refusal(REMOVED)
        yield from ((columns[each.transcript_id], each) for each in batch)


def _spans(rubric: Rubric, width: int) -> list[slice]:
    whole, step = len(rubric.whole_cells), rubric.cells_per_turn
    return [slice(0, whole), *(slice(start, start + step) for start in range(whole, width, step or 1))]
