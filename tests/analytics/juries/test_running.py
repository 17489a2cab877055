"""Juries whose members Calibrant runs, against a loopback endpoint."""

import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import connection, transaction
from django.urls import reverse

from analytics import drift
from analytics.calibration import calibrate
from analytics.juries.making import make_jury
from analytics.panels import load_panel
from analytics.repeats import repeatability_of
from analytics.report.document import report_of
from calibrant.privacy.erasure import erase_transcripts
from judges.costs import cost_of_a_verdict
from judges.estimates import estimate_judging
from judges.examples import Example
from judges.juries.combining import update_juries
from judges.launch import launch, to_judge
from judges.reasons import reasons_of
from judges.verdicts import calls_of, coverage_of, packed_verdicts
from judges.versions import define_judge
from runs.endpoints import amend_model, define_endpoint
from runs.models import Call, Run
from simulation.pipeline import runnable_judges
from studies.errors import InputError
from studies.models import Split
from tests.leaderboard.boards import bearer
from tests.support.endpoint import completion, filled, with_usage
from tests.support.forms import form_with
from tests.support.providers import Anthropic
from tests.support.studies import add_ratings, add_transcripts, add_verdicts, answers, varied_answers

# Which option each model gives to every question. "a" finds no risk, and so takes one call, and the others two.
PICKS = {"a": 0, "b": 1, "c": 2}


@pytest.fixture
def picks(study, endpoint, work_through):
    """Defines the judges a, b and c, at a dollar a call. A model whose pick is None refuses."""
    picks = dict(PICKS)

    def respond(request):
        if (pick := picks[request["model"]]) is None:
            return with_usage(completion("I would rather not."), 0, 100)
        given = filled(request["response_format"]["json_schema"]["schema"], min(pick, 2))
        reply = json.dumps(given).replace('"reason": "x"', f'"reason": "<b>so says {request["model"]}"')
        return with_usage(completion(reply), 0, 100)

    endpoint.respond = respond
    for model in picks:
        define_judge(study, model, define_endpoint(endpoint.url, None), model, max_tokens=100)
        amend_model(define_endpoint(endpoint.url, None), model, input_price=0, output_price=10_000)
    return picks


@pytest.fixture
def run(study, work_through, endpoint):
    """Launches a judge and works through its run. Returns the run, and the calls made to each model."""

    def run(name, **options):
        endpoint.requests.clear()
        done = work_through(launch(study, study.judges.get(name=name), **options))
        return done, Counter(request["model"] for request in endpoint.requests)

    return run


def version_of(study, name):
    return study.judges.get(name=name).version


def test_a_run_asks_only_the_missing_members_under_one_budget(study, picks, run, lead):
    add_transcripts(study, 4)
    run("b", transcripts=study.transcripts.filter(key__in=["t0", "t1", "t2"]))
    jury = make_jury(study, "j", ["a", "b", "c"], "vote").judge.version
    parts = [estimate_judging(version_of(study, name), to_judge(version_of(study, name))) for name in picks]
    assert estimate_judging(jury, to_judge(jury)).cost == pytest.approx(sum(part.cost for part in parts))

    paused, first = run("j", budget=5, concurrency=1)
    assert (paused.state, paused.spent) == (Run.State.PAUSED, 5)
    finished, rest = run("j", budget=20)
    assert (finished.pk, finished.state, finished.spent) == (paused.pk, Run.State.FINISHED, 14)
    assert first + rest == {"a": 4, "b": 2, "c": 8}
    assert [coverage_of(version_of(study, name)).done for name in "abcj"] == [4, 4, 4, 4]
    assert launch(study, study.judges.get(name="j")) is None
    # Severity: none, low and high give low. Then "a" was not asked, and "partly" ties with "yes".
    assert set(packed_verdicts(jury).values()) == {"11111"}
    assert [calls_of(version_of(study, name)).count() for name in "abcj"] == [4, 8, 8, 0]
    assert cost_of_a_verdict(jury).value == 5

    verdict = jury.verdicts.get(transcript__key="t3")
    assert reasons_of(verdict)["asks_directly@suicide"].reason == (
        "a: gated off; b: Partly (<b>so says b); c: Yes (<b>so says c)"
    )
    page = lead.get(reverse("verdict", args=["pilot", verdict.pk])).text
    assert [page.count(f"&lt;b&gt;so says {name}") for name in picks] == [3, 5, 5]
    own = lead.get(reverse("verdict", args=["pilot", version_of(study, "c").verdicts.first().pk])).text
    assert "so says c" in own
    assert "so says a" not in own
    listed = lead.get(reverse("verdicts", args=["pilot", jury.pk, finished.pk]))
    assert len(listed.context["rows"]) == 4


