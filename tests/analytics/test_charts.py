from django.template import Context, Template
from django.template.loader import render_to_string

from analytics.charts.axes import Axis, share_axis, spaced_axis
from analytics.charts.dots import BOTTOM, LEFT, RIGHT, TOP, Dot, DotPlot


def test_an_axis_runs_between_its_ends_and_holds_what_lies_beyond_them():
    axis = Axis([0, 0.5, 1], ends=(-0.25, 1))
    assert axis.labelled(axis.percentage) == [("20.0%", "0"), ("60.0%", "0.5"), ("100.0%", "1")]
    assert [axis.position(value, 300, 100) for value in (-9, 0, 9)] == [300, 260, 100]


def test_ticks_at_the_values_are_dropped_where_they_would_crowd():
    axis = spaced_axis([0, 10, 500, 1000])
    assert [label for _, label in axis.labelled(axis.share)] == ["0", "500", "1,000"]
    assert 0 < axis.share(0) < axis.share(1000) < 1


def test_a_dot_has_a_whisker_only_along_a_statistic_with_an_interval():
    dot = Dot({"value": 1, "low": 0, "high": 1}, {"value": 0, "low": None, "high": None}, number=7)
    chart = DotPlot("Title", [dot], share_axis(4), Axis([0, 1]), "Across", "Up", crosses=[(0, 1), (0, 1)])
    drawn = render_to_string(chart.template, {"chart": chart})
    assert f'class="whisker" d="M{LEFT}.0 {BOTTOM}.0H{RIGHT}.0"' in drawn
    assert drawn.count(f'class="cross" d="M{LEFT}.0 {TOP}.0m') == 1
    assert ">75%</text>" in drawn and ">7</text>" in drawn


def test_a_row_keeps_the_judge_in_its_place_when_the_clinicians_have_no_value():
    figures = {
        "own": {"value": None, "low": None, "high": None},
        "judge": {"value": 0.5, "low": 0, "high": 2},
    }
    drawn = Template('{% load plots %}{% interval_plot "kappa" own judge %}').render(Context(figures))
    assert '<line x1="20.0%" x2="100.0%" y1="67%" y2="67%"/><rect x="60.0%"' in drawn
    assert "<circle" not in drawn
