from analytics.calibration import calibrate
from leaderboard.models import Snapshot
from leaderboard.publish import draft, publish
from studies.transcripts.sealing import sealed_transcripts
from tests.leaderboard.boards import outdate_calibration, passing_judge, text_of
from tests.support.studies import add_verdicts, answers, varied_answers

DRAFT = "/studies/pilot/publish/draft/"


def test_a_draft_makes_no_holdout_test_and_shows_no_figure_of_the_gate(rated_study, lead):
    judge = passing_judge(rated_study)
    assert "This judge has no current calibration" in text_of(lead.get(DRAFT))
    assert {lead.get(f"{DRAFT}{scorer}/").status_code for scorer in ("nobody", 0, f"{judge.pk}/for/0")} == {
        404
    }
    for page in (
        "",
        "risk/",
        "compare/",
        "trade-offs/",
        "pairs/",
        "methods/",
        "history/",
        "charts/overall.svg",
    ):
        response = lead.get(f"{DRAFT}{judge.pk}/{page}")
        assert response.status_code == 200 and "Draft" in text_of(response)
        assert "Judge’s kappa" not in text_of(response)
    assert not rated_study.holdout_events.exists() and not rated_study.calibrations.exists()
    assert not Snapshot.objects.exists()


def test_sealed_verdicts_have_no_bearing_on_a_draft(rated_study):
    sealed = sealed_transcripts(rated_study).values_list("key", flat=True)
    other = add_verdicts(
        rated_study, "other", varied_answers(120) | dict.fromkeys(sealed, answers(asks="no"))
    )
    one, two = draft(rated_study, passing_judge(rated_study)), draft(rated_study, other)
    assert one.content["rows"] == two.content["rows"] and one.details == two.details
    assert one.content["scorer"]["offset"] == two.content["scorer"]["offset"]
    (row,) = one.content["rows"]
    assert (row["overall"]["n"], row["incomplete"]) == (120 - len(sealed), False)


def test_while_a_calibration_is_current_the_draft_is_what_would_be_published(rated_study):
    judge = passing_judge(rated_study)
    calibrate(rated_study, judge)
    assert draft(rated_study, judge).content == publish(rated_study, judge).content
    outdate_calibration(rated_study)
    assert draft(rated_study, judge).content["scorer"]["calibration"] is None


def test_the_publish_page_previews_the_chosen_scorer(rated_study, lead):
    passing_judge(rated_study)
    page = text_of(
        lead.post("/studies/pilot/publish/", {"scorer": "clinicians", "preview": "1"}, follow=True)
    )
    assert "Scored by clinicians" in page and "can be published as validated" in page
    assert not Snapshot.objects.exists()


def test_a_study_with_nothing_scored_is_told_what_to_do(lead):
    assert "See what the study needs next" in text_of(lead.get(DRAFT))
