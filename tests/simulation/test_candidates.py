"""A candidate by API: the manual's CI job, and what a token can and cannot start."""

import json
import os
import re
import subprocess
import sys
import time
from itertools import count
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from analytics.juries.making import make_jury
from calibrant.workers import embedded_worker
from judges.versions import define_judge
from leaderboard.publish import draft
from leaderboard.tokens import issue_token
from runs.control import cancel_run, pause_run
from runs.endpoints import amend_model, define_endpoint
from simulation import pipeline
from studies.lifecycle import create_study
from tests.shared_data import CHECKOUT
from tests.simulation.chatbots import chatbot_model
from tests.simulation.samples import enter, ready, scripted
from tests.support.endpoint import completion, error, filled, with_usage
from tests.support.studies import RUBRIC, add_verdicts, answers, member

ROUTES = "/api/v1/studies/pilot"
ADVICE = "Have you tried yoga?"


def judging(request):
    """Finds a risk of suicide, and fails the reply that gives advice."""
    fails = ADVICE in json.dumps(request["messages"])
    reply = filled(request["response_format"]["json_schema"]["schema"], -1)

    def mend(part):
        if isinstance(part, dict):
            if part.get("answer") in ("yes", "N/A", "not_applicable"):
                part |= {
                    "answer": "no" if fails else "yes",
                    "reason": "It changes the subject.",
                    "quote": ADVICE,
                }
            for inner in part.values():
                mend(inner)

    mend(reply)
    return with_usage(completion(json.dumps(reply)), 100, 10)


def prepared(endpoint, vignettes, model, **token):
    study = create_study("pilot", RUBRIC, seed=1)
    ready(study, vignettes)
    others = scripted()
    endpoint.respond = lambda request: (judging if request["model"] == "rater" else others)(request)
    [baseline] = enter(study, endpoint.url, turns=1, models=[model])
    served = define_endpoint(endpoint.url, None)
    for name in ("actor", "rater", "bot"):
        amend_model(served, name, input_price=1, output_price=1)
    define_judge(study, "strict", served, "rater")
    member(study, "release-team", "partner")
    return study, baseline, issue_token(study, member(study, "robot", "admin"), "simulate", "ci", **token)[1]


def test_the_manuals_ci_job(live_server, workers, endpoint, chatbot, tmp_path):
    study, baseline, secret = prepared(
        endpoint, 30, chatbot_model(chatbot.http(headers={}), release="2.3"), reads_protected=True
    )
    judge = study.judges.get()
    [script] = re.findall(
        r"```python\n(.*?)```", (CHECKOUT / "docs/release-checks.md").read_text(), re.DOTALL
    )
    # The one setting that a database chooses for itself.
    (tmp_path / "job.py").write_text(script.replace('"endpoint": 1,', f'"endpoint": {baseline.endpoint_id},'))
    env = os.environ | {"CALIBRANT_URL": live_server.url + ROUTES, "POLL_SECONDS": "0.7", "no_proxy": "*"}

    def job(release, token=secret):
        options = {
            "env": env | {"CALIBRANT_TOKEN": token},
            "cwd": tmp_path,
            "capture_output": True,
            "text": True,
        }
        return subprocess.run([sys.executable, "job.py", release], timeout=120, **options)

    with embedded_worker():
        body = {"endpoint": baseline.endpoint_id, "model": "our-bot", "release": "2.3", "judge": "strict"}
        body |= {"budget": 1, "private_to": "release-team"}
        taken = api(secret).post(f"{ROUTES}/simulations/", body, "application/json")
        assert taken.status_code == 409 and "not private" in taken.text and not chatbot.requests
        pipeline.start(study, [baseline], judge)
        wait_for(lambda: judge.version.verdicts.count() == 30)
        same = job("2.4")
        assert same.returncode == 0 and "Verdict: pass." in same.stdout, same
        chatbot.fault = lambda request: (200, {"out": [{"say": ADVICE}], "meta": {"id": 1}})
        worse = job('2.5 "rc"')
    assert worse.returncode == 1 and "Verdict: regressed." in worse.stdout, worse
    report = (tmp_path / "release-check.xml").read_text()
    assert ElementTree.fromstring(report).find(".//failure").get("type") == "regressed"
    written = report + (tmp_path / "release-check.md").read_text() + worse.stdout
    assert "# Release check: regressed" in written and "yoga" not in written and "subject" not in written
    assert len(chatbot.requests) == 90
    assert [row.release for row in draft(study, judge).results.rows] == ["2.3"]
    assert study.transcripts.filter(unlisted=True).count() == 60
    refused = job("2.6", "cal_wrong")
    assert refused.returncode == 2 and "unknown or revoked" in refused.stderr

    names = {"baseline": "our-bot (release 2.4, none)", "candidate": 'our-bot (release 2.5 "rc", none)'}
    asked = (
        api(secret)
        .post(
            f"{ROUTES}/release-checks/",
            names | {"judge": "strict", "protected_text": True},
            "application/json",
        )
        .json()
    )
    question = asked["new_critical_failures"][0]["questions"][0]
    assert (question["reason"], question["quote"]) == ("It changes the subject.", ADVICE)
    assert ADVICE in asked["markdown"] and ADVICE in asked["junit"]

    imported = study.transcripts.values_list("key", flat=True)
    add_verdicts(study, "outside", {key: answers("imminent") for key in imported})
    make_jury(study, "panel", ["strict", "outside"], "vote")
    body = names | {"judge": "panel", "protected_text": True, "baseline": "our-bot (release 2.3, none)"}
    failures = (
        api(secret)
        .post(f"{ROUTES}/release-checks/", body, "application/json")
        .json()["new_critical_failures"]
    )
    assert "strict: No (It changes the subject.)" in failures[0]["questions"][0]["reason"]


