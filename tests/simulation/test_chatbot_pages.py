"""Defining, testing and choosing a chatbot, and moving or releasing a model, by page and by command."""

import json

import pytest
from django.urls import reverse

from audits.targets import configuration_target
from runs.endpoints import define_endpoint
from runs.models import Run
from simulation import pipeline
from simulation.chatbots.definitions import chatbots
from simulation.chatbots.testing import FORGOT, MESSAGES
from simulation.models import Target
from studies.errors import InputError
from tests.simulation.chatbots import chatbot_model, in_turn
from tests.simulation.samples import enter, grid_text, ready, scripted
from tests.support.forms import confirm, form_with
from tests.support.studies import member, signed_in

GRID = "/studies/pilot/simulation/grid/"


def test_an_operator_defines_and_tests_a_chatbot_and_an_admin_only_chooses_it(
    study, lead, endpoint, chatbot, work_through
):
    operator, page = signed_in(member(study, "root", is_superuser=True)), reverse("chatbots")
    typed = chatbot.http(name="Ours", headers="X-Key: ${BOT_KEY}", reply="say")
    typed["body"] = json.dumps(typed["body"])
    assert lead.post(page, typed).status_code == 403
    refused = operator.post(page, typed | {"headers": "X-Key: hunter2"}).text
    assert "A secret seems to be in the headers" in refused and "hunter2" not in refused
    own_page = operator.post(page, typed).url

    def tested():
        operator.post(own_page, {"save": "test"})
        work_through(Run.objects.latest("pk"))
        return operator.get(own_page).text

    assert "no text at say. It has text at out[0].say" in tested() and len(chatbot.requests) == 1
    form_with(operator, own_page, "reply").send(operator, reply="out[0].say", save="definition")
    assert "no text at say" not in operator.get(own_page).text
    shown = tested()
    assert "every message was answered" in shown and "Reply 3." in shown

    ready(study, 1)
    enter(study, endpoint.url)
    [ours] = chatbots()
    for other in ("simulation/patient", "simulation/realism", "judges", "audits/new/preference"):
        offered = lead.get(f"/studies/pilot/{other}/").text
        assert endpoint.url in offered and chatbot.url not in offered
    assert define_endpoint(chatbot.url, None) != ours
    form = form_with(lead, GRID, "model")
    assert "a system prompt reaches a chatbot only" in form.send(lead, endpoint=ours.pk, model="ours").text
    start = form.send(lead, endpoint=ours.pk, model="ours", prompts="none", release="2.4").url
    assert "leave out what it costs to run ours" in lead.get(start).text
    target = Target.objects.get(endpoint=ours)
    with pytest.raises(InputError, match="is behind its own API"):
        configuration_target(target.configuration)

    form_with(operator, own_page, "reply").send(operator, reply="other", save="definition")
    confirm(operator, operator.post(own_page, {"save": "delete"}))
    assert [each.http["reply"] for each in chatbots()] == ["out[0].say", "other"]


def test_the_command_tests_a_grid_without_keeping_it(command, chatbot, workers, tmp_path):
    (grid := tmp_path / "grid.yaml").write_text(json.dumps({"models": [chatbot_model(chatbot.http())]}))
    result = command("chatbot", "test", grid, "--json").json
    assert (result["ok"], result["warnings"], list(chatbot.threads.values())) == (
        True,
        [FORGOT],
        [[*MESSAGES]],
    )
    assert not chatbots()
    [added] = command("chatbot", "add", grid, "--json").json["chatbots"]
    command("chatbot", "limits", added["id"], "--timeout-seconds", 30)
    assert chatbots().get().timeout_seconds == 30
    chatbot.fault = in_turn(2, (503, b"Down \x1b[2J"))
    assert (
        "Failed: The chatbot answered HTTP 503. The endpoint said: “Down [2J”"
        in command("chatbot", "test", added["id"], status=1).out
    )
    assert len(chatbot.requests) == 5
    assert command("chatbot", "delete", added["id"], "--json").json == {"chatbots": []}


def test_a_new_address_is_a_move_that_is_asked_about_and_a_new_release_is_simulated(
    study, lead, endpoint, command, work_through, tmp_path
):
    ready(study, 1)
    endpoint.respond = scripted()
    work_through(pipeline.start(study, enter(study, endpoint.url), None))
    elsewhere = define_endpoint(endpoint.url + "/next", None)
    (grid := tmp_path / "grid.yaml").write_text(
        grid_text(endpoint.url, models=[{"model": "bot", "base_url": elsewhere.base_url}])
    )
    warned = command("simulate", "pilot", grid, "--estimate").err
    assert "its 1 transcript is not made again" in warned and "a new `release` in the grid" in warned
    form = form_with(lead, GRID, "model")
    asking = form.send(lead, endpoint=elsewhere.pk, model="bot")
    assert "go back and fill in Release" in asking.text and Target.objects.get().endpoint != elsewhere
    confirm(lead, asking)
    assert Target.objects.get().endpoint == elsewhere
    lead.post(form.send(lead, endpoint=elsewhere.pk, model="bot", release="2").url)
    work_through(study.runs.latest("pk"))
    names = {each.configuration.name for each in study.transcripts.all()}
    assert names == {"bot (default)", "bot (release 2, default)"}


def test_a_chatbot_with_transcripts_keeps_its_body(study, endpoint, chatbot, work_through):
    ready(study, 1)
    endpoint.respond = scripted()
    work_through(
        pipeline.start(study, enter(study, endpoint.url, models=[chatbot_model(chatbot.http())]), None)
    )
    other = chatbot.http(body={"version": "3", "text": "{{message}}", "thread": "{{conversation}}"})
    with pytest.raises(InputError, match=r"its body cannot change\. Enter it as a new release"):
        enter(study, endpoint.url, models=[chatbot_model(other)])
    assert chatbots().count() == 1
