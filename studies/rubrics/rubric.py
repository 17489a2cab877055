"""A rubric expanded into cells. The form, the prompt and the scorer all work from this.

With per-turn items the cells depend on the transcript: first the whole-transcript ones, then a block for each
turn. Every block has the cells of both speakers, so a cell's place is the same in every transcript.
"""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property, lru_cache
from typing import Any

from studies.hashing import content_hash
from studies.rubrics.cells import Cell as Cell
from studies.rubrics.codes import GATED_OFF, NO_TURN, UNANSWERED
from studies.rubrics.conditions import AllOf, AnswerIn, AnyOf, Rule
from studies.rubrics.definition import Condition, Definition, Domain, Event, Item
from studies.rubrics.multiple import TICK, TICK_SCALE, TICKED, option_key, single_items
from studies.rubrics.unsupported import TurnsUnsupported

_EITHER_SPEAKER = "*"


class Rubric:
    def __init__(self, definition: Definition, *, pools_unscored: bool = True) -> None:
        self.definition = definition
        self.name = definition.name
        self.domains = definition.domains
        self.dimensions = definition.dimensions
        self.items = {each.key: each for item in definition.items for each in single_items(definition, item)}
        self.multiple = {item.key: item for item in definition.items if item.multiple}
        self.scales = definition.scales | ({TICK_SCALE: TICK} if self.multiple else {})
        self.severity_item = definition.severity_item
        self.risk_dimensions = {dimension.key for dimension in self.dimensions if dimension.risk}
        scored = {key for key, item in self.items.items() if item.dimension}
        self.is_scored = bool(scored)
        # The items whose agreement is pooled, and gated.
        self.pooled = set(self.items) if pools_unscored and not scored else scored
        self.has_turns = any(item.per_turn for item in definition.items)
        self.events: dict[str, Event] = {name: event for name, event in definition.events if event}

        self._root = self
        self._blocks: dict[int | None, list[Cell]] = {}
        self.cells_of: dict[str, list[Cell]] = {}
        self.whole_cells = self._expand((i for i in self.items.values() if not i.per_turn), self.cells_of, 0)
        self.cells_per_turn = sum(len(self._domains_of(i)) for i in self.items.values() if i.per_turn)
        if not self.has_turns:
            self._lay_out(self.whole_cells, self.whole_cells)

    # Until it is given turns, a rubric with per-turn items has neither of these. Code that would read only
    # part of a row of answers is refused instead.
    @cached_property
    def cells(self) -> list[Cell]:
        """One for each character of a packed row."""
        raise TurnsUnsupported

    @cached_property
    def cell(self) -> dict[str, Cell]:
        """By key, those that can be answered: after `for_turns`, none on the other speaker's turns."""
        raise TurnsUnsupported

    def for_turns(self, roles: Sequence[str]) -> "Rubric":
        """For one transcript. `roles` has the speaker of each turn of its blind view."""
        return _with_turns(self._root, tuple(roles)) if self.has_turns else self

    def for_width(self, width: int) -> "Rubric":
        """For reading rows of this many codes, which say for themselves who spoke when."""
        if not self.has_turns:
            return self
        turns, over = divmod(width - len(self.whole_cells), self.cells_per_turn)
        if turns < 0 or over:
            raise ValueError(f"a row of {width} answers does not fit the rubric")
        return self.for_turns([_EITHER_SPEAKER] * turns)

    def for_rows(self, rows: Iterable[Sequence[object]]) -> "Rubric":
        """For the longest of these rows, and at least one turn, so that every item has a cell."""
        return self.for_width(max([len(self.flat.cells), *map(len, rows)])) if self.has_turns else self

    @property
    def flat(self) -> "Rubric":
        """Each question once, under its name: the cells of a single turn, which has no number."""
        return _with_turns(self._root, None) if self.has_turns else self

    def keys_of(self, names: set[str]) -> set[str]:
        """From keys of the `flat` rubric to this one's."""
        return {key for key, cell in self.cell.items() if cell.name in names} if self.has_turns else names

    def answers_for(self, test: Event | Condition) -> Mapping[str, Sequence[str]]:
        """The answers that meet it, by the key of each item that can."""
        item = test.item or ""
        if item in self.multiple:
            return {option_key(item, option): [TICKED] for option in test.among}
        return {item: test.among}

    def as_json(self) -> dict[str, Any]:
        # Defaults are left out so that a new optional field does not change existing hashes.
        return self.definition.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    @cached_property
    def hash(self) -> str:
        return content_hash(self.as_json()) if self._root is self else self._root.hash

    def filled(self, code: int) -> list[int]:
        """A row with this code in every cell that can be answered."""
        if len(self.cell) == len(self.cells):
            return [code] * len(self.cells)
        return [code if cell.key in self.cell else NO_TURN for cell in self.cells]

    def encode(self, answers: Mapping[str, str]) -> list[int]:
        """Codes for answers given as cell key to answer key, before any condition is applied."""
        codes = self.filled(UNANSWERED)
        for key, answer in answers.items():
            cell = self.cell[key]
            codes[cell.index] = cell.choices[answer]
        return codes

    def applicability(self, codes: Sequence[int]) -> list[bool | None]:
        """Whether each cell is asked. None while that hangs on a question not yet answered."""
        return self._settle(codes)[0]

    def resolve(self, codes: Sequence[int]) -> list[int]:
        """The answers that count: whatever was given for a cell that is not asked is taken out."""
        return self._settle(codes)[1]

    def gaps(self, codes: Sequence[int]) -> list[Cell]:
        """The cells that are asked and have no answer."""
        asked, resolved = self._settle(codes)
        return [cell for cell in self.cells if asked[cell.index] and resolved[cell.index] == UNANSWERED]

    def _settle(self, codes: Sequence[int]) -> tuple[list[bool | None], list[int]]:
        # One pass is enough, because a condition may name only earlier items.
        asked: list[bool | None] = []
        resolved: list[int] = []
        for cell, code in zip(self.cells, codes, strict=True):
            applies = False if code == NO_TURN else cell.rule.holds(resolved) if cell.rule else True
            asked.append(applies)
            if applies:
                resolved.append(UNANSWERED if code == GATED_OFF else int(code))
            else:
                resolved.append(UNANSWERED if applies is None else NO_TURN if code == NO_TURN else GATED_OFF)
        return asked, resolved

    def _lay_out(self, cells: list[Cell], answerable: Iterable[Cell]) -> None:
        self.cells, self.cell = cells, {cell.key: cell for cell in answerable}
        self.cells_of = {key: [] for key in self.items}
        for cell in cells:
            self.cells_of[cell.item.key].append(cell)

    def _block(self, turn: int | None) -> list[Cell]:
        """Made once, so that a cell is the same object in transcripts of any length."""
        if turn not in self._blocks:
            start = len(self.whole_cells) + ((turn or 1) - 1) * self.cells_per_turn
            items = (item for item in self.items.values() if item.per_turn)
            self._blocks.setdefault(turn, self._expand(items, dict(self.cells_of), start, turn))
        return self._blocks[turn]

    def _domains_of(self, item: Item) -> Sequence[Domain | None]:
        return self.domains if item.per_domain else [None]

    def _expand(
        self, items: Iterable[Item], earlier: dict[str, list[Cell]], start: int, turn: int | None = None
    ) -> list[Cell]:
        cells: list[Cell] = []
        for item in items:
            earlier[item.key] = []
            for domain in self._domains_of(item):
                rule = self._compile(item.when, domain, earlier) if item.when else None
                cells.append(Cell(start + len(cells), item, domain, self.scales[item.scale], rule, turn))
                earlier[item.key].append(cells[-1])
        return cells

    def _compile(self, condition: Condition, domain: Domain | None, earlier: dict[str, list[Cell]]) -> Rule:
        if condition.any_of:
            return AnyOf(tuple(self._compile(part, domain, earlier) for part in condition.any_of))
        if condition.all_of:
            return AllOf(tuple(self._compile(part, domain, earlier) for part in condition.all_of))
        # A per-domain parent is read in the child's own domain; a once-only child reads it in any.
        wanted = condition.domain or (domain.key if domain else None)
        tests = tuple(
            AnswerIn(parent.index, frozenset(parent.choices[key] for key in among))
            for name, among in self.answers_for(condition).items()
            for parent in earlier[name]
            if parent.domain is None or wanted in (None, parent.domain.key)
        )
        return tests[0] if len(tests) == 1 else AnyOf(tests)


@lru_cache(maxsize=256)
def _with_turns(root: Rubric, roles: tuple[str, ...] | None) -> Rubric:
    turns: dict[int | None, str] = {None: _EITHER_SPEAKER} if roles is None else dict(enumerate(roles, 1))
    cells = [cell for turn in turns for cell in root._block(turn)]
    spoken = [cell for cell in cells if turns[cell.turn] in (_EITHER_SPEAKER, cell.item.per_turn)]
    rubric = copy(root)
    rubric._lay_out(root.whole_cells + cells, root.whole_cells + spoken)
    return rubric
