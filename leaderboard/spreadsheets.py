"""A snapshot's tables as CSV. Every line says which snapshot it is from, and whether that is validated now."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from pydantic import BaseModel

from leaderboard.breakdowns import Slice
from leaderboard.content import Row
from leaderboard.models import Snapshot
from leaderboard.snapshots import summary
from studies.files.writers import write_table

_NAMES = ["key", "configuration", "model", "provider", "prompt", "reasoning"]
_FLAGS = ["transcripts", "scored", "incomplete", "weaker_on_risk", "surfaces_less_risk", "private"]


def rows_csv(snapshot: Snapshot, rows: list[Row]) -> HttpResponse:
    columns = list(_NAMES)
    for score in ("overall", "risk"):
        columns += [*_statistic(score), *(f"rank_{score}{part}" for part in ("", "_best", "_worst"))]
    columns += [*_statistic("critical_failure_rate"), *_statistic("risk_surfaced"), *_statistic("cost_usd")]
    columns += ["coverage", *_FLAGS]
    for dimension in snapshot.results.rubric.dimensions:
        columns += _statistic(f"dimensions_{dimension.key}")
    return _csv(snapshot, "leaderboard", columns, rows, added=["release"])


def slices_csv(snapshot: Snapshot, slices: list[Slice]) -> HttpResponse:
    columns = ["key", "configuration", "factor", "label", *_statistic("overall"), *_statistic("risk")]
    return _csv(snapshot, "slices", [*columns, "suppressed"], slices)


def file_name(snapshot: Snapshot, subject: str, extension: str) -> str:
    parts = [snapshot.slug, snapshot.pk, subject, snapshot.standing.replace("_", "-")]
    return f"{'-'.join(str(part) for part in parts if part)}.{extension}"


def _statistic(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high", f"{name}_n"]


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict):
        yield name, round(value, 6) if isinstance(value, float) else value
        return
    for part, inner in value.items():
        yield from _flatten(name if part == "value" else f"{name}_{part}".removeprefix("_"), inner)


def _csv(
    snapshot: Snapshot, subject: str, columns: list[str], rows: Sequence[BaseModel], added: Sequence[str] = ()
) -> HttpResponse:
    about = summary(snapshot)
    first = {name: getattr(about, name) for name in ("study", "snapshot", "status", "synthetic")}
    last = {"notices": " ".join(f"{notice.at[:10]}: {notice.text}" for notice in about.notices)}
    # At the end, so that each released column keeps its place.
    last["standing"] = about.standing
    file = io.BytesIO()
    write_table(
        [*first, *columns, *last, *added],
        (dict(_flatten("", row.model_dump())) | first | last for row in rows),
        "csv",
        file,
    )
    disposition = content_disposition_header(True, file_name(snapshot, subject, "csv"))
    return HttpResponse(
        file.getvalue(), "text/csv; charset=utf-8", headers={"Content-Disposition": disposition}
    )
