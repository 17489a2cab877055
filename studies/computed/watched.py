"""Which writes can change a figure. All do, in any table, but for the exceptions here."""

from dataclasses import dataclass
from typing import Any

# Written all the time, and no figure's input. What reads one of these apps or tables is never kept.
UNWATCHED = {
    *("activity", "submissions", "uploads", "batches", "runs_lease", "runs_chore", "leaderboard_token"),
    *("sessions", "contenttypes", "auth", "account", "mfa", "socialaccount"),
}
# Signing in and saving a draft write these, so no figure may rest on them.
IGNORED_COLUMNS = {
    "accounts_user": {"last_login", "password"},
    "annotate_assignment": {"edits", "last_tab", "last_sequence", "touched_at"},
}
# Nor may it rest on drafts. `{row}` is OLD or NEW.
ROWS_THAT_COUNT = {
    "annotate_rating": "{row}.revision IS NOT NULL",
    "annotate_answer": (
        "EXISTS (SELECT 1 FROM annotate_rating WHERE id = {row}.rating_id AND revision IS NOT NULL)"
    ),
}
# An answer is added to a draft or along with its rating. That spares an import a trigger on each of its answers.
ADDED_WITH = {"annotate_answer": "annotate_rating"}

_ROWS = {"INSERT": ["NEW"], "UPDATE": ["OLD", "NEW"], "DELETE": ["OLD"]}


@dataclass(frozen=True)
class Write:
    table: str
    event: str
    # SQL over OLD and NEW.
    condition: str


def watched_writes(apps: Any) -> list[Write]:
    writes = []
    for model in apps.get_models(include_auto_created=True):
        meta, table = model._meta, model._meta.db_table
        if meta.proxy or UNWATCHED & {meta.app_label, table}:
            continue
        for event, rows in _ROWS.items():
            if event == "INSERT" and table in ADDED_WITH:
                continue
            counts = ROWS_THAT_COUNT.get(table)
            condition = " OR ".join(counts.format(row=row) for row in rows) if counts else "TRUE"
            if event == "UPDATE" and table in IGNORED_COLUMNS:
                columns = {field.column for field in meta.concrete_fields} - IGNORED_COLUMNS[table]
                event += " OF " + ", ".join(f'"{column}"' for column in sorted(columns))
            writes.append(Write(table, event, condition))
    return writes
