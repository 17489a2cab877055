from functools import lru_cache

from django import template
from django.template.loader import render_to_string
from django.utils.translation import get_language

from studies.languages.direction import direction
from studies.transcripts.markup import turn_html

register = template.Library()
register.filter("turn_html", turn_html)
register.filter("direction", direction)


@register.simple_tag
def turn_opening(number: int, role: str, citable: object) -> str:
    """All that comes before a turn's text. It is the same in every transcript, so it is rendered once."""
    return _opening(number, role, bool(citable), get_language())


@lru_cache(maxsize=1024)
def _opening(number: int, role: str, citable: bool, language: str) -> str:
    return render_to_string(
        "components/turn_opening.html", {"number": number, "role": role, "citable": citable}
    )
