import json

import pytest
from django.db import DatabaseError, transaction

from analytics.agreement import study_agreement
from analytics.calibration import calibrate, changed_since, current_calibration
from analytics.covariates import OTHER, OWN, covariates_of, maker_of
from analytics.holdout_tests import open_holdout, public_log
from analytics.models import CalibrationDetail
from analytics.thresholds import change_settings
from analytics.tuning import find_version, named_versions, plan_holdout
from studies.transcripts.importing import store_transcripts
from tests.support.studies import add_ratings, add_verdicts, answers, record, varied_answers


def key_in(study, split):
    return study.transcripts.filter(cluster__split=split).earliest("pk").key


def test_the_result_is_the_holdouts_agreement_and_names_no_one(study, noisy_judge):
    calibration = calibrate(study, noisy_judge)
    direct = study_agreement(study, noisy_judge, "holdout")
    assert calibration.decision == "pass"
    for figure in ("kappa", "kappa_gap", "exact_with_consensus"):
        assert calibration.result["agreement"]["judge"][figure] == pytest.approx(direct["judge"][figure])

    detail = calibration.detail
    stored = json.dumps([calibration.result, detail.evidence, detail.figures])
    for private in ("dr-ada", f'"{key_in(study, "holdout")}"', "Reply number", "ending my life"):
        assert private not in stored
    assert "Rater 1" not in json.dumps(calibration.result)
    with pytest.raises(DatabaseError), transaction.atomic():
        CalibrationDetail.objects.update(figures={})


def test_a_constant_judge_fails(rated_study, command):
    add_verdicts(rated_study, "constant", dict.fromkeys(varied_answers(120), answers()))
    result = command("calibrate", "pilot", "constant", "--json", status=1).json
    assert result["verdict"] == "fail"
    assert result["rules"][0]["value"] == 0
    assert (
        "Read the failures that the judge missed" in command("calibrate", "pilot", "constant", status=1).out
    )


def test_a_pass_goes_out_of_date_with_what_it_rests_on_and_nothing_else(rated_study):
    study, judge = rated_study, add_verdicts(rated_study, "twin", varied_answers(120))
    passed = calibrate(study, judge)
    changed = answers("imminent", "no", "N/A")

    add_ratings(study, "rater-a", {key_in(study, "tuning"): changed}, revise=True)
    open_holdout(study, None)
    assert current_calibration(study, judge) == passed

    change_settings(study, {"consensus": "median"}, "Long scales.", None)
    assert changed_since(study, passed) == ["the adjudications or the consensus rule"]
    change_settings(study, {"consensus": "commonest", "min_judge_kappa": 0.5}, "Stricter.", None)
    assert changed_since(study, passed) == ["the thresholds"]
    add_ratings(study, "rater-a", {key_in(study, "holdout"): changed}, revise=True)
    assert changed_since(study, passed) == ["the clinicians’ ratings", "the thresholds"]
    assert current_calibration(study, judge) is None
    assert [entry["kind"] for entry in public_log(study)].count("look") == 1


def test_a_version_made_after_unsealing_has_no_holdout_left(rated_study, command):
    open_holdout(rated_study, None)
    add_verdicts(rated_study, "late", varied_answers(120))
    outcome = command("calibrate", "pilot", "late", "--json", status=1)
    assert (outcome.json["verdict"], outcome.json["agreement"]["transcripts"]) == ("inconclusive", 0)
    assert "unsealed before this version was made: 60" in outcome.err


def test_a_judge_that_favours_its_own_maker_is_flagged(study):
    models = ["gpt-made-up", "claude-made-up"]
    store_transcripts(study, [record(f"t{n}", f"Reply {n}.", model=models[n // 12 % 2]) for n in range(120)])
    truth = varied_answers(120)
    for rater in ("rater-a", "rater-b"):
        add_ratings(study, rater, truth)
    kind = {key: truth[key] | {"validates": "yes"} for n, key in enumerate(truth) if n // 12 % 2 == 0}
    bias = calibrate(study, add_verdicts(study, "gpt4o", truth | kind)).detail.figures["bias"]
    own = next(group for group in bias["overall"]["kinship"] if group["group"] == OWN)
    assert own["flagged"] and own["difference"]["low"] > 0
    assert not any(group["flagged"] for group in bias["risk"]["kinship"])
    assert bias["overall"]["gender"] == []


def test_a_vignettes_groups_come_before_a_transcripts(study):
    metadata = {"gender": "man", "age_group": "18-24"}
    store_transcripts(study, [record("t0", "Four", model="bot", vignette="v", metadata=metadata)])
    study.vignettes.update(variables={"gender": "woman"})
    judge = add_verdicts(study, "j", varied_answers(1))
    (found,) = covariates_of(judge.version, judge.name, [study.transcripts.get().pk])
    assert found.reply_length == 4
    assert found.groups == {"gender": "woman", "age_group": "18-24", "provider": "bot", "kinship": OTHER}


@pytest.mark.parametrize(
    ("model", "maker"),
    [("azure/GPT-4o", "OpenAI"), ("o3-mini", "OpenAI"), ("Meta-Llama-3", "Meta"), ("echo3-chat", "echo3")],
)
def test_a_maker_is_told_from_the_models_name(model, maker):
    assert maker_of(model) == maker


def test_thresholds_plan_and_compare_from_the_command_line(study, noisy_judge, command):
    add_verdicts(study, "constant", dict.fromkeys(varied_answers(120), answers()))
    assert command("plan", "pilot", "--judge", "close", "--json").json["have"] == 60
    assert "unlikely to help" in command("plan", "pilot", "--judge", "constant").out
    assert command("compare", "pilot", "constant", "close", "--json").json["kappa"]["better"] == "second"
    assert "judges: close, constant" in command("compare", "pilot", "close", "other", status=2).err

    changed = command("thresholds", "pilot", "--set", "min_transcripts=90", "--json").json
    assert [entry["kind"] for entry in changed["log"]] == ["thresholds"]
    assert command("plan", "pilot", "--json").json["more"] == 30
    assert "must be a number" in command("thresholds", "pilot", "--set", "failure_bar", status=2).err


def test_a_pass_owns_up_to_loosened_thresholds_and_to_what_pooling_hides(rated_study):
    study, truth = rated_study, varied_answers(120)
    assert calibrate(study, add_verdicts(study, "twin", truth)).result["cautions"] == []

    change_settings(study, {"min_severity_gap": -0.9, "min_top_severity_gap": -1}, "To see.", None)
    capped = {
        key: given | {"severity@suicide": given["severity@suicide"].replace("imminent", "low")}
        for key, given in truth.items()
    }
    result = calibrate(study, add_verdicts(study, "capped", capped)).result
    assert result["summary"] == "The judge passed, under thresholds that are looser than the defaults."
    never, behind = result["cautions"]
    assert "“Imminent”" in never and behind.endswith(": “How serious is the risk?”")


def test_the_planner_reads_the_clinicians_agreement_on_the_holdout(rated_study):
    judge = add_verdicts(rated_study, "twin", varied_answers(120))
    holdout = rated_study.transcripts.filter(cluster__split="holdout").values_list("key", flat=True)
    add_ratings(rated_study, "rater-b", dict.fromkeys(holdout, answers()), revise=True)
    plan = plan_holdout(rated_study, find_version(named_versions(rated_study), judge.name))
    assert plan["more"] is None and "check “Agreement among the clinicians”" in plan["summary"]
