"""A provider's own words about a fault. They may quote a key or a transcript, so they are cleaned and erasable."""

import re
from collections.abc import Iterable

from runs.keys import without_secrets

LONGEST = 500
_SAID = " The endpoint said: “"
_HIDDEN = "[key]"
_WORD = re.compile(r"[\w*•…/+=.~-]{8,}")
_KEY = re.compile(r"[\w-]\*{3}|•{3}|^(sk|gsk|xai)[-_]\w|^AIza|(?=[a-zA-Z]{0,31}\d)[a-zA-Z0-9]{32}")
_SCHEME = re.compile(r"\b(Bearer|Basic) +[\w.~+/=-]{12,}")
# A server that quotes a part of a key quotes its start or its end.
_PART = 8


def cleaned(message: str, secrets: Iterable[str] = ()) -> str:
    """One line that a terminal or a page can show, with no secret or part of one."""
    secrets = [secret for secret in secrets if len(secret) >= _PART]
    parts = [part for secret in secrets for part in (secret[:_PART], secret[-_PART:])]
    line = " ".join(without_secrets(message, secrets)[: 4 * LONGEST].split())
    line = _SCHEME.sub(_HIDDEN, "".join(filter(str.isprintable, line)))

    def shown(word: re.Match[str]) -> str:
        return _HIDDEN if _KEY.search(word[0]) or any(part in word[0] for part in parts) else word[0]

    line = _WORD.sub(shown, line)
    return line if len(line) <= LONGEST else line[: LONGEST - 1] + "…"


def quoting(problem: str, message: str) -> str:
    return f"{problem}{_SAID}{message}”" if message else problem


def without_quotation(text: str) -> str:
    """What `quoting` was given as the problem."""
    return text.partition(_SAID)[0]
