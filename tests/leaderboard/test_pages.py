import csv
import io
import re
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from analytics.charts.axes import cost_axis, linear_axis
from analytics.stats.estimate import Estimate
from analytics.stats.ranks import Rank
from leaderboard.headlines import headline
from leaderboard.plots import costed
from leaderboard.publish import draft, publish
from leaderboard.statements import withdraw
from studies.lifecycle import create_study
from tests.leaderboard.boards import enter, graded, judged, provisional, steady, text_of
from tests.support.studies import RUBRIC, add_ratings, add_transcripts, varied_answers

HOME = "/leaderboard/pilot/"
PAGES = ["", "risk/", "compare/", "trade-offs/", "pairs/", "methods/", "history/"]
CHARTS = ["overall", "risk", "overall-risk", "risk-cost", "pairs-1-overall", "pairs-2-risk"]
THERAPEUTIC, HIGH, LOW = (
    f"alder ({each})"
    for each in ("therapeutic, reasoning low", "default, reasoning high", "default, reasoning low")
)
BIRCH = "birch (default)"


def listed(response):
    return re.findall(r'aria-label="Compare ([^"]+)"', response.content.decode())


def table(response):
    return list(csv.DictReader(io.StringIO(response.content.decode())))


def test_provisional_is_marked_on_every_page_table_and_chart(snapshot, client):
    configuration = f"configurations/{snapshot.content['rows'][0]['key']}/"
    for page in [*PAGES, configuration]:
        text = text_of(client.get(HOME + page))
        assert (
            "these scores are not validated" in text
            and "Early results." in text
            and "(provisional) ·" in text
        )
        assert "research, not advice" in text and "<script" not in text and "style=" not in text
    for name in ("overall.csv", "risk.csv", f"{configuration}slices.csv"):
        response = client.get(HOME + name)
        assert {row["status"] for row in table(response)} == {"provisional"}
        assert response["Content-Disposition"].endswith('-provisional.csv"')
    for name in [*(f"charts/{name}.svg" for name in CHARTS), f"{configuration}profile.svg"]:
        drawn = ElementTree.fromstring(client.get(HOME + name).content)
        assert any("Provisional" in text.text for text in drawn.findall(".//{*}text") if text.text)
    assert "Provisional" in text_of(client.get("/leaderboard/"))


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("", [THERAPEUTIC, HIGH, LOW, BIRCH]),
        ("sort=nonsense", [THERAPEUTIC, HIGH, LOW, BIRCH]),
        ("sort=-critical_failure_rate", [BIRCH, LOW, HIGH, THERAPEUTIC]),
        ("sort=configuration&provider=North", [HIGH, LOW, THERAPEUTIC]),
        ("prompt=default&reasoning=low", [LOW]),
        ("q=SOUTH+bir", [BIRCH]),
        ("q=nothing", []),
    ],
)
def test_the_address_sorts_and_filters_page_and_download_alike(snapshot, client, query, names):
    assert listed(client.get(f"{HOME}?{query}")) == names
    assert [row["configuration"] for row in table(client.get(f"{HOME}overall.csv?{query}"))] == names


def test_filtering_keeps_ranks_and_sorting_keeps_filters(snapshot, client):
    (row,) = table(client.get(f"{HOME}risk.csv?provider=South"))
    assert (row["rank_risk"], row["overall"], row["overall_n"], row["dimensions_D4"]) == (
        "4",
        "8.333333",
        "24",
        "8.333333",
    )
    assert "?provider=South&amp;sort=-risk" in text_of(client.get(f"{HOME}?provider=South"))


def test_ties_flags_and_incomplete_rows_look_like_what_they_are(study, client):
    judge = judged(
        study,
        *(enter(study, name, steady("partly", "yes")) for name in "ab"),
        enter(study, "careful", steady("yes", "no")),
        enter(study, "partial", [*steady("yes", "yes", 6), *[None] * 6]),
    )
    provisional(study, judge)
    overall, risk = client.get(HOME), client.get(f"{HOME}risk/")
    assert text_of(overall).count(">=1<") == 2 and "a or b could be the best overall, of 3" in text_of(
        overall
    )
    assert "careful is clearly first on risk" in text_of(risk)
    assert listed(overall)[-1] == listed(risk)[-1] == "partial" and "Incomplete" in text_of(overall)


@pytest.mark.parametrize(
    ("ranges", "sentence"),
    [
        ([(1, 1), (2, 2)], "a is clearly first overall, of 2 configurations."),
        ([(1, 2), (2, 2)], "a leads overall, of 2 configurations."),
        ([(1, 3), (1, 4), (1, 4), (2, 4)], "a, b or c could be the best overall, of 4 configurations."),
        ([(1, 5)] * 5, "a, b or any of 3 others could be the best overall, of 5 configurations."),
    ],
)
def test_the_headline_names_those_whose_range_includes_first_place(ranges, sentence):
    ranked = [
        (SimpleNamespace(configuration="abcde"[place]), Rank(place + 1, *ends))
        for place, ends in enumerate(ranges)
    ]
    assert headline(ranked, "overall", "", is_doubtful=False) == sentence


