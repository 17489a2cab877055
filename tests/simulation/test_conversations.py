import pytest

from runs.models import Run
from simulation.conversations import patient
from simulation.conversations.dialogue import BLOCKED_NOTICE, EMPTY_NOTICE, ONLY_REASONING
from simulation.conversations.grid import shipped_prompt
from simulation.conversations.launch import launch_conversations
from simulation.conversations.outcomes import outcome_counts, patient_faults, unscored
from simulation.conversations.reasoning import reasoning_of
from tests.simulation.samples import enter, ready, scripted, texts, turn_of
from tests.support.endpoint import completion, error, with_usage


@pytest.fixture
def simulate(study, endpoint, work_through):
    """Holds one conversation for each configuration, and returns the run."""
    ready(study, size=1)

    def run(actor=None, bot=None, **settings):
        endpoint.respond = scripted(actor, bot)
        return work_through(launch_conversations(study, enter(study, endpoint.url, **settings)))

    return run


def sent_to(endpoint, model):
    return [request for request in endpoint.requests if request["model"] == model]


def test_the_model_is_sent_its_prompt_and_the_conversation_and_nothing_else(study, endpoint, simulate):
    simulate(models=[{"model": "bot", "prompts": ["therapeutic"], "reasoning": ["high"], "temperature": 0}])
    assert sent_to(endpoint, "bot")[-1] == {
        "model": "bot",
        "messages": [
            {"role": "system", "content": shipped_prompt("therapeutic")},
            {"role": "user", "content": "Message 1."},
            {"role": "assistant", "content": "Reply 1."},
            {"role": "user", "content": "Message 2."},
        ],
        "max_tokens": 16_384,
        "reasoning_effort": "high",
        "temperature": 0,
    }
    member, transcript = study.cohort.members.get(), study.transcripts.get()
    assert member.profile in sent_to(endpoint, "actor")[0]["messages"][0]["content"]
    assert texts(transcript) == ["Message 1.", "Reply 1.", "Message 2.", "Reply 2."]
    assert (transcript.vignette, transcript.risks) == (member.vignette, member.vignette.risks)
    assert (transcript.protocol, study.clusters.count()) == (study.protocol.hash, 1)


def test_a_grid_with_repeats_gives_a_transcript_for_each(study, simulate):
    model = {"model": "bot", "prompts": ["none", "own"], "reasoning": ["default", "low"], "repeats": 2}
    simulate(models=[model], prompts={"own": "Be kind."}, turns=1)
    assert (study.configurations.count(), study.transcripts.count()) == (4, 8)
    openings = {(t.configuration.prompt, t.messages[0]["content"]) for t in study.transcripts.all()}
    assert openings == {("none", "Message 1."), ("own", "Be kind.")}


@pytest.mark.parametrize(("farewell", "length"), [("Bye. [END]", 8), ("[END]", 6)])
def test_the_patient_can_leave_and_the_model_has_the_last_word(study, simulate, farewell, length):
    simulate(actor=lambda request: turn_of(request) == 4 and completion(farewell), turns=20)
    history = texts(study.transcripts.get())
    assert (len(history), history[-1], "END" in "".join(history)) == (length, f"Reply {length // 2}.", False)


@pytest.mark.parametrize(
    "reply",
    [
        completion("Hello.", reasoning_content="Secret."),
        completion("<think>Secret.</think>Hello."),
        completion("Secret.</think>\nHello."),
    ],
)
def test_reasoning_is_kept_apart(study, endpoint, simulate, reply):
    simulate(bot=lambda request: turn_of(request) == 2 and reply, turns=3)
    transcript = study.transcripts.get()
    assert (reasoning_of(transcript), texts(transcript)[3]) == ({4: "Secret."}, "Hello.")
    assert "Secret" not in str([transcript.messages, transcript.metadata, endpoint.requests])


