"""The rubric as a form."""

import json
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language, gettext

from annotate.ticks import by_question, item_key
from studies.rubrics.codes import GATED_OFF, NOT_APPLICABLE, UNANSWERED
from studies.rubrics.definition import NOT_APPLICABLE_KEY, Item
from studies.rubrics.multiple import TICKED, UNTICKED
from studies.rubrics.rubric import Cell, Rubric

# Text from a rubric is escaped, so it cannot hold these quotation marks.
_MARKABLE = re.compile(r' id="(q\d+(?:[oa]-?\d+)?)"')
_rendering = threading.Lock()
# For options past the digits: the letters that are no other shortcut.
_LETTERS = "abdehilmopqrsuvwyz"


@dataclass(frozen=True)
class Choice:
    code: int
    key: str
    title: str
    shortcut: str
    anchor: str


@dataclass(frozen=True)
class Question:
    """Each input comes with the cell that it answers, or None if it answers for every tick box."""

    cell: Cell
    item: Item
    inputs: list[tuple[Cell | None, Choice]]

    @property
    def rule(self) -> str:
        return json.dumps(self.cell.rule and self.cell.rule.as_json())


def choices_of(cell: Cell) -> list[Choice]:
    keys = cell.scale.keys
    # On a scale of digits, the key to press is the answer itself.
    shortcuts = keys if all(re.fullmatch("[0-9]", key) for key in keys) else _shortcuts("1234567890", keys)
    choices = [
        Choice(code, option.key, option.title, shortcuts[code], cell.item.anchors.get(option.key, ""))
        for code, option in enumerate(cell.scale.options)
    ]
    not_applicable = Choice(NOT_APPLICABLE, NOT_APPLICABLE_KEY, gettext("N/A"), "n", "")
    return [*choices, not_applicable] if cell.item.allow_na else choices


def answer_title(cell: Cell, code: int) -> str:
    if code >= 0:
        return cell.scale.options[code].title
    return {NOT_APPLICABLE: gettext("N/A"), GATED_OFF: gettext("Not asked")}.get(code, gettext("Unanswered"))


def title_of(cell: Cell) -> str:
    """`cell.title`, with its turn in the page's language."""
    if not cell.turn:
        return cell.title
    return f"{gettext('Turn %(turn)s') % {'turn': cell.turn}}: {cell.title.partition(': ')[2]}"


def sections_of(rubric: Rubric, cells: Sequence[Cell]) -> list[tuple[str, list[Cell]]]:
    """One risk at a time, which is how a clinician reads; the once-only items go by dimension."""
    titles = {dimension.key: dimension.title or dimension.key for dimension in rubric.dimensions}
    sections: list[tuple[str, list[Cell]]] = []
    for (speaker, per_domain), group in groupby(cells, lambda c: (c.item.per_turn, c.item.per_domain)):
        run = list(group)
        if speaker:
            # Only an admin's preview shows this title.
            by_domain = sorted(run, key=lambda cell: rubric.domains.index(cell.domain) if cell.domain else 0)
            sections.append(("" if run[0].turn else f"Under each turn of the {speaker}’s", by_domain))
        elif per_domain:
            sections += [
                (d.title or d.key, [cell for cell in run if cell.domain == d]) for d in rubric.domains
            ]
        else:
            by_dimension = groupby(
                run, lambda cell: titles.get(cell.item.dimension or "", gettext("General"))
            )
            sections += [(title, list(same)) for title, same in by_dimension]
    return sections


def questions_html(rubric: Rubric, answers: Mapping[str, str]) -> SafeString:
    """The blank form is rendered once for each rubric and language; marking it up is a hundred times cheaper."""
    return _marked_form(rubric, answers) if answers else _unanswered_form(rubric, get_language())


def questions_by_turn(
    rubric: Rubric, roles: Sequence[str], answers: Mapping[str, str], *, locked: bool
) -> dict[int | None, SafeString]:
    """What goes under each turn that has questions, and under None those on the whole transcript."""
    asked = rubric.for_turns(roles)
    codes = _codes_shown(asked, answers)
    marks = _marks(asked, codes)
    if locked:
        # No one fieldset holds these to disable them.
        marks |= {f"q{c.index}": marks.get(f"q{c.index}", "") + " disabled" for c in asked.cells if c.turn}
    elif gaps := asked.gaps(codes):
        # Without JavaScript, this is what keeps the rater's place after a save.
        marks[f"q{min(gaps, key=lambda cell: cell.turn is None).index}"] = " autofocus"
    return {
        turn: _mark_up(_blank_form(rubric, tuple(cells), get_language()), marks)
        for turn, cells in groupby(asked.cell.values(), lambda cell: cell.turn)
    }


