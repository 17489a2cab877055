"""Text in a chart, which cannot wrap."""

from django.utils.text import Truncator


def one_line(text: str, most: int) -> str:
    """Names come from files, and XML has no way to hold a control character."""
    return Truncator("".join(char if char.isprintable() else " " for char in text)).chars(most)
