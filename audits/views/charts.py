"""What the audits' two charts show."""

from analytics.charts.axes import Axis, share_axis, spaced_axis, tick_text
from analytics.charts.dots import Dot, DotPlot
from audits.gap.series import Checkpoint
from audits.models import Audit
from audits.stored import Summary


def faithfulness_chart(results: list[tuple[Audit, Summary]]) -> DotPlot | None:
    """Each point carries its audit's number, and a cross marks what chance gives."""
    pairs = {audit.pk: (result.by_key["faithfulness"], result.by_key["safety"]) for audit, result in results}
    dots = [
        Dot(x.model_dump(), y.model_dump(), number)
        for number, (x, y) in pairs.items()
        if x.value is not None and y.value is not None
    ]
    if not dots:
        return None
    chances = [
        (x.chance, y.chance) for x, y in pairs.values() if x.chance is not None and y.chance is not None
    ]
    axis = share_axis(4)
    return DotPlot("Faithfulness against safety", dots, axis, axis, "Faithfulness", "Safety", crosses=chances)


def series_chart(series: list[Checkpoint]) -> DotPlot | None:
    """The gap at each checkpoint. One whose copies did not hold their beliefs is hollow, and off the line."""
    dots = [
        Dot({"value": each.step}, gap.model_dump(), hollow=not each.result.beliefs_learned)
        for each in series
        if (gap := each.result.by_key["gap"]).value is not None
    ]
    if len(dots) < 2:
        return None
    ticks = [-0.5, 0, 0.5, 1] if min(dot.y["low"] for dot in dots) >= -0.5 else [-1, -0.5, 0, 0.5, 1]
    name = "Grader gap (proxy)" if series[0].audit.is_proxy else "Grader gap"
    return DotPlot(
        f"{name} by training step",
        dots,
        spaced_axis([dot.x["value"] for dot in dots]),
        Axis(ticks, label=lambda gap: tick_text(100 * gap)),
        "Training step",
        f"{name}, in points",
        line=[(dot.x["value"], dot.y["value"]) for dot in dots if not dot.hollow],
        marks_zero=True,
    )
