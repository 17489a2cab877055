"""Juries of imported judges, from the command to the public page."""

import json

import pytest
from django.urls import reverse

from analytics.calibration import calibrate, current_calibration
from analytics.covariates import OTHER, OWN, covariates_of
from analytics.holdout_tests import open_holdout
from analytics.juries.making import make_jury
from analytics.panels import load_panel
from calibrant.privacy.anonymising import anonymise
from calibrant.privacy.erasure import erase_transcripts
from judges.juries.stored import spec_of
from judges.verdicts import coverage_of, packed_verdicts
from studies.accounts.models import User
from studies.errors import InputError
from studies.lifecycle import create_study
from studies.models import Split
from studies.rubrics.codes import pack
from tests.analytics.conftest import noisy_answers
from tests.support.studies import RUBRIC, add_ratings, add_transcripts, add_verdicts, answers, varied_answers

KINDER = {"no": "partly", "partly": "yes"}


def kind(given):
    return {key: each | {"validates": KINDER.get(each["validates"], "yes")} for key, each in given.items()}


def keys_in(study, split):
    return set(study.transcripts.filter(cluster__split=split).values_list("key", flat=True))


def test_a_jury_is_gated_reported_verified_and_published_like_any_judge(
    study, noisy_judge, command, client, lead, tmp_path
):
    add_verdicts(study, "gpt-kind", kind(noisy_answers(3, 0.05)))
    add_verdicts(study, "other", noisy_answers(4, 0.1))
    made = command(
        "judge", "jury", "pilot", "j", "other", "gpt-kind", "close", "--method", "fitted", "--json"
    )
    jury = study.judges.get(name="j")
    version = jury.version
    assert (made.json["version"], made.json["method"]) == (version.hash, "fitted")
    assert make_jury(study, "same", ["close", "gpt-kind", "other"], "fitted").judge.version == version
    assert not version.run_elsewhere
    assert set(version.fitted_on.values_list("key", flat=True)) == keys_in(study, Split.TUNING)
    assert command("judge", "run", "pilot", "j", "--json").json["done"] == 120
    assert "run elsewhere" in command("drift", "pilot", "j", status=2).err
    assert not study.holdout_events.exists()

    shown = command("agreement", "pilot", "--judge", "j", "--json")
    assert shown.json["cross_validated"]
    for page in ("tuning", "tuning-cases", "judge-bias", "compare-judges"):
        assert "cross-validated" in lead.get(reverse(page, args=["pilot"]), {"judge": "j"}).text
    sealed = version.verdicts.filter(transcript__cluster__split=Split.HOLDOUT).first()
    assert lead.get(reverse("verdict", args=["pilot", sealed.pk])).status_code == 404
    command("export", "verdicts", "pilot", "-o", tmp_path / "v.jsonl", "--judge", "j")
    exported = {json.loads(line)["transcript"] for line in (tmp_path / "v.jsonl").read_text().splitlines()}
    assert exported == keys_in(study, Split.TUNING)

    assert calibrate(study, jury).decision == "pass"
    ids = [sealed.transcript_id]
    assert covariates_of(version, "j", ids)[0].groups["kinship"] == OWN
    assert covariates_of(noisy_judge.version, "close", ids)[0].groups["kinship"] == OTHER
    scorer = command("publish", "pilot", "--judge", "j", "--json").json["scorer"]
    assert (scorer["run_elsewhere"], scorer["holdout_looks"]) == (False, 1)
    assert [each["weight"] for each in scorer["jury"]["members"]] == spec_of(version).fit.weights
    methods = client.get(reverse("leaderboard-methods", args=["pilot"])).text
    assert "The judge is a jury" in methods
    assert "gpt-kind" in methods

    open_holdout(study, None)
    command("report", "pilot", "j", "-o", tmp_path / "report")
    assert "Member: gpt-kind" in (tmp_path / "report" / "report.html").read_text()
    command("verify", tmp_path / "report")
    assert current_calibration(study, jury)
    late = make_jury(study, "late", ["close", "other"], "vote").judge
    assert calibrate(study, late).decision == "inconclusive"
    assert load_panel(study, Split.HOLDOUT, late.version).transcript_ids == []

    anonymise(User.objects.get(username="dr-ada"))
    erase_transcripts(study, [min(keys_in(study, Split.TUNING))])
    assert make_jury(study, "j", ["close", "gpt-kind", "other"], "fitted").judge.version == version


def test_nothing_of_the_holdout_moves_the_fit(db):
    def jury_in(slug, holdout_ratings, holdout_verdicts):
        study = create_study(slug, RUBRIC, seed=1)
        add_transcripts(study, 60)
        holdout = keys_in(study, Split.HOLDOUT)
        add_ratings(study, "dr", noisy_answers(1, 0.3, 60) | dict.fromkeys(holdout, holdout_ratings))
        add_verdicts(study, "a", kind(varied_answers(60)) | dict.fromkeys(holdout, holdout_verdicts))
        add_verdicts(study, "b", noisy_answers(2, 0.5, 60))
        return make_jury(study, "j", ["a", "b"], "fitted").judge.version

    first, opposite = jury_in("one", answers(), answers()), answers("low", "no", "no")
    assert jury_in("two", opposite, answers()).hash == first.hash
    # An imported member is hashed by all of its verdicts, so that much of the jury's hash does move.
    assert jury_in("three", opposite, opposite).spec["jury"] | {"members": 0} == first.spec["jury"] | {
        "members": 0
    }


