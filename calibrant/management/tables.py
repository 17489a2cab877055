"""Results as text for a terminal."""

import sys
from collections.abc import Sequence
from typing import Any

from studies.templatetags.figures import figure

_UNLIMITED = 100_000


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Fitted to a terminal's width. Into a pipe or a file, each row stays on one line."""
    # Most commands print no table, and rich is slow to import.
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Column, Table

    lines = [[_printable(str(cell)) for cell in row] for row in [headings, *rows]]
    # No word is split, since a key or an address must be copied whole.
    columns = [
        Column(cells[0], min_width=max(map(cell_len, " ".join(cells).split()), default=0))
        for cells in zip(*lines, strict=True)
    ]
    laid_out = Table(*columns, box=None, pad_edge=False)
    for line in lines[1:]:
        laid_out.add_row(*line)
    console = Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else _UNLIMITED
    )
    with console.capture() as captured:
        console.print(laid_out, crop=False)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def estimate(statistic: dict[str, Any], style: str = "coefficient") -> str:
    text = figure(statistic["value"], style)
    if statistic["low"] is not None:
        text += f" ({figure(statistic['low'], style)} to {figure(statistic['high'], style)})"
    return text


def _printable(text: str) -> str:
    """Names come from files, and must not be able to drive the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
