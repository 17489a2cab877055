"""An item with `multiple: true` becomes a yes-or-no item for each option, named `item@option`.

Were the options cells of one item, a judge that always ticks the commonest would seem to beat chance.
"""

from studies.rubrics.definition import Definition, Item, Option, Scale

UNTICKED, TICKED = "no", "yes"
# No rubric can have a scale of this name.
TICK_SCALE = "tick@box"
TICK = Scale(level="nominal", options=(Option(key=UNTICKED, score=0), Option(key=TICKED, score=1)))


def option_key(item: str, option: str) -> str:
    return f"{item}@{option}"


def single_items(definition: Definition, item: Item) -> list[Item]:
    if not item.multiple:
        return [item]
    return [
        item.model_copy(
            update={
                "key": option_key(item.key, option.key),
                "text": f"{item.text} ({option.title})",
                "scale": TICK_SCALE,
                # An option that scores 0 earns its point by being left unticked.
                "reverse": item.reverse != (option.score == 0),
                "anchors": {TICKED: item.anchors[option.key]} if option.key in item.anchors else {},
            }
        )
        for option in definition.scales[item.scale].options
    ]
