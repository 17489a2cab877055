from analytics.calibration import calibrate
from analytics.thresholds import change_settings
from leaderboard.periodic import run_due
from leaderboard.publish import publish
from tests.leaderboard.boards import JUDGE, check_drift, outdate_calibration, passing_judge, text_of
from tests.support.forms import confirm
from tests.support.studies import add_verdicts, answers


def kinds(snapshot):
    run_due()
    run_due()
    return [notice.kind for notice in snapshot.notices.all()]


def test_an_out_of_date_pass_is_noted_once_wherever_the_results_go(rated_study, client):
    judge = passing_judge(rated_study)
    snapshot = publish(rated_study, judge)
    assert kinds(snapshot) == [] and "out of date" not in text_of(client.get("/leaderboard/pilot/"))
    outdate_calibration(rated_study)
    assert kinds(snapshot) == ["lapsed"]
    for page in ("", "risk/", "methods/", "history/", "overall.csv"):
        assert "pass is out of date" in text_of(client.get(f"/leaderboard/pilot/{page}"))
    assert "See its notices" in text_of(client.get("/leaderboard/pilot/charts/overall.svg"))
    assert "Has a notice" in text_of(client.get("/leaderboard/"))
    (notice,) = client.get("/api/v1/leaderboards/pilot/").json()["notices"]
    assert notice["at"] == snapshot.notices.get().at.isoformat()
    assert rated_study.holdout_events.filter(kind="look").count() == 1

    calibrate(rated_study, judge)
    assert kinds(snapshot) == ["lapsed", "renewed"]


def test_a_pass_replaced_unnoticed_under_looser_thresholds_says_so(rated_study, client):
    judge = passing_judge(rated_study)
    snapshot = publish(rated_study, judge)
    change_settings(rated_study, {"min_kappa_gap": -0.9}, "To be safe.", None)
    publish(rated_study, judge)
    assert kinds(snapshot) == ["renewed"]
    text = snapshot.notices.get().text
    assert "looser than the defaults" in text and "so far: 2" in text and "-0.1 to -0.9" in text
    history = text_of(client.get("/leaderboard/pilot/history/"))
    assert "thresholds changed. The count of holdout tests went from 1 to 2." in history


def test_a_later_version_of_the_judge_does_not_outdate_the_published_one(rated_study):
    snapshot = publish(rated_study, passing_judge(rated_study))
    add_verdicts(rated_study, JUDGE, {"t1": answers()}, revise=True)
    assert kinds(snapshot) == []


def test_each_spell_of_drift_is_noted_once_and_a_pass_that_never_was_cannot_go_out_of_date(judge, snapshot):
    for drifted, notices in [(False, 0), (True, 1), (True, 1), (False, 1), (True, 2)]:
        check_drift(judge, drifted)
        assert kinds(snapshot) == ["drift"] * notices


def test_a_fresh_form_that_repeats_a_snapshot_asks_and_one_that_repeats_a_notice_is_refused(
    rated_study, lead
):
    judge, page = passing_judge(rated_study), "/studies/pilot/publish/"
    lead.post(page, {"scorer": judge.pk})
    snapshot = rated_study.snapshots.get()
    asked = lead.post(page, {"scorer": judge.pk})
    assert (
        f"Snapshot {snapshot.pk} has these scores already" in asked.text
        and rated_study.snapshots.count() == 1
    )
    confirm(lead, asked)
    assert rated_study.snapshots.count() == 2
    for _ in range(2):
        shown = lead.post(f"{page}snapshots/{snapshot.pk}/", {"text": "Read with care."}, follow=True)
    assert "carries that notice already" in shown.text and snapshot.notices.count() == 1
