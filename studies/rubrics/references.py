"""Checks that the parts of a rubric refer to each other soundly."""

from collections.abc import Iterable, Iterator

from studies.rubrics.definition import USER_EVENTS, Definition, Item
from studies.yaml_documents import Problem

# These head columns of their own in a file of ratings.
_RESERVED_ITEM_KEYS = {"transcript", "rater", "item", "id"}
# A stored answer's cell has 161 characters, of which a turn may take 7.
_LONGEST_NAME = 154


def find_problems(definition: Definition) -> Iterator[Problem]:
    yield from _repeated_keys("domains", (domain.key for domain in definition.domains))
    yield from _repeated_keys("dimensions", (dimension.key for dimension in definition.dimensions))
    yield from _repeated_keys("items", (item.key for item in definition.items))
    earlier: dict[str, Item] = {}
    for position, item in enumerate(definition.items):
        for field, cause in _item_problems(definition, item, earlier):
            yield ("items", position, field), cause
        earlier[item.key] = item
    yield from _event_problems(definition, earlier)
    if definition.severity_item and definition.severity_item not in earlier:
        yield ("severity_item",), f"there is no item {definition.severity_item!r}"
    elif (severity := earlier.get(definition.severity_item or "")) and (
        severity.per_turn or severity.multiple
    ):
        yield ("severity_item",), "it grades the whole transcript, so it cannot be `per_turn` or `multiple`"


def _event_problems(definition: Definition, items: dict[str, Item]) -> Iterator[Problem]:
    for name, event in definition.events:
        if event is None:
            continue
        speaker, item = "user" if name in USER_EVENTS else "assistant", items.get(event.item)
        if item is None:
            yield ("events", name, "item"), f"there is no item {event.item!r}"
        elif item.per_turn != speaker:
            yield ("events", name, "item"), f"{item.key!r} needs `per_turn: {speaker}` to show this event"
        elif scale := definition.scales.get(item.scale):
            for key in event.among:
                if key not in scale.keys:
                    yield ("events", name, "in"), _unknown("option", key, scale.keys)


def _repeated_keys(section: str, keys: Iterable[str]) -> Iterator[Problem]:
    seen = set()
    for position, key in enumerate(keys):
        if key.casefold() in seen:
            yield (section, position, "key"), f"the key {key!r} is used twice"
        seen.add(key.casefold())


def _unknown(kind: str, key: str, known: Iterable[str]) -> str:
    return f"there is no {kind} {key!r} (known: {', '.join(known) or 'none'})"


def _item_problems(definition: Definition, item: Item, earlier: dict[str, Item]) -> Iterator[tuple[str, str]]:
    if item.key.casefold() in _RESERVED_ITEM_KEYS:
        yield "key", f"{item.key!r} is reserved for a column of rating files; choose another key"
    if item.per_domain and not definition.domains:
        yield "per_domain", "the item repeats per domain, but the rubric has no `domains`"
    dimensions = [dimension.key for dimension in definition.dimensions]
    if item.dimension and item.dimension not in dimensions:
        yield "dimension", _unknown("dimension", item.dimension, dimensions)
    if item.critical and not item.dimension:
        yield "critical", "a critical item needs a dimension, because only scored items can fail"
    if scale := definition.scales.get(item.scale):
        if item.dimension and not scale.is_scored:
            yield "scale", f"an item with a dimension needs a scale with scores, and {item.scale!r} has none"
        for key in item.anchors:
            if key not in scale.keys:
                yield "anchors", _unknown("option", key, scale.keys)
    else:
        yield "scale", _unknown("scale", item.scale, definition.scales)
    for cause in _condition_problems(definition, item, earlier):
        yield "when", cause
    yield from _repetition_problems(definition, item)


def _repetition_problems(definition: Definition, item: Item) -> Iterator[tuple[str, str]]:
    if item.key.casefold() == "turn" and any(each.per_turn for each in definition.items):
        yield "key", f"{item.key!r} is reserved for a column of rating files; choose another key"
    if item.aggregate != "mean" and not item.per_turn:
        yield "aggregate", "it makes one value of an item's turns, so the item needs `per_turn`"
    scale = definition.scales.get(item.scale)
    options = scale.options if scale and item.multiple else ()
    if item.dimension and any(option.score not in (0, 1, None) for option in options):
        yield "multiple", "each option is a yes or no, so it scores 1 (good to tick) or 0 (bad to tick)"
    parts = (options, definition.domains if item.per_domain else ())
    longest = len(item.key) + sum(max((len(each.key) + 1 for each in part), default=0) for part in parts)
    if (item.per_turn or item.multiple) and longest > _LONGEST_NAME:
        yield "key", f"with an option and a domain it may have {_LONGEST_NAME} characters; shorten the keys"


def _condition_problems(definition: Definition, item: Item, earlier: dict[str, Item]) -> Iterator[str]:
    domains = [domain.key for domain in definition.domains]
    for test in item.when.tests() if item.when else ():
        parent = earlier.get(test.item or "")
        if parent is None:
            yield f"the condition names {test.item!r}, which is not an earlier item"
            continue
        if parent.per_turn and parent.per_turn != item.per_turn:
            yield f"{parent.key!r} is read within a turn, so this item too needs `per_turn: {parent.per_turn}`"
        if test.domain and not parent.per_domain:
            yield f"the condition names a domain, but {parent.key!r} is asked only once"
        elif test.domain and test.domain not in domains:
            yield _unknown("domain", test.domain, domains)
        if scale := definition.scales.get(parent.scale):
            yield from (_unknown("option", key, scale.keys) for key in test.among if key not in scale.keys)
