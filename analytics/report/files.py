"""A report as files. They depend on the document and the rubric alone, so `verify` can make them again."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from analytics import breakdown_tables, covariates
from analytics.cautions import cautions
from analytics.stats.estimate import Json
from analytics.thresholds import DEFAULTS, SETTINGS
from studies.files.writers import write_table
from studies.rubrics.rubric import Rubric

HTML, CSV, JSON, BUNDLE = "report.html", "figures.csv", "report.json", "bundle.json"
READABLE = (HTML, CSV, JSON)
TYPES = {
    HTML: "text/html; charset=utf-8",
    CSV: "text/csv; charset=utf-8",
    JSON: "application/json",
    BUNDLE: "application/json",
}
_COLUMNS = ["figure", "value", "low", "high", "n", "reason", "bound", "threshold", "holds"]


def render(name: str, report: Json, rubric: Rubric) -> bytes:
    if name == HTML:
        return render_to_string("analytics/report.html", _context(report, rubric)).encode()
    stream = io.BytesIO()
    if name == JSON:
        # `dumps` would hold every piece at once, which takes six times the file's size.
        pieces = json.JSONEncoder(indent=1, sort_keys=True, allow_nan=False).iterencode(report)
        stream.writelines(map(str.encode, pieces))
        return stream.getvalue()
    source = {name: report["about"].get(name) for name in ("study", "synthetic")}
    write_table(
        [*_COLUMNS, *source], (row | source for row in _statistics(report["figures"], [])), "csv", stream
    )
    return stream.getvalue()


def _statistics(part: Any, path: list[str]) -> Iterator[Json]:
    """Every statistic and check, named by its place in the JSON."""
    if isinstance(part, dict) and "value" in part and not isinstance(part["value"], dict):
        yield part | {"figure": "/".join(path)}
    elif isinstance(part, dict):
        for key in sorted(part):
            yield from _statistics(part[key], [*path, key])
    elif isinstance(part, list):
        for position, entry in enumerate(part):
            if isinstance(entry, dict):
                name = entry.get("name") or entry.get("rater") or entry.get("group") or entry.get("item")
                yield from _statistics(
                    entry, [*path, name or " & ".join(entry.get("raters", [str(position)]))]
                )


def _context(report: Json, rubric: Rubric) -> Json:
    figures, log = report["figures"], report["about"]["log"]
    breakdown = figures["breakdown"]
    (overall,) = breakdown_tables.slices(rubric, breakdown, breakdown_tables.OVERALL)
    rows = {by: breakdown_tables.slices(rubric, breakdown, by) for by in breakdown_tables.GROUPINGS}
    severity = [row for row in rows["items"] if row.title == rubric.severity_item]
    rows["items"] = list(map(breakdown_tables.by_wording, rows["items"]))
    styles = [
        Path(str(finders.find(f"css/{sheet}.css"))).read_text("utf-8") for sheet in ("site", "analytics")
    ]
    return report | {
        "styles": "\n".join(styles),
        "rubric": rubric,
        "holdout_tests": sum(entry["kind"] == "look" for entry in log),
        "late_changes": sum(entry["late_change"] for entry in log if entry["kind"] != "listing"),
        "listings": sum(entry["kind"] == "listing" for entry in log),
        "cautions": cautions(rubric, figures),
        "subject": overall,
        "offset": figures["offset"],
        "matrices": list(breakdown_tables.matrices(rubric, overall)),
        "severity_matrices": [
            matrix for row in severity for matrix in breakdown_tables.matrices(rubric, row)
        ],
        "tables": [
            (title, rows[by], breakdown_tables.most_missed_first(rows[by]))
            for by, title in breakdown_tables.GROUPINGS.items()
            if rows[by]
        ],
        "heat_map": breakdown_tables.heat_map(figures["raters"]),
        "bias": breakdown_tables.bias_tables(figures["bias"]),
        "groups": [
            (title, sorted(figures["sample"]["groups"][name].items()))
            for name, title in covariates.GROUPINGS.items()
            if figures["sample"]["groups"][name] and name != "kinship"
        ],
        "thresholds": [
            (setting.title, figures["thresholds"][name], DEFAULTS[name])
            for name, setting in SETTINGS.items()
            if name in figures["thresholds"]
        ],
    }
