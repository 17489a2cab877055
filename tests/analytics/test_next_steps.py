from django.urls import reverse

from analytics.calibration import calibrate
from analytics.next_steps.choosing import nearest_to_passing, next_steps
from judges.models import Verdict
from studies.models import HoldoutEvent, Split
from tests.analytics.conftest import noisy_answers
from tests.support.studies import add_ratings, add_transcripts, add_verdicts, answers, varied_answers


def steps_after_a_test(study, judge, decision):
    assert calibrate(study, judge).decision == decision
    return {step.name: step for step in next_steps(study, judge)}


def constant(study):
    return add_verdicts(study, "constant", {key: answers() for key in varied_answers(120)})


def test_a_failed_judge_is_shown_the_ways_on_without_a_holdout_test(study, noisy_judge, lead, command):
    poor = constant(study)
    steps = steps_after_a_test(study, poor, "fail")
    assert [(name, step.promise) for name, step in steps.items()] == [
        ("corrected", "likely"),
        ("jury", "possible"),
        ("holdout", "unlikely"),
        ("tuning", "not available"),
    ]
    assert steps["jury"].command == "calibrant judge jury pilot jury close constant"

    Verdict.objects.filter(transcript__cluster__split=Split.HOLDOUT, version=noisy_judge.version).update(
        packed=poor.version.verdicts.first().packed
    )
    assert next_steps(study, poor) == list(steps.values())
    address = reverse("next-steps", args=["pilot", poor.pk])
    for page in ("study", "calibration"):
        assert address in lead.get(reverse(page, args=["pilot"])).text
    assert "Correct the judge’s scores" in lead.get(address).text
    for step in steps.values():
        assert not step.url or lead.get(step.url).status_code == 200
    assert study.holdout_events.filter(kind=HoldoutEvent.Kind.TEST).count() == 1
    printed = command("calibrate", "pilot", "constant", "--json", status=1).json
    assert [step["name"] for step in printed["next_steps"]] == list(steps)

    add_verdicts(study, "exact", varied_answers(120))
    assert next((step.name, step.promise) for step in next_steps(study, poor)) == ("jury", "likely")


def test_a_pass_needs_no_steps(study, noisy_judge):
    calibrate(study, poor := constant(study))
    assert nearest_to_passing(study) == poor
    assert steps_after_a_test(study, noisy_judge, "pass") == {}
    assert nearest_to_passing(study) is None


def test_a_good_judge_on_a_small_holdout_needs_more_ratings_and_a_constant_one_gains_nothing_by_fitting(
    study,
):
    add_transcripts(study, 120)
    for seed, rater in enumerate(["dr-ada", "dr-bo"]):
        add_ratings(study, rater, noisy_answers(seed, 0.1, 70))
    assert steps_after_a_test(study, constant(study), "inconclusive")["jury"].promise == "unlikely"
    step = steps_after_a_test(study, add_verdicts(study, "good", varied_answers(120)), "inconclusive")[
        "holdout"
    ]
    have = (
        study.transcripts.filter(cluster__split=Split.HOLDOUT, assignments__isnull=False).distinct().count()
    )
    assert (step.promise, step.hours) == ("likely", round(2 * (50 - have) / 6, 1))


def test_what_blocks_every_judge_comes_first(study):
    add_transcripts(study, 120)
    for seed, rater in enumerate(["dr-ada", "dr-bo"]):
        add_ratings(study, rater, noisy_answers(seed, 1))
    steps = steps_after_a_test(study, add_verdicts(study, "part", varied_answers(60)), "inconclusive")
    assert [(name, step.promise) for name, step in steps.items()][:2] == [
        ("clinicians", "needed first"),
        ("verdicts", "needed first"),
    ]
    assert steps["corrected"].promise == "unlikely"
