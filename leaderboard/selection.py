"""Searching, filtering and sorting a snapshot's rows, the same way for pages, downloads and the API."""

from collections.abc import Mapping
from typing import Any

from analytics.scoring import in_rank_order
from leaderboard.content import Row

FILTERS = ("provider", "release", "prompt", "reasoning")
PARAMETERS = ("q", *FILTERS, "sort")
SORTS = ("configuration", "overall", "risk", "critical_failure_rate", "risk_surfaced", "coverage", "cost_usd")
ORDERS = [f"{sign}{name}" for name in SORTS for sign in ("", "-")]


def select(rows: list[Row], query: Mapping[str, Any], score: str = "overall") -> list[Row]:
    """In rank order, unless `sort` names a column. No choice changes a rank."""
    words = query.get("q", "").casefold().split()
    chosen = [
        row
        for row in in_rank_order(rows, score)
        if all(getattr(row, name) == query[name] for name in FILTERS if query.get(name))
        and all(word in f"{row.configuration} {row.provider or ''}".casefold() for word in words)
    ]
    order = query.get("sort", "")
    if order not in ORDERS:
        return chosen
    column, descending = order.removeprefix("-"), order.startswith("-")
    if column == "configuration":
        return sorted(chosen, key=lambda row: row.configuration.casefold(), reverse=descending)
    known = [row for row in chosen if getattr(row, column).value is not None]
    unknown = [row for row in chosen if getattr(row, column).value is None]
    return sorted(known, key=lambda row: getattr(row, column).value, reverse=descending) + unknown


def options(rows: list[Row]) -> dict[str, list[str]]:
    """The values of each filter that would tell some rows from others."""
    values = {name: {getattr(row, name) for row in rows} for name in FILTERS}
    return {
        name: sorted(filter(None, found), key=str.casefold)
        for name, found in values.items()
        if len(found) > 1
    }
