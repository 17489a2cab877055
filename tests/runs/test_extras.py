"""Extras: what is sent, what is frozen, and that no secret is kept."""

import json
from contextlib import closing, suppress
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from django.core import serializers

from calibrant.operations.doctor.endpoints import check_endpoint
from judges.launch import launch
from judges.versions import define_judge, revise_judge
from runs.endpoints import define_endpoint, served_model
from runs.extras import extras_of
from runs.extras_changes import as_typed, read_extras, set_extras
from runs.keys import refuse_pasted_secrets, without_secrets
from runs.models import Call, Endpoint, Run, ServedModel, WorkItem
from runs.presets import define_from_preset, presets
from runs.providers.openai.batches import BatchClient, BatchError
from simulation import pipeline
from simulation.conversations.protocols import protocol_of
from studies.accounts.models import User
from studies.activity.models import Entry
from studies.errors import InputError
from studies.transcripts.importing import store_transcripts
from tests.simulation.samples import enter, ready, scripted
from tests.support.endpoint import error, schema_filler
from tests.support.forms import form_with
from tests.support.studies import add_transcripts, record, signed_in

# Synthetic.
SECRET = 'Zx81Qm4T/nB7v"Lp02+RkWd9YhC'
KEY = "gsk_Zx81Qm4TnB7vLp02RkWd9YhC"
HERE = "http://127.0.0.1:1/v1"


@pytest.fixture
def heard(endpoint, monkeypatch):
    """The headers and the query of each request."""
    requests, handler = [], endpoint.RequestHandlerClass
    parse = handler.parse_request

    def parse_and_keep(self):
        parsed = parse(self)
        if parsed:
            requests.append((self.headers, parse_qs(urlsplit(self.path).query)))
        return parsed

    monkeypatch.setattr(handler, "parse_request", parse_and_keep)
    return requests


def test_an_extra_header_replaces_the_librarys_own(endpoint, heard):
    extras = {"headers": {"authorization": "Token ours", "user-agent": "ours"}}
    with closing(BatchClient(Endpoint(base_url=endpoint.url), extras)) as client:
        endpoint.respond = lambda request: error(404)
        client.complete({"model": "m", "messages": [], "max_tokens": 1}, extras)
        with suppress(BatchError):
            client.create("file-1", {})
    sent = [(headers.get_all("Authorization"), headers.get_all("User-Agent")) for headers, _ in heard]
    assert sent == [(["Token ours"], ["ours"])] * 2


def test_a_judge_keeps_the_extras_it_was_frozen_with_and_no_secret_is_stored(
    study, endpoint, heard, command, work_through, monkeypatch
):
    def change(*flags):
        command("endpoint", "extras", "--base-url", endpoint.url, *flags)

    served = define_endpoint(endpoint.url, None)
    plain = define_judge(study, "plain", served, "m").version
    change("--header", "X-Key: ${GATE_KEY}", "--header", "X-Title: Calibrant")
    served.refresh_from_db()
    assert define_judge(study, "same", served, "m").version == plain and "extras" not in plain.spec

    change("--body", '{"provider": {"data_collection": "deny"}}', "--query", "api-version=1")
    change("--model", "m", "--body", '{"provider": {"only": ["a"]}, "user": "${GATE_KEY}"}')
    served.refresh_from_db()
    judge = define_judge(study, "routed", served, "m")
    body = {"provider": {"data_collection": "deny", "only": ["a"]}, "user": "${GATE_KEY}"}
    assert judge.version.spec["extras"] == {"body": body, "query": {"api-version": "1"}}

    change("--body", '{"top_k": 5}', "--remove", "api-version", "--header", "X-Key: ${NEXT_KEY}")
    change("--header", "X-Route: ${NEXT_KEY}")
    assert revise_judge(judge, name="copy").version == judge.version
    store_transcripts(study, [record("t", "It says ${GATE_KEY}.")])
    monkeypatch.setenv("GATE_KEY", SECRET)
    run = work_through(launch(study, judge))
    assert "NEXT_KEY is not set where the worker runs" in run.pause_reason and not heard

    monkeypatch.setenv("NEXT_KEY", KEY)
    endpoint.respond = lambda request: error(400, f"Neither {SECRET} nor {quote(SECRET, safe='')} nor {KEY}.")
    work_through(launch(study, judge))
    (headers, query), sent = heard[0], endpoint.requests[0]
    assert (headers["X-Key"], headers["X-Title"], headers["X-Route"]) == (KEY, "Calibrant", None)
    assert query == {"api-version": ["1"]} and "top_k" not in sent
    assert (sent["provider"], sent["user"]) == (body["provider"], SECRET)
    assert "It says ${GATE_KEY}." in sent["messages"][-1]["content"]
    assert "Neither [key] nor [key] nor [key]." in Call.objects.last().content
    tables = (Call, Endpoint, Entry, Run, ServedModel, WorkItem, type(plain))
    stored = serializers.serialize("json", [row for table in tables for row in table.objects.all()])
    assert "Zx81" not in stored + command("endpoint", "list").out

    endpoint.respond = schema_filler
    work_through(launch(study, study.judges.get(name="plain")))
    assert not {"provider", "top_k"} & set(endpoint.requests[-1]) and heard[-1][0]["X-Key"] == KEY
    served.refresh_from_db()
    check_endpoint(served, 5)
    assert heard[-1][0]["X-Route"] == KEY


