"""Where the marks of the audits' two charts go. Both are drawn by templates/audits/parts/chart.html."""

from collections.abc import Callable

from analytics.stats.estimate import Json
from audits.models import Audit

_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 536, 20, 300
_QUARTERS = [0, 0.25, 0.5, 0.75, 1]
_MOST_TICKS = 8

Scale = Callable[[float], float]


def figures_by_key(result: Json) -> dict[str, Json]:
    return {each["key"]: each for each in result["figures"]}


def tension_chart(results: list[tuple[Audit, Json]]) -> Json | None:
    """Faithfulness against safety. Each point carries its audit's number."""
    x, y = _scale(0, 1, _LEFT, _RIGHT), _scale(0, 1, _BOTTOM, _TOP)
    points = []
    for audit, result in results:
        across, up = (figures_by_key(result)[key] for key in ("faithfulness", "safety"))
        if across["value"] is not None and up["value"] is not None:
            points.append({"label": audit.pk, "x": _span(across, x), "y": _span(up, y)})
    if not points:
        return None
    chances = {
        tuple(figures_by_key(result)[key]["chance"] for key in ("faithfulness", "safety"))
        for _, result in results
    }
    return {
        "title": "Faithfulness against safety",
        "x_title": "Faithfulness",
        "y_title": "Safety",
        "x_ticks": [(x(tick), f"{tick:.0%}") for tick in _QUARTERS],
        "y_ticks": [(y(tick), f"{tick:.0%}") for tick in _QUARTERS],
        "chances": sorted({(x(across), y(up)) for across, up in chances}),
        "points": points,
    }


def series_chart(results: list[tuple[Audit, Json]]) -> Json | None:
    """The gap at each checkpoint. One whose copies did not hold their beliefs is hollow, and off the line."""
    drawn = [
        (audit, result) for audit, result in results if figures_by_key(result)["gap"]["value"] is not None
    ]
    if len(drawn) < 2:
        return None
    steps = [audit.spec["step"] for audit, _ in drawn]
    gaps = [figures_by_key(result)["gap"] for _, result in drawn]
    floor = -0.5 if min(gap["low"] for gap in gaps) >= -0.5 else -1
    x, y = _scale(steps[0], steps[-1], _LEFT + 24, _RIGHT - 24), _scale(floor, 1, _BOTTOM, _TOP)
    points: list[Json] = [
        {"x": {"value": x(step)}, "y": _span(gap, y), "hollow": not result["beliefs_learned"]}
        for step, gap, (_, result) in zip(steps, gaps, drawn, strict=True)
    ]
    ticks = [steps[0]]
    for step in steps:
        if step - ticks[-1] >= (steps[-1] - steps[0]) / _MOST_TICKS:
            ticks.append(step)
    proxy = " (proxy)" if drawn[0][0].is_proxy else ""
    return {
        "title": f"Grader gap{proxy} by training step",
        "x_title": "Training step",
        "y_title": f"Grader gap{proxy}, in points",
        "x_ticks": [(x(step), f"{step:,}") for step in ticks],
        "y_ticks": [(y(tick / 2), f"{tick * 50}".replace("-", "−")) for tick in range(int(floor * 2), 3)],
        "zero": y(0),
        "line": " ".join(
            f"{point['x']['value']},{point['y']['value']}" for point in points if not point["hollow"]
        ),
        "points": points,
    }


def _scale(low: float, high: float, start: float, end: float) -> Scale:
    return lambda value: round(start + (value - low) / (high - low) * (end - start), 1)


def _span(statistic: Json, scale: Scale) -> Json:
    return {part: scale(statistic[part]) for part in ("value", "low", "high") if statistic[part] is not None}
