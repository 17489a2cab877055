"""Secrets are given by the name of a variable. They are read where a call is made, and never kept or shown."""

import html
import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from studies.errors import InputError

HIDDEN = "[hidden]"
PASTED_KEY = (
    "A key seems to have been stored as the name of this endpoint's variable. "
    "Give the name on the Endpoints page, and have the key replaced."
)

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,99}")
_KNOWN_KEY = re.compile(r"AIza\w{30,}|A[KS]IA[A-Z0-9]{16}")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_REFERENCE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]{0,99})\}")
_SECRET_FIELD = re.compile(
    r"(^(x-)?|api[-_]?|access[-_]?|auth[-_]?|subscription-|functions-|-)(key|token)$"
    r"|secret|password|authorization|(^|-)(auth|cookie|sig)$",
    re.I,
)
_KEY_IN_TEXT = re.compile(r"\b(Bearer|Basic) +[\w.~+/=-]{8,}$|\bsk-[\w-]{16,}")
# A shorter key is a placeholder for a local server, and hiding it would mangle ordinary words.
_SHORTEST_SECRET = 8


class UnusableVariable(InputError):
    """It is not set, or cannot be sent. The message names it, and never holds its value."""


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
    return not variable.isupper() and variable in _secrets_set_here()


def is_secret_field(name: str) -> bool:
    """Whether a header, parameter or field of this name holds a credential."""
    return bool(_SECRET_FIELD.search(name))


def refuse_pasted_secrets(value: Any, where: str) -> None:
    """Checks a JSON value, at any depth, before it is stored. No message repeats any of it."""
    for name, text in _texts(value):
        literal = _REFERENCE.sub("", text)
        if "${" in literal:
            raise InputError(
                f"In {where}, write a variable as ${{NAME}}, with letters, digits and underscores."
            )
        names = _REFERENCE.findall(text)
        is_bare = is_secret_field(name) and bool(text) and not names
        if is_bare or any(map(looks_like_key, names)) or _holds_key(literal) or _holds_key(name):
            raise InputError(
                f"A secret seems to be in {where}. Put it in an environment variable where the worker runs, "
                "and give that variable's name, as in ${MY_KEY}. In a shell, put single quotes around it."
            )


def may_hold_secret(typed: str) -> bool:
    """For text that may not parse, and is about to be shown again."""
    pairs = re.findall(r"""([\w.-]{1,100})["']?\s*[:=]\s*(?=([^\n,]{0,200}))""", typed)
    return _holds_key(typed) or any(is_secret_field(name) and "${" not in value for name, value in pairs)


def variables_in(value: Any) -> set[str]:
    """The names that a JSON value refers to as `${NAME}`."""
    return {name for _, text in _texts(value) for name in _REFERENCE.findall(text)}


def read_secrets(value: Any) -> dict[str, str]:
    """What this process's environment has for each variable in a JSON value."""
    secrets = {name: os.environ.get(name, "").strip() for name in sorted(variables_in(value))}
    for name, secret in secrets.items():
        if not re.fullmatch(r"[ -~]+", secret):
            state = "holds characters that no key has" if secret else "is not set where the worker runs"
            raise UnusableVariable(f"{name} {state}.")
    return secrets


def expand(value: Any, secrets: dict[str, str]) -> Any:
    """A JSON value with each `${NAME}` filled in. Never pass it what a user or a model wrote."""
    if isinstance(value, str):
        return _REFERENCE.sub(lambda found: secrets[found[1]], value)
    if isinstance(value, dict):
        return {name: expand(part, secrets) for name, part in value.items()}
    return [expand(part, secrets) for part in value] if isinstance(value, list) else value


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    """Hides each secret, as it is and as JSON, a URL or HTML would spell it."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = _any_spelling(secret).sub("[key]", text)
    return text


@lru_cache(maxsize=64)
def _any_spelling(secret: str) -> re.Pattern[str]:
    """Encoders differ in which symbols they escape, and a gateway may quote what was already escaped."""

    def spellings(symbol: str) -> str:
        code = ord(symbol)
        in_json = rf"\\{{1,8}}u{code:04x}|\\{{0,7}}{re.escape(symbol)}"
        in_url = rf"%(?:25)?{code:02x}" + (r"|\+" if symbol == " " else "")
        in_html = rf"&#x0*{code:x};|&#0*{code};|{re.escape(html.escape(symbol))}"
        return f"(?i:{in_url}|{in_html}|{in_json})"

    return re.compile("".join(each if each.isalnum() else spellings(each) for each in secret))


def _texts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each string in a JSON value, with the name of the field that holds it."""
    if isinstance(value, dict):
        for field, part in value.items():
            yield from _texts(part, str(field))
    elif isinstance(value, list):
        for part in value:
            yield from _texts(part, name)
    else:
        yield name, value if isinstance(value, str) else ""


def _holds_key(text: str) -> bool:
    return (
        bool(_KNOWN_KEY.search(text) or _KEY_IN_TEXT.search(text))
        or any(map(_is_random, re.findall(r"[A-Za-z0-9]+", text)))
        or any(len(secret) >= _SHORTEST_SECRET and secret in text for secret in _secrets_set_here())
    )


def _secrets_set_here() -> list[str]:
    return [value for name, value in os.environ.items() if name.endswith(("KEY", "TOKEN", "SECRET"))]


def _is_random(part: str) -> bool:
    """Long, and not made of words: it changes case, or between letters and digits, every few characters."""
    if len(part) < 16 or (part.isalpha() and part.isupper()):
        return False
    return len(part) >= 28 or len(part) / len(_WORD.findall(part)) < 3.5