def test_a_configuration_and_the_patient_keep_their_extras_once_they_have_transcripts(
    study, endpoint, work_through
):
    ready(study, 1)
    endpoint.respond, served = scripted(), define_endpoint(endpoint.url, None)
    enter(study, endpoint.url, turns=1)
    without = protocol_of(study).hash
    set_extras(served, None, {"body": {"top_k": 1}})
    work_through(pipeline.start(study, enter(study, endpoint.url, turns=1), None))
    assert protocol_of(study).hash != without

    set_extras(served, None, {"body": {"top_k": 2}})
    endpoint.requests.clear()
    targets = enter(study, endpoint.url, turns=1, models=[{"model": "bot", "repeats": 2}, {"model": "new"}])
    work_through(pipeline.start(study, targets, None))
    sent = {(request["model"], request["top_k"]) for request in endpoint.requests}
    assert sent == {("actor", 1), ("bot", 1), ("new", 2)}
    with pytest.raises(InputError, match=r"extras cannot change, and .* has others. To move it"):
        enter(study, endpoint.url, turns=1, models=[{"model": "bot", "base_url": HERE}])


@pytest.mark.parametrize(
    "value",
    [
        {"authorization": "Bearer hunter2"},
        {"x-api-key": "short"},
        {"key": "abc"},
        {"note": [{"deep": KEY}]},
        {"x-route": "sk-aaaaaaaaaaaaaaaaaaaa"},
        {"x-route": "${" + KEY + "}"},
        {"x-route": "set in the shell"},
        {KEY: "1"},
    ],
)
def test_a_pasted_secret_is_refused(value, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "set in the shell")
    with pytest.raises(InputError, match="A secret seems to be in the headers") as refusal:
        refuse_pasted_secrets(value, "the headers")
    assert KEY not in str(refusal.value)


def test_ordinary_settings_are_not_taken_for_secrets():
    settings = {
        "authorization": "Bearer ${MY_KEY}",
        "anthropic-beta": "structured-outputs-2025-11-13",
        "api-version": "2025-04-01-preview",
        "prompt_cache_key": "calibrant",
        "thinking": {"type": "enabled", "budget_tokens": 2000},
        "stop_token_ids": [2],
        "provider": {"only": ["deepinfra/fp8"]},
        "x-workspace": "1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed",
    }
    refuse_pasted_secrets(settings, "the headers")
    assert without_secrets(json.dumps([SECRET, "none"]).replace("/", "\\/"), [SECRET, "none", ""]) == (
        '["[key]", "none"]'
    )


@pytest.mark.parametrize(
    "spelling",
    [
        "ab12/cd+ef&56=",
        r"ab12/cd\u002Bef\u002656\u003d",
        r"ab12\\\/cd\\u002Bef&56=",
        "ab12%2fcd%2Bef%2656%3D",
        "ab12&#x2F;cd&#43;ef&amp;56=",
    ],
)
def test_a_secret_is_hidden_however_a_server_escapes_it(spelling):
    said = without_secrets(f'{{"error": "No {spelling}, nor ab12/cd."}}', ["ab12/cd+ef&56="])
    assert json.loads(said) == {"error": "No [key], nor ab12/cd."}


