"""An item with several options is one question of tick boxes, and a yes-or-no cell for each option."""

from collections.abc import Iterable, Sequence

from django.http import QueryDict

from studies.rubrics.multiple import TICKED, UNTICKED
from studies.rubrics.rubric import Cell


def item_key(cell: Cell) -> str:
    """The item as its author wrote it, without the option."""
    return cell.item.key.partition("@")[0]


def by_question(cells: Iterable[Cell]) -> list[list[Cell]]:
    questions: dict[tuple[object, ...], list[Cell]] = {}
    for cell in cells:
        questions.setdefault((item_key(cell), cell.domain and cell.domain.key, cell.turn), []).append(cell)
    return list(questions.values())


def posted_answers(form: QueryDict) -> dict[str, str]:
    """A browser sends nothing for an empty box, so the form lists each question's cells under `ticks:`."""
    answers = {name[2:]: values[-1] for name, values in form.lists() if name.startswith("q:")}
    for name, keys in form.lists():
        if name.startswith("ticks:"):
            ticked = [key for key in keys if key in answers]
            answers |= _ticks(keys, ticked, form.getlist(name.replace("ticks:", "all:", 1)))
    return answers


def _ticks(keys: Sequence[str], ticked: Sequence[str], for_all: Sequence[str]) -> dict[str, str]:
    if ticked and not for_all:
        return {key: TICKED if key in ticked else UNTICKED for key in keys}
    # "None of these" beside a tick is no answer, and neither is nothing at all.
    return dict.fromkeys(keys, for_all[0] if len(for_all) == 1 and not ticked else "")
