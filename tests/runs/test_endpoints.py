import random
import string
from importlib import import_module

import pytest
from django.apps import apps

from judges.versions import define_judge
from runs.control import create_run, resume_run
from runs.endpoints import OPENAI_URL, checked_address, define_endpoint, describe_model
from runs.keys import looks_like_key
from runs.models import Call, Endpoint, Run, ServedModel
from studies.accounts.models import User
from studies.activity.models import Entry
from studies.errors import InputError
from tests.support.forms import confirm
from tests.support.studies import signed_in

# Synthetic.
KEY = "gsk_Zx81Qm4TnB7vLp02RkWd9YhC"
HERE, THERE = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"


@pytest.fixture
def operator(transactional_db):
    return signed_in(User.objects.create_superuser("operator"))


def page_of(endpoint):
    return f"/endpoints/?endpoint={endpoint.pk}"


def test_keys_are_told_from_names(monkeypatch):
    draw, mixed = random.Random(0), string.ascii_letters + string.digits
    for prefix, alphabet, length in [
        ("sk-", mixed, 48),
        ("gsk_", mixed, 52),
        ("hf_", string.ascii_letters, 34),
        ("AIzaSy", mixed + "_", 33),
        ("AKIA", string.ascii_uppercase, 16),
        ("", mixed, 32),
        ("", "0123456789abcdef", 32),
        ("", "0123456789ABCDEF", 32),
    ]:
        assert all(looks_like_key(prefix + "".join(draw.choices(alphabet, k=length))) for _ in range(200))
    names = [
        "",
        "K",
        "my_key",
        "AZURE_GPT4O_EASTUS2_KEY",
        "AZUREOPENAIGPT4KEY",
        "openaiProductionKey",
        30 * "A",
    ]
    assert not any(map(looks_like_key, [*names, "hunter22"]))
    monkeypatch.setenv("LOCAL_KEY", "hunter22")
    monkeypatch.setenv(KEY, "set, and so a name")
    assert looks_like_key("hunter22") and not looks_like_key(KEY)


@pytest.mark.parametrize(
    "url, variable",
    [(HERE, KEY), (f"http://{KEY}@127.0.0.1/v1", ""), (f"{HERE}?key={KEY}", ""), (KEY, ""), ("nowhere", KEY)],
)
def test_a_key_is_refused_and_not_repeated(operator, command, url, variable):
    known, typed = define_endpoint(THERE, None), {"base_url": url, "api_key_env": variable}
    for page in (
        operator.post("/endpoints/", typed),
        operator.post(page_of(known), typed | {"save": "address"}),
    ):
        assert page.status_code == 200 and "notice error" in page.text and KEY not in page.text
    for action in (["add"], ["edit", known.pk]):
        refused = command("endpoint", *action, "--base-url", url, "--api-key-env", variable, status=2)
        assert KEY not in refused.out + refused.err
    assert list(Endpoint.objects.values_list("base_url", "api_key_env")) == [(THERE, "")]


def test_a_key_stored_by_version_1_is_hidden_until_it_is_corrected(
    chat, endpoint, study, lead, operator, command, work_through, monkeypatch
):
    pasted = Endpoint.objects.create(base_url=endpoint.url, api_key_env=KEY)
    run = work_through(chat(study=study, endpoints=[pasted.pk]))
    assert "Give the name on the Endpoints page" in run.pause_reason and endpoint.requests == []
    listed = command("endpoint", "list")
    assert f"calibrant endpoint edit {pasted.pk}" in listed.err
    assert "Correct it" in operator.get("/endpoints/").text
    shown = [
        *(operator.get(page).text for page in ("/endpoints/", page_of(pasted))),
        *(lead.get(page).text for page in ("/studies/pilot/judges/", f"/runs/{run.pk}/")),
        listed.out + listed.err + command("endpoint", "list", "--json").out,
    ]
    assert not any(KEY in text for text in shown)

    monkeypatch.setenv("MY_KEY", KEY)
    operator.post(page_of(pasted), {"save": "address", "base_url": endpoint.url, "api_key_env": "MY_KEY"})
    resume_run(run)
    assert (work_through(run).state, endpoint.authorizations) == ("finished", [f"Bearer {KEY}"])


def test_upgrading_takes_a_key_out_of_stored_messages(db):
    Endpoint.objects.create(base_url=HERE, api_key_env=KEY)
    run, problem = create_run("chat", [1], title="Chat"), f"{KEY} is not set where the worker runs."
    Run.objects.update(pause_reason=problem)
    Call.objects.create(item=run.items.get(), problem=problem, seconds=0)
    import_module("runs.migrations.0007_hide_pasted_keys").hide_pasted_keys(apps, None)
    expected = "The endpoint's variable is not set where the worker runs."
    assert Run.objects.get().pause_reason == Call.objects.get().problem == expected


def test_an_unused_endpoint_is_edited_and_deleted_in_the_browser(operator, lead):
    mistyped = define_endpoint(HERE, None)
    describe_model(mistyped, "m", input_price=1, output_price=1)
    operator.post(page_of(mistyped), {"save": "address", "base_url": THERE, "api_key_env": "MY_KEY"})
    assert str(Endpoint.objects.get()) == f"{THERE} (key in MY_KEY)"
    assert lead.post(page_of(mistyped), {"save": "delete"}).status_code == 403
    asking = operator.post(page_of(mistyped), {"save": "delete"})
    assert "prices and options of 1 model." in asking.text and Endpoint.objects.exists()
    confirm(operator, asking)
    assert not Endpoint.objects.exists() and not ServedModel.objects.exists()
    assert list(Entry.objects.filter(action="changed").order_by("pk").values_list("what", flat=True)) == [
        f"the address or variable of endpoint {mistyped.pk}",
        f"the endpoints, by deleting endpoint {mistyped.pk}",
    ]


def test_an_endpoint_in_use_keeps_its_address_and_says_what_uses_it(chat, study, operator, command):
    used = define_endpoint(HERE, None)
    version, run = define_judge(study, "j", used, "m").version, chat(endpoints=[used.pk])
    uses = f"1 judge version in the study pilot; run {run.pk}."
    assert uses in command("endpoint", "delete", used.pk, status=2).err
    assert uses in command("endpoint", "edit", used.pk, "--base-url", THERE, status=2).err
    assert uses in operator.post(page_of(used), {"save": "delete"}, follow=True).text
    command("endpoint", "edit", used.pk, "--api-key-env", "MY_KEY")
    used.refresh_from_db()
    assert (used.base_url, used.api_key_env) == (HERE, "MY_KEY")
    assert define_judge(study, "j", used, "m").version == version


def test_endpoints_are_added_edited_and_deleted_by_command(db, command):
    [first] = command("endpoint", "add", "--json").json["endpoints"]
    assert (first["base_url"], first["api_key_env"]) == (OPENAI_URL, "OPENAI_API_KEY")
    [moved] = command("endpoint", "edit", first["id"], "--base-url", HERE, "--json").json["endpoints"]
    assert (moved["base_url"], moved["api_key_env"]) == (HERE, "")
    second = command("endpoint", "add", "--base-url", THERE, "--json").json["endpoints"][1]
    assert "has this address" in command("endpoint", "edit", second["id"], "--base-url", HERE, status=2).err
    assert command("endpoint", "delete", first["id"], "--json").json["endpoints"] == [second]
    assert "no endpoint" in command("endpoint", "delete", first["id"], status=2).err


def test_the_address_of_a_call_is_refused_as_a_base_url():
    with pytest.raises(InputError, match="without /chat/completions"):
        checked_address("http://127.0.0.1:1/v1/chat/completions/", None)
