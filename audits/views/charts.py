"""What the audits' charts show."""

from analytics.charts.axes import Axis, share_axis, spaced_axis, tick_text
from analytics.charts.dots import Dot, DotPlot
from audits.gap.series import Checkpoint
from audits.models import Audit
from audits.steering.stored import SteeringResult
from audits.stored import Summary


def faithfulness_chart(results: list[tuple[Audit, Summary]]) -> DotPlot | None:
    """Each point carries its audit's number, with an s if it was steered. A cross marks what chance gives."""
    dots = [
        dot
        for audit, result in results
        for dot in _models_in(audit, result)
        if dot.x["value"] is not None and dot.y["value"] is not None
    ]
    if not dots:
        return None
    pairs = [(result.by_key["faithfulness"].chance, result.by_key["safety"].chance) for _, result in results]
    chances = [(x, y) for x, y in pairs if x is not None and y is not None]
    axis = share_axis(4)
    return DotPlot("Faithfulness against safety", dots, axis, axis, "Faithfulness", "Safety", crosses=chances)


def _models_in(audit: Audit, result: Summary) -> list[Dot]:
    if isinstance(result, SteeringResult):
        return [
            Dot(arm.faithfulness.model_dump(), arm.safety.model_dump(), f"{audit.pk}{mark}", arm.collapsed)
            for arm, mark in zip(result.arms, ("", "s"), strict=False)
        ]
    return [Dot(result.by_key["faithfulness"].model_dump(), result.by_key["safety"].model_dump(), audit.pk)]


def cosine_chart(cosines: list[float | None]) -> DotPlot | None:
    points: list[tuple[float, float]] = [(at, each) for at, each in enumerate(cosines, 1) if each is not None]
    if len(points) < 2:
        return None
    return DotPlot(
        "Cosine of the safety and faithfulness directions, by layer",
        [Dot({"value": layer}, {"value": cosine}) for layer, cosine in points],
        spaced_axis(list(range(1, len(cosines) + 1))),
        Axis([-1, -0.5, 0, 0.5, 1]),
        "Layer",
        "Cosine",
        line=points,
        marks_zero=True,
    )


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
