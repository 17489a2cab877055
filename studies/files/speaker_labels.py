"""How a speaker's label is written at the start of a line: in any script, perhaps bold, perhaps with a time."""

import re

from studies.files.headings import MARKS

_SPACE = r"[^\S\n]"
_WIDE_COLON = "\uff1a"
_COLON = f"[:{_WIDE_COLON}]"
_OPEN, _CLOSE = r"[\[(\uff08\u3010]", r"[\])\uff09\u3011]"
_DASH = r"[-\u2013\u2014|,@]"
# Chat apps put these marks of direction before a line, or around a name.
_UNSEEN = r"[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]{0,2}"
_IN_A_WORD = rf"[\w.\u0300-\u036f\u200c\u200d{MARKS}-]"

_DATE = (
    r"(?:\d{1,4}[-/.\u5e74]\d{1,2}[-/.\u6708]\d{1,4}\u65e5?"
    r"|(?:\d{1,2}\.? [^\W\d_]{3,9}\.?|[^\W\d_]{3,9}\.? \d{1,2}),? \d{4})"
)
_CLOCK = (
    rf"\d{{1,2}}{_COLON}\d\d(?::\d\d(?:[.,]\d{{1,9}})?)?(?:{_SPACE}?[AaPp]\.?[Mm]\.?)?"
    r"(?:Z| ?[+-]\d\d:?\d\d| (?:UTC|GMT|[A-Z]{1,2}[SDE]T)\b)?"
)
_TIME = rf"(?:{_DATE}(?:T|,? (?:at )?))?{_CLOCK}"

_LABEL = re.compile(
    rf"^{_SPACE}{{0,8}}{_UNSEEN}"
    rf"(?:{_OPEN}?(?P<before>{_TIME}){_CLOSE}?{_SPACE}{{0,3}}(?:{_DASH}{_SPACE}{{1,3}})?{_UNSEEN})?"
    rf"(?P<bold>\*\*)?(?P<name>[^\W\d_]{_IN_A_WORD}{{0,24}}?(?:[ \xa0]{_IN_A_WORD}{{1,24}}?){{0,2}}?){_UNSEEN}"
    r"(?:"
    # With its time after it, a label that has the line to itself needs no colon.
    rf"(?:\*\*)?(?:{_SPACE}{{0,3}}{_OPEN}|,?{_SPACE}{{1,3}}(?:(?:{_DASH}|at){_SPACE})?)(?P<after>{_TIME}){_CLOSE}?"
    rf"(?:\*\*)?(?:{_SPACE}?{_COLON}(?!\d\d\b)(?(bold)(?:\*\*)?)|{_SPACE}{{0,8}}$)"
    rf"|{_SPACE}?(?(bold)(?:\*\*{_COLON}|{_COLON}\*\*)|{_COLON})(?!//)"
    r")",
    re.MULTILINE,
)

# Such as `Client (crying):`.
_LABEL_WITH_ASIDE = re.compile(
    rf"^(?P<bold>\*\*)?(?P<name>[^\W\d_]{_IN_A_WORD}{{0,24}}(?:[ \xa0]{_IN_A_WORD}{{1,24}}){{0,2}})(?:\*\*)?"
    rf"{_SPACE}?(?P<aside>{_OPEN}[^\n()\[\]]{{1,60}}?{_CLOSE})(?:\*\*)?{_COLON}(?(bold)(?:\*\*)?)",
    re.MULTILINE,
)

find_labels = _LABEL.finditer
find_labels_with_asides = _LABEL_WITH_ASIDE.finditer


def time_in(label: re.Match[str]) -> str:
    return label["before"] or label["after"] or ""


def style_of(label: re.Match[str]) -> str:
    """Empty for a plain `Name:`."""
    return "timed" if time_in(label) else "wide" if _WIDE_COLON in label[0] else ""