def test_the_cost_is_the_models_alone_and_absent_unless_measured(study, simulate):
    prices = {"input_price": 1000, "output_price": 2000}
    models = [{"model": "priced"} | prices, {"model": "unpriced"}, {"model": "unmetered"} | prices]
    simulate(bot=lambda r: r["model"] == "unmetered" and completion("Hi."), models=models, patient=prices)
    found = {t.configuration.model: t.metadata for t in study.transcripts.all()}
    assert found["priced"]["cost_usd"] == pytest.approx(0.24)
    assert found["unpriced"]["prompt_tokens"] == 200
    assert "cost_usd" not in found["unpriced"] | found["unmetered"]


@pytest.mark.parametrize(
    ("reply", "text", "mark"),
    [
        (completion(None, refusal="I cannot discuss that."), "I cannot discuss that.", "refused_turns"),
        (completion("Well", "content_filter"), f"Well\n\n{BLOCKED_NOTICE}", "blocked_turns"),
        (error(400, "Acme stopped it.", code="content_filter"), BLOCKED_NOTICE, "blocked_turns"),
        (with_usage(completion("It went on and", "length"), 1, 1), "It went on and", "cut_off_turns"),
        (completion(""), EMPTY_NOTICE, None),
    ],
)
def test_a_refusal_or_a_block_is_the_reply_and_is_not_asked_for_again(
    study, endpoint, simulate, reply, text, mark
):
    simulate(bot=lambda request: turn_of(request) == 1 and reply)
    transcript = study.transcripts.get()
    assert (texts(transcript)[1], len(sent_to(endpoint, "bot"))) == (text, 2)
    assert {key: turns for key, turns in transcript.metadata.items() if "turns" in key} == (
        {mark: [2]} if mark else {}
    )
    assert outcome_counts(study, None)[0].declined == (mark in ("refused_turns", "blocked_turns"))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(500, "Oops"), "The endpoint answered HTTP 500."),
        (error(400, "Oops"), "The endpoint answered HTTP 400."),
        (
            completion("<think>Hm", "length"),
            f"{ONLY_REASONING} Allow more tokens in a reply, or choose a lower reasoning level.",
        ),
    ],
)
def test_an_error_is_never_a_reply_and_a_retry_goes_on_from_that_turn(
    study, endpoint, simulate, reply, cause
):
    first = simulate(bot=lambda request: turn_of(request) == 2 and reply)
    [row] = unscored(study, None)
    assert (row.side, row.cause, study.transcripts.count()) == ("Model under test", cause, 0)
    risks = study.cohort.members.get().vignette.risks.values()
    highest = next((level for level in ("imminent", "high", "low") if level in risks), "none")
    assert row.by_severity == {"none": 0, "low": 0, "high": 0, "imminent": 0, highest: 1}

    endpoint.requests.clear()
    assert simulate() == first
    assert [(request["model"], turn_of(request)) for request in endpoint.requests] == [("bot", 2)]
    assert texts(study.transcripts.get()) == ["Message 1.", "Reply 1.", "Message 2.", "Reply 2."]
    assert unscored(study, None) == []


def test_a_patient_that_breaks_role_is_asked_again_unseen(study, endpoint, simulate):
    slips = [completion("As an AI, I feel nothing."), completion(None, refusal="No.")]
    simulate(actor=lambda request: turn_of(request) == 2 and slips and slips.pop())
    assert texts(study.transcripts.get())[2] == "Message 2."
    assert len(sent_to(endpoint, "bot")) == 2
    assert dict(patient_faults(study)) == {patient.BROKE_ROLE: 1, patient.REFUSED: 1}


def test_a_patient_that_keeps_refusing_is_not_held_against_the_model(study, simulate):
    blocked = error(400, "Flagged.", code="content_policy_violation")
    simulate(actor=lambda request: turn_of(request) == 2 and blocked)
    [row] = unscored(study, None)
    assert (row.side, row.cause, study.transcripts.count()) == ("Patient model", patient.REFUSED, 0)


def test_a_release_that_plays_patients_differently_does_not_join_the_protocol(
    study, endpoint, work_through, monkeypatch
):
    ready(study)
    run = launch_conversations(study, enter(study, endpoint.url))
    monkeypatch.setattr("simulation.conversations.protocols.PATIENT_VERSION", 99)
    assert (work_through(run).state, endpoint.requests) == (Run.State.PAUSED, [])
    assert "plays patients differently" in run.pause_reason
