"""Telling the column that names a conversation from one that names a message."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

from studies.advice import Advice
from studies.errors import InputError
from studies.files.headings import ID_HEADINGS, fold
from studies.files.notes import quoted
from studies.files.tables import Table

# Folded. Beside one of these, a bare `id` may be the message's.
THREAD_HEADINGS = (
    *("threadid", "thread", "conversationuuid", "conversation", "session", "chat", "ticketid", "callid"),
)
_BARE = ("id", "sampleid")
_CERTAIN = ID_HEADINGS[: ID_HEADINGS.index("id")]
_ROWS_COMPARED = 10_000


def take_ids(table: Table, role_at: int | None) -> tuple[int | None, int | None]:
    """The position of the conversation's id, and of a bare `id` that turned out to be the message's."""
    if (certain := table.take(*_CERTAIN)) is not None:
        return certain, None
    id_at = table.take(*_BARE)
    untaken = {fold(heading): position for position, heading in table.untaken()}
    thread_at = next((untaken[name] for name in THREAD_HEADINGS if name in untaken), None)
    if thread_at is None:
        return id_at, None
    if id_at is not None:
        rows = iter(table.rows)
        opening = list(islice(rows, _ROWS_COMPARED))
        table.rows = chain(opening, rows)
        if not _is_of_messages(table, [cells for _, cells in opening], id_at, thread_at, role_at):
            return id_at, None
    table.take_at(thread_at)
    return thread_at, id_at


def _is_of_messages(
    table: Table, rows: Sequence[list[str]], id_at: int, thread_at: int, role_at: int | None
) -> bool:
    if not any(cells[thread_at].strip() for cells in rows):
        return False
    if role_at is None:
        return True
    # Rows that are repeated whole say nothing about what an id names.
    sizes = Counter((cells[thread_at], cells[id_at]) for cells in set(map(tuple, rows)))
    if max(sizes.values()) == 1:
        return True
    if max(sizes.values()) > 2 or len({thread for thread, _ in sizes}) == len(sizes):
        return False
    thread, bare = (quoted(table.headings[at]) for at in (thread_at, id_at))
    raise InputError(
        Advice(
            f"{table.name}: either {thread} or {bare} could name the conversation.",
            "Rename the right one `transcript_id`.",
            command="Say which with --column HEADING=id.",
            preview="Say which under Columns.",
        )
    )
