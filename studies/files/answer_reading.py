"""From a value in a file to an option of the rubric, through the user's mapping and a survey tool's codes."""

from studies.advice import Advice
from studies.errors import InputError
from studies.files.headings import fold
from studies.files.notes import listed, quoted
from studies.files.options import NOT_APPLICABLE_WORDS, Options
from studies.files.survey_codes import Codes
from studies.files.value_mapping import AS_WRITTEN, IGNORE, Pair, ValueMapping, is_number, loosen_answer
from studies.rubrics.definition import NOT_APPLICABLE_KEY
from studies.rubrics.rubric import Cell, Rubric


class UnknownAnswer(InputError):
    def __init__(self, problem: str, cell: Cell, text: str) -> None:
        example = f"{cell.item.key}:{text if len(text) < 40 else 'FROM'}=OPTION"
        super().__init__(
            Advice(
                problem,
                command=f"To say what it means, give --value {quoted(example)}.",
                preview="Say what it means under Values.",
            )
        )


class AnswerReader:
    def __init__(self, rubric: Rubric, values: ValueMapping) -> None:
        self.rubric, self.values = rubric, values
        self.options = {key: Options(scale) for key, scale in rubric.scales.items()}
        self._item_names = set(map(fold, rubric.items))
        self._scales_with: dict[Pair, set[str]] = {}

    def read(self, cell: Cell, text: str, where: str, codes: Codes | None = None) -> str:
        """Empty for a value that is mapped to `ignore`."""
        if (mapped := self._mapped(cell, text, where)) is not None:
            return mapped
        if codes and not self._is_as_written(cell):
            label = codes.label(text)
            is_key = codes.are_keys(self.options[cell.item.scale])
            if label and (not is_key or loosen_answer(label) in NOT_APPLICABLE_WORDS):
                # A label that is also a code would be given that code's mapping.
                mapped = None if codes.label(label) else self._mapped(cell, label, where)
                if mapped is None and not self._keys_for(cell, label):
                    raise UnknownAnswer(
                        f"{where}: the code {quoted(text)} stands for {quoted(label)}, which is not an answer "
                        f"to {quoted(cell.key)}. The options are {listed(cell.choices)}.",
                        cell,
                        text,
                    )
                return self._option(cell, label, where) if mapped is None else mapped
            if is_number(text) and not is_key:
                problem = f"{where}: {quoted(text)} is a code, and may be any answer to {quoted(cell.key)}."
                raise UnknownAnswer(f"{problem} {codes.doubt}", cell, text)
        return self._option(cell, text, where)

    def scope_names(self, cell: Cell) -> list[str]:
        """What a mapping for this cell may be limited to, the narrowest first. An item's name hides a scale's."""
        scale = cell.item.scale
        return [cell.key, cell.item.key, *[scale] * (fold(scale) not in self._item_names)]

    def _is_as_written(self, cell: Cell) -> bool:
        pair = self.values.find(AS_WRITTEN, *self.scope_names(cell)) if self.values.pairs else None
        return bool(pair and self.values.use(pair, cell.item.key))

    def _mapped(self, cell: Cell, text: str, where: str) -> str | None:
        if not self.values.pairs or not (pair := self.values.find(text, *self.scope_names(cell))):
            return None
        if pair.is_general and not self._applies(pair, cell, text, where):
            return None
        read_as = self.values.use(pair, cell.item.key)
        if read_as and not self._keys_for(cell, read_as):
            raise InputError(
                f"{quoted(str(pair))} cannot be applied to {quoted(cell.key)}, "
                f"whose options are {listed(cell.choices)}."
            )
        return read_as and self._option(cell, read_as, where)

    def _applies(self, pair: Pair, cell: Cell, text: str, where: str) -> bool:
        """A pair that names no item is for the items that have its answer."""
        if pair not in self._scales_with:
            cells = (each for each in self.rubric.cells if self._offers(each, pair.read_as))
            self._scales_with[pair] = {each.item.scale for each in cells} | {
                item.scale
                for item in self.rubric.multiple.values()
                if self.options[item.scale].by_name.matches(pair.read_as)
            }
        scales = self._scales_with[pair]
        if not scales:
            raise InputError(
                f"{quoted(str(pair))}: no item of the rubric has the answer {quoted(pair.read_as)}."
            )
        if not self._offers(cell, pair.read_as):
            return False
        own = self.options[cell.item.scale].by_name.matches(text)
        if own and own != self._keys_for(cell, pair.read_as) and len(scales) > 1:
            raise InputError(
                f"{where}: {quoted(text)} is already an answer to {quoted(cell.key)}, and {quoted(str(pair))} "
                f"may be meant for another scale. Name the item or its scale, as in "
                f"{quoted(f'{self.scope_names(cell)[-1]}:{pair}')}."
            )
        return True

    def _offers(self, cell: Cell, name: str) -> bool:
        is_not_applicable = cell.item.allow_na and loosen_answer(name) in NOT_APPLICABLE_WORDS
        return (
            name == IGNORE or is_not_applicable or bool(self.options[cell.item.scale].by_name.matches(name))
        )

    def _keys_for(self, cell: Cell, text: str) -> list[str]:
        found = self.options[cell.item.scale].matches(text)
        is_not_applicable = cell.item.allow_na and loosen_answer(text) in NOT_APPLICABLE_WORDS
        return found or [NOT_APPLICABLE_KEY] * is_not_applicable

    def _option(self, cell: Cell, text: str, where: str) -> str:
        if text.strip() == NOT_APPLICABLE_KEY:
            return self._not_applicable(cell, where)
        if len(found := self.options[cell.item.scale].matches(text)) == 1:
            return found[0]
        if found:
            problem = f"{where}: {quoted(text)} could mean {listed(found)} for {quoted(cell.key)}."
            raise UnknownAnswer(problem, cell, text)
        if (loose := loosen_answer(text)) in NOT_APPLICABLE_WORDS:
            return self._not_applicable(cell, where)
        # R and pandas write these for a missing value, while people write NA for not applicable.
        advice = " Write N/A for not applicable, or nothing for unanswered." if loose in ("na", "nan") else ""
        raise UnknownAnswer(
            f"{where}: {quoted(text)} is not an answer to {quoted(cell.key)}. "
            f"The options are {listed(cell.choices)}.{advice}",
            cell,
            text,
        )

    def _not_applicable(self, cell: Cell, where: str) -> str:
        # Files put N/A on the other speaker's turns, so `fit_to_turns` decides for a per-turn item.
        if not cell.item.allow_na and not cell.item.per_turn:
            raise InputError(f"{where}: N/A is not allowed for {quoted(cell.key)}.")
        return NOT_APPLICABLE_KEY
