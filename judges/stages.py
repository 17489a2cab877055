"""Which questions a judge is asked next: all that are known to apply, so gating items come before what they gate."""

from collections.abc import Sequence

from studies.rubrics.rubric import Cell, Rubric
from studies.transcripts.blinding import Turn

# With the allowances below, the reply to this many fits a 16,384-token output limit.
MOST_CELLS = 80
TOKENS_A_CELL = 150
_TOKENS_TO_THINK = 4000
# How much more a judge with no limit of its own may be given, if its reasoning needs it.
MORE_TOKENS = 50_000


def rubric_over(rubric: Rubric, turns: Sequence[Turn]) -> Rubric:
    return rubric.for_turns([turn.role for turn in turns]) if rubric.has_turns else rubric


def next_cells(rubric: Rubric, codes: Sequence[int], most: int | None = None) -> tuple[Cell, ...]:
    cells, most = rubric.gaps(codes), most or MOST_CELLS
    if len(cells) > most:
        gates = gating_items(rubric)
        cells.sort(key=lambda cell: cell.item.key not in gates)
    return tuple(cells[:most])


def gating_items(rubric: Rubric) -> set[str | None]:
    return {test.item for item in rubric.items.values() if item.when for test in item.when.tests()}


def settled_for(rubric: Rubric, cells: Sequence[Cell], settled: dict[str, str]) -> dict[str, str]:
    """A condition reads no other turn, so the answers on turns that are not asked about are left out."""
    turns = {None, *(cell.turn for cell in cells)}
    return {key: answer for key, answer in settled.items() if rubric.cell[key].turn in turns}


def reply_allowance(cells: Sequence[Cell]) -> int:
    return _TOKENS_TO_THINK + TOKENS_A_CELL * len(cells)
