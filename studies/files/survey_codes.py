"""The numbers that a survey tool gives to a question's choices, which need not be the rubric's keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from studies.files.options import NOT_APPLICABLE_WORDS, Options
from studies.files.value_mapping import is_number, loosen_answer


@dataclass(frozen=True)
class Codes:
    """What is known of a column in which a survey tool wrote its own numbers for the choices."""

    labels: Mapping[str, str] = field(default_factory=dict)
    # Why a number with no label is not taken as a key. Empty if it is.
    doubt: str = ""
    # The code that the choices seem to be numbered from, in order.
    first: int | None = None

    def label(self, code: str) -> str | None:
        return self._by_code.get(loosen_answer(code))

    def are_keys(self, options: Options) -> bool:
        keys = options.scale.keys
        if self.labels:
            # Its labels can be checked against nothing in a scale of bare numbers.
            is_bare = all(is_number(option.key) and not option.label for option in options.scale.options)
            numbered = any(any(map(str.isdigit, label)) for label in self.labels.values())
            codes = {
                code
                for code, label in self._by_code.items()
                if loosen_answer(label) not in NOT_APPLICABLE_WORDS
            }
            return is_bare and not numbered and codes == set(map(loosen_answer, keys))
        if self.first is None:
            return not self.doubt
        in_order = [str(self.first + step) for step in range(len(keys))]
        return keys == in_order or not any(map(is_number, keys))

    @cached_property
    def _by_code(self) -> dict[str, str]:
        return {loosen_answer(code): label for code, label in self.labels.items()}
