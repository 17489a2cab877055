from datetime import timedelta

import pytest
from django.utils import timezone

from runs.endpoints import describe_model, served_model
from runs.mixes import model_changes
from runs.models import Run
from runs.status import status_of
from studies.accounts.models import User
from tests.runs.chat import echo
from tests.support.endpoint import completion, with_usage
from tests.support.forms import confirm
from tests.support.studies import member, signed_in


@pytest.fixture
def operator(transactional_db):
    return signed_in(User.objects.create_superuser("operator"))


def press(client, run, action, **fields):
    page = client.post(f"/runs/{run.pk}/{action}/", fields, follow=True)
    run.refresh_from_db()
    return page.text


def test_a_run_is_paused_resumed_retried_and_cancelled(chat, endpoint, served, study, lead, work_through):
    describe_model(served, "m", input_price=1, output_price=1)
    run = chat(2, study=study)
    assert "lead paused it." in press(lead, run, "pause")
    assert "Calls at once: " in press(lead, run, "resume", concurrency="many")
    assert run.state == "paused"
    press(lead, run, "resume", concurrency=2, budget=7)
    assert (run.state, run.concurrency, run.budget) == ("running", 2, 7)
    endpoint.respond = lambda request: completion("nonsense")
    assert "2 failed: It is nonsense." in lead.get(f"/runs/{work_through(run).pk}/").text
    assert "0 done, 0 failed, 2 to go" in press(lead, run, "retry")
    asking = lead.post(f"/runs/{run.pk}/cancel/")
    assert "Those of its 2 items that are not yet done stay undone" in asking.text
    assert Run.objects.get().state == "running"
    assert "2 left undone" in confirm(lead, asking, follow=True).text
    assert "This run was cancelled" in press(lead, run, "resume")
    assert run.state == "cancelled"


def test_a_run_is_for_its_studys_admins_or_else_for_operators(chat, study, lead, operator):
    own, site_wide = chat(study=study), chat()
    clinician = signed_in(member(study, "clinician", "clinician"))
    outsider = signed_in(User.objects.create_user("outsider"))
    for client, run, status in [(clinician, own, 403), (outsider, own, 404), (lead, site_wide, 404)]:
        assert client.get(f"/runs/{run.pk}/").status_code == status
        assert client.get(f"/runs/{run.pk}/figures/").status_code == status
        assert client.post(f"/runs/{run.pk}/cancel/").status_code == status
    assert lead.get(f"/runs/{own.pk}/cancel/").status_code == 405
    assert set(Run.objects.values_list("state", flat=True)) == {"running"}
    assert operator.get(f"/runs/{site_wide.pk}/").status_code == 200


def test_polling_reloads_the_page_when_the_run_ends(chat, operator, work_through):
    run = chat()
    address = f"/runs/{run.pk}/figures/?state=running"
    assert "1 to go" in operator.get(address).text
    work_through(run)
    assert operator.get(address)["HX-Refresh"] == "true"


def test_time_left_and_the_lack_of_a_worker_are_told(chat, settings):
    settings.EMBEDDED_WORKER = False
    run = chat(10)
    assert (status_of(run).time_left, status_of(run).waiting_notice) == ("", "")
    run.items.filter(subject_id__lt=2).update(state="done")
    Run.objects.update(resumed_at=timezone.now() - timedelta(minutes=5), answered_at=timezone.now())
    assert status_of(run).time_left == "20 min"
    Run.objects.update(answered_at=timezone.now() - timedelta(minutes=1))
    assert "calibrant worker" in status_of(run).waiting_notice
    assert status_of(run).time_left == ""


def test_spend_without_a_price_is_unknown_and_not_zero(chat, work_through):
    assert status_of(work_through(chat())).spend == "unknown"


def test_a_change_of_model_or_fingerprint_is_warned_of(chat, endpoint, work_through):
    runs = []
    for model, fingerprint in [("m-1", "fp_a"), ("m-1", None), ("m-1", "fp_b"), ("m-2", "fp_b")]:
        names = {"model": model, "system_fingerprint": fingerprint}
        endpoint.respond = lambda request, names=names: with_usage(echo(request), 1, 1, **names)
        runs.append(work_through(chat()))
    assert [len(model_changes(runs[:count])) for count in (2, 3, 4)] == [0, 1, 2]
    assert "fingerprint behind m has changed: fp_a, fp_b" in model_changes(runs[:3])[0]


def test_an_operator_sets_prices_and_limits(served, operator, lead):
    address = f"/endpoints/?endpoint={served.pk}"
    model = {"save": "model", "name": "m", "input_price": 2.5, "output_price": 10, "omitted": ["seed"]}
    assert lead.post(address, model).status_code == 403
    assert "Give both" in operator.post(address, model | {"output_price": ""}).text
    operator.post(address, model)
    operator.post(address, {"save": "limits", "max_concurrency": 5, "timeout_seconds": 30})
    served.refresh_from_db()
    assert (served.max_concurrency, served.requests_per_minute, served.timeout_seconds) == (5, None, 30)
    assert (served_model(served, "m").cost(1_000_000, 100_000), served_model(served, "m").omitted) == (
        3.5,
        ["seed"],
    )
    assert 'value="2.5"' in operator.get(f"{address}&model=m").text
    assert "5 at once" in operator.get("/endpoints/").text
    assert operator.get("/endpoints/?endpoint=none").status_code == 404


def test_prices_and_limits_are_set_by_command(served, command):
    where = ("--base-url", served.base_url, "--json")
    command("endpoint", "model", "m", "--input-price", 1, "--output-price", 2, *where)
    command("endpoint", "model", "m", "--context-tokens", 8000, "--omit", "seed", *where)
    command("endpoint", "limits", "--max-concurrency", 4, "--requests-per-minute", 60, *where)
    [shown] = command("endpoint", "limits", "--max-concurrency", 0, *where).json["endpoints"]
    assert (shown["max_concurrency"], shown["requests_per_minute"]) == (None, 60)
    assert list(shown["models"][0].values()) == ["m", 1, 2, None, 8000, ["seed"], {}]
    assert "runs from 0" in command("endpoint", "model", "m", "--input-price", "nan", *where, status=2).err
    assert "8000" in command("endpoint", "list").out


def test_an_emptied_budget_is_lifted_and_one_that_is_not_sent_is_kept(chat, served, study, lead):
    describe_model(served, "m", input_price=1, output_price=1)
    run = chat(study=study, budget=3)
    press(lead, run, "resume", concurrency=2)
    assert run.budget == 3
    press(lead, run, "resume", concurrency=2, budget="")
    assert run.budget is None