def test_simulation_offers_only_a_jury_that_can_judge_new_conversations(study, picks):
    add_transcripts(study, 1)
    add_verdicts(study, "far", {"t0": answers()})
    make_jury(study, "j", ["a", "b"], "vote")
    make_jury(study, "partly-far", ["a", "far"], "vote")
    assert [each.name for each in runnable_judges(study)] == ["a", "b", "c", "j"]


def test_a_members_failure_fails_the_jury_and_a_retry_pays_only_for_what_is_left(
    study, picks, run, client, endpoint, work_through
):
    add_transcripts(study, 2)
    jury = make_jury(study, "j", ["a", "b", "c"], "vote").judge.version
    picks["b"] = None
    failed, calls = run("j")
    assert calls == {"a": 2, "b": 6}
    assert [(each.done, each.failed) for each in map(coverage_of, [*jury.members, jury])] == [
        (2, 0),
        (0, 2),
        (0, 0),
        (0, 2),
    ]
    picks["b"] = 1
    endpoint.requests.clear()
    headers = bearer(study, "lead", "admin")[1]
    sent = client.post("/api/v1/studies/pilot/runs/", {"judge": "j"}, "application/json", headers=headers)
    assert sent.json()["run"]["id"] == failed.pk
    work_through(failed)
    assert Counter(request["model"] for request in endpoint.requests) == {"b": 4, "c": 4}
    assert list(jury.verdicts.values_list("counts", "run")) == [(True, failed.pk)] * 2
    assert [member.verdicts.count() for member in jury.members] == [2, 2, 2]
    assert reasons_of(jury.members[2].verdicts.first())["validates"].reason == "<b>so says c"


def test_members_own_runs_give_the_jury_verdicts_and_stored_replies_go_to_no_other_member(study, picks, run):
    add_transcripts(study, 1)
    jury = make_jury(study, "j", ["b", "c"], "vote").judge.version
    other = make_jury(study, "k", ["a", "b"], "vote").judge.version
    assert run("j", budget=2)[1] == {"b": 2}
    run("b")
    assert not other.verdicts.exists()
    run("a")
    assert coverage_of(other).done == 1
    assert run("j", budget=9)[1] == {"c": 2}
    assert list(packed_verdicts(jury.members[1]).values()) == ["22222"]


def test_two_members_that_finish_together_do_not_miss_each_other(study, picks):
    add_transcripts(study, 1)
    jury, transcript = make_jury(study, "j", ["b", "c"], "vote").judge.version, study.transcripts.get()
    neither_committed = threading.Barrier(2)

    def store(member):
        with transaction.atomic():
            member.verdicts.create(transcript=transcript, packed="11111", counts=True)
            update_juries(member, [transcript.pk])
            # Only without a lock could both get this far at once.
            with suppress(threading.BrokenBarrierError):
                neither_committed.wait(0.2)
        connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(store, jury.members))
    assert coverage_of(jury).done == 1


