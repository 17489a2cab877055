"""Judging the rated transcripts, a configuration or a sample."""

import json

import pytest

from analytics.judging_rated import chosen_transcripts
from judges.launch import launch
from leaderboard.tokens import issue_token
from studies.transcripts.importing import store_transcripts
from tests.support.endpoint import error, schema_filler
from tests.support.forms import form_with
from tests.support.studies import add_ratings, add_transcripts, member, record, varied_answers


@pytest.fixture
def judge(study, new_judge):
    add_transcripts(study, 12, model="a", prefix="a")
    add_transcripts(study, 6, model="b", prefix="b", prompt="kind")
    add_ratings(study, "rater", varied_answers(8, "a") | varied_answers(2, "b"))
    return new_judge()


def keys(judge, **choice):
    return set(chosen_transcripts(judge, **choice).values_list("key", flat=True))


def judged_keys(judge):
    return set(judge.version.verdicts.filter(counts=True).values_list("transcript__key", flat=True))


def test_conditions_combine_and_a_sample_repeats(study, judge):
    rated = {*(f"a{n}" for n in range(8)), "b0", "b1"}
    tuning = set(study.transcripts.filter(cluster__split="tuning").values_list("key", flat=True))
    assert chosen_transcripts(judge) is None and keys(judge, rated="all") == rated
    assert keys(judge, rated="tuning") == rated & tuning and keys(judge, rated="holdout") == rated - tuning
    assert keys(judge, rated="all", configuration="b") == {"b0", "b1"}
    assert keys(judge, configuration="b (kind)") == keys(judge, configuration="b", sample=99)
    small, large = (keys(judge, configuration="a", sample=size) for size in (3, 6))
    assert len(small) == 3 and small < large != {f"a{n}" for n in range(6)}


def test_the_command_resumes_a_sample_and_counts_it_alone(workers, study, judge, endpoint, command):
    def run(*flags, status=0):
        said = command("judge", "run", "pilot", "j", *flags, "--json", status=status).json
        return said.get("error") or (said["done"], said["failed"], said["pending"])

    sample = keys(judge, configuration="a", sample=3)
    bad = f"Reply number {min(sample)[1:]}."
    endpoint.respond = lambda request: error(400) if bad in json.dumps(request) else schema_filler(request)
    assert command("judge", "estimate", "pilot", "j", "--sample", 3, "--json").json["calls"] == 6
    assert run("--configuration", "a", "--sample", 3, status=1) == (2, 1, 0)
    endpoint.respond = schema_filler
    assert run("--rated", "all", "--configuration", "b") == (2, 0, 0)
    endpoint.requests.clear()
    assert run("--configuration", "a", "--sample", 3) == (3, 0, 0)
    assert len(endpoint.requests) == 1 and judged_keys(judge) == sample | {"b0", "b1"}

    store_transcripts(study, [record("c", model="b", prompt="curt")])
    assert "Say which is meant" in run("--configuration", "b", status=2)
    assert "no configuration" in run("--configuration", "", status=2)
    assert "from 1 to" in run("--sample", 0, status=2)
    assert "No transcript" in run("--configuration", "b (curt)", "--rated", "all", status=2)


def test_a_sample_does_not_finish_a_whole_run_whose_command_was_killed(
    study, judge, command, transactional_db, monkeypatch, settings
):
    settings.EMBEDDED_WORKER = True
    with monkeypatch.context() as patch:
        patch.setattr("runs.engine.dispatch._send", lambda run: None)
        whole = launch(study, judge)
    said = command("judge", "run", "pilot", "j", "--sample", 2)
    whole.refresh_from_db()
    assert f"Run {whole.pk} has other transcripts" in said.err
    assert whole.state == "paused" and len(judged_keys(judge)) == 2


def test_the_page_and_the_api_choose_alike(study, judge, lead, client, work_through):
    page = f"/studies/pilot/judges/{judge.pk}/launch/?configuration=a&rated=all&sample="
    assert "2 transcripts will be sent" in lead.get(page + "2").text
    assert "Launch the run" not in lead.get(page + "0").text
    lead.post(page + "0", {"concurrency": 1})
    assert not study.runs.exists()
    form_with(lead, page + "2", "budget").send(lead)
    work_through(study.runs.get())
    assert judged_keys(judge) == keys(judge, configuration="a", rated="all", sample=2)
    assert "3 chosen, of which 2 already judged" in lead.get(page + "3").text

    secret = issue_token(study, member(study, "robot", "admin"), "admin", "ci")[1]

    def post(**choice):
        headers = {"Authorization": f"Bearer {secret}"}
        return client.post("/api/v1/studies/pilot/runs/", choice, "application/json", headers=headers)

    launched = post(judge="j", configuration="a", rated="all", sample=3).json()
    assert launched["chosen"] == {"done": 2, "failed": 0, "pending": 1} and launched["run"]["pending"] == 1
    assert post(judge="j", configuration="z").status_code == post(judge="j", rated="some").status_code == 400
