"""A command's progress on standard error: a bar on a terminal, and otherwise a line now and then."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

Note = Callable[[str], Any]
# Takes the count done, the total, and a sentence.
Show = Callable[[int, int, str], None]

FIRST_LINE_SECONDS = 3
LINE_SECONDS = 9
# A batch can take a day, with nothing new to say.
SAME_LINE_SECONDS = 600


def progress_display(note: Note) -> AbstractContextManager[Show]:
    can_redraw = sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
    return _bar() if can_redraw else nullcontext(_lines(note))


def _lines(note: Note) -> Show:
    next_at, last = time.monotonic() + FIRST_LINE_SECONDS, ""

    def show(done: int, total: int, text: str) -> None:
        nonlocal next_at, last
        if time.monotonic() > next_at + (SAME_LINE_SECONDS if text == last else 0):
            note(text)
            next_at, last = time.monotonic() + LINE_SECONDS, text

    return show


@contextmanager
def _bar() -> Iterator[Show]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
    from rich.table import Column

    sentence = TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold"))
    columns = BarColumn(bar_width=20), TaskProgressColumn(), sentence
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    # Standard output is left alone, since it may be a file that takes the JSON.
    with Progress(
        *columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Starting...", total=None)

        def show(done: int, total: int, text: str) -> None:
            text = "".join(filter(str.isprintable, text))
            bar.update(task, completed=done, total=total or None, description=text, refresh=True)

        yield show
