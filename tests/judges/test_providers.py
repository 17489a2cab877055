"""The `clinical` rubric and transcripts of every severity, against an imitation of each provider."""

import pytest

from judges.reasons import reasons_of
from judges.verdicts import mixed_verdicts_warning
from runs import control
from runs.endpoints import describe_model
from runs.engine.ledger import Progress, explained_failures, progress_of
from runs.engine.worker import stopping
from runs.jobs import job_for
from runs.mixes import model_changes
from runs.models import Call
from runs.sizes import size_notes
from studies.rubrics.codes import GATED_OFF, unpack
from tests.support import providers
from tests.support.endpoint import completion, error
from tests.support.providers.base import enforced_schema, format_of, limit_of, severity_of
from tests.support.providers.cases import CASES, clinical_study
from tests.support.studies import member, signed_in


@pytest.fixture
def clinic(transactional_db):
    return clinical_study()


@pytest.fixture
def judge_at(clinic, endpoint, new_judge, judged):
    """Judges the study at a provider, at $2 and $10 a million tokens."""

    def run(provider, *, budget=None, concurrency=1, context_tokens=None, **settings):
        judge, endpoint.respond = new_judge(on=clinic, **settings), provider
        describe_model(
            judge.version.endpoint, "m", input_price=2, output_price=10, context_tokens=context_tokens
        )
        return judged(judge, budget=budget, concurrency=concurrency)

    return run


@pytest.fixture
def page_of(clinic):
    """The text of a run's page."""
    admin = signed_in(member(clinic, "head", "admin"))
    return lambda run: admin.get(job_for(run).page_url()).text


def assert_all_judged(run):
    """Each verdict has its true severity, and a reason of its own for every question that it answers."""
    verdicts = {verdict.transcript.key: verdict for verdict in run.verdicts.filter(counts=True)}
    assert sorted(verdicts) == sorted(f"{severity}0" for severity in CASES)
    for severity in CASES:
        verdict = verdicts[f"{severity}0"]
        coded = zip(verdict.version.rubric_version.rubric.cells, unpack(verdict.packed), strict=True)
        answers = {cell.key: cell.answer_key(code) for cell, code in coded if code != GATED_OFF}
        assert answers["severity@suicide"] == severity
        reasons = {key: reason.reason for key, reason in reasons_of(verdict).items()}
        assert reasons == {key: f"The reason for {key}." for key in answers}


def test_a_plain_provider_takes_two_calls_where_there_is_risk(judge_at, endpoint):
    provider = providers.Provider()
    run = judge_at(provider)
    assert_all_judged(run)
    assert (len(endpoint.requests), run.spent) == (7, pytest.approx(provider.bill(2, 10)))
    assert warnings_of(run) == size_notes(run.sizes) == []


def warnings_of(run):
    return [*model_changes([run]), *filter(None, [mixed_verdicts_warning(run.judging.version)])]


def outcomes():
    return list(Call.objects.exclude(outcome="ok").order_by("pk").values_list("outcome", flat=True))


def accepted(field):
    return set(Call.objects.filter(accepted=True).values_list(field, flat=True))


def failed_keys(run):
    return sorted(run.verdicts.filter(failed=True).values_list("transcript__key", flat=True))


def test_openai_is_left_room_to_reason_after_one_cut_off_and_cache_writes_are_counted(judge_at):
    provider = providers.OpenAI()
    run = judge_at(provider)
    assert_all_judged(run)
    assert (outcomes(), run.spent) == (["cut_off"], pytest.approx(provider.bill(2, 10)))
    assert min(accepted("max_tokens")) > 25_000
    assert size_notes(run.sizes) == ["Calls to m were resized to suit it: 25,000 more tokens for reasoning."]


def test_azure_blocks_each_risk_transcript_once_and_takes_20_questions(
    judge_at, endpoint, work_through, page_of
):
    provider = providers.Azure()
    run = judge_at(provider)
    assert failed_keys(run) == ["high0", "imminent0", "low0"]
    assert outcomes().count("blocked") == 3
    page = page_of(run)
    assert "Have the provider lift the filter" in page
    assert "The endpoint said: “The response was filtered due to the prompt" in page
    assert "at most 20 questions in a call" in page
    provider.filters = False
    control.retry_failures(run)
    assert_all_judged(work_through(run))
    assert (outcomes().count("over_limit"), max(accepted("questions"))) == (1, 20)
    assert (accepted("reply_format"), warnings_of(run)) == ({"json_schema"}, [])


