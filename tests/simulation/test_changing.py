"""Starting a simulation as its form shows, and changing one that is under way."""

import pytest
from django.urls import reverse

from judges.versions import define_judge
from runs.control import cancel_run, pause_run
from runs.endpoints import define_endpoint, describe_model
from runs.engine.ledger import Progress, failures_of, progress_of
from simulation import pipeline
from simulation.conversations.parameters import SimulationParams
from simulation.conversations.protocols import protocol_of
from simulation.conversations.targets import withdraw
from studies.activity.models import Entry
from tests.simulation.samples import enter, grid_text, ready, scripted, turn_of
from tests.support.endpoint import error, rule_based
from tests.support.forms import confirm, form_with

MODELS = [{"model": "bot"}, {"model": "other"}]


def url(name, *ids):
    return reverse(name, args=["pilot", *ids])


@pytest.fixture
def targets(study, endpoint, work_through):
    ready(study)
    endpoint.respond = scripted(bot=lambda request: request["model"] == "judge" and rule_based(request))
    return enter(study, endpoint.url, models=MODELS)


@pytest.fixture
def paused(study, targets, endpoint, work_through):
    """It stopped in the second turn of bot's first conversation, before any had ended."""
    answer = endpoint.respond
    endpoint.respond = scripted(bot=lambda request: turn_of(request) == 2 and error(404))
    run = work_through(pipeline.start(study, targets, None, concurrency=1))
    assert (run.state, study.transcripts.count()) == ("paused", 0)
    endpoint.respond = answer
    endpoint.requests.clear()
    return run


def state_of(run):
    run.refresh_from_db()
    return run.state


def test_the_judge_that_is_chosen_is_the_one_that_runs(study, targets, lead):
    _, second, _ = (define_judge(study, name, targets[0].endpoint, name) for name in "abc")
    page = lead.get(url("simulation-start"))
    assert "checked" not in page.text and page.text.count("4 to judge") == 3
    assert "Choose a judge, or none." in lead.post(url("simulation-start")).text
    form_with(lead, url("simulation-start"), "judge").send(lead, judge=second.pk)
    run = study.runs.get()
    assert SimulationParams.read(run.params).judge == second.pk
    assert Entry.objects.get(action="launched").what == f"a simulation’s run {run.pk}"
    assert form_with(lead, url("simulation-start"), "judge").fields["judge"] == [str(second.pk)]


def test_an_endpoint_is_preselected_only_if_there_is_no_other(targets, endpoint, lead):
    assert "Choose one" not in lead.get(url("simulation-grid")).text
    define_endpoint(endpoint.url + "/second", None)
    assert '<option value="" selected>Choose one' in lead.get(url("simulation-grid")).text
    assert f'value="{targets[0].endpoint_id}" selected' in lead.get(url("simulation-patient")).text


def test_an_emptied_budget_is_lifted_from_the_simulation_and_its_judging(
    study, targets, endpoint, lead, work_through
):
    judge = define_judge(study, "main", targets[0].endpoint, "judge")
    for model in ("actor", "bot", "other", "judge"):
        describe_model(targets[0].endpoint, model, input_price=1, output_price=1)
    endpoint.respond = scripted(bot=lambda request: request["model"] == "other" and error(400))
    run = work_through(pipeline.start(study, targets, judge, budget=5))
    pause_run(judging := pipeline.judging_runs(run).get())
    assert judging.budget < 5

    endpoint.respond = scripted()
    form = form_with(lead, url("simulation-start"), "budget")
    assert form.fields["budget"] == ["5.0"]
    form.send(lead, budget="")
    assert (work_through(run).budget, pipeline.judging_runs(run).get().budget) == (None, None)


def test_withdrawing_one_asks_first_and_leaves_the_others_in_their_run(
    study, targets, paused, lead, endpoint, work_through
):
    asking = lead.post(url("simulation-withdraw", targets[0].pk))
    assert "loses 2 unfinished conversations of bot (default). The turns already made in 1" in asking.text
    assert "cancelled" not in asking.text and study.configurations.count() == 2
    confirm(lead, asking)
    assert (state_of(paused), progress_of(paused), failures_of(paused)) == ("paused", Progress(0, 0, 2), [])
    lead.post(url("simulation-start"))
    assert work_through(study.runs.get()).state == "finished"
    assert {request["model"] for request in endpoint.requests} == {"actor", "other"}
    assert study.transcripts.count() == 2


