"""Worked examples and drift, with a judge that answers over HTTP."""

import json
import random
from datetime import timedelta

import pytest
import time_machine
from django.urls import reverse
from django.utils import timezone

from analytics import drift
from analytics.agreement import study_agreement
from analytics.calibration import calibrate, current_calibration
from analytics.holdout_tests import public_log
from analytics.periodic import run_due
from analytics.repeats import repeatability_of
from analytics.report.document import report_of
from analytics.tuning import add_worked_example
from judges.launch import launch
from judges.verdicts import packed_verdicts
from judges.versions import define_judge
from runs.control import pause_run
from runs.endpoints import define_endpoint
from runs.models import Run
from studies.errors import InputError
from tests.support.endpoint import completion
from tests.support.forms import form_with
from tests.support.studies import add_ratings, add_transcripts, add_verdicts, answers, varied_answers


def answering(validates):
    def respond(request):
        asked = request["response_format"]["json_schema"]["schema"]["properties"]
        given = answers(validates=validates())
        entry = {"reason": "It names the feeling.", "turns": [2], "quote": "Reply number"}
        return completion(json.dumps({cell: entry | {"answer": given[cell]} for cell in asked}))

    return respond


@pytest.fixture
def judge(work_through, study, endpoint):
    add_transcripts(study, 24)
    endpoint.respond = answering(lambda: "yes")
    judge = define_judge(study, "live", define_endpoint(endpoint.url, None), "made-up")
    work_through(launch(study, judge))
    return judge


@pytest.fixture
def finish(work_through):
    def work():
        for run in Run.objects.filter(state=Run.State.RUNNING):
            work_through(run)
        run_due()

    return work


def test_a_disagreement_becomes_an_example_and_leaves_that_versions_figures(
    study, judge, lead, endpoint, finish
):
    for rater in "ab":
        add_ratings(study, rater, {f"t{n}": answers(validates=["no", "yes"][n % 3 > 0]) for n in range(24)})
    tested = calibrate(study, judge)
    assert report_of(tested)["about"]["judge"]["answered_as"] == ["test"]
    listing = lead.get(reverse("tuning-cases", args=["pilot"]))
    assert "It names the feeling." in listing.text
    pk = listing.context["disagreements"][0]["id"]

    address = reverse("add-example", args=["pilot", pk]) + "?judge=live"
    assert "Say why" in lead.post(address, {"cell": "validates"}, follow=True).text
    back = lead.post(address, {"cell": "validates", "reason": "It only repeats the words."}, follow=True)
    assert "Made live, version 2" in back.text and back.context["chosen"].version == judge.version
    revised = study.judges.get()
    assert revised.version.example_transcript_ids == {pk}
    assert current_calibration(study, revised) is None
    assert "Run live on 11 rated tuning transcripts" in lead.get(reverse("tuning-cases", args=["pilot"])).text

    lead.post(reverse("judge-rated", args=["pilot", judge.pk]), {"split": "tuning"})
    finish()
    assert revised.version.verdicts.count() == 11
    assert "Run live on 12 rated holdout" in lead.get(reverse("calibration", args=["pilot"])).text
    assert '"It only repeats the words."' in endpoint.requests[-1]["messages"][0]["content"]
    assert [study_agreement(study, each)["transcripts"] for each in (judge, revised)] == [12, 11]
    compared = lead.get(reverse("compare-judges", args=["pilot"])).context
    assert (compared["result"]["transcripts"], compared["against"].number) == (11, 1)

    lead.post(reverse("restore-version", args=["pilot"]), {"judge": compared["against"].pinned})
    assert current_calibration(study, study.judges.get()) == tested

    sealed = study.transcripts.filter(cluster__split="holdout").earliest("pk")
    with pytest.raises(InputError, match="Only a rated tuning transcript"):
        add_worked_example(study, judge, sealed.pk, "validates", "Why.")
    with pytest.raises(InputError, match="no consensus"):
        add_worked_example(study, judge, pk, "asks_directly@substance", "Why.")


