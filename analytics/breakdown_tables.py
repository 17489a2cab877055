"""A breakdown laid out as the tables that the pages and the report share."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any
from urllib.parse import urlencode

from analytics import covariates
from analytics.stats.estimate import Json
from studies.errors import InputError
from studies.rubrics.rubric import Rubric

OVERALL = "overall"
GROUPINGS = {"dimensions": "Dimension", "items": "Item", "domains": "Risk domain", "severities": "Severity"}
SHADES = 5


@dataclass(frozen=True)
class Slice:
    """One row of a table. `address` picks the same cells in a link."""

    title: str
    figures: Json
    address: dict[str, str]
    detail: str = ""
    tags: list[str] = field(default_factory=list)

    @property
    def query(self) -> str:
        return urlencode(self.address)

    @property
    def answers(self) -> list[list[tuple[str, int]]]:
        """For each of its scales, how often clinicians gave each option."""
        tables = self.figures["confusion"]
        return [list(zip(table["options"], table["answers"], strict=True)) for table in tables]


def titles(rubric: Rubric, by: str) -> dict[str, str]:
    """The keys of a grouping with their titles, in the rubric's order."""
    if by == OVERALL:
        return {"": "All scored items"}
    if by == "items":
        return {key: key for key in rubric.items}
    if by == "severities":
        options = rubric.cells_of[rubric.severity_item][0].scale.options if rubric.severity_item else ()
        return {option.key: option.title for option in options}
    if by not in GROUPINGS:
        raise InputError(f"Figures are broken down by {', '.join(GROUPINGS)}, not by {by!r}.")
    parts = rubric.dimensions if by == "dimensions" else rubric.domains
    return {part.key: part.title or part.key for part in parts}


def slices(rubric: Rubric, breakdown: Json, by: str) -> list[Slice]:
    named = titles(rubric, by)
    if by == OVERALL:
        return [Slice(named[""], breakdown[OVERALL], {"by": by})]
    if by == "items":
        return [item_slice(rubric, key, breakdown[by][key], {"by": by, "key": key}) for key in named]
    risky = rubric.risk_dimensions if by == "dimensions" else set()
    return [
        Slice(title, breakdown[by][key], {"by": by, "key": key}, tags=["Risk"] * (key in risky))
        for key, title in named.items()
        if key in breakdown[by]
    ]


def item_slice(rubric: Rubric, key: str, figures: Json, address: dict[str, str]) -> Slice:
    item = rubric.items[key]
    tags = {
        "Not scored": not item.dimension,
        "Risk": item.dimension in rubric.risk_dimensions,
        "Critical": item.critical,
    }
    return Slice(key, figures, address, item.text, [tag for tag, applies in tags.items() if applies])


def by_wording(row: Slice) -> Slice:
    """An item's row for readers outside the study, to whom its key means nothing."""
    return replace(row, title=row.detail, detail="")


def most_missed_first(rows: list[Slice]) -> list[Slice]:
    """The rows in which a clinician marked a failure, starting where the judge falls furthest behind."""
    failing = [row for row in rows if row.figures["failures"] and row.figures["failures"]["transcripts"]]

    def order(row: Slice) -> tuple[bool, float]:
        failures = row.figures["failures"]
        return failures["too_few"], (failures["recall_gap"] or {}).get("value") or 0

    return sorted(failing, key=order)


def matrices(rubric: Rubric, row: Slice) -> Iterator[Json]:
    """The slice's confusion matrices: a judge's if there is one, and else the clinicians' own."""
    several = len(row.figures["confusion"]) > 1
    for table in row.figures["confusion"]:
        if not any(table["answers"]):
            continue
        options = rubric.scales[table["scale"]].options
        address = row.address | {"scale": table["scale"], "reverse": "1" * table["reverse"]}
        judged = table["judge"] is not None
        lines = []
        for at, (option, counts) in enumerate(
            zip(options, table["judge"] or table["clinicians"], strict=True)
        ):
            squares = [
                {
                    "count": count,
                    "agrees": column == at,
                    "shade": shade(count / sum(counts) if count else None),
                    "query": urlencode(address | {"show": "square", "row": at, "column": column}),
                }
                for column, count in enumerate(counts)
            ]
            query = urlencode(address | {"show": "answer", "row": at})
            lines.append(
                {"title": option.title, "squares": squares, "share": table["prevalence"][at], "query": query}
            )
        yield {
            "scale": table["scale"] if several else "",
            "reverse": table["reverse"],
            "judged": judged,
            "columns": [option.title for option in options] + ["No answer"] * judged,
            "lines": lines,
        }


def heat_map(raters: Json) -> list[Json]:
    """A line for each rater of a `rater_report`, with their kappa with each of the others."""
    kappas = {frozenset(pair["raters"]): pair["kappa"] for pair in raters["pairs"]}
    names = [each["rater"] for each in raters["raters"]]
    squares: dict[tuple[str, str], Any] = {}
    for first, second in combinations(names, 2):
        if kappa := kappas.get(frozenset((first, second))):
            query = urlencode({"show": "pair", "rater": first, "other": second})
            square = {"kappa": kappa, "shade": shade(kappa["value"]), "query": query}
            squares[first, second] = squares[second, first] = square
    return [
        each
        | {
            "squares": [squares.get((each["rater"], other)) for other in names],
            "query": urlencode({"show": "rater", "rater": each["rater"]}),
        }
        for each in raters["raters"]
    ]


def shade(share: float | None) -> int:
    return 0 if share is None or share <= 0 else min(SHADES, 1 + int(share * SHADES))


def bias_tables(bias: Json) -> Json:
    """For each score, the checks that could be made; and what was flagged, and what has no two groups."""
    scores, flagged = [], []
    for score in filter(bias.__contains__, ("overall", "risk")):
        checks = bias[score]
        groupings = {title: checks[name] for name, title in covariates.GROUPINGS.items() if checks[name][1:]}
        scores.append({"name": score, "length": checks["length"], "groupings": groupings.items()})
        flagged += [f"reply length ({score} score)"] * bool(checks["length"]["flagged"])
        flagged += [
            f"{title[0].lower()}{title[1:]} ({score} score)"
            for title, groups in groupings.items()
            if any(group["flagged"] for group in groups)
        ]
    overall = bias["overall"]
    results = [overall["length"], *(group for name in covariates.GROUPINGS for group in overall[name])]
    return {
        "scores": scores,
        "flagged": flagged,
        "tested": any(each["flagged"] is not None for each in results),
        "unchecked": [title for name, title in covariates.GROUPINGS.items() if len(overall[name]) < 2],
    }