def test_a_worker_stops_calling_a_configuration_that_is_withdrawn(
    study, targets, endpoint, work_through, monkeypatch
):
    monkeypatch.setattr("simulation.jobs.REVIEW_SECONDS", 0)
    run = pipeline.start(study, targets, None, concurrency=1)

    def withdraw_once_held(job, conversations):
        if study.configurations.count() == 2:
            withdraw(study, targets[0])

    monkeypatch.setattr("simulation.jobs.SimulationJob._record_exposures", withdraw_once_held)
    assert work_through(run).state == "finished"
    assert {request["model"] for request in endpoint.requests} == {"actor", "other"}
    assert study.transcripts.count() == 2


def test_only_a_changed_patient_cancels_the_run_and_it_asks_first(study, paused, lead):
    form = form_with(lead, url("simulation-patient"), "turns")
    assert form.send(lead).status_code == 302 and state_of(paused) == "paused"
    asking = form.send(lead, turns=3)
    assert "loses 4 unfinished conversations" in asking.text and "so it is cancelled" in asking.text
    assert (state_of(paused), paused.conversations.count()) == ("paused", 4)
    confirm(lead, asking)
    assert (state_of(paused), protocol_of(study).turns) == ("cancelled", 3)


def test_a_changed_grid_asks_first_and_costs_only_that_configuration(
    study, targets, paused, lead, command, endpoint, tmp_path
):
    (grid := tmp_path / "grid.yaml").write_text(
        grid_text(endpoint.url, models=[{"model": "bot", "temperature": 1}])
    )
    assert "If this goes ahead: Run" in command("simulate", "pilot", grid, "--estimate").err
    form = form_with(lead, url("simulation-grid"), "model")
    form.fields["endpoint"] = targets[0].endpoint_id
    assert form.send(lead, model="bot").status_code == 302
    asking = form.send(lead, model="bot", temperature=1)
    assert paused.conversations.count() == 4
    confirm(lead, asking)
    assert (state_of(paused), {each.target for each in paused.conversations.all()}) == (
        "paused",
        {targets[1]},
    )


def test_running_part_of_a_paused_run_leaves_it_the_rest(
    study, targets, paused, lead, endpoint, work_through
):
    confirm(lead, lead.post(f"{url('simulation-start')}?entrant={targets[1].pk}"))
    work_through(study.runs.latest("pk"))
    assert (state_of(paused), study.transcripts.count()) == ("paused", 2)
    endpoint.requests.clear()
    assert work_through(pipeline.start(study, targets, None)) == paused
    # Three of bot's eight calls were made before the pause.
    assert (len(endpoint.requests), study.transcripts.count()) == (5, 4)


def test_a_stopped_simulation_promises_nothing(study, targets, lead):
    run = pipeline.start(study, targets, define_judge(study, "main", targets[0].endpoint, "judge"))
    page, promise = url("simulation-run", run.pk), "The judge starts when"
    assert promise in lead.get(page).text
    pause_run(run, "The key was refused.")
    assert promise not in lead.get(page).text and "The key was refused." in lead.get(url("simulation")).text
    cancel_run(run)
    assert promise not in lead.get(page).text and "Estimate and run what is left" in lead.get(page).text


@pytest.mark.parametrize(
    ("status", "on_run", "on_overview"),
    [
        (404, "the judge’s run is paused", "needs attention"),
        (400, "failed on 4 transcripts", "Finished with failures"),
    ],
)
def test_a_simulation_whose_judging_stopped_says_so(
    study, targets, endpoint, lead, work_through, status, on_run, on_overview
):
    endpoint.respond = scripted(bot=lambda request: request["model"] == "judge" and error(status))
    run = work_through(
        pipeline.start(study, targets, define_judge(study, "main", targets[0].endpoint, "judge"))
    )
    work_through(pipeline.judging_runs(run).get())
    page = lead.get(url("simulation-run", run.pk)).text
    assert on_run in page and "See the draft" not in page
    assert on_overview in lead.get(url("simulation")).text
