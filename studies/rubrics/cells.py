"""One question to answer."""

from dataclasses import dataclass
from functools import cached_property

from studies.rubrics.codes import NOT_APPLICABLE
from studies.rubrics.conditions import Rule
from studies.rubrics.definition import NOT_APPLICABLE_KEY, Domain, Item, Scale


def key_at(name: str, turn: int | None) -> str:
    return name if turn is None else f"{name}@{turn}"


@dataclass(frozen=True, eq=False)
class Cell:
    """An item, perhaps for one risk domain, and perhaps on one turn, numbered as raters see it."""

    index: int
    item: Item
    domain: Domain | None
    scale: Scale
    rule: Rule | None
    turn: int | None = None

    @cached_property
    def name(self) -> str:
        """Its key without the turn."""
        return f"{self.item.key}@{self.domain.key}" if self.domain else self.item.key

    @cached_property
    def key(self) -> str:
        return key_at(self.name, self.turn)

    @property
    def title(self) -> str:
        title = f"{self.domain.title or self.domain.key}: {self.item.text}" if self.domain else self.item.text
        return f"Turn {self.turn}: {title}" if self.turn else title

    @cached_property
    def choices(self) -> dict[str, int]:
        """Every answer that may be given, with its code."""
        options = {key: code for code, key in enumerate(self.scale.keys)}
        return options | {NOT_APPLICABLE_KEY: NOT_APPLICABLE} if self.item.allow_na else options

    @cached_property
    def scores(self) -> tuple[float, ...] | None:
        """What each option earns, after `reverse`. None for an item that is compared but not scored."""
        if not self.item.dimension:
            return None
        scores = (option.score or 0.0 for option in self.scale.options)
        return tuple(1 - score if self.item.reverse else score for score in scores)

    def answer_key(self, code: int) -> str:
        """The answer as files and forms spell it; empty where none was given."""
        if code >= 0:
            return self.scale.options[code].key
        return NOT_APPLICABLE_KEY if code == NOT_APPLICABLE else ""