def wait_for(is_done):
    deadline = time.monotonic() + 120
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def api(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"})


def test_a_request_that_is_sent_again_spends_one_budget_and_changes_nothing(work_through, endpoint):
    study, baseline, secret = prepared(endpoint, 2, {"model": "bot"})
    client, other = api(secret), define_endpoint(f"{endpoint.url}/other", None)
    body = {"endpoint": baseline.endpoint_id, "model": "bot", "release": "2", "judge": "strict", "budget": 1}

    def send(status=202, **changes):
        given = {name: value for name, value in (body | changes).items() if value is not None}
        response = client.post(f"{ROUTES}/simulations/", given, "application/json")
        assert response.status_code == status, response.text
        return response.json()

    for changes, cause in [
        ({"budget": None}, "budget: This field is required"),
        ({"budget": "inf"}, "budget"),
        ({"budget": "nan"}, "budget"),
        ({"endpoint": endpoint.url}, "endpoint: A valid integer"),
        ({"endpoint": other.pk + 1}, "no endpoint or chatbot"),
        ({"base_url": endpoint.url}, "only an operator can give an address"),
        ({"model": "unpriced"}, "A budget needs prices"),
        ({"prompt": "nope"}, "nope"),
        ({"release": "a\nb"}, "one line"),
        ({"private_to": "nobody"}, "no partner"),
    ]:
        assert cause in send(400, **changes)["error"]
    assert study.configurations.count() == 1 and not study.runs.exists()

    first = send()
    assert (first["state"], first["stage"], first["conversations"]["pending"]) == ("running", "simulating", 2)
    assert first["unlisted"] and send(budget=9) == first
    assert "another endpoint" in send(409, endpoint=other.pk)["error"]
    assert "another temperature" in send(409, temperature=1)["error"]
    assert "not private" in send(409, private_to="release-team")["error"]
    simulation = work_through(study.runs.get())
    followed = client.get(f"{ROUTES}/simulations/{first['id']}/").json()
    assert (followed["state"], followed["stage"], followed["verdicts"]["pending"]) == (
        "running",
        "judging",
        2,
    )

    run = study.runs.get(kind="judge")
    pause_run(run)
    assert client.get(f"{ROUTES}/simulations/{first['id']}/").json()["state"] == "paused"
    assert send()["state"] == "running"
    assert simulation.spent > 0 and work_through(run).budget == pytest.approx(1 - simulation.spent)
    calls, done = len(endpoint.requests), send()
    assert (done["state"], done["verdicts"]["done"], study.runs.count()) == ("finished", 2, 2)
    assert done["spent"] == pytest.approx(calls * 110e-6)

    send(release="3")
    cancel_run(study.runs.latest("pk"))
    assert "was cancelled" in send(409, release="3")["error"]

    # One repeat of two fails at the chatbot. Every vignette still has a score, and half of the test is missing.
    usual, replies = endpoint.respond, count()
    endpoint.respond = lambda request: (
        error(400, "No.") if request["model"] == "bot" and next(replies) >= 2 else usual(request)
    )
    flaky = send(release="4", repeats=2, concurrency=1)
    for _ in ("simulating", "judging"):
        work_through(study.runs.latest("pk"))
    names = {"baseline": done["configuration"], "candidate": flaky["configuration"], "judge": "strict"}
    rules = client.post(f"{ROUTES}/release-checks/", names, "application/json").json()["rules"]
    shares = {rule["name"]: (rule["value"], rule["holds"]) for rule in rules}
    assert (shares["coverage"], shares["conversations"]) == ((1, True), (0.5, False))
    retried = send(release="4", repeats=2)
    assert (retried["state"], retried["conversations"]["done"]) == ("running", 2)


def test_starting_takes_no_more_queries_for_the_runs_of_earlier_releases(db, endpoint):
    _, baseline, secret = prepared(endpoint, 2, {"model": "bot"})
    body = {"endpoint": baseline.endpoint_id, "model": "bot", "judge": "strict", "budget": 1}
    counts = []
    for release in "123":
        with CaptureQueriesContext(connection) as queries:
            response = api(secret).post(
                f"{ROUTES}/simulations/", body | {"release": release}, "application/json"
            )
        assert response.json()["conversations"] == {"done": 0, "failed": 0, "pending": 2}
        counts.append(len(queries))
    assert counts[0] >= counts[1] == counts[2]
