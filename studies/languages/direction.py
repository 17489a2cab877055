"""Which way a text runs."""

import re

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def direction(text: str) -> str:
    """For `dir`. A browser goes by the first letter, which is wrong for Arabic that opens with a name in Latin."""
    if text.isascii() or not _RIGHT_TO_LEFT.search(text):
        return "auto"
    return "rtl" if 2 * len(_RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text)) else "auto"