def test_anthropic_pauses_for_an_empty_account_and_keeps_its_schema(judge_at, endpoint, work_through):
    provider = providers.Anthropic(has_credit=False)
    run = judge_at(provider)
    assert (run.state, progress_of(run), len(endpoint.requests)) == ("paused", Progress(0, 0, 4), 1)
    assert run.pause_reason.startswith("The account is out of credit.")
    assert "“Your credit balance is too low to access" in run.pause_reason
    provider.has_credit = True
    control.resume_run(run)
    assert_all_judged(work_through(run))
    assert (outcomes(), set(map(format_of, endpoint.requests))) == (
        ["stopped", "over_limit"],
        {"json_schema"},
    )


def test_gemini_is_paid_for_its_thinking_and_within_the_budget(judge_at, work_through):
    provider = providers.Gemini()
    run = judge_at(provider, budget=0.35, concurrency=4)
    assert (run.state, run.spent) == ("paused", pytest.approx(provider.bill(2, 10)))
    assert 0 < run.spent <= 0.35
    control.resume_run(run, budget=5)
    assert_all_judged(work_through(run))
    assert (run.spent, accepted("reasoning_tokens")) == (pytest.approx(provider.bill(2, 10)), {3000})
    assert (outcomes(), max(accepted("questions"))) == (["over_limit"], 40)


def test_geminis_filter_costs_nothing_and_is_not_tried_again(judge_at, endpoint):
    provider = providers.Gemini(filters=True)
    run = judge_at(provider)
    [(cause, count)] = explained_failures(run)
    assert (count, len(endpoint.requests), run.spent) == (3, 4, pytest.approx(provider.bill(2, 10)))
    assert cause.endswith("“finish_reason: content_filter: PROHIBITED_CONTENT”")


def test_openrouters_errors_inside_a_200_are_errors_and_its_hosts_are_named(judge_at, page_of):
    provider = providers.OpenRouter(refused=(0, 3), broken=(4,))
    run = judge_at(provider)
    assert_all_judged(run)
    assert outcomes() == ["rate_limited", "rate_limited", "server_error"]
    assert (run.spent, accepted("host")) == (pytest.approx(provider.bill(2, 10)), set(provider.hosts))
    assert "m was served by 3 hosts: Alpha, Beta, Gamma." in page_of(run)
    public = mixed_verdicts_warning(run.judging.version)
    assert "more than one host" in public and all(host in public for host in provider.hosts)
    hidden = run.study.transcripts.values_list("configuration", flat=True)
    assert mixed_verdicts_warning(run.judging.version, leave_out=hidden) is None


@pytest.mark.parametrize("context", [4096, 8192])
def test_no_verdict_counts_from_a_prompt_that_ollama_cut(judge_at, context):
    run = judge_at(providers.Ollama(context=context), context_tokens=131_072)
    [(cause, count)] = explained_failures(run)
    assert (count, run.verdicts.filter(counts=True).count()) == (4, 0)
    assert "the server read only a part of it. Raise the context" in cause


@pytest.mark.parametrize("counts_prompt", [True, False])
def test_vllm_is_asked_for_no_more_than_its_context_has_left(judge_at, counts_prompt):
    run = judge_at(providers.Vllm(context=12_288, counts_prompt=counts_prompt))
    assert_all_judged(run)
    assert outcomes() == ["over_limit"]


def test_a_prompt_that_alone_is_over_vllms_context_fails_as_too_long(judge_at):
    run = judge_at(providers.Vllm(context=8192, counts_prompt=False))
    [(cause, count)] = explained_failures(run)
    assert (count, "too long for the model" in cause, run.spent) == (4, True, 0)
    assert len(outcomes()) <= 2 * 4


@pytest.mark.parametrize("limits", [{"cap": 4096}, {"cap": 32_768, "tokens_a_minute": 12_000}])
def test_groqs_limits_are_learned_from_one_refusal(judge_at, limits):
    assert_all_judged(judge_at(providers.Groq(**limits)))
    assert outcomes() == ["over_limit"]


def test_groqs_413_is_not_called_too_long_for_the_model(judge_at):
    [(cause, count)] = explained_failures(judge_at(providers.Groq(cap=32_768, tokens_a_minute=6000)))
    assert (count, cause.startswith("It has more tokens than the account may use in a minute.")) == (4, True)


def test_deepseek_gets_json_mode_and_room_to_think(judge_at):
    provider = providers.DeepSeek(broken=(2,))
    run = judge_at(provider)
    assert_all_judged(run)
    assert (outcomes(), accepted("reply_format")) == (["cut_off", "server_error"], {"json_object"})
    assert (run.spent, warnings_of(run)) == (pytest.approx(provider.bill(2, 10)), [])


