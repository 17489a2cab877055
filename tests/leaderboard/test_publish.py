import pytest
from django.db import IntegrityError, transaction

from analytics.thresholds import change_settings
from leaderboard.models import Notice, Snapshot, Withdrawal
from leaderboard.publish import publish
from leaderboard.snapshots import document, history, latest_of_each_study
from leaderboard.statements import add_note, withdraw
from studies.errors import InputError, Refusal
from tests.leaderboard.boards import check_drift, enter, graded, judged, passing_judge, provisional, text_of
from tests.support.studies import (
    add_ratings,
    add_transcripts,
    add_verdicts,
    answers,
    member,
    signed_in,
    varied_answers,
)

PUBLISH = "/studies/pilot/publish/"


def test_a_judge_that_passes_is_published_as_validated_with_its_holdout_test_and_offset(rated_study):
    judge = passing_judge(rated_study)
    first, second = publish(rated_study, judge), publish(rated_study, judge)
    scorer = first.content["scorer"]
    assert (first.status, scorer["calibration"]["verdict"], scorer["holdout_looks"]) == (
        "validated",
        "pass",
        1,
    )
    assert (scorer["offset"]["split"], scorer["offset"]["overall"]["value"]) == ("holdout", 0)
    assert second.content == first.content


def test_the_cautions_of_a_pass_are_published_with_it(rated_study, client, monkeypatch):
    monkeypatch.setattr("analytics.calibration.cautions", lambda *_: ["It favours long replies."])
    publish(rated_study, passing_judge(rated_study))
    for address in ("/leaderboard/pilot/", "/leaderboard/pilot/methods/", "/api/v1/leaderboards/pilot/"):
        assert "It favours long replies." in text_of(client.get(address))


def test_a_judge_that_fails_needs_a_written_reason(rated_study):
    lenient = add_verdicts(rated_study, "lenient", {f"t{n}": answers() for n in range(120)})
    with pytest.raises(Refusal, match="has not passed the gate"):
        publish(rated_study, lenient)
    with pytest.raises(InputError, match="written reason"):
        publish(rated_study, lenient, " \n")
    assert not Snapshot.objects.exists()
    snapshot = provisional(rated_study, lenient)
    assert snapshot.status == "provisional" and snapshot.content["scorer"]["offset"]["overall"]["high"] < 0


def test_a_judge_that_has_drifted_is_refused(rated_study):
    judge = passing_judge(rated_study)
    check_drift(judge, True)
    with pytest.raises(Refusal, match="drifted"):
        publish(rated_study, judge)


def test_with_no_rated_holdout_the_offset_comes_from_the_tuning_set(study):
    study.holdout_share = 0
    entry = enter(study, "a", graded(0.5))
    add_ratings(study, "rater", dict.fromkeys(entry, answers()))
    offset = provisional(study, judged(study, entry)).content["scorer"]["offset"]
    assert (offset["split"], offset["overall"]["value"]) == ("tuning", 50)


def test_clinicians_are_validated_only_when_they_agree(study):
    add_transcripts(study, 60)
    add_ratings(study, "one", varied_answers(60))
    with pytest.raises(Refusal, match="cannot be estimated"):
        publish(study, None)
    add_ratings(study, "two", varied_answers(60))
    assert publish(study, None).status == "validated"
    add_ratings(study, "two", {f"t{n}": answers() for n in range(60)}, revise=True)
    with pytest.raises(Refusal, match=r"must be 0\.40"):
        publish(study, None)
    change_settings(study, {"min_clinician_kappa": -0.5}, "", None)
    assert "kappa of only -0.50" in publish(study, None).content["limits"][0]


def test_clinicians_are_validated_only_on_the_gates_minimum_counts(study, client):
    add_transcripts(study, 60)
    add_ratings(study, "one", varied_answers(60))
    add_ratings(study, "two", varied_answers(49))
    with pytest.raises(Refusal, match="two or more raters: 49 of the 50 needed"):
        publish(study, None)
    add_ratings(study, "three", {"t49": varied_answers(50)["t49"]})
    scorer = publish(study, None).results.scorer
    assert (scorer.transcripts, scorer.transcripts_needed, scorer.clusters_needed) == (50, 50, 30)
    assert "on at least 50 transcripts" in text_of(client.get("/leaderboard/pilot/methods/"))
    change_settings(study, {"min_transcripts": 10, "min_clusters": 51}, "", None)
    with pytest.raises(Refusal, match="of the 51 clusters needed"):
        publish(study, None)
    change_settings(study, {"min_clusters": 30}, "", None)
    assert "only 10 transcripts with two or more raters" in publish(study, None).content["limits"][0]


def test_ranking_across_protocols_is_refused(rated_study):
    passing_judge(rated_study)
    judge = judged(rated_study, enter(rated_study, "other", graded(1), protocol="another patient"))
    with pytest.raises(Refusal, match="2 different protocols"):
        publish(rated_study, judge)


def test_there_must_be_something_to_publish(study):
    with pytest.raises(InputError, match="no transcript to score"):
        publish(study, None, "why")
    add_transcripts(study, 2)
    with pytest.raises(InputError, match="scored no transcript yet"):
        publish(study, None, "why")


