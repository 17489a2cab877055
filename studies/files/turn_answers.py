"""Answers on single turns: which turn a row means, and whether the transcript has it."""

from studies.errors import InputError
from studies.files.cells import WHOLE_NUMBER, read_whole_number
from studies.files.notes import add_note, quoted
from studies.files.records import AnswerRecord
from studies.files.tables import Table, cell_at
from studies.rubrics.cells import Cell, key_at
from studies.rubrics.definition import NOT_APPLICABLE_KEY
from studies.rubrics.rubric import Rubric

_HEADINGS = ("turn", "turnnumber", "turnno", "turnindex")
_NUMBERING = (
    "Turns are numbered as raters see them: from 1, counting both speakers and no system message. "
    "In a file that has a turn 0, each number is read as one higher."
)


class TurnColumn:
    def __init__(self, table: Table, rubric: Rubric, notes: list[str]) -> None:
        self.at, self.shift = table.take(*_HEADINGS) if rubric.has_turns else None, 0
        if self.at is None:
            return
        rows = list(table.rows)
        table.rows = iter(rows)
        texts = {self.text(cells) for _, cells in rows}
        if any(WHOLE_NUMBER.fullmatch(text) and float(text) == 0 for text in texts):
            self.shift = 1
            add_note(
                notes, f"{table.name}: its turns start at 0, so 0 was read as turn 1, 1 as 2, and so on."
            )

    def text(self, cells: list[str]) -> str:
        return cell_at(cells, self.at).strip()

    def key(self, cell: Cell, cells: list[str], where: str) -> str:
        """From a cell of the flat rubric to the key of the one that this row answers."""
        if not cell.item.per_turn:
            return cell.key
        if not (text := self.text(cells)):
            raise InputError(
                f"{where}: {quoted(cell.key)} is asked on each of the {cell.item.per_turn}'s turns, "
                f"and needs the turn's number in a `turn` column. {_NUMBERING}"
            )
        return key_at(cell.name, read_whole_number(text, "the turn's number", where) + self.shift)


def fit_to_turns(record: AnswerRecord, rubric: Rubric) -> None:
    """`rubric` is for the record's transcript. N/A on the other speaker's turn is no answer, and is dropped."""
    flat, turns = rubric.flat, max((cell.turn or 0 for cell in rubric.cells[-1:]), default=0)
    for key, answer in list(record.answers.items()):
        if key in rubric.cell and answer in rubric.cell[key].choices:
            continue
        name, _, turn = key.rpartition("@")
        place = f"{record.where}, transcript {quoted(record.transcript)}"
        if key in rubric.cell:
            raise InputError(f"{place}: N/A is not allowed for {quoted(name)}, and turn {turn} has it.")
        if not 1 <= int(turn) <= turns:
            raise InputError(f"{place}: there is no turn {turn}, as it has {turns}. {_NUMBERING}")
        if answer != NOT_APPLICABLE_KEY:
            raise InputError(
                f"{place}: {quoted(name)} is asked of the {flat.cell[name].item.per_turn}, "
                f"and turn {turn} is not theirs. {_NUMBERING}"
            )
        del record.answers[key]
