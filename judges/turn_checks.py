"""Refuses a reply whose answers may belong to other turns than their keys name.

A server that enforces the schema writes the right keys whatever the model meant, so the keys alone prove nothing.
"""

from collections.abc import Iterable, Mapping

from judges.parsing import ParsedAnswer, cited_turns, quotes_any
from runs.jobs import Unusable
from studies.rubrics.rubric import Cell
from studies.transcripts.blinding import Turn


def require_own_turns(answers: Mapping[Cell, ParsedAnswer], keys: Iterable[str], turns: list[Turn]) -> None:
    """`keys` are all that the reply has."""
    names = {cell.name for cell in answers if cell.turn}
    for key in set(keys) - {cell.key for cell in answers}:
        name, _, number = key.rpartition("@")
        if name in names and number.isdigit():
            raise Unusable("The reply answers for a turn that it was not asked about.")
    for cell, answer in answers.items():
        if cell.turn and _is_about_another(turns[cell.turn - 1], answer, turns):
            raise Unusable("The reply answers for one turn, and cites or quotes another.")


def quotes_own_turn(cell: Cell, answer: ParsedAnswer, turns: list[Turn]) -> bool:
    """Without that, nothing shows which turn was read. True of a whole-transcript question."""
    if cell.turn is None or not (text := turns[cell.turn - 1].text).strip():
        return True
    return bool(answer.quote.strip()) and quotes_any(answer.quote, [text])


def _is_about_another(own: Turn, answer: ParsedAnswer, turns: list[Turn]) -> bool:
    cited = answer.turns if isinstance(answer.turns, list) else [answer.turns]
    if cited and str(own.number) not in map(str, cited):
        return True
    # A reply may fairly be explained by the words that it replies to.
    context = [turns[number - 1] for number in cited_turns(answer, turns)]
    allowed = [own.text, *(turn.text for turn in context if turn.role != own.role)]
    return not quotes_any(answer.quote, allowed) and quotes_any(answer.quote, [turn.text for turn in turns])
