"""Textbook examples, through the functions that the reports use."""

import json

import numpy as np
import pytest

from analytics.stats.agreement import agreement_report
from analytics.stats.alpha import alpha, alpha_from_totals
from analytics.stats.correlations import intraclass
from analytics.stats.distances import DistanceMetric
from analytics.stats.tally import Tally, group_items
from studies.rubrics.codes import UNANSWERED
from tests.analytics.stats.panels import one_item_panel
from tests.shared_data import DATA, needs_shared


def compute(statistic, case):
    values = case["categories"]
    rows = [
        [UNANSWERED if value is None else values.index(value) for value in row] for row in case["ratings"]
    ]
    panel = one_item_panel(rows, len(values))
    if statistic.startswith("icc"):
        return [
            intraclass(np.array(case["ratings"], dtype=float), panel.clusters)[statistic].estimate().value
        ]
    if statistic.startswith("alpha"):
        groups = group_items(panel.rubric, DistanceMetric(statistic.removeprefix("alpha_"), tuple(values)))
        tally = Tally.of_codes(groups, panel.clusters, panel.clinicians)
        return [tally.measure(formula).each().estimate().value for formula in (alpha, alpha_from_totals)]
    item = agreement_report(panel)["items"]["q"]
    if statistic.startswith("cohen"):
        return [item["pairs"][0][statistic.removeprefix("cohen_")]["value"]]
    names = {"gwet_ac1": "ac1", "gwet_ac2_quadratic": "ac2", "exact_agreement": "exact"}
    return [item[names.get(statistic, statistic)]["value"]]


@needs_shared
def test_all_33_published_values():
    cases = json.loads((DATA / "published-statistics.json").read_text())["cases"]
    figures = [(case, expected) for case in cases for expected in case["expected"]]
    assert len(figures) == 33
    for case, expected in figures:
        for value in compute(expected["statistic"], case):
            assert value == pytest.approx(expected["published"], abs=expected["tolerance"]), case["id"]
            assert value == pytest.approx(expected["computed"], abs=1e-9), case["id"]
