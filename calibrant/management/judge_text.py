"""Judges' figures against every rating, as text for a terminal."""

from analytics.judge_tables import Line, Measure, figures_at, lines_of, measure_table
from analytics.stats.estimate import Json
from calibrant.management.tables import estimate, table
from judges.juries.describing import cross_validation_note
from runs.estimates import dollars
from studies.rubrics.rubric import Rubric
from studies.templatetags.figures import figure

_COLUMNS = {"kappa": "Kappa", "bias": "Bias", "absolute_error": "Absolute error", "icc": "ICC"}
_STYLES = {"bias": "score", "absolute_error": "score", "exact": "percent", "failures_found": "percent"}
_UNITS = "Bias is the judge's score less the clinicians', and absolute error the distance between them, out of 100."


def every_judge_as_text(rubric: Rubric, found: Json, measure: Measure) -> str:
    def row(name: str, document: Json, transcripts: int = found["transcripts"], cost: str = "") -> list[str]:
        overall = document["overall"]
        figures = _cells(overall, "kappa", "exact", "failures_found", "bias", "absolute_error")
        return [name, f"{transcripts:,}", *figures, estimate(overall["by_configuration"]["kendall"]), cost]

    rows = [
        row(each["judge"], each, each["transcripts"], _cost(each["cost_usd"])) for each in found["judges"]
    ]
    if (among := found["clinicians"]["overall"])["kappa"]["n"]:
        rows.append(["Another clinician", "", *_cells(among, "kappa", "exact"), *[""] * 5])
    baselines = {"Reply length alone": "length", "Constant baseline": "constant"}
    rows += [
        row(title, found["baselines"][key]) for title, key in baselines.items() if found["baselines"][key]
    ]
    headings = ["Judge", "Transcripts", "Kappa", "Exact", "Failures found", "Bias", "Absolute error", "Order"]
    by_item = measure_table(rubric, found, measure)
    lines = [
        [_indented(line), *(figure(square["of"]["value"], measure.style) for square in squares)]
        for line, squares in by_item["lines"]
    ]
    notes = [f"{each['judge']} is left out. {each['reason']}" for each in found["left_out"]]
    notes += [cross_validation_note(each["judge"]) for each in found["judges"] if each["cross_validated"]]
    notes += [
        f"{each['judge']} is not clearly better than reply length alone."
        for each in found["judges"]
        if (low := each["gain_over_length"]["low"]) is not None and low <= 0
    ]
    tables = [
        table([*headings, "Cost a transcript"], rows),
        f"{_UNITS} Order is Kendall's tau between the two rankings of the configurations.",
        f"{measure.title}. {measure.meaning}",
        table(["", *by_item["columns"]], lines),
    ]
    heading = f"Rated tuning transcripts: {found['transcripts']:,}."
    if not found["judges"]:
        tables = ["No judge has a verdict on one of them."]
    return "\n\n".join([heading, *tables, *notes])


def scores_as_text(rubric: Rubric, all_rated: Json, configurations: Json, ordered_by: str) -> list[str]:
    lines = []
    for line in lines_of(rubric):
        figures = figures_at(all_rated, line.part)
        means = _cells(figures["by_configuration"], "absolute_error", "icc", "kendall")
        lines.append([_indented(line), *_cells(figures, *_COLUMNS), *means])
    rows = [
        [
            row["configuration"],
            *(_ranked(row[side], row["rank"][side]) for side in ("clinicians", "judge")),
            *_cells(row, *_COLUMNS),
            "its bias is unlike the rest's" if row["differs"] else "",
        ]
        for row in configurations["rows"]
    ]
    by_configuration = ["Error by configuration", "ICC by configuration", "Order"]
    return [
        table(["Judge against every rating", *_COLUMNS.values(), *by_configuration], lines),
        _UNITS,
        configurations["summary"],
        *[table([f"Configuration, on {ordered_by}", "Clinicians", "Judge", *_COLUMNS.values(), ""], rows)]
        * bool(rows),
    ]


def _cells(figures: Json, *names: str) -> list[str]:
    return [estimate(figures[name], _STYLES.get(name, "coefficient")) for name in names]


def _ranked(score: Json, rank: int | None) -> str:
    return figure(score["value"], "score") + (f" (rank {rank})" if rank else "")


def _cost(cost: Json) -> str:
    return str(cost["reason"]) if cost["value"] is None else dollars(cost["value"])


def _indented(line: Line) -> str:
    return f"{'  ' * line.is_indented}{line.title}"