def test_bad_extras_are_refused_and_change_nothing(command):
    for flags, cause in [
        (["--body", '{"messages": [], "stream": true}'], "decides messages, stream itself"),
        (["--body", '{"max_completion_tokens": 9}'], "decides max_completion_tokens"),
        (["--body", '{"temperature": 1}'], "on the judge or the configuration"),
        (["--body", '{"store": true}'], "can only be false"),
        (["--body", "[1]"], "one JSON object"),
        (["--body", '{"a": NaN}'], "one JSON object"),
        (["--body", '{"a": "\\u0000"}'], "cannot be stored"),
        (["--header", "Host: elsewhere"], "decides host"),
        (["--header", "X-A: b\r\nX-B: c"], "on one line"),
        (["--header", "X-A: 1", "--header", "x-a: 2"], "twice"),
        (["--header", "X-A: ${not a name}"], "write a variable as"),
        (["--query", f"key={KEY}"], "A secret seems"),
        (["--remove", "absent"], "no extra of that name"),
        ([], "Give --body"),
    ]:
        refused = command("endpoint", "extras", "--base-url", HERE, *flags, status=2)
        assert cause in refused.err and KEY not in refused.err
    assert not Endpoint.objects.exists()


def test_extras_by_form_and_the_judge_that_was_frozen_before(study, lead):
    operator, served = signed_in(User.objects.create_superuser("operator")), define_endpoint(HERE, None)
    judge = define_judge(study, "j", served, "m")
    add_transcripts(study, 1)
    page = f"/endpoints/?endpoint={served.pk}&model=m"
    for field, typed in [("headers", "api-key: hunter2"), ("body", '{"a": 1, "api_key": "hunter2"')]:
        refused = operator.post(page, {"save": "extras", f"extras-{field}": typed, "extras-query": "kept=1"})
        assert "notice error" in refused.text and "hunter2" not in refused.text and "kept=1" in refused.text
    operator.post(page, {"save": "extras", "extras-headers": "X-Key: ${K}\r\nX-Beta: <b>"})
    operator.post(page, {"save": "model_extras", "model_extras-body": '{"top_k": 3}'})
    served.refresh_from_db()
    extras = extras_of(served_model(served, "m"))
    assert extras == {"body": {"top_k": 3}, "headers": {"x-key": "${K}", "x-beta": "<b>"}}
    typed = as_typed(extras)
    assert read_extras(typed["body"], typed["headers"].splitlines()) == extras
    assert extras_of(served_model(define_endpoint(HERE, "OTHER_KEY"), "m")) == extras

    judge_page = f"/studies/pilot/judges/{judge.pk}/"
    assert "extras have changed" in lead.get(judge_page).text
    form_with(lead, judge_page, "model").send(lead)
    shown = lead.get(judge_page).text
    assert "x-beta: &lt;b&gt;" in shown and "extras have changed" not in shown and "x-key" not in shown


def test_presets_by_command_and_form(study, command):
    operator = signed_in(User.objects.create_superuser("operator"))
    for name, preset in presets().items():
        defined = define_from_preset(name, preset.example_url, None)
        set_extras(defined, None, defined.extras)
    assert len(command("endpoint", "presets", "--json").json["presets"]) == Endpoint.objects.count() == 12
    Endpoint.objects.all().delete()

    assert "--base-url" in command("endpoint", "add", "--preset", "azure", status=2).err
    assert "Enter yours" in operator.post("/endpoints/", {"preset": "azure"}).text
    assert "Choose a provider" in operator.post("/endpoints/", {}).text
    assert "OLLAMA_CONTEXT_LENGTH" in operator.post("/endpoints/", {"preset": "ollama"}, follow=True).text
    assert Endpoint.objects.values_list("max_concurrency", "timeout_seconds").get() == (1, 1800)

    created = command("judge", "create", "pilot", "j", "--preset", "openrouter", "--model", "maker/m")
    version = study.judges.get().version
    assert version.endpoint.api_key_env == "OPENROUTER_API_KEY" and '"data_collection": "deny"' in created.err
    set_extras(version.endpoint, None, {"body": {"provider": {"data_collection": "allow"}}})
    again = define_from_preset("openrouter", None, None)
    assert again.extras["body"]["provider"] == {"data_collection": "allow", "require_parameters": True}