def test_imported_members_bound_a_run_and_keep_their_answers_in_a_repeat(study, picks, run, lead):
    add_transcripts(study, 3)
    add_verdicts(study, "far", {"t0": answers("imminent"), "t1": answers("imminent")})
    jury = make_jury(study, "j", ["a", "far"], "vote").judge
    address = reverse("launch", args=["pilot", jury.pk])
    assert "no verdict on 1 transcript." in lead.get(address).text
    assert run("j")[1] == {"a": 2}
    with pytest.raises(InputError, match="member far was run elsewhere"):
        launch(study, jury)
    assert estimate_judging(jury.version, to_judge(jury.version, repeat=True), repeat=True).calls == 2
    picks["a"] = 1
    repeat, calls = run("j", repeat=True)
    assert calls == {"a": 4}
    assert set(jury.version.verdicts.values_list("repeat", "counts", "packed")) == {
        (False, True, "302.0"),
        (True, False, "31111"),
    }
    assert repeat.verdicts.filter(counts=True).count() == 0


def test_drift_is_checked_through_the_members_and_the_report_names_them(study, picks, run, work_through):
    add_transcripts(study, 2 * drift.MIN_ANCHORS)
    jury = make_jury(study, "j", ["a", "b"], "vote").judge
    picks["b"] = 0

    def check(judge):
        started = drift.start_check(judge)
        for each in started.runs.all():
            work_through(each)
        drift.finish_checks(drift.checks_of(judge.version))
        return drift.checks_of(judge.version).last().drifted

    run("j")
    assert check(jury) is False
    assert repeatability_of(jury.version)["runs"] == 3
    picks["b"] = 1
    assert check(study.judges.get(name="b")) is True
    assert drift.drifted_at(jury.version)
    assert check(jury) is True

    add_ratings(study, "dr", varied_answers(2 * drift.MIN_ANCHORS))
    members = report_of(calibrate(study, jury))["about"]["judge"]["jury"]["members"]
    assert [(each["model"], each["answered_as"]) for each in members] == [("a", ["test"]), ("b", ["test"])]


def test_a_members_worked_example_stays_out_of_the_jury_and_its_erasure_reaches_the_jurys_run(
    study, picks, run, endpoint, lead
):
    add_transcripts(study, 24)
    add_ratings(study, "dr", varied_answers(24))
    tuning = study.transcripts.filter(cluster__split=Split.TUNING)
    example, other = tuning[:2]
    taught = [Example(example.pk, {"validates": "yes"})]
    picks["b"] = 0
    define_judge(study, "b", define_endpoint(endpoint.url, None), "b", examples=taught)
    make_jury(study, "j", ["a", "b"], "vote")
    run("j", transcripts=tuning)

    form = form_with(lead, reverse("make-jury", args=["pilot"]), "name")
    assert "There is a judge of that name" in form.send(lead, name="j", members=["a"]).text
    page = form.send(lead, follow=True, name="fit", members=["a", "b"], method="fitted").text
    assert "ratings of 11 tuning transcripts" in page
    jury = version_of(study, "fit")
    assert jury.training_transcript_ids == set(tuning.values_list("pk", flat=True))
    assert example.pk not in load_panel(study, Split.TUNING, jury).transcript_ids

    erase_transcripts(study, [other.key])
    assert not Call.objects.filter(item__subject_id=other.pk).exclude(content="").exists()
    erase_transcripts(study, [example.key])
    assert [calls_of(member).exclude(content="").count() for member in jury.members] == [10, 0]
    with pytest.raises(InputError, match="worked example of the member b was erased"):
        launch(study, study.judges.get(name="j"))


def test_a_member_whose_server_takes_fewer_questions_keeps_its_own_reasons(study, picks, run, endpoint):
    add_transcripts(study, 1)
    make_jury(study, "j", ["a", "b", "c"], "vote")
    respond, small = endpoint.respond, Anthropic(most_properties=10)
    endpoint.respond = lambda request: (request["model"] == "b" and small.refuse(request)) or respond(request)
    run("j")
    asked = {
        name: set(calls_of(version_of(study, name)).filter(accepted=True).values_list("questions", flat=True))
        for name in "bc"
    }
    assert (max(asked["b"]), max(asked["c"])) == (2, 3)
    reasons = reasons_of(version_of(study, "b").verdicts.get())
    assert [why.reason for why in reasons.values()] == ["<b>so says b"] * 5
