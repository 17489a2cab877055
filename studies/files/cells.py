"""Single values: how they are spelt in a table, and how names and ids are checked."""

import json
import math
import re
import unicodedata
from datetime import date, time, timedelta
from typing import Any

from studies.errors import InputError
from studies.files import limits
from studies.files.notes import quoted

# A spreadsheet keeps 15 digits of a number.
FIRST_ROUNDED = 1e15
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d\d+", re.IGNORECASE)
WHOLE_NUMBER = re.compile(r"(\d{1,18})([.,]0+)?")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Apostrophes already there are counted in, so that guarding can always be undone.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def cell_text(value: Any) -> str:
    """A value from a workbook or from JSON, as a CSV file would hold it."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return f"{value:.5E}" if abs(value) >= FIRST_ROUNDED else str(int(value))
    if isinstance(value, date | time | timedelta):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def guard_formula(text: str) -> str:
    """An apostrophe in front stops a spreadsheet from running a CSV cell as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguard_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def check_storable(text: str, what: str, where: str) -> str:
    if found := _UNSTORABLE.search(text):
        kind = "a NUL character" if found[0] == "\0" else "half of a Unicode surrogate pair"
        raise InputError(f"{where}: {what} holds {kind} (\\u{ord(found[0]):04x}), which cannot be stored.")
    return text


def storable(text: str) -> str:
    """For showing a piece of a file that may yet be refused."""
    return _UNSTORABLE.sub("\ufffd", text)


def read_name(value: Any, what: str, where: str) -> str:
    """A short piece of text, such as a model's name. Empty if absent."""
    if isinstance(value, list | dict):
        raise InputError(f"{where}: {what} must be text, not {quoted(cell_text(value))}.")
    # macOS spells accents as separate characters, which would make two names of one.
    name = unicodedata.normalize("NFC", cell_text(value)).strip()
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{where}: {what} is {name}, which JSON does not allow. Write null for no value.")
    if len(name) > limits.MAX_NAME_CHARACTERS:
        raise InputError(
            f"{where}: {what} has {len(name):,} characters, and the limit is "
            f"{limits.MAX_NAME_CHARACTERS}: {quoted(name)}."
        )
    return check_storable(name, what, where)


def read_id(value: Any, where: str) -> str:
    transcript = read_name(value, "the transcript's id", where)
    if not transcript:
        raise InputError(f"{where}: the transcript's id is missing.")
    if _ROUNDED_ID.fullmatch(transcript):
        raise InputError(
            f"{where}: the id {transcript} was rounded by a spreadsheet, and its digits are lost. "
            "Go back to the original file, and open it with the id column set to Text."
        )
    return transcript


def plain_number(name: str) -> str:
    """`7` for `007` and `7.0`, as a spreadsheet may save it again. Any other name is returned as it is."""
    return str(int(number[1])) if (number := WHOLE_NUMBER.fullmatch(name)) else name


def read_whole_number(text: str, what: str, where: str) -> int:
    if not (number := WHOLE_NUMBER.fullmatch(text.strip())):
        raise InputError(f"{where}: {what} must be a whole number, not {quoted(text)}.")
    return int(number[1])
