from django.urls import reverse

from analytics.calibration import calibrate
from analytics.juries.making import make_jury
from analytics.next_steps.choosing import nearest_to_passing, next_steps
from judges.models import Verdict
from studies.computed.cache import afresh
from studies.models import HoldoutEvent, Split
from tests.analytics.conftest import noisy_answers
from tests.support.rating import Tab, clinician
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
    command("study", "unseal", "pilot")
    jury = next(step for step in next_steps(study, poor) if step.name == "jury")
    assert jury.promise == "possible" and "new vignettes" in jury.reason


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
    # Half of a round falls in the tuning split, and is rated too.
    drawn = 2 * (50 - have)
    assert (step.promise, step.hours) == ("likely", round(2 * drawn / 6, 1))
    assert f"a round of {drawn} with two raters" in step.cost


def test_the_transcripts_that_a_round_lacks_do_not_rest_on_a_raters_draft(study):
    add_transcripts(study, 80)
    for seed, rater in enumerate(["dr-ada", "dr-bo"]):
        add_ratings(study, rater, noisy_answers(seed, 0.1, 70))
    judge = add_verdicts(study, "good", varied_answers(80))
    unrated = study.transcripts.filter(assignments=None).first()
    rater = clinician(study)
    study.assignments.create(transcript=unrated, rater=study.memberships.get(user__username="clinician").user)
    tab = Tab(rater, study)
    assert tab.assignment.transcript == unrated
    kept = steps_after_a_test(study, judge, "inconclusive")
    assert "The study needs" in kept["holdout"].cost
    tab.save({"validates": "yes"})
    with afresh():
        assert next_steps(study, judge) == list(kept.values())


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


def test_a_jury_that_mends_the_severity_is_likely_with_no_gain_in_kappa_and_is_not_made_twice(study, lead):
    add_transcripts(study, 120)
    truth = varied_answers(120)
    for rater in ["dr-ada", "dr-bo"]:
        add_ratings(study, rater, truth)
    capped = {
        key: {cell: "low" if answer == "high" else answer for cell, answer in given.items()}
        for key, given in truth.items()
    }
    blind = add_verdicts(study, "mild", capped)
    add_verdicts(study, "exact", truth)
    step = steps_after_a_test(study, blind, "fail")["jury"]
    assert step.promise == "likely"
    assert "kappa is 1.00, against 1.00" in step.reason
    form = lead.get(step.url).context["form"]
    assert (form["name"].value(), form["members"].value()) == ("jury", ["exact", "mild"])

    made = make_jury(study, "jury", ["exact", "mild"]).judge
    assert next_steps(study, blind)[0].command == "calibrant calibrate pilot jury"
    assert calibrate(study, made).decision == "pass"
    assert next_steps(study, blind)[0].command == "calibrant publish pilot --judge jury"


def test_with_one_rating_each_the_holdout_needs_only_second_ones_and_a_tested_jury_is_not_offered(
    study, command
):
    add_transcripts(study, 120)
    add_ratings(study, "dr-ada", varied_answers(120))
    judge = add_verdicts(study, "close", noisy_answers(9, 0.2))
    step = steps_after_a_test(study, judge, "inconclusive")["holdout"]
    assert (step.hours, step.cost.split(".")[0]) == (8.3, "About 50 ratings, or 8")
    assert "rate at least 50 of the holdout" in command("plan", "pilot", "--judge", "close").out

    made = make_jury(study, "jury", ["close"]).judge
    commands = [step.command for step in next_steps(study, judge)]
    assert "calibrant plan pilot --judge jury" in commands
    for tested in (made, judge):
        assert steps_after_a_test(study, tested, "inconclusive")["jury"].promise == "not available"


def test_corrected_scores_are_unlikely_if_the_clinicians_agree_on_the_holdout_alone(study, command):
    add_transcripts(study, 120)
    tuning = study.transcripts.filter(cluster__split=Split.TUNING).values_list("key", flat=True)
    truth, random = varied_answers(120), noisy_answers(0, 1)
    add_ratings(study, "dr-ada", truth)
    add_ratings(study, "dr-bo", truth | {key: random[key] for key in tuning})
    command("thresholds", "pilot", "--set", "min_clinician_kappa=0.9")
    study.refresh_from_db()
    steps = steps_after_a_test(study, constant(study), "fail")
    assert "clinicians" not in steps
    assert steps["corrected"].promise == "unlikely"
