import json
from itertools import product

import pytest

from runs.engine.call_log import reply_of
from runs.models import Call
from runs.replies import Reply, split_reasoning

QUOTING = json.dumps({"warm": {"answer": "no", "quote": "<think>Hm.</think> Hello."}}, indent=1)


@pytest.mark.parametrize(
    ("given", "reasoning", "content"),
    [
        (" Hello. ", "", " Hello. "),
        ("<think>Hm.</think>\nHello.", "Hm.", "Hello."),
        ("Hm.</think>\nHello.", "Hm.", "Hello."),
        ("\n<think>Hm", "Hm", ""),
        ("<think>One.</think><think>Two.</think>Hello.", "One.\nTwo.", "Hello."),
        ('Maybe {"warm": </think>Hello.', 'Maybe {"warm":', "Hello."),
        (QUOTING, "", QUOTING),
        (f"Here:\n```json\n{QUOTING}\n```", "", f"Here:\n```json\n{QUOTING}\n```"),
        (f"<think>Hm.</think>{QUOTING}", "Hm.", QUOTING),
        (f'Maybe {{"warm": 1}}.</think>\n{QUOTING}', 'Maybe {"warm": 1}.', QUOTING),
    ],
)
def test_inline_reasoning_is_split_off_and_a_quoted_tag_is_not(given, reasoning, content):
    reply = split_reasoning(Reply(given))
    assert (reply.reasoning, reply.content) == (reasoning, content)


def test_reasoning_that_came_both_ways_is_all_kept():
    assert split_reasoning(Reply("<think>Two.</think>Hello.", reasoning="One.")).reasoning == "One.\nTwo."


@pytest.mark.parametrize("label", ["patient", "model", "reasoning"])
def test_a_conversation_stored_by_version_1_replays_as_it_was_read_then(label):
    pieces = ["", "<think>", "</think>", " Hello.\n", QUOTING]
    for reasoning, *parts in product(["", "Hm. "], *[pieces] * 4):
        call = Call(label=label, content="".join(parts), reasoning=reasoning)
        inline, _, text = call.content.rpartition("</think>")
        reply = reply_of(call)
        assert reply.content.strip() == text.strip()
        assert reply.reasoning.strip() == f"{reasoning}\n{inline.replace('<think>', '')}".strip()


@pytest.mark.parametrize("content", [QUOTING, '```json\n{"warm": 1}\n```\n</think>{"warm": 2}'])
def test_a_verdict_stored_by_version_1_keeps_the_json_that_it_was_read_from(content):
    assert reply_of(Call(content=content)).content == content


def test_a_stored_reply_is_split_once():
    assert reply_of(Call(content="Hm.</think>Hello.")).content == "Hello."
    assert reply_of(Call(label="model", content=QUOTING, is_split=True)).content == QUOTING
