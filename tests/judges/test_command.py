import pytest
from django.core import serializers

from judges.launch import launch
from runs.engine.worker import stopping
from runs.models import Call, Endpoint, Run
from runs.tasks import work_on
from tests.support.endpoint import error, schema_filler, with_usage
from tests.support.studies import add_transcripts

KEY = "sk-a-secret-of-some-length"


@pytest.fixture
def key_in_environment(monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", KEY)


def test_a_run_stops_at_its_budget_and_at_a_bad_key_and_then_finishes(
    key_in_environment, workers, study, command, endpoint, caplog
):
    add_transcripts(study, 5)
    create = (
        "judge",
        "create",
        "pilot",
        "j",
        "--model",
        "m",
        "--base-url",
        endpoint.url,
        "--api-key-env",
        "JUDGE_KEY",
    )
    run = ("judge", "run", "pilot", "j", "--json")
    command(*create, "--max-tokens", 100)
    assert "--input-price USD" in command(*run, "--budget", 2, status=2).json["error"]
    command(*create, "--max-tokens", 100, "--input-price", 0, "--output-price", 10_000)
    assert command("judge", "estimate", "pilot", "j", "--json").json["cost"] > 0
    assert endpoint.requests == []

    endpoint.respond = lambda request: with_usage(schema_filler(request), 10, 100)
    capped = command(*run, "--budget", 2, status=1)
    assert (capped.json["done"], capped.json["pending"], capped.json["spent"]) == (2, 3, 2)
    assert "Raise the budget" in capped.err
    answer, endpoint.respond = endpoint.respond, lambda request: error(401, f"Incorrect API key: {KEY}")
    refused = command(*run, "--budget", 5, status=1)
    assert "rejected the key" in refused.err
    command(*run, status=1)
    assert Run.objects.get().budget == 5
    endpoint.respond = answer
    assert command(*run, "--budget", "none").json["done"] == 5
    assert Run.objects.get().budget is None
    assert set(endpoint.authorizations) == {f"Bearer {KEY}"}
    stored = serializers.serialize("json", [*Call.objects.all(), *Run.objects.all(), *Endpoint.objects.all()])
    assert KEY not in stored + refused.out + refused.err + caplog.text


def test_an_embedded_run_leaves_other_runs_alone(
    study, command, endpoint, new_judge, transactional_db, monkeypatch
):
    add_transcripts(study, 2)
    woken = []
    monkeypatch.setattr("runs.engine.dispatch._send", lambda run: woken.append(run.pk))
    other = launch(study, new_judge("other", seed=1))
    new_judge("j")
    woken.clear()
    stopping.clear()
    # The first message is lost, so that the command has to sweep.
    monkeypatch.setattr(
        "runs.engine.dispatch._send", lambda run: (woken.append(run.pk), woken[1:] and work_on(run.pk))
    )
    assert command("judge", "run", "pilot", "j", "--json").json["done"] == 2
    assert other.pk not in woken
    assert not other.verdicts.exists()
