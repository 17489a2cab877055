"""Reading what providers answer, with no server."""

import json

import pytest

from runs.provider_messages import cleaned
from runs.providers.openai.dialects import is_openai
from runs.providers.openai.responses import read_completion, read_embeddings, read_error
from runs.replies import Excess
from tests.support.endpoint import completion

KEY = "abcdefgh-ijklmnop-qrstuvwx"


def read(finish_reason="stop", **fields):
    return read_completion(json.dumps(completion("...please ca", finish_reason)[1] | fields))


def refusal(message, status=400, **fields):
    return read_error(status, json.dumps({"error": {"message": message, **fields}}), {})


@pytest.mark.parametrize(
    "finish_reason, outcome",
    [
        (None, "ok"),
        ("STOP", "ok"),
        ("eos", "ok"),
        ("model_length", "cut_off"),
        ("refusal", "refused"),
        ("content_filter: PROHIBITED_CONTENT", "blocked"),
        ("error", "server_error"),
        ("insufficient_system_resource", "server_error"),
        ("something_new", "server_error"),
    ],
)
def test_an_unknown_finish_reason_is_a_fault(finish_reason, outcome):
    assert read(finish_reason).outcome == outcome


@pytest.mark.parametrize(
    "answer, outcome, status",
    [
        ({"error": {"code": 429, "message": "Slow down."}}, "rate_limited", 429),
        ({"error": {"code": "402", "message": "Slow down."}}, "stopped", 402),
        ({"choices": [], "error": "Slow down."}, "server_error", 502),
        ([{"error": {"code": 503, "message": "Slow down."}}], "server_error", 503),
        (
            {"choices": [{"finish_reason": "error", "error": {"code": 429, "message": "Slow down."}}]},
            "rate_limited",
            429,
        ),
    ],
)
def test_an_error_inside_a_200_has_its_own_status(answer, outcome, status):
    reply = read_completion(json.dumps(answer))
    assert (reply.outcome, reply.status, reply.message) == (outcome, status, "Slow down.")


@pytest.mark.parametrize(
    "usage, counts",
    [
        ({"total_tokens": 1100}, (1000, None, None, 100, None)),
        ({"total_tokens": 1600}, (1000, None, None, 600, 500)),
        (
            {"total_tokens": 1600, "completion_tokens_details": {"reasoning_tokens": 500}},
            (1000, None, None, 600, 500),
        ),
        ({"completion_tokens_details": {"reasoning_tokens": 500}}, (1000, None, None, 600, 500)),
        (
            {"total_tokens": 1100, "completion_tokens_details": {"reasoning_tokens": 60}},
            (1000, None, None, 100, 60),
        ),
        ({"total_tokens": 1100, "prompt_cache_hit_tokens": 800}, (1000, 800, None, 100, None)),
        (
            {"total_tokens": 1900, "prompt_tokens_details": {"cached_tokens": 800}},
            (1800, 800, None, 100, None),
        ),
        ({"cache_read_input_tokens": 8000, "cache_creation_input_tokens": 50}, (9050, 8000, 50, 100, None)),
        ({"prompt_tokens": 0, "completion_tokens": 0}, (None, None, None, None, None)),
    ],
)
def test_every_billed_token_is_counted_once(usage, counts):
    reply = read(usage={"prompt_tokens": 1000, "completion_tokens": 100} | usage)
    kinds = ("prompt", "cached", "cache_write", "completion", "reasoning")
    assert tuple(getattr(reply, f"{kind}_tokens") for kind in kinds) == counts


@pytest.mark.parametrize(
    "message, excess",
    [
        (
            "This model's maximum context length is 4096 tokens. However, you requested 5060 tokens "
            "(4036 in the messages, 1024 in the completion).",
            Excess(context=4096, prompt=4036),
        ),
        (
            "input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000",
            Excess(context=200_000, prompt=188_240),
        ),
        (
            "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens for a-3-5-20241022",
            Excess(caps=(32_000, 8192)),
        ),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", Excess(caps=(8192,))),
        (
            "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000.",
            None,
        ),
        ("max_tokens: Input should be less than or equal to 4096", Excess(caps=(4096,))),
        ("The input of 7000 tokens plus max_tokens exceeds 8192", Excess(depends_on_prompt=True)),
        ("`max_tokens` must be greater than `thinking.budget_tokens`.", None),
        ("Unsupported parameter: 'max_tokens' is not supported with this model.", None),
    ],
)
def test_a_limit_is_read_from_the_providers_words(message, excess):
    assert refusal(message).excess == excess


def test_a_transcript_that_an_error_repeats_does_not_decide_its_meaning():
    quoted = "My credit balance is too low, and the bank flagged it."
    detail = [{"loc": ["body", "messages", 1], "msg": "Field required", "input": quoted}]
    reply = read_error(422, json.dumps({"detail": detail}), {})
    assert (reply.outcome, reply.message) == ("rejected", "body.messages.1: Field required.")


@pytest.mark.parametrize(
    "body, message",
    [
        ("<html><head><title>502 Bad Gateway</title></head></html>", "502 Bad Gateway"),
        ("upstream\nconnect \x1b[31merror", "upstream connect [31merror"),
        (
            '{"error": {"message": "Provider returned error", "metadata": {"raw": "{\\"message\\": \\"Busy\\"}"}}}',
            "Provider returned error Busy",
        ),
        ("[" * 100_000, "[" * 499 + "…"),
    ],
    ids=range(4),
)
def test_the_providers_words_are_found_in_any_shape(body, message):
    assert read_error(502, body, {}).message == message


@pytest.mark.parametrize(
    "secret",
    [KEY, f"{KEY[:10]}...", f"...{KEY[-9:]}", "sk-pro***********wxyz", "Bearer 0123456789.abcdef", "a1" * 20],
)
def test_no_part_of_a_key_is_among_the_providers_words(secret):
    assert cleaned(f"Bad key: {secret} (see https://example.org/keys)", [KEY]) == (
        "Bad key: [key] (see https://example.org/keys)"
    )


@pytest.mark.parametrize("indexes, order", [([None, None, None], [0, 1, 2]), ([2, None, 1], [1, 2, 0])])
@pytest.mark.parametrize("keeps_null", [True, False])
def test_embeddings_need_no_index(indexes, order, keeps_null):
    data = [
        {"embedding": [at]} | ({"index": index} if index or keeps_null else {})
        for at, index in enumerate(indexes)
    ]
    assert read_embeddings(json.dumps({"data": data})).embeddings == [[at] for at in order]


def test_openais_regional_hosts_are_openai_and_no_other_is():
    hosts = ["api.openai.com", "eu.api.openai.com", "notapi.openai.com", "api.openai.com.example.org"]
    assert [is_openai(f"https://{host}/v1") for host in hosts] == [True, True, False, False]