def test_the_database_refuses_to_change_what_was_published(snapshot):
    add_note(snapshot, "Read with care.")
    withdraw(snapshot, "A mistake.")
    for model, change in [
        (Snapshot, {"status": "validated"}),
        (Notice, {"text": ""}),
        (Withdrawal, {"reason": ""}),
    ]:
        with pytest.raises(IntegrityError), transaction.atomic():
            model.objects.update(**change)


def test_later_data_does_not_reach_an_earlier_snapshot(study, snapshot, client):
    before = client.get(f"/api/v1/snapshots/{snapshot.pk}/").json()
    provisional(study, judged(study, enter(study, "cedar", graded(1))))
    assert client.get(f"/api/v1/snapshots/{snapshot.pk}/").json() == before == document(snapshot).as_json()


def test_withdrawing_takes_the_results_down_at_once(study, judge, snapshot, client, command):
    later = provisional(study, judge)
    addresses = [
        f"/leaderboard/pilot/snapshots/{later.pk}/{page}" for page in ("", "overall.csv", "methods/")
    ]
    addresses += [f"/api/v1/snapshots/{later.pk}/{page}" for page in ("", "slices/", "?format=csv")]
    assert {client.get(address).status_code for address in addresses} == {200}
    command("withdraw", "pilot", later.pk, "--reason", "Wrong cohort.")
    for response in map(client.get, addresses):
        assert response.status_code == 410
        assert "Wrong cohort." in text_of(response) and "alder" not in text_of(response)
    assert list(history("pilot")) == list(latest_of_each_study()) == [snapshot]
    assert client.get("/api/v1/leaderboards/pilot/").json()["snapshot"] == snapshot.pk
    withdraw(snapshot, "That too.")
    assert client.get("/leaderboard/pilot/").status_code == 410
    assert not latest_of_each_study()


def test_withdrawing_is_refused_without_a_reason_or_twice(snapshot, command):
    assert "written reason" in command("withdraw", "pilot", snapshot.pk, "--reason", " ", status=2).err
    assert "has no snapshot" in command("withdraw", "pilot", 10**30, "--reason", "x", status=2).err
    assert (
        command("withdraw", "pilot", snapshot.pk, "--reason", "x", "--json").json["withdrawn"]["reason"]
        == "x"
    )
    assert "already" in command("withdraw", "pilot", snapshot.pk, "--reason", "y", status=2).err


def test_the_command_refuses_previews_and_declares(judge, command):
    publish_it = ("publish", "pilot", "--judge", "judge", "--json")
    assert "refused" in command(*publish_it, status=1).json["error"]
    assert command(*publish_it, "--draft", "--funding", "A grant.").json["status"] == "draft"
    assert not Snapshot.objects.exists()
    board = command(*publish_it, "--provisional", "Early.", "--conflicts", "None.").json
    assert board["declaration"] == {"funding": "A grant.", "conflicts": "None."}
    assert "published as provisional" in command(*publish_it[:-1], "--provisional", "Early.").out


def test_an_admin_publishes_annotates_and_withdraws_from_the_page(judge, lead, client):
    assert "Publishing is refused" in text_of(lead.post(PUBLISH, {"scorer": judge.pk}))
    lead.post(f"{PUBLISH}declaration/", {"funding": "A grant.", "conflicts": ""})
    assert "published as provisional" in text_of(
        lead.post(PUBLISH, {"scorer": judge.pk, "reason": "Early."}, follow=True)
    )
    amend = f"{PUBLISH}snapshots/{Snapshot.objects.get().pk}/"
    lead.post(amend, {"text": "One model was mislabelled."})
    methods = text_of(client.get("/leaderboard/pilot/methods/"))
    assert (
        "A grant." in methods and "made no declaration" in methods and "One model was mislabelled." in methods
    )
    assert "required" in text_of(lead.post(amend, {"reason": ""}))
    assert "Withdrawn" in text_of(lead.post(amend, {"reason": "Mislabelled."}, follow=True))
    assert Withdrawal.objects.get().by == judge.study.activity.get(action="published").actor


@pytest.mark.parametrize("role", ["clinician", "partner"])
def test_only_an_admin_manages_publishing(study, snapshot, role, client):
    other = signed_in(member(study, "other", role))
    for page in (
        "",
        "draft/",
        "draft/clinicians/overall.csv",
        "declaration/",
        "private/",
        "tokens/",
        f"snapshots/{snapshot.pk}/",
    ):
        assert other.post(PUBLISH + page, {"reason": "x"}).status_code == 403
        assert client.get(PUBLISH + page).status_code == 302


def test_each_second_judge_has_a_sentence_of_its_own(study, client):
    best, worst = enter(study, "alder", graded(1, 6)), enter(study, "birch", graded(0, 6))
    for name, asks in (("two", "yes"), ("three", "partly")):
        judged(study, best, dict.fromkeys(worst, answers("high", asks, "no")), name=name)
    provisional(study, judged(study, best, worst))
    assert "the order is the same. Under the judge" in text_of(client.get("/leaderboard/pilot/"))
