"""Signs that a spreadsheet spoilt a conversation's text before it reached Calibrant."""

import re
from collections.abc import Iterator

from studies.files.records import Message

GARBLED = "Letters look garbled, as when UTF-8 is opened as Windows-1252 and saved again,"
LOST = "Letters seem to have been replaced by ? or \ufffd, as when saved in an encoding that lacks them,"
FORMULA = "A turn is a spreadsheet's error, such as #NAME?, as when its text began with - or =,"

_ERRORS = {"#NAME?", "#NOME?", "#VALUE!", "#REF!", "#ERROR!"}
# What Windows-1252 shows for the later bytes of a character in UTF-8.
_LATER = "[\x80-\xbf" + bytes(range(0x80, 0xA0)).decode("cp1252", "ignore") + "]"
# Narrow enough to pass over a French é before a no-break space and a quotation mark.
_GARBLED = re.compile(f"[\xc3\xd0\xd1\xd8\xd9]{_LATER}|\xe2\u20ac{_LATER}|(?:[\xe0-\xef]{_LATER}{{2}}){{2}}")
# Each of those begins so, and this is several times quicker to search for.
_MAY_BE_GARBLED = re.compile(f"[\xc3-\xef]{_LATER}")


def damage_in(messages: list[Message]) -> Iterator[str]:
    texts = [message["content"] for message in messages]
    whole = "\n".join(texts)
    if not whole.isascii() and _MAY_BE_GARBLED.search(whole) and _GARBLED.search(whole):
        yield GARBLED
    if "\ufffd" in whole or whole.count("?") > max(len(whole) / 2, 5):
        yield LOST
    if any(text.strip() in _ERRORS for text in texts):
        yield FORMULA
