"""What translated pages need beyond Django's own tags."""

from collections.abc import Iterable
from functools import cache

from django import template
from django.conf import settings
from django.template.loader import render_to_string
from django.utils.translation import get_language, to_locale

from studies.accounts.members import role_title

register = template.Library()


@register.simple_tag
def page_language() -> str:
    return to_locale(get_language() or settings.LANGUAGE_CODE).replace("_", "-")


@register.simple_tag
def include_fixed(name: str) -> str:
    """A part that depends on the language alone is rendered once, which pays for translating the rest."""
    return _rendered(name, get_language())


@cache
def _rendered(name: str, language: str) -> str:
    return render_to_string(name)


@register.filter
def role_names(roles: Iterable[str]) -> str:
    return ", ".join(map(role_title, roles))