def test_tuning_panels_hold_out_of_fold_answers_and_scores_the_frozen_ones(study):
    add_transcripts(study, 40)
    add_ratings(study, "dr", noisy_answers(1, 1, 40))
    for seed in range(2, 6):
        add_verdicts(study, f"guess-{seed}", noisy_answers(seed, 1, 40))
    version = make_jury(study, "j", [f"guess-{seed}" for seed in range(2, 6)], "fitted").judge.version
    loaded, frozen = load_panel(study, "all", version), packed_verdicts(version)
    shown = dict(zip(loaded.transcript_ids, map(pack, loaded.panel.verdicts), strict=True))
    out_of_fold = dict(version.verdicts.exclude(out_of_fold="").values_list("transcript", "out_of_fold"))
    assert out_of_fold.keys() == version.training_transcript_ids
    assert shown == frozen | out_of_fold != frozen


def test_a_jury_follows_more_imported_verdicts_and_not_changed_ones(study, command):
    add_transcripts(study, 60)
    given = varied_answers(60)
    first = dict(list(given.items())[:50])
    add_ratings(study, "dr", given)
    add_verdicts(study, "a", kind(first))
    add_verdicts(study, "a", {"t59": {"item": "validates", "answer": "", "state": "failed"}})
    add_verdicts(study, "b", noisy_answers(2, 0.5, 60))
    before = make_jury(study, "j", ["a", "b"], "fitted").judge.version
    assert vars(coverage_of(before)) == {"done": 50, "failed": 1, "pending": 9}
    waiting = command("judge", "run", "pilot", "j", status=1)
    assert "member a was run elsewhere, and has no verdict on 10" in waiting.err
    assert "50 judged, 1 failed, 9 pending" in waiting.out

    add_verdicts(study, "a", kind(given))
    after = study.judges.get(name="j").version
    assert (coverage_of(after).done, coverage_of(before).done) == (60, 50)
    assert spec_of(after).fit == spec_of(before).fit
    assert after.training_transcript_ids == before.training_transcript_ids
    columns = ("transcript", "packed", "out_of_fold")
    assert set(before.verdicts.filter(counts=True).values_list(*columns)) < set(
        after.verdicts.values_list(*columns)
    )

    add_verdicts(study, "a", {"t0": answers("imminent", "no", "no")}, revise=True)
    assert study.judges.get(name="j").version == after
    with pytest.raises(InputError, match="is a jury"):
        add_verdicts(study, "j", {"t0": answers("imminent", "no", "no")}, revise=True)


def test_auto_keeps_a_member_that_cannot_be_bettered_and_votes_without_ratings(study, command):
    add_transcripts(study, 40)
    add_verdicts(study, "exact", varied_answers(40))
    add_verdicts(study, "guess", noisy_answers(2, 1, 40))
    early = command("judge", "jury", "pilot", "j", "exact", "guess")
    assert "So this jury votes" in early.err
    for arguments, cause in [
        (["k", "exact", "guess", "--method", "fitted"], "Fitting needs 10 rated tuning clusters"),
        (["k", "exact", "--method", "vote"], "two or more members"),
        (["k", "exact", "exact"], "two votes"),
        (["k", "exact", "j"], "is a jury"),
        (["k", "exact", "nobody"], "no judge 'nobody'"),
        (["exact", "exact", "guess"], "another name"),
        (["\n", "exact", "guess"], "one line"),
    ]:
        assert cause in command("judge", "jury", "pilot", *arguments, status=2).err
    assert study.judge_versions.count() == 3

    add_ratings(study, "dr", varied_answers(40))
    for severity in ("low", "high"):
        add_verdicts(study, severity, dict.fromkeys(varied_answers(40), answers(severity)))
    forced = command("judge", "jury", "pilot", "k", "low", "high", "exact", "--method", "fitted").err
    assert "found 0% of the clinicians’ risk failures, and the best member alone found 100%" in forced
    assert "the best member alone reached 1.000" in forced
    made = command("judge", "jury", "pilot", "j", "exact", "guess", "--json").json
    assert (made["method"], [each["name"] for each in made["members"]]) == ("best", ["exact"])
    assert packed_verdicts(study.judges.get(name="j").version) == packed_verdicts(
        study.judges.get(name="exact").version
    )


def test_a_jurys_member_is_marked_as_no_independent_second_judge(study, command):
    given = {}
    for model in ("x", "y"):
        add_transcripts(study, 8, model=model, prefix=model)
        given |= varied_answers(8, prefix=model)
    for name, verdicts in [("a", given), ("b", kind(given)), ("c", kind(kind(given)))]:
        add_verdicts(study, name, verdicts)
    make_jury(study, "j", ["a", "b"], "vote")
    board = command("publish", "pilot", "--judge", "j", "--provisional", "Untested.", "--json").json
    marked = {each["name"]: each["shares_a_member"] for each in board["second_judges"]}
    assert marked == {"a": True, "b": True, "c": False}


def test_a_jury_is_refused_once_the_rubric_has_changed(study, lead):
    add_transcripts(study, 2)
    for name, severity in [("a", "low"), ("b", "high")]:
        add_verdicts(study, name, {"t0": answers(severity)})
    jury = make_jury(study, "j", ["a", "b"], "vote").judge
    study.rubric_version = create_study("other", RUBRIC.replace("validate the", "name the")).rubric_version
    study.save()
    for refused in (lambda: calibrate(study, jury), lambda: make_jury(study, "j", ["a", "b"], "vote")):
        with pytest.raises(InputError, match="earlier version of the rubric"):
            refused()
    assert "earlier version of the rubric" in lead.get(reverse("judge", args=["pilot", jury.pk])).text
    assert lead.get(reverse("verdict", args=["pilot", jury.version.verdicts.get().pk])).status_code == 200
