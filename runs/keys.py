"""Tells a key from the name of the variable that holds it, so that one pasted by mistake is not kept or shown."""

import os
import re

HIDDEN = "[hidden]"
PASTED_KEY = (
    "A key seems to have been stored as the name of this endpoint's variable. "
    "Give the name on the Endpoints page, and have the key replaced."
)

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,99}")
_KNOWN_KEY = re.compile(r"AIza\w{30,}|A[KS]IA[A-Z0-9]{16}")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")


def looks_like_key(variable: str) -> bool:
    """A variable that is set here is a name, however it looks."""
    if not variable:
        return False
    if not _NAME.fullmatch(variable):
        return True
    if variable in os.environ:
        return False
    if _KNOWN_KEY.fullmatch(variable) or any(map(_is_random, variable.split("_"))):
        return True
    # The shell has expanded `$MY_KEY`.
    return not variable.isupper() and any(
        value == variable for name, value in os.environ.items() if name.endswith(("KEY", "TOKEN", "SECRET"))
    )


def _is_random(part: str) -> bool:
    """Long, and not made of words: it changes case, or between letters and digits, every few characters."""
    if len(part) < 16 or (part.isalpha() and part.isupper()):
        return False
    return len(part) >= 28 or len(part) / len(_WORD.findall(part)) < 3.5