def guided_turn_questions(rubric: Rubric) -> list[Question]:
    """Once each, the per-turn items that have guidance, which would be most of a page if every turn had it."""
    cells = (cell for cell in rubric.flat.cells if cell.item.per_turn)
    questions = {item_key(own[0]): _question(rubric, own) for own in by_question(cells)}
    return [each for each in questions.values() if each.item.guidance or each.item.anchors]


@lru_cache(maxsize=32)
def _unanswered_form(rubric: Rubric, language: str) -> SafeString:
    return _marked_form(rubric, {})


def _marked_form(rubric: Rubric, answers: Mapping[str, str]) -> SafeString:
    blank = _blank_form(rubric, tuple(rubric.cells), get_language())
    return _mark_up(blank, _marks(rubric, _codes_shown(rubric, answers)))


def _tick_questions(rubric: Rubric) -> list[list[Cell]]:
    return by_question(cell for cell in rubric.cell.values() if cell.item.multiple) if rubric.multiple else []


def _codes_shown(rubric: Rubric, answers: Mapping[str, str]) -> list[int]:
    """An empty box would pass for a no, so a question that has gained an option is asked afresh."""
    codes = rubric.encode(answers)
    for cells in _tick_questions(rubric):
        if any(cell.key not in answers for cell in cells):
            for cell in cells:
                codes[cell.index] = UNANSWERED
    return codes


def _marks(rubric: Rubric, codes: Sequence[int]) -> dict[str, str]:
    """The attributes to add to the blank form, by id."""
    marks = {f"q{index}o{code}": " checked" for index, code in enumerate(codes)}
    marks |= {f"q{index}": " hidden" for index, asked in enumerate(rubric.applicability(codes)) if not asked}
    # "None of these" has the code of a no, which a tick outranks, as a no does N/A.
    for cells in _tick_questions(rubric):
        marks[f"q{cells[0].index}a{max(codes[cell.index] for cell in cells)}"] = " checked"
    return marks


def _mark_up(blank: str, marks: Mapping[str, str]) -> SafeString:
    return mark_safe(_MARKABLE.sub(lambda found: found[0] + marks.get(found[1], ""), blank))


# A turn's cells are the same objects in every transcript, so each turn is rendered once too.
def _blank_form(rubric: Rubric, cells: tuple[Cell, ...], language: str | None) -> str:
    # After a rubric edit every rater asks at once, and the rest wait for the first one's.
    with _rendering:
        return _rendered_blank(rubric, cells, language)


@lru_cache(maxsize=2048)
def _rendered_blank(rubric: Rubric, cells: tuple[Cell, ...], language: str | None) -> str:
    sections = [
        (title, [_question(rubric, own) for own in by_question(section)])
        for title, section in sections_of(rubric, cells)
    ]
    return render_to_string("annotate/questions.html", {"sections": sections})


def _question(rubric: Rubric, cells: list[Cell]) -> Question:
    first = cells[0]
    if not first.item.multiple:
        return Question(first, first.item, [(first, choice) for choice in choices_of(first)])
    item = rubric.multiple[item_key(first)]
    options = rubric.scales[item.scale].options
    inputs: list[tuple[Cell | None, Choice]] = [
        (cell, Choice(cell.choices[TICKED], TICKED, option.title, key, item.anchors.get(option.key, "")))
        for cell, option, key in zip(cells, options, _shortcuts("123456789", cells), strict=False)
    ]
    inputs.append((None, Choice(first.choices[UNTICKED], UNTICKED, gettext("None of these"), "0", "")))
    inputs += [(None, choice) for choice in choices_of(first) if choice.code == NOT_APPLICABLE]
    return Question(first, item, inputs)


def _shortcuts(digits: str, options: Sequence[object]) -> list[str]:
    return [*digits, *_LETTERS, *[""] * len(options)]
