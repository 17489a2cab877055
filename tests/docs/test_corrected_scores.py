"""The manual's way from a failed judge to a corrected leaderboard, run as it is written."""

import json
import re
import shlex

import numpy as np
import pytest

from tests.shared_data import CHECKOUT, DATA, needs_shared

FOLDER = DATA / "mentalalign"


@needs_shared
@pytest.mark.on_one_database
def test_the_walkthrough_ends_close_to_the_experts(command, client, tmp_path):
    page = (CHECKOUT / "docs/corrected-scores.md").read_text(encoding="utf-8")
    section = page.split("## From a failed judge")[1].split("\n## ")[0]
    for line in re.findall(r"^calibrant (.+)$", section, re.MULTILINE):
        words = [
            word.replace("DATA", str(FOLDER)).replace("REPORT", str(tmp_path))
            for word in shlex.split(line, comments=True)
        ]
        seed = ["--seed", 1] if words[0] == "study" else []
        outcome = command(*words, *seed, status=int("exit status 1" in line))
    assert "corrected-report.html matches." in outcome.out

    board = client.get("/api/v1/leaderboards/mentalalign/").json()
    assert board["status"] == "provisional" and "two or more raters: 0 of" in " ".join(board["objections"])
    expected = json.loads((FOLDER / "expected.json").read_text())["overall"]
    rows = {row["model"]: row for row in board["rows"]}
    assert all(row["corrected"] for row in rows.values()) and board["scorer"]["correction"]["rated"] < 500
    assert {model: row["judge_scores"]["overall"]["value"] for model, row in rows.items()} == pytest.approx(
        expected["gpt-4o"]
    )
    errors = [rows[model]["overall"]["value"] - truth for model, truth in expected["experts"].items()]
    assert np.sqrt(np.mean(np.square(errors))) < 2.5