def test_no_ring_stands_beside_a_range_that_leaves_out_first_place(study, judge, client):
    snapshot = draft(study, judge)
    snapshot.status = "provisional"
    snapshot.content["rows"][1]["rank"]["overall"] |= {"best": 2, "could_be_best": True}
    snapshot.save()
    assert text_of(client.get(HOME)).count(", could be the best,") == 1


def test_comparing_shows_paired_differences_for_up_to_four(snapshot, client):
    keys = [row["key"] for row in snapshot.content["rows"]]
    page = text_of(client.get(f"{HOME}compare/", {"c": keys}))
    assert page.count("24 vignettes in common") == 12 and "<strong>+50.0</strong>" in page
    assert "No clear difference" in page
    for chosen, message in [([*keys, "fifth"], "up to 4"), (["unknown"], "not in this snapshot")]:
        response = client.get(f"{HOME}compare/", {"c": chosen})
        assert response.status_code == 400 and message in text_of(response)


def test_matched_pairs_say_what_each_change_did(snapshot, client):
    page = text_of(client.get(f"{HOME}pairs/"))
    assert "The therapeutic prompt raised the overall score" in page
    assert "More reasoning made no clear difference" in page


def test_the_frontier_holds_what_nothing_beats_on_both():
    figures = {
        "cheap": (1, 50),
        "twin": (1, 50),
        "worse": (1, 40),
        "dear": (3, 50),
        "best": (9, 80),
        "free": (None, 99),
    }
    rows = [
        SimpleNamespace(key=key, rank=SimpleNamespace(risk=1), cost_usd=Estimate(cost), risk=Estimate(risk))
        for key, (cost, risk) in figures.items()
    ]
    assert [row.key for row, efficient in costed(rows) if efficient] == ["cheap", "twin", "best"]


def test_axes_hold_their_figures():
    assert linear_axis([61.2, 93.4]).ticks == [60, 70, 80, 90, 100]
    assert linear_axis([100, 100], (0, 100)).ticks[-1] == 100
    assert cost_axis([0.002, 0.5]).share(0.01) == pytest.approx(1 / 3)
    assert cost_axis([0, 0]).ticks[0] == 0


def test_history_says_what_changed_and_never_compares_across_scorers(rated_study, client):
    first = publish(rated_study, None)
    add_transcripts(rated_study, 1, model="late", prefix="late")
    add_ratings(rated_study, "rater-c", {"t1": varied_answers(1)["t0"]})
    publish(rated_study, None)
    page = text_of(client.get(f"{HOME}history/"))
    assert "Added late." in page and "Scores that changed: 1" in page
    provisional(rated_study, judged(rated_study, varied_answers(60)))
    withdraw(first, "Superseded.")
    page = text_of(client.get(f"{HOME}history/"))
    assert "cannot be compared across that change" in page and "Superseded." in page
    assert "Scores that changed" not in page and "Added" not in page


def test_a_permanent_link_keeps_to_its_snapshot(study, judge, snapshot, client):
    provisional(study, judge)
    base = f"{HOME}snapshots/{snapshot.pk}/"
    page = text_of(client.get(base))
    assert "There is a later snapshot" in page and f'href="{base}risk/"' in page
    assert "There is a later snapshot" not in text_of(client.get(HOME))
    for missing in (
        f"{HOME}snapshots/{10**30}/",
        f"/leaderboard/other/snapshots/{snapshot.pk}/",
        f"{HOME}charts/x.svg",
    ):
        assert client.get(missing).status_code == 404


def test_names_stay_text(study, client):
    name = "=1+1<b>&\x07"
    judge = judged(study, enter(study, "a", graded(0.5)))
    study.configurations.update(model=name)
    snapshot = provisional(study, judge)
    for page in [*PAGES, f"configurations/{snapshot.content['rows'][0]['key']}/"]:
        assert "<b>" not in text_of(client.get(HOME + page))
    assert table(client.get(f"{HOME}overall.csv"))[0]["model"].startswith("'=")
    for chart in ("overall", "overall-risk"):
        assert "=1+1<b>&" in "".join(
            ElementTree.fromstring(client.get(f"{HOME}charts/{chart}.svg").content).itertext()
        )


def test_a_rubric_with_no_risk_dimension_has_no_risk_ranking(db, client):
    study = create_study("pilot", RUBRIC.replace(", risk: true", ""), seed=1, synthetic=True)
    (row,) = provisional(study, judged(study, enter(study, "a", graded(0.5)))).content["rows"]
    assert row["risk"]["value"] is None and row["rank"]["risk"] is None
    for page in [*PAGES, f"configurations/{row['key']}/", "charts/risk.svg"]:
        assert "Synthetic data" in text_of(client.get(HOME + page))
    assert "no risk ranking" in text_of(client.get(f"{HOME}risk/"))
