"""The ways in which people and tools write an option of a scale."""

import json
import re
from contextlib import suppress

from studies.files.cells import cell_text
from studies.files.headings import Lookup
from studies.files.value_mapping import is_number, loosen_answer
from studies.rubrics.definition import Scale

# A spreadsheet saves true and false in its own language.
TRUTH = dict.fromkeys(("true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), True)
TRUTH |= dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar"), False)
NOT_APPLICABLE_WORDS = {"n/a", "n.a.", "not applicable"}

_NUMBER, _LABEL = r"(?P<number>[+-]?\d+)", r"(?P<label>[^\W\d].*?)"
_NUMBER_AND_LABEL = (
    re.compile(rf"{_NUMBER}\s*(?:[-–—:=.,)]\s*{_LABEL})"),
    re.compile(rf"{_NUMBER}\s*\({_LABEL}\)"),
    re.compile(rf"{_LABEL}(?<!\s)\s*\({_NUMBER}\)"),
)


class Options:
    def __init__(self, scale: Scale) -> None:
        self.scale = scale
        labels = [(option.title, option.key) for option in scale.options]
        self.by_name = Lookup({key: key for key in scale.keys}, labels, loosen_answer)
        self._has_numbers = any(map(is_number, scale.keys))

    def matches(self, text: str) -> list[str]:
        if found := self.by_name.matches(text):
            return found
        text = _unwrapped(text.strip())
        return self.by_name.matches(text) or self._yes_or_no(text) or self._number_and_label(text)

    def _yes_or_no(self, text: str) -> list[str]:
        yes, no = self.by_name.matches("yes"), self.by_name.matches("no")
        # With a third option, or keys that are numbers, 1 could be something else.
        digits = {} if self._has_numbers else {"1": True, "0": False}
        truth = (TRUTH | digits).get(loosen_answer(text))
        if truth is None or not (yes and no and len(self.scale.options) == 2):
            return []
        return yes if truth else no

    def _number_and_label(self, text: str) -> list[str]:
        """`4 - Good`, where the two agree or the rubric has only one of them."""
        parts = next(filter(None, (form.fullmatch(text) for form in _NUMBER_AND_LABEL)), None)
        if not parts or loosen_answer(parts["label"]) in NOT_APPLICABLE_WORDS:
            return []
        by_number, by_label = self.by_name.matches(parts["number"]), self.by_name.matches(parts["label"])
        if by_number == by_label or not self._has_numbers:
            return by_label
        return [] if by_label or any(option.label for option in self.scale.options) else by_number


def _unwrapped(text: str) -> str:
    """Label Studio's tables hold `[{"rating": 4}]` and `{"choices": ["Yes"]}`."""
    if not text.startswith(("[", "{")):
        return text
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        while isinstance(value, list | dict) and len(value) == 1:
            value = value[0] if isinstance(value, list) else _answer_in(value)
        return text if value is None or isinstance(value, list | dict) else cell_text(value)
    return text


def _answer_in(result: dict[str, object]) -> object:
    return next((result[key] for key in ("rating", "choices", "number") if key in result), None)
