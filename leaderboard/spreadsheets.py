"""A snapshot's tables as CSV. Every line says which snapshot it is from, and whether that is validated now."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from pydantic import BaseModel

from leaderboard.breakdowns import Slice
from leaderboard.content import Row
from leaderboard.models import Snapshot
from leaderboard.snapshots import Leaderboard, LeaderboardSummary, document, summary
from studies.files.writers import write_table

_NAMES = ["key", "configuration", "model", "provider", "prompt", "reasoning"]
_FLAGS = ["transcripts", "scored", "incomplete", "weaker_on_risk", "surfaces_less_risk", "private"]


def rows_csv(snapshot: Snapshot, rows: list[Row]) -> HttpResponse:
    file = io.BytesIO()
    write_rows(document(snapshot), rows, file)
    return _download(snapshot, "leaderboard", file)


def write_rows(board: Leaderboard, rows: list[Row], file: BinaryIO) -> None:
    columns = list(_NAMES)
    for score in ("overall", "risk"):
        columns += [*_statistic(score), *(f"rank_{score}{part}" for part in ("", "_best", "_worst"))]
    columns += [*_statistic("critical_failure_rate"), *_statistic("risk_surfaced"), *_statistic("cost_usd")]
    columns += ["coverage", *_FLAGS]
    dimensions = [f"dimensions_{dimension.key}" for dimension in board.rubric.dimensions]
    columns += [column for name in dimensions for column in _statistic(name)]
    added, constants = ["release"], {}
    if board.correction:
        own = (f"judge_scores_{name}" for name in ("overall", "risk", *dimensions))
        added += ["corrected", "sampled", "rated", *(column for name in own for column in _statistic(name))]
        added += _statistic("sample_critical_failure_rate")
        constants = {"sample": board.correction.sample, "uncorrected": " ".join(board.correction.uncorrected)}
    _write(board, columns, rows, file, added, constants)


def slices_csv(snapshot: Snapshot, slices: list[Slice]) -> HttpResponse:
    columns = ["key", "configuration", "factor", "label", *_statistic("overall"), *_statistic("risk")]
    file, added = io.BytesIO(), ["corrected"] if snapshot.results.correction else []
    _write(summary(snapshot), [*columns, "suppressed"], slices, file, added, {})
    return _download(snapshot, "slices", file)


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


def _write(
    about: LeaderboardSummary,
    columns: list[str],
    rows: Sequence[BaseModel],
    file: BinaryIO,
    added: list[str],
    constants: dict[str, str],
) -> None:
    first = {name: getattr(about, name) for name in ("study", "snapshot", "status", "synthetic")}
    last = {"notices": " ".join(f"{notice.at[:10]}: {notice.text}" for notice in about.notices)}
    # At the end, so that each released column keeps its place.
    last["standing"] = about.standing
    write_table(
        [*first, *columns, *last, *added, *constants],
        (dict(_flatten("", row.model_dump())) | first | last | constants for row in rows),
        "csv",
        file,
    )


def _download(snapshot: Snapshot, subject: str, file: io.BytesIO) -> HttpResponse:
    disposition = content_disposition_header(True, file_name(snapshot, subject, "csv"))
    return HttpResponse(
        file.getvalue(), "text/csv; charset=utf-8", headers={"Content-Disposition": disposition}
    )
