import pytest

from runs.control import retry_failures
from runs.endpoints import describe_model
from runs.models import Endpoint, Run
from simulation.conversations.launch import launch_conversations
from simulation.conversations.pending import targets_of
from simulation.conversations.protocols import protocol_of
from simulation.conversations.targets import withdraw
from studies.errors import InputError
from tests.simulation.samples import enter, ready, scripted, texts, turn_of
from tests.support.endpoint import error
from tests.support.studies import add_transcripts

BOT, OTHER = {"model": "bot"}, {"model": "other"}


@pytest.fixture
def simulate(study, endpoint, work_through):
    ready(study)
    endpoint.respond = scripted()

    def run(**settings):
        endpoint.requests.clear()
        started = launch_conversations(study, enter(study, endpoint.url, **settings), concurrency=1)
        return started and work_through(started)

    return run


def called(endpoint):
    return {request["model"] for request in endpoint.requests} - {"actor"}


def test_adding_a_configuration_runs_only_that_one(study, endpoint, simulate):
    endpoint.respond = scripted(bot=lambda request: request["model"] == "broken" and error(400))
    simulate(models=[BOT, {"model": "broken"}])
    simulate(models=[BOT, {"model": "broken"}, OTHER])
    assert (called(endpoint), len(endpoint.requests)) == ({"other"}, 8)
    assert set(study.transcripts.values_list("protocol", flat=True)) == {protocol_of(study).hash}
    assert simulate(models=[BOT, OTHER]) is None


def test_more_repeats_add_only_the_new_ones(study, endpoint, simulate):
    simulate()
    simulate(models=[BOT | {"repeats": 2}])
    assert (len(endpoint.requests), study.transcripts.count()) == (8, 4)
    assert simulate() is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"turns": 3}, "protocol is frozen, and this changes the patient's turns"),
        ({"patient": {"model": "new", "prompt": "Act."}}, "patient's model, prompt"),
        ({"models": [OTHER, BOT | {"prompts": ["own"], "temperature": 1}]}, "temperature cannot change"),
        (
            {"models": [OTHER | {"prompts": ["own"]}], "prompts": {"own": "New."}},
            "another prompt named 'own'",
        ),
        ({"prompts": {"default": "Mine."}}, "built-in prompt"),
        ({"models": [OTHER | {"prompts": ["missing"]}]}, "no prompt 'missing'"),
        ({"models": [OTHER, OTHER]}, "repeats a configuration"),
        ({"models": [OTHER | {"repeats": 0}]}, "repeats: .*greater than or equal to 1"),
        ({"models": [OTHER | {"base_url": "nonsense"}]}, "base URL must look like"),
        ({"models": [{"model": "imported"}]}, "already has imported transcripts"),
    ],
)
def test_a_grid_that_would_mix_results_is_refused_whole(study, endpoint, simulate, change, cause):
    simulate(models=[BOT | {"prompts": ["own"]}], prompts={"own": "Be kind."})
    add_transcripts(study, 1, model="imported", prompt="default")
    before = protocol_of(study).hash
    with pytest.raises(InputError, match=cause):
        enter(study, endpoint.url, **change)
    assert (protocol_of(study).hash, targets_of(study).count()) == (before, 1)


def test_a_moved_server_keeps_the_protocol(study, endpoint, simulate):
    simulate()
    before = protocol_of(study).hash
    [target] = enter(study, endpoint.url + "/moved")
    assert (protocol_of(study).hash, protocol_of(study).endpoint) == (before, target.endpoint)
    assert target.endpoint.base_url.endswith("/moved")


def test_a_mistyped_model_does_not_hold_up_the_corrected_grid(study, endpoint, simulate):
    endpoint.respond = scripted(bot=lambda request: request["model"] == "bto" and error(404))
    first = simulate(models=[{"model": "bto"}, OTHER])
    assert first.state == Run.State.PAUSED
    assert simulate(models=[BOT, OTHER]).state == Run.State.FINISHED
    assert ("bto" in called(endpoint), study.transcripts.count()) == (False, 4)
    withdraw(study, targets_of(study).get(configuration__model="bto"))
    assert study.configurations.count() == 2
    with pytest.raises(InputError, match="has transcripts"):
        withdraw(study, targets_of(study).first())


@pytest.mark.parametrize("change", [{"patient": {"temperature": 1}}, {"models": [BOT | {"temperature": 1}]}])
def test_half_a_conversation_is_not_continued_under_other_settings(
    study, endpoint, simulate, work_through, change
):
    endpoint.respond = scripted(bot=lambda request: turn_of(request) == 2 and error(400))
    first = simulate()
    endpoint.respond = scripted()
    simulate(**change)
    assert len(endpoint.requests) == 8
    retry_failures(first)
    work_through(first)
    assert (len(endpoint.requests), [len(texts(t)) for t in study.transcripts.all()]) == (8, [4, 4])


def test_a_reasoning_level_that_would_not_be_sent_is_refused(study, endpoint, simulate):
    describe_model(Endpoint.objects.create(base_url=endpoint.url), "bot", omitted=["reasoning_effort"])
    with pytest.raises(InputError, match="would have no effect"):
        simulate(models=[BOT | {"reasoning": ["high"]}])


def test_a_grid_needs_a_frozen_cohort(study, endpoint):
    with pytest.raises(InputError, match="no frozen cohort"):
        enter(study, endpoint.url)
