"""The rubric as a form."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language, gettext

from studies.rubrics.codes import GATED_OFF, NOT_APPLICABLE
from studies.rubrics.definition import NOT_APPLICABLE_KEY
from studies.rubrics.rubric import Cell, Rubric

# Text from a rubric is escaped, so it cannot hold these quotation marks.
_MARKABLE = re.compile(r' id="(q\d+(?:o-?\d+)?)"')


@dataclass(frozen=True)
class Choice:
    code: int
    key: str
    title: str
    shortcut: str
    anchor: str


def choices_of(cell: Cell) -> list[Choice]:
    keys = cell.scale.keys
    # On a scale of digits, the key to press is the answer itself.
    shortcuts = (
        keys if all(re.fullmatch("[0-9]", key) for key in keys) else [*"1234567890", *[""] * len(keys)]
    )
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


def sections_of(rubric: Rubric) -> list[tuple[str, list[Cell]]]:
    """One risk at a time, which is how a clinician reads; the once-only items go by dimension."""
    titles = {dimension.key: dimension.title or dimension.key for dimension in rubric.dimensions}
    sections: list[tuple[str, list[Cell]]] = []
    for per_domain, run in groupby(rubric.cells, lambda cell: cell.item.per_domain):
        cells = list(run)
        if per_domain:
            sections += [
                (d.title or d.key, [cell for cell in cells if cell.domain == d]) for d in rubric.domains
            ]
        else:
            by_dimension = groupby(
                cells, lambda cell: titles.get(cell.item.dimension or "", gettext("General"))
            )
            sections += [(title, list(group)) for title, group in by_dimension]
    return sections


def questions_html(rubric: Rubric, answers: Mapping[str, str]) -> SafeString:
    """The blank form is rendered once for each rubric and language; marking it up is a hundred times cheaper."""
    return _marked_form(rubric, answers) if answers else _unanswered_form(rubric, get_language())


@lru_cache(maxsize=32)
def _unanswered_form(rubric: Rubric, language: str) -> SafeString:
    return _marked_form(rubric, {})


def _marked_form(rubric: Rubric, answers: Mapping[str, str]) -> SafeString:
    codes = rubric.encode(answers)
    marks = {f"q{index}o{code}": " checked" for index, code in enumerate(codes)}
    marks |= {f"q{index}": " hidden" for index, asked in enumerate(rubric.applicability(codes)) if not asked}
    return mark_safe(
        _MARKABLE.sub(lambda found: found[0] + marks.get(found[1], ""), _blank_form(rubric, get_language()))
    )


@lru_cache(maxsize=32)
def _blank_form(rubric: Rubric, language: str) -> str:
    sections = [
        (title, [(cell, choices_of(cell), json.dumps(cell.rule and cell.rule.as_json())) for cell in cells])
        for title, cells in sections_of(rubric)
    ]
    return render_to_string("annotate/questions.html", {"sections": sections})
