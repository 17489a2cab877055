import threading
import time
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from judges.versions import define_judge
from leaderboard.listing.changing import change_listing
from runs.endpoints import amend_model, define_endpoint
from runs.engine.leases import release_expired
from runs.models import Lease, Run
from simulation import pipeline
from simulation.conversations.outcomes import unscored
from simulation.conversations.parameters import SimulationParams
from simulation.conversations.pending import targets_of
from simulation.vignettes.exposure_report import models_at_patient_endpoints, recipients
from studies.errors import InputError
from tests.simulation.samples import enter, grid_text, ready, scripted, texts, turn_of
from tests.support.endpoint import error, rule_based
from tests.support.studies import add_transcripts

PRICES = {"input_price": 10, "output_price": 10}
PRICED = {"models": [{"model": "bot"} | PRICES], "patient": PRICES}


@pytest.fixture
def judge(study, endpoint):
    ready(study)
    endpoint.respond = scripted(bot=lambda request: request["model"] == "judge" and rule_based(request))
    return define_judge(study, "main", define_endpoint(endpoint.url, None), "judge")


def test_one_command_goes_from_a_grid_to_a_draft(study, judge, endpoint, workers, command, tmp_path):
    add_transcripts(study, 1, model="imported")
    amend_model(judge.version.endpoint, "judge", **PRICES)
    (grid := tmp_path / "grid.yaml").write_text(grid_text(endpoint.url, **PRICED))

    expected = command("simulate", "pilot", grid, "--estimate", "--json").json
    assert (expected["conversations"], expected["to_judge"], expected["estimate"]["cost"] > 0) == (2, 2, True)
    assert (endpoint.requests, targets_of(study).count()) == ([], 0)

    outcome = command("simulate", "pilot", grid, "--json")
    assert "costing about" in outcome.err.splitlines()[0]
    assert (outcome.json["done"], outcome.json["judged"], judge.version.verdicts.count()) == (2, 2, 2)
    assert outcome.json["draft"].startswith("/studies/pilot/")
    exposed = recipients(study)
    assert {(v.model, v.role, v.vignettes) for v in exposed} == {
        ("actor", "patient", 2),
        ("bot", "model", 2),
        ("judge", "judge", 2),
    }
    assert models_at_patient_endpoints(exposed) == ["bot"]

    endpoint.requests.clear()
    assert command("simulate", "pilot", "--json").json["estimate"]["calls"] == 0
    assert endpoint.requests == []


def test_an_unlisted_simulation_stays_so_until_it_is_listed(study, judge, endpoint, work_through, lead):
    targets = enter(study, endpoint.url, turns=1)
    lead.post(reverse("simulation-start", args=["pilot"]), {"judge": "none", "unlisted": "on"})
    work_through(study.runs.get())

    def repeat(times, **options):
        [target] = enter(study, endpoint.url, turns=1, models=[{"model": "bot", "repeats": times}])
        work_through(pipeline.start(study, [target], None, **options))
        return study.transcripts.listed().count(), study.transcripts.count()

    assert repeat(2) == (0, 4)
    change_listing(study, targets[0].configuration.transcripts.all(), unlisted=False)
    assert repeat(3) == (6, 6)
    with pytest.raises(InputError, match="has listed transcripts"):
        repeat(4, unlisted=True)


def test_the_judge_gets_what_is_left_of_the_budget(study, judge, endpoint, work_through):
    targets = enter(study, endpoint.url, **PRICED)
    with pytest.raises(InputError, match="none is known for judge"):
        pipeline.start(study, targets, judge, budget=5)
    assert not study.runs.exists()
    amend_model(judge.version.endpoint, "judge", **PRICES)
    run = work_through(pipeline.start(study, targets, judge, budget=5))
    assert run.spent == pytest.approx(8 * 110 * 10 / 1e6)
    assert pipeline.judging_runs(run).get().budget == pytest.approx(5 - run.spent)


def test_a_judges_failures_are_reported_and_judged_later(study, judge, endpoint, work_through):
    targets, working = enter(study, endpoint.url), endpoint.respond
    endpoint.respond = scripted(bot=lambda request: request["model"] == "judge" and error(400))
    work_through(pipeline.judging_runs(work_through(pipeline.start(study, targets, judge))).get())
    [row] = unscored(study, judge)
    assert (row.side, sum(row.by_severity.values())) == ("Judge", 2)
    endpoint.respond = working
    assert work_through(pipeline.start(study, targets, judge)).kind == "judge"
    assert unscored(study, judge) == []


def test_a_judge_that_can_no_longer_run_leaves_the_transcripts(study, judge, endpoint, work_through):
    amend_model(judge.version.endpoint, "judge", **PRICES)
    run = pipeline.start(study, enter(study, endpoint.url, **PRICED), judge, budget=5)
    judge.version.endpoint.served.filter(name="judge").delete()
    assert (work_through(run).state, study.transcripts.count()) == (Run.State.FINISHED, 2)
    assert "none is known for judge" in run.params["judging_problem"]


def test_a_killed_simulation_resumes_in_mid_conversation(study, endpoint, workers, work_through):
    # The command must be its own worker, so that killing it kills the calls.
    workers.stop()
    workers.env.pop("REDIS_URL", None)
    ready(study, size=4)
    enter(study, endpoint.url, turns=5)
    killed = threading.Event()
    endpoint.respond = scripted(actor=lambda request: turn_of(request) == 4 and killed.wait(60) and None)
    process, _ = workers.start("simulate", "pilot", "--concurrency", 4)
    while len(endpoint.requests) < 4 * 7:
        assert process.poll() is None
        time.sleep(0.02)
    process.kill()
    process.wait()
    killed.set()

    Lease.objects.update(expires_at=timezone.now() - timedelta(minutes=1))
    release_expired()
    work_through(pipeline.start(study, list(targets_of(study)), None))
    whole = [f"{side} {turn}." for turn in range(1, 6) for side in ("Message", "Reply")]
    assert [texts(transcript) for transcript in study.transcripts.all()] == [whole] * 4
    assert len(endpoint.requests) == 4 * 10 + 4


def test_parameters_keep_the_keys_of_version_1():
    stored = {"entrants": [1, 2], "judge": 3, "to_be_judged": [2], "judging": [4], "judging_problem": "No."}
    assert SimulationParams.read(stored).as_json() == stored | {"format": 1}
    assert SimulationParams.read({"entrants": [1]}) == SimulationParams(targets=[1])
