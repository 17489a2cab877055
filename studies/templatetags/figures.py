"""Numbers as pages show them. What cannot be estimated is a dash, never a zero."""

from django import template

register = template.Library()

MISSING = "–"


@register.filter
def figure(value: object, style: str = "coefficient") -> str:
    """Styles: `coefficient` (0.393), `percent` (39.3%), `score` (39.3), `replies` (2.25), `count` (1,200),
    and `auto`, which is a count for a whole number and otherwise a coefficient."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return MISSING
    if style == "auto":
        style = "count" if isinstance(value, int) else "coefficient"
    formats = {"coefficient": "z.3f", "percent": "z.1%", "score": "z.1f", "replies": "z.2f", "count": "z,.0f"}
    return format(value, formats[style]).replace("-", "−")
