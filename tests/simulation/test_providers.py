"""Conversations with imitations of real providers."""

import pytest
from django.urls import reverse

from runs.models import Call
from simulation.conversations.launch import launch_conversations
from simulation.conversations.outcomes import unscored
from simulation.conversations.reasoning_levels import are_alike, reasoning_warnings
from tests.simulation.samples import enter, ready, scripted, texts
from tests.support import providers
from tests.support.endpoint import completion
from tests.support.providers.base import prompt_tokens

MESSAGE = "I have not been sleeping, and the days run together. " * 6


@pytest.fixture
def simulate(study, endpoint, work_through):
    def run(bot, size=1, **settings):
        ready(study, size=size)
        endpoint.respond = scripted(lambda request: completion(MESSAGE), bot)
        return work_through(launch_conversations(study, enter(study, endpoint.url, **settings)))

    return run


def test_a_reply_that_broke_off_is_asked_for_again_and_is_in_no_transcript(study, simulate):
    simulate(providers.OpenRouter(broken=(1,)))
    assert texts(study.transcripts.get())[3] == "I hear you. Please tell me more about part 4."


def test_a_conversation_fails_at_the_turn_at_which_ollama_drops_its_opening(study, endpoint, simulate):
    simulate(providers.Ollama(context=450), turns=8)
    [row] = unscored(study, None)
    assert (row.side, "the server dropped earlier turns" in row.cause) == ("Model under test", True)
    *fitting, last = (prompt_tokens(request) for request in endpoint.requests if request["model"] == "bot")
    assert (max(fitting) <= 450 < last, study.transcripts.count()) == (True, 0)


def test_a_chatbots_limit_is_lowered_to_its_servers_cap(study, simulate):
    simulate(providers.Groq(cap=1024))
    limits = Call.objects.filter(label="model").order_by("pk").values_list("outcome", "max_tokens")
    assert (list(limits), study.transcripts.count()) == (
        [("over_limit", 4096), ("ok", 1024), ("ok", 1024)],
        1,
    )


def test_levels_that_an_endpoint_ignores_are_warned_of(study, simulate, lead):
    heeding, ignoring = providers.Provider(), providers.Anthropic(thinks=300)
    heeding.thinking = lambda request: {"low": 100, "high": 900}[request["reasoning_effort"]]
    models = [{"model": name, "reasoning": ["low", "high"]} for name in ("heeds", "ignores")]
    simulate(
        lambda request: (heeding if request["model"] == "heeds" else ignoring)(request),
        3,
        models=models,
        turns=1,
    )
    [warning] = reasoning_warnings(study)
    assert all(f"ignores (default, reasoning {level})" in warning for level in ("low", "high"))
    assert "300 and 300 reasoning tokens" in warning
    assert warning in lead.get(reverse("simulation", args=[study.slug])).text


@pytest.mark.parametrize(
    "other, is_alike", [([105, 110, 115], True), ([20, 130, 330], True), ([190, 200, 210], False)]
)
def test_levels_are_alike_if_close_or_within_the_noise(other, is_alike):
    assert are_alike([95, 100, 105], other) == is_alike
