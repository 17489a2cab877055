"""Which questions two versions of a rubric ask in the same way."""

from studies.rubrics.rubric import Cell, Rubric


def unchanged_cells(old: Rubric, new: Rubric) -> set[str]:
    """Weights, scores and dimensions may differ: a rater never sees them, so they cannot change an answer.

    These are keys of the flat rubrics. `Rubric.keys_of` gives them for a transcript's turns.
    """
    old, new = old.flat, new.flat
    return {
        key
        for key, cell in new.cell.items()
        if key in old.cell and _as_asked(old.cell[key]) == _as_asked(cell)
    }


def asks_the_same(old: Rubric, new: Rubric) -> bool:
    """In the same order too, so that a packed row means the same under both."""
    keys = list(new.flat.cell)
    return list(old.flat.cell) == keys and len(unchanged_cells(old, new)) == len(keys)


def _as_asked(cell: Cell) -> tuple[object, ...]:
    item = cell.item
    options = [(option.key, option.title) for option in cell.scale.options]
    return (
        item.text,
        item.guidance,
        item.anchors,
        item.when,
        item.allow_na,
        options,
        cell.domain,
        item.per_turn,
    )
