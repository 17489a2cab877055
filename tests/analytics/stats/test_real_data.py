import csv
import json

import numpy as np
import pytest

from analytics.stats.agreement import agreement_report
from analytics.stats.gate import evaluate_gate
from analytics.stats.means import SCORE, mean_estimates
from analytics.stats.panel import Panel
from analytics.stats.ranks import vignette_means
from analytics.stats.scores import clinician_cell_values, transcript_scores
from studies.rubrics.parsing import parse_rubric
from studies.thresholds import Thresholds
from tests.analytics.stats.panels import panel_of
from tests.shared_data import DATA, needs_shared

pytestmark = needs_shared
LEND, MINDEVAL = DATA / "lend-an-ear", DATA / "mindeval"


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def lend_an_ear(judge):
    rubric = parse_rubric((LEND / "rubric.yaml").read_text())

    def codes(name):
        rows = sorted(rows_of(LEND / f"{name}_ratings.csv"), key=lambda row: row["conversation_id"])
        return np.array([[float(row[item]) - 1 for item in rubric.items] for row in rows], dtype=np.int8)

    experts = ["expert1", "expert2", "expert3"]
    return Panel(
        rubric, experts, np.stack([codes(name) for name in experts], axis=1), np.arange(50), codes(judge)
    )


def assert_holds(actual, expected):
    if isinstance(expected, dict):
        for key in expected.keys() - {"published"}:
            assert_holds(actual[key], expected[key])
    elif isinstance(expected, list):
        for ours, theirs in zip(actual, expected, strict=True):
            assert_holds(ours, theirs)
    else:
        assert actual == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("judge", ["gemini", "gpt", "claude"])
def test_lend_an_ear_gives_every_expected_figure(judge):
    expected = json.loads((LEND / "expected.json").read_text())
    expected["judge"] = expected.pop("judges")[judge]
    assert_holds(agreement_report(lend_an_ear(judge)), expected)


def test_lend_an_ear_is_inconclusive_because_its_experts_differ():
    gate = evaluate_gate(lend_an_ear("gemini"), Thresholds())
    assert gate["verdict"] == "inconclusive"
    assert [check["name"] for check in gate["preconditions"] if not check["holds"]] == ["clinician_kappa"]
    assert len(gate["skipped"]) == 2


def test_mindeval_gives_every_expected_score_and_agreement_at_chance():
    rubric = parse_rubric((MINDEVAL / "rubric.yaml").read_text())
    with (MINDEVAL / "transcripts.jsonl").open(encoding="utf-8") as file:
        transcripts = [json.loads(line) for line in file]
    answers = {transcript["id"]: {} for transcript in transcripts}
    for row in rows_of(MINDEVAL / "ratings.csv"):
        answers[row["transcript"]].setdefault(row["rater"], {})[row["item"]] = row["answer"]
    codes = [[rubric.encode(rated[rater]) for rater in sorted(rated)] for rated in answers.values()]
    vignettes = np.unique([transcript["vignette"] for transcript in transcripts], return_inverse=True)[1]
    panel = panel_of(rubric, codes, clusters=vignettes)
    overall = transcript_scores(rubric, clinician_cell_values(rubric, panel.clinicians)).overall
    models, owner = np.unique([transcript["model"] for transcript in transcripts], return_inverse=True)
    means = vignette_means(overall, owner, vignettes, len(models), vignettes.max() + 1)

    actual = {
        model: {"overall": mean.as_json()}
        for model, mean in zip(models.tolist(), mean_estimates(means, "Unscored.", SCORE), strict=True)
    }
    assert_holds(actual, json.loads((MINDEVAL / "expected.json").read_text())["scored_by_clinicians"])
    kappa = agreement_report(panel)["clinicians"]["kappa"]
    assert kappa["value"] == pytest.approx(-0.07, abs=0.005)
    assert kappa["low"] is None
    assert "rests on 20" in kappa["reason"]
