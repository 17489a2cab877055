"""No-break spaces, which come with text that is pasted from a word processor or a web page."""

_PLAIN = str.maketrans(dict.fromkeys("\u00a0\u2007\u202f", " "))


def plain_spaces(text: str) -> str:
    return text.translate(_PLAIN)