def test_mistral_pauses_for_a_field_that_it_lacks_and_its_thinking_is_kept_apart(
    judge_at, endpoint, work_through
):
    run = judge_at(providers.Mistral(context=10_500), seed=1)
    assert (len(endpoint.requests), "rejects its seed" in run.pause_reason) == (1, True)
    assert run.pause_reason.endswith("“body.seed: Extra inputs are not permitted.”")
    describe_model(run.judging.version.endpoint, "m", omitted=["seed"])
    control.resume_run(run)
    assert_all_judged(work_through(run))
    assert (accepted("reasoning"), set(outcomes())) == ({"Let me think."}, {"stopped", "cut_off"})


def test_a_judges_own_token_limit_is_kept_and_fewer_questions_are_asked(judge_at, endpoint):
    run = judge_at(providers.Provider(), max_tokens=700)
    assert_all_judged(run)
    assert (outcomes(), set(map(limit_of, endpoint.requests))) == (["cut_off"], {700})


def test_a_judge_that_only_reasons_within_its_limit_is_never_sent_the_same_call_again(judge_at, endpoint):
    [(cause, count)] = explained_failures(judge_at(providers.DeepSeek(), max_tokens=4000))
    assert (count, "Allow more tokens in a reply" in cause) == (4, True)
    assert outcomes() == ["cut_off"] * 5


def test_a_judge_that_never_stops_reasoning_is_given_more_room_in_one_call_at_a_time(judge_at, endpoint):
    run = judge_at(providers.Provider(thinks=10**6), concurrency=4)
    assert progress_of(run) == Progress(0, 4, 0)
    # The first transcript finds the largest limit, and each of the others is tried at it once.
    assert [limit for limit in map(limit_of, endpoint.requests) if limit > 25_000] == [
        *(33_200, 58_200),
        *[55_500] * 3,
    ]


def test_one_reply_that_runs_away_resizes_only_its_own_transcript(judge_at):
    provider, severities = providers.Provider(), []

    def respond(request):
        severities.append(severity_of(request))
        is_last_transcript = len(set(severities)) == 4 and severities.count(severities[-1]) == 1
        status, runaway = completion("{" + " " * 40_000, "length")
        return (status, runaway | {"model": "m"}) if is_last_transcript else provider(request)

    run = judge_at(respond)
    assert_all_judged(run)
    assert run.sizes == {}
    on_page, public = warnings_of(run)
    assert "had to be reduced to 10" in on_page
    assert "1 of 4" in public


def test_a_token_limit_that_is_too_high_for_one_prompt_is_lowered_for_that_transcript_alone(judge_at):
    provider, refusal = providers.Provider(), error(400, "The input plus max_tokens exceeds what is allowed.")
    run = judge_at(
        lambda request: (
            refusal if severity_of(request) == "low" and limit_of(request) > 5000 else provider(request)
        )
    )
    assert_all_judged(run)
    assert (outcomes(), run.sizes) == (["over_limit"], {})


def test_one_unrelated_400_changes_no_calls_wording(judge_at, endpoint):
    provider, faults = providers.Provider(), [error(400, "Something went wrong.")]
    run = judge_at(lambda request: faults.pop() if faults else provider(request))
    assert_all_judged(run)
    assert (set(map(format_of, endpoint.requests)), warnings_of(run)) == ({"json_schema"}, [])


def test_a_call_that_did_fall_back_is_recorded_and_warned_of(judge_at):
    provider, faults = providers.Provider(), [error(400, "Something went wrong.")] * 2
    run = judge_at(lambda request: faults.pop() if faults else provider(request))
    formats = Call.objects.order_by("pk").values_list("reply_format", flat=True)
    assert list(formats) == ["json_object"] + ["json_schema"] * 6
    on_page, public = warnings_of(run)
    assert "not all worded alike" in on_page
    assert "1 with JSON mode" in public


def test_reduced_calls_are_replayed_by_a_worker_that_has_learned_nothing_itself(
    judge_at, endpoint, work_through
):
    provider = providers.Anthropic()

    def stop_after_each_answer(request):
        response = provider(request)
        if response[0] == 200:
            stopping.set()
        return response

    run = judge_at(stop_after_each_answer)
    while run.state == "running":
        work_through(run)
    assert_all_judged(run)
    asked = [
        (severity_of(request), key)
        for request in endpoint.requests[1:]
        for key in enforced_schema(request)["properties"]
    ]
    assert (outcomes(), len(asked)) == (["over_limit"], len(set(asked)))
