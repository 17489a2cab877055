"""What templates need of analytics.charts."""

from typing import Any

from django import template

from analytics.charts.labels import one_line
from analytics.charts.rows import AXES, row_marks

register = template.Library()
register.filter(one_line)


@register.inclusion_tag("charts/row.html")
def interval_plot(axis: str, clinicians: Any = None, judge: Any = None) -> dict[str, Any]:
    chosen = AXES[axis]
    marks = row_marks(chosen, {"clinicians": clinicians, "judge": judge})
    return {"ticks": map(chosen.percentage, chosen.ticks), "marks": marks}


@register.inclusion_tag("charts/row_axis.html")
def plot_axis(axis: str, legend: Any = False) -> dict[str, Any]:
    return {"ticks": AXES[axis].labelled(AXES[axis].percentage), "legend": legend}
