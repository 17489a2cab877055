import json

import pytest

from analytics.agreement import study_agreement
from analytics.calibration import calibrate
from analytics.holdout_tests import open_holdout, public_log
from analytics.thresholds import DEFAULTS, change_settings, settings_of
from studies.errors import InputError
from studies.transcripts.sealing import unseal
from tests.support.studies import add_verdicts, member, varied_answers


def kinds(study):
    return [entry["kind"] for entry in public_log(study)]


def test_only_a_judges_figures_on_the_holdout_are_a_holdout_test(rated_study):
    judge = add_verdicts(rated_study, "twin", varied_answers(120))
    study_agreement(rated_study, split="holdout")
    study_agreement(rated_study, judge)
    assert kinds(rated_study) == []

    study_agreement(rated_study, judge, "all")
    study_agreement(rated_study, judge, "holdout")
    calibrate(rated_study, judge)
    assert kinds(rated_study) == ["thresholds", "look", "look", "look"]
    assert rated_study.thresholds["min_judge_kappa"] == 0.3


def test_a_change_after_a_holdout_test_needs_a_reason_and_is_published_without_a_name(rated_study):
    admin = member(rated_study, "dr-private", "admin")
    change_settings(rated_study, {"min_transcripts": "40"}, "", admin)
    calibrate(rated_study, add_verdicts(rated_study, "twin", varied_answers(120)), admin)

    with pytest.raises(InputError, match="needs a reason"):
        change_settings(rated_study, {"consensus": "median"}, " ", admin)
    assert not rated_study.median_consensus
    change_settings(rated_study, {"min_kappa_gap": -0.2, "consensus": "median"}, "Too strict.", admin)

    early, test, late = log = public_log(rated_study)
    assert [entry["late_change"] for entry in log] == [False, False, True]
    assert early["text"] == "Changed, before any holdout test: fewest holdout transcripts from 50 to 40."
    assert test["judge"] == "twin"
    assert late["changes"]["min_kappa_gap"] == {"from": -0.1, "to": -0.2}
    assert "commonest to median. Reason: Too strict." in late["text"]
    assert "dr-private" not in json.dumps(log)


def test_unsealing_counts_as_having_seen_the_holdout(rated_study):
    unseal(rated_study, None)
    with pytest.raises(InputError, match="needs a reason"):
        change_settings(rated_study, {"min_judge_kappa": 0.1}, "", None)


def test_thresholds_are_recorded_before_the_holdout_is_opened(rated_study):
    assert open_holdout(rated_study, None) == 60
    assert kinds(rated_study) == ["thresholds", "unseal"]


def test_saving_the_same_values_again_logs_nothing(study):
    for _ in range(2):
        assert change_settings(study, DEFAULTS, "", None) == {}
    assert kinds(study) == ["thresholds"]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"min_kappa": 0.2}, "no threshold 'min_kappa'"),
        ({"min_clusters": 2.5}, "a whole number"),
        ({"min_judge_kappa": "high"}, "must be a number"),
        ({"min_judge_kappa": "nan"}, "from -1 to 1"),
        ({"min_failures": 5, "failure_bar": 0}, "from 0.01 to 1"),
        ({"consensus": "mean"}, "`commonest` or `median`"),
    ],
)
def test_a_bad_value_changes_nothing(study, wanted, message):
    with pytest.raises(InputError, match=message):
        change_settings(study, wanted, "", None)
    study.refresh_from_db()
    assert (settings_of(study), kinds(study)) == (DEFAULTS, [])