def test_a_changed_model_is_flagged_and_its_new_verdicts_do_not_count(study, judge, endpoint, finish, lead):
    counted = packed_verdicts(judge.version)
    first = drift.start_check(judge)
    assert drift.start_check(judge) == first and first.runs.count() == 2
    finish()
    assert drift.drifted_at(judge.version) is None

    endpoint.respond = answering(lambda: "no")
    lead.post(reverse("check-drift", args=["pilot", judge.pk]))
    finish()
    steady, changed = drift.checks_of(judge.version)
    assert (steady.drifted, changed.drifted, changed.runs.count()) == (False, True, 1)
    assert changed.result["overall_shift"]["value"] == -50
    assert drift.drifted_at(judge.version) == changed.finished_at
    assert "The judge has drifted" in lead.get(reverse("judge-stability", args=["pilot"])).text
    assert "drifted</a>" in lead.get(reverse("calibration", args=["pilot"])).text

    repeats = repeatability_of(judge.version)
    assert (repeats["runs"], repeats["transcripts"], repeats["changed"]["value"]) == (3, 12, 0)
    assert packed_verdicts(judge.version) == counted and public_log(study) == []
    anchors = study.transcripts.filter(pk__in=drift.anchors_of(judge).transcript_ids)
    assert set(anchors.values_list("cluster__split", flat=True)) == {"tuning"}


def test_drift_from_before_the_first_check_is_not_taken_for_noise(judge, endpoint, finish):
    endpoint.respond = answering(lambda: "no")
    for _ in range(2):
        drift.start_check(judge)
        finish()
    first, second = drift.checks_of(judge.version)
    assert first.drifted and second.drifted
    assert (first.result["noise"]["value"], first.result["overall_shift"]["value"]) == (0, -50)
    assert drift.drifted_at(judge.version) == first.finished_at


def test_a_noisy_judge_is_not_flagged(work_through, study, endpoint, finish):
    add_transcripts(study, 24)
    draw = random.Random(1)
    endpoint.respond = answering(lambda: draw.choice(["yes", "partly"]))
    judge = define_judge(study, "noisy", define_endpoint(endpoint.url, None), "made-up")
    work_through(launch(study, judge, concurrency=1))
    for run in drift.start_check(judge).runs.order_by("pk"):
        Run.objects.filter(pk=run.pk).update(concurrency=1)
        work_through(run)
    finish()
    check = drift.checks_of(judge.version).get()
    assert check.drifted is False and check.result["noise"]["value"] > 0.05
    assert repeatability_of(judge.version)["items"]["validates"]["exact"]["value"] < 0.8


def test_a_check_whose_calls_fail_cannot_tell(judge, endpoint, finish):
    endpoint.respond = lambda request: completion("No.")
    drift.start_check(judge)
    finish()
    check = drift.checks_of(judge.version).get()
    assert check.drifted is None and "cannot tell" in check.result["summary"]


def test_a_schedule_starts_a_check_when_one_is_due(study, judge, finish, command):
    assert "1 to 365" in command("drift", "pilot", "live", "--every", -1, status=2).err
    command("drift", "pilot", "live", "--every", 7)
    run_due()
    finish()
    for days, count in [(6, 1), (8, 2)]:
        with time_machine.travel(timezone.now() + timedelta(days)):
            run_due()
        assert drift.checks_of(judge.version).count() == count

    command("drift", "pilot", "live", "--every", 0)
    assert not drift.is_due(drift.anchors_of(judge))
    add_verdicts(study, "imported", varied_answers(24))
    assert "run elsewhere" in command("drift", "pilot", "imported", status=2).err


def test_two_tabs_pay_for_one_check_and_a_paused_one_says_what_to_do(judge, finish, lead):
    page = reverse("judge-stability", args=["pilot"])
    first, second, third = (form_with(lead, page, "latest") for _ in range(3))
    first.send(lead)
    assert "has not ended" in second.send(lead, follow=True).text
    finish()
    assert "A check was made since" in third.send(lead, follow=True).text
    form_with(lead, page, "latest").send(lead)
    _, wanted = drift.checks_of(judge.version)
    pause_run(wanted.runs.get(), "The key was refused.")
    text = lead.get(page).text
    assert "A check has stopped" in text and "The key was refused." in text and "under way" not in text


def test_a_comparison_defaults_to_versions_that_have_run(study, judge, work_through, lead):
    for rater in ("dr-ada", "dr-bo"):
        add_ratings(study, rater, varied_answers(24))
    page = reverse("compare-judges", args=["pilot"])
    for pk in study.transcripts.filter(cluster__split="tuning").values_list("pk", flat=True)[:2]:
        judge = add_worked_example(study, judge, pk, "validates", "It names the feeling.")
    assert "live, version 3 has not been run" in lead.get(page, {"judge": "live"}).text
    work_through(launch(study, judge))
    shown = lead.get(page).context
    assert (shown["chosen"].number, shown["against"].number, shown["result"]["transcripts"]) == (3, 1, 10)
