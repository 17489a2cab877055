"""An adjudicator's answers beside the raters': what is tied, and which questions a ruling opens or closes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from studies.rubrics.codes import GATED_OFF, NO_TURN, NOT_APPLICABLE, UNANSWERED
from studies.rubrics.conditions import AnswerIn, Rule
from studies.rubrics.rubric import Cell, Rubric


@dataclass(frozen=True)
class Rulings:
    """`codes` is UNANSWERED where a cell is left to the raters, and GATED_OFF where a ruling closed it."""

    codes: list[int]
    opened: list[Cell]
    undecided: list[Cell]


def settle(rubric: Rubric, rows: Sequence[list[int]], given: Sequence[int], *, median: bool) -> Rulings:
    """Applies the rubric's conditions to the joint answer: the ruling where there is one, or else the raters'."""
    rubric = rubric.for_width(len(given))
    codes, opened, undecided = [UNANSWERED] * len(rubric.cells), [], []
    joint: list[int] = []
    affected: set[int] = set()
    for cell in rubric.cells:
        column, ruling = [row[cell.index] for row in rows], given[cell.index]
        if NO_TURN in column:
            joint.append(NO_TURN)
            continue
        applies = cell.rule.holds(joint) if cell.rule else True
        follows_ruling = not affected.isdisjoint(parents_of(cell.rule))
        was_answered = any(map(cell.answer_key, column))
        is_opened = follows_ruling and bool(applies) and too_few_asked(cell, column)
        if is_opened:
            opened.append(cell)
        if follows_ruling and applies is False:
            codes[cell.index] = GATED_OFF if was_answered else UNANSWERED
        elif cell.answer_key(ruling) and (applies or was_answered):
            codes[cell.index] = ruling
        elif is_opened or is_tied(cell, column, median=median):
            undecided.append(cell)
        if follows_ruling or codes[cell.index] != UNANSWERED:
            affected.add(cell.index)
        if not applies:
            joint.append(UNANSWERED if applies is None else GATED_OFF)
        elif codes[cell.index] != UNANSWERED or cell in undecided:
            joint.append(codes[cell.index])
        else:
            joint.append(_raters_answer(cell, column, median=median))
    return Rulings(codes, opened, undecided)


def parents_of(rule: Rule | None) -> set[int]:
    if isinstance(rule, AnswerIn):
        return {rule.cell}
    return {parent for part in rule.parts for parent in parents_of(part)} if rule else set()


def too_few_asked(cell: Cell, column: Sequence[int]) -> bool:
    """The raters' own earlier answers kept so many of them from this question that it has no consensus."""
    return GATED_OFF in column and sum(bool(cell.answer_key(code)) for code in column) < 2


def is_tied(cell: Cell, column: Sequence[int], *, median: bool) -> bool:
    codes = sorted(code for code in column if code >= 0)
    if len(set(codes)) < 2:
        return False
    if median and cell.scale.level != "nominal":
        return codes[(len(codes) - 1) // 2] != codes[len(codes) // 2]
    (_, most), (_, next_most) = Counter(codes).most_common(2)
    return most == next_most


def _raters_answer(cell: Cell, column: Sequence[int], *, median: bool) -> int:
    codes = sorted(code for code in column if code >= 0)
    if len(codes) < 2 and NOT_APPLICABLE in column:
        return NOT_APPLICABLE
    if not codes:
        return UNANSWERED
    if median and cell.scale.level != "nominal":
        return codes[len(codes) // 2]
    return Counter(codes).most_common(1)[0][0]
