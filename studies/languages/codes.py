"""The languages that a study can be in."""

from functools import cache
from typing import NamedTuple

from django.conf.locale import LANG_INFO

from studies.errors import InputError

ENGLISH = "en"


class Language(NamedTuple):
    name: str
    own_name: str


# Widely spoken, and missing from Django's list.
_OTHERS = {
    "am": Language("Amharic", "አማርኛ"),
    "fil": Language("Filipino", "Filipino"),
    "gu": Language("Gujarati", "ગુજરાતી"),
    "ha": Language("Hausa", "Hausa"),
    "so": Language("Somali", "Soomaali"),
    "xh": Language("Xhosa", "isiXhosa"),
    "yo": Language("Yoruba", "Yorùbá"),
    "zu": Language("Zulu", "isiZulu"),
}


@cache
def languages() -> dict[str, Language]:
    """By code, in the order of their names. English has no variants, so that it means one thing to a protocol."""
    known = {
        code: Language(str(info["name"]), str(info["name_local"]))
        for code, info in LANG_INFO.items()
        if "name" in info and not code.startswith("en-")
    }
    return dict(sorted((_OTHERS | known).items(), key=lambda entry: entry[1].name))


def base_of(code: str) -> str:
    """`pt` for `pt-br`. The variants of a language share its topic words."""
    return code.partition("-")[0]


def name_of(code: str) -> str:
    return languages()[code].name


def find_language(given: str) -> str:
    """The code for `pt-br`, `pt_BR`, `Brazilian Portuguese` and the like."""
    wanted = given.strip().lower().replace("_", "-")
    by_name = {name.lower(): code for code, language in languages().items() for name in language}
    by_name |= {"zh": "zh-hans", "chinese": "zh-hans"}
    fallbacks = LANG_INFO[wanted].get("fallback", []) if wanted in LANG_INFO else []
    for code in (wanted, by_name.get(wanted), *fallbacks, wanted.rpartition("-")[0]):
        if code in languages():
            return str(code)
    raise InputError(
        f"{given!r} is not a language that Calibrant knows. "
        "Give a code such as pt-br, zh-hans or ar, or the language's name in English."
    )
