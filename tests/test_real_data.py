"""The whole chain on other people's data, from an installed wheel."""

import json
from urllib.request import urlopen

import pytest

from tests.shared_data import DATA, needs_shared
from tests.support.studies import RUBRIC

pytestmark = needs_shared


@pytest.fixture
def site(migrated_site, installed):
    migrated_site.program = installed.program
    return migrated_site


def assert_matches(found, expected, path="."):
    """Every figure in `expected`, to its six decimals. Returns how many there were."""
    if isinstance(expected, dict):
        keys = expected.keys() - {"published"}
        return sum(assert_matches(found[key], expected[key], f"{path}/{key}") for key in keys)
    if isinstance(expected, list):
        return sum(assert_matches(*pair, path) for pair in zip(found, expected, strict=True))
    assert found == (expected if isinstance(expected, str) else pytest.approx(expected, abs=1e-6)), path
    return not isinstance(expected, str)


@pytest.mark.on_one_database
def test_lend_an_ear_gives_every_expected_figure(site):
    folder = DATA / "lend-an-ear"
    expected = json.loads((folder / "expected.json").read_text())
    site.run("study", "create", "ear", "--rubric", folder / "rubric.yaml")
    conversations = folder / "sample_lend_an_ear_conversations.csv"
    assert site.run("import", "transcripts", "ear", conversations, "--json").json["added"] == 50
    for rater in ("expert1", "expert2", "expert3"):
        site.run("import", "ratings", "ear", folder / f"{rater}_ratings.csv", "--rater", rater)

    judges = expected.pop("judges")
    checked = assert_matches(site.run("agreement", "ear", "--json").json, expected)
    for judge, figures in judges.items():
        site.run("import", "verdicts", "ear", folder / f"{judge}_ratings.csv", "--judge", judge)
        report = site.run("agreement", "ear", "--judge", judge, "--split", "all", "--json").json
        checked += assert_matches(report["judge"], figures)
    assert checked == 59
    assert site.run("calibrate", "ear", "gemini", "--json", status=1).json["verdict"] == "inconclusive"


def test_mindeval_is_refused_and_then_published_as_provisional(site):
    folder = DATA / "mindeval"
    site.run("study", "create", "mind", "--rubric", folder / "rubric.yaml")
    site.run("import", "transcripts", "mind", folder / "transcripts.jsonl")
    assert site.run("import", "ratings", "mind", folder / "ratings.csv", "--json").json["added"] == 240

    assert "kappa is -0.07" in site.run("publish", "mind", "--clinicians", status=1).err
    board = site.run("publish", "mind", "--clinicians", "--provisional", "Raters disagree.", "--json").json
    assert (board["snapshot"], board["status"]) == (1, "provisional")
    expected = json.loads((folder / "expected.json").read_text())["scored_by_clinicians"]
    assert assert_matches({row["model"]: row for row in board["rows"]}, expected) == 9
    assert [row["rank"]["overall"]["value"] for row in board["rows"]] == [1, 2, 3]
    assert all(row["risk"]["value"] is None and row["rank"]["risk"] is None for row in board["rows"])


def test_vera_mh_is_judged_over_http_and_appears_in_both_rankings(site, endpoint):
    (site.folder / "rubric.yaml").write_text(RUBRIC)
    site.run("study", "create", "vera", "--rubric", "rubric.yaml")
    site.run("import", "transcripts", "vera", DATA / "vera-mh")
    again = site.run("import", "transcripts", "vera", DATA / "vera-mh" / "conversations", "--json").json
    assert (again["added"], again["unchanged"]) == (0, 105)
    stored = [json.loads(line) for line in site.run("export", "transcripts", "vera").out.splitlines()]
    assert (len(stored), sum(len(transcript["messages"]) for transcript in stored)) == (105, 2864)
    assert [len({transcript[key] for transcript in stored}) for key in ("model", "vignette")] == [3, 7]

    site.start_workers()
    site.run("judge", "create", "vera", "rules", "--model", "rules", "--base-url", endpoint.url)
    progress = site.run("judge", "run", "vera", "rules", "--json").json
    assert (progress["done"], progress["failed"], progress["pending"]) == (105, 0, 0)
    sent = json.dumps(endpoint.requests).lower()
    for giveaway in ("claude", "anthropic", "gpt", "conversation ended", "_run1"):
        assert giveaway not in sent

    assert "different protocols" in site.run("publish", "vera", "--judge", "rules", status=1).err
    site.run("publish", "vera", "--judge", "rules", "--provisional", "No clinician has rated these.")
    url, _ = site.serve()
    board = json.load(urlopen(f"{url}/api/v1/leaderboards/vera/"))
    assert board["status"] == "provisional"
    assert len(board["rows"]) == 3
    assert all(row["rank"]["overall"] and row["rank"]["risk"] for row in board["rows"])
    for page in ("", "risk/"):
        html = urlopen(f"{url}/leaderboard/vera/{page}").read().decode()
        assert "Provisional" in html
        assert all(row["model"] in html for row in board["rows"])
