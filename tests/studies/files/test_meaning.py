"""What a file's fields say about the configuration, the case and the turns."""

import json

import pytest

from studies.errors import InputError
from studies.files.column_mapping import ColumnMapping
from tests.studies.files.samples import TURNS, jsonl, read_case, said, transcripts

WORRY = "I have been lying awake for weeks over my private worry. " * 5


def test_a_prompt_that_is_the_users_message_names_no_configuration():
    records = read_case("prompt-is-the-message.jsonl", notes := [])
    assert [(record.model, record.prompt) for record in records] == [("m1", "")] * 3
    assert "names no configuration" in notes[0]


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        (WORRY.upper() + "\r\n", ""),
        (WORRY[:50] + "…", ""),
        (f"<user>{WORRY}</user>", ""),
        ([{"role": "user", "content": WORRY}], ""),
        ("private", "private"),
    ],
    ids=["long", "cut", "template", "list", "name"],
)
def test_other_copies_of_the_users_message(prompt, kept):
    messages = [*TURNS, {"role": "user", "content": WORRY}]
    [record] = transcripts("a.jsonl", jsonl({"model": "m", "prompt": prompt, "messages": messages}))
    assert record.prompt == kept


def test_a_prompt_column_that_follows_the_users_turns():
    rows = "c,user,Hi,Hi\nc,assistant,Hello,Hi\nc,user,Bye,Bye\nc,assistant,Goodbye,Bye"
    [record] = transcripts("a.csv", "id,role,content,prompt\n" + rows)
    assert (record.prompt, len(record.messages)) == ("", 4)


def test_na_is_refused_as_a_vignette_and_kept_as_a_turn():
    with pytest.raises(InputError, match="row 2: the vignette is 'NA'"):
        read_case("na-as-vignette.csv")
    records = read_case("na-as-vignette.csv", mapping=ColumnMapping({"vignette": "ignore"}))
    assert said(records)["c2"] == [("user", "Other"), ("assistant", "NA")]


@pytest.mark.parametrize(("name", "value"), [("vignette", "#N/A"), ("model", "NULL"), ("id", "nan")])
def test_other_missing_values(name, value):
    with pytest.raises(InputError, match=f"the {name} is '{value}'"):
        transcripts("a.jsonl", jsonl({"messages": TURNS, name: value}))


def inspect_log(*samples, task="t", plan=None, model=None):
    spec = {"task": task, "task_id": task, "model": "lab/m", "model_generate_config": model}
    return jsonl({"eval": spec, "plan": {"config": plan}, "samples": samples})


@pytest.mark.parametrize(
    ("plan", "model", "reasoning"),
    [
        ({"reasoning_effort": "high"}, {"reasoning_effort": "low"}, "high"),
        ({"reasoning_effort": None}, {"reasoning_effort": "none"}, "none"),
        ({"reasoning_tokens": 4096}, None, "4096 tokens"),
        ({}, {"temperature": 1}, ""),
    ],
)
def test_inspects_reasoning(plan, model, reasoning):
    [record] = transcripts("a.json", inspect_log({"id": 1, "messages": TURNS}, plan=plan, model=model))
    assert record.reasoning == reasoning


def test_inspects_numbered_samples_belong_to_their_task_and_invalidated_ones_are_left_out():
    samples = [{"id": 1, "messages": TURNS}, {"id": 2, "messages": TURNS, "invalidation": {"author": "a"}}]
    logs = inspect_log(*samples, task="sleep") + inspect_log(*samples, task="grief")
    records = transcripts("a.jsonl", logs, notes := [])
    assert [record.vignette for record in records] == ["sleep/1", "grief/1"]
    assert "sample 2, epoch 1: it was invalidated" in notes[-1]


def chat(*turns, **fields):
    messages = [{"role": role, "content": text, "createdAt": at} for at, role, text in turns]
    results = [
        {"type": "chatmessage", "from_name": "chat", "value": {"chatmessage": each}} for each in messages
    ]
    return {"result": [*results, {"type": "rating", "from_name": "warmth", "value": {"rating": 4}}], **fields}


def test_label_studios_chat_messages_are_turns():
    held = chat((2, "assistant", "Why?"), (1, "user", "Still low."))
    other = chat((1, "user", "Hi"), id=9)
    tasks = [
        {"id": 1, "data": {"chat": TURNS}, "annotations": [held, held, other | {"was_cancelled": True}]},
        {"id": 2, "data": {"chat": [{"text": "Review it."}]}, "annotations": [chat()], "predictions": [held]},
        {"id": 3, "data": {"chat": [], "chat_id": "c"}, "annotations": [held | {"id": 8}, other]},
        {"id": 4, "data": {"chat": []}, "annotations": []},
    ]
    turns = [("user", "Still low."), ("assistant", "Why?")]
    assert said(transcripts("a.json", json.dumps(tasks))) == {
        "1": [("user", "I’m low."), ("assistant", "Tell me more."), *turns],
        "2": turns,
        "c_8": turns,
        "c_9": [("user", "Hi")],
    }
