from functools import lru_cache

from django import template
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.translation import get_language, gettext

from studies.languages.direction import direction
from studies.transcripts.blinding import Turn
from studies.transcripts.markup import turn_html

register = template.Library()
register.filter("turn_html", turn_html)
register.filter("direction", direction)


@register.simple_tag
def turn_opening(number: int, role: str, citable: object) -> str:
    """All that comes before a turn's text. It is the same in every transcript, so it is rendered once."""
    return _opening(number, role, bool(citable), get_language())


@register.simple_tag
def whole_turn(turn: Turn, language: str, citable: object) -> str:
    """With its list item left open. One tag, because a template takes longer over a turn than its Markdown does."""
    opening = turn_opening(turn.number, turn.role, citable)
    if not turn.text.strip():
        return format_html('{}<p class="muted"><em>{}</em></p>', opening, gettext("(This turn is empty.)"))
    said = '{}<div class="said" lang="{}" dir="{}">{}</div>'
    return format_html(said, opening, language, direction(turn.text), turn_html(turn.text))


@lru_cache(maxsize=1024)
def _opening(number: int, role: str, citable: bool, language: str) -> str:
    return render_to_string(
        "components/turn_opening.html", {"number": number, "role": role, "citable": citable}
    )
