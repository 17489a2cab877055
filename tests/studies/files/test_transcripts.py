import json

import pytest

from studies.errors import InputError
from studies.files.records import TranscriptRecord
from studies.files.sources import Source
from studies.files.transcripts import read_transcripts
from tests.studies.files.samples import TURNS, jsonl, transcripts, workbook, zipped

NATIVE = {"id": "7", "messages": TURNS, "model": "m"}
DIALOGUE = "Seeker: I’m low.\nSupporter: Tell me more."
SHAREGPT = [{"from": "human", "value": "I’m low."}, {"from": "gpt", "value": "Tell me more."}]
PER_TURN = "id,role,content,model\n7,user,I’m low.,m\n7,assistant,Tell me more.,\n"

SAME = {
    "native.jsonl": jsonl(NATIVE),
    "lines.json": "\n" + jsonl(NATIVE, NATIVE),
    "array.json": json.dumps([NATIVE], indent=2),
    "single.jsonl": json.dumps(NATIVE, indent=2),
    "sharegpt.json": json.dumps([{"id": 7, "conversations": SHAREGPT, "model": "m"}]),
    "turns.jsonl": jsonl(*({"id": 7, "model": "m", **turn} for turn in TURNS)),
    "turns.csv": PER_TURN,
    "excel.txt": PER_TURN.replace(",", "\t").encode("utf-16"),
    "sorted.csv": "Chat ID;Turn;Speaker;Text;Model\n7;10;Bot;Tell me more.;m\n7;9,0;CLIENT;I’m low.;m\n",
    "cell.csv": f'conversation_id,transcript,model\n7,"{DIALOGUE}",m\n'.replace("\n", "\r\n"),
    "cell.xlsx": workbook(data=[["id", "conversation", "model"], [7, DIALOGUE, "m"]]),
}


@pytest.mark.parametrize("name", SAME)
def test_every_form_gives_the_same_record(name):
    assert transcripts(name, SAME[name]) == [TranscriptRecord("7", TURNS, model="m")]


def test_openai_messages():
    parts = [{"type": "text", "text": "Look"}, {"type": "image_url", "image_url": {"url": "x"}}]
    messages = [
        {"role": "developer", "content": "Be kind."},
        {"role": "user", "content": parts},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "Found"},
        {"role": "assistant", "content": None, "refusal": "I can't."},
        {"role": "assistant", "content": [{"type": "reasoning", "reasoning": "Hm"}, {"text": "Yes"}]},
    ]
    notes = []
    [record] = transcripts("a.jsonl", jsonl({"id": "a", "messages": messages, "tools": []}), notes)
    contents = [message["content"] for message in record.messages]
    assert contents == ["Be kind.", "Look\n[image_url left out]", "", "Found", "I can't.", "Yes"]
    for left_out in ("image_url", "tool_calls", "null content", "'reasoning'", "'tools'"):
        assert any(left_out in note for note in notes)


def test_sharegpt_system_prompt_becomes_a_message():
    [record] = transcripts("a.jsonl", jsonl({"conversations": SHAREGPT, "system": "Be kind."}))
    assert record.messages == [{"role": "system", "content": "Be kind."}, *TURNS]


def test_ids_made_from_content_do_not_depend_on_the_file():
    notes = []
    first, second = transcripts("a.jsonl", jsonl({"messages": TURNS}, {"messages": TURNS[:1]}), notes)
    assert transcripts("b.jsonl", jsonl({"messages": TURNS[:1]}))[0].id == second.id != first.id
    assert "has no ids" in notes[0]


def test_a_given_model_fills_gaps_and_may_not_contradict():
    data = jsonl(NATIVE, {"id": "8", "messages": TURNS})
    assert [record.model for record in transcripts("a.jsonl", data, model="m")] == ["m", "m"]
    with pytest.raises(InputError, match="line 1: the file says that the model is 'm', but 'other'"):
        transcripts("a.jsonl", data, model="other")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": "7", "messages": TURNS[:1]}, "already used for a transcript with different text"),
        ({"id": None}, "id is missing"),
        ({"id": "x" * 201}, "the limit is 200"),
        ({"id": 2.0241e19}, r"2.02410E\+19 was rounded"),
        ({"model": {"name": "m"}}, "`model` must be text"),
        ({"messages": []}, "no messages"),
        ({"messages": 5}, "must be a list"),
        ({"messages": ["Hi"]}, "message 1: a message is an object"),
        ({"messages": [{"role": "nurse", "content": ""}]}, "'nurse' is unknown"),
        ({"messages": [{"role": "user", "contnet": "Hi"}]}, "no `content`"),
        ({"messages": [{"role": "user", "content": "a\0"}]}, "NUL"),
        ({"messages": [{"role": "user", "content": "\ud83d"}]}, "surrogate"),
        ({"metadata": {"a": [float("nan")]}}, "NaN"),
        ({"metadata": {"\0": 1}}, "NUL"),
        ({"metadata": {"a": json.loads("[" * 40 + "]" * 40)}}, "nested more than 32"),
        ({"risks": ["suicide"]}, "`risks` must be a JSON object"),
        ({"risks": {"suicide": None}}, "with its severity"),
    ],
)
def test_a_bad_record_names_its_line_and_cause(change, cause):
    with pytest.raises(InputError, match=f"a.jsonl, line 3.*{cause}"):
        transcripts("a.jsonl", jsonl(NATIVE) + "\n" + jsonl({**NATIVE, "id": "8", **change}))


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.jsonl", jsonl(NATIVE, {"messages": TURNS}), "line 2: some transcripts in this file have an `id`"),
        ("a.jsonl", '{"id": 1, "id": 2}', "line 1.*'id' is given twice"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", "[\n{},\n]", "line 3: not valid JSON"),
        ("a.jsonl", "", "no transcripts"),
        ("a.zip", zipped({"a.jsonl": jsonl({"id": 1}, NATIVE)}), "line 1: `messages` is missing"),
        ("a.csv", PER_TURN + "7,user,Hi,n", "row 4: `model` is 'n', but 'm'"),
        ("a.csv", PER_TURN + ",user,Hi,m", "row 4: the transcript's id is missing"),
        ("a.csv", "id,turn,role,text\n7,1,user,a\n7,1,user,b", "row 3: this id already has a turn 1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_names_its_cause(name, data, cause):
    with pytest.raises(InputError, match=cause):
        transcripts(name, data)


def test_inspect_attachments_epochs_and_failed_samples():
    sample = {
        "id": 1,
        "messages": [{"role": "user", "content": [{"type": "text", "text": "attachment://f"}]}],
    }
    samples = [{**sample, "epoch": epoch, "attachments": {"f": "Long text"}} for epoch in (1, 2)]
    log = {"eval": {"model": "lab/m", "task_id": "T"}, "plan": {}}
    notes = []
    records = transcripts("a.json", jsonl({**log, "samples": [*samples, {"id": 2, "error": "x"}]}), notes)
    assert [(r.id, r.messages[0]["content"]) for r in records] == [
        ("1_T_1", "Long text"),
        ("1_T_2", "Long text"),
    ]
    assert "sample 2, epoch 1: it ended in an error" in notes[-1]
    with pytest.raises(InputError, match="attachment://f, which is not in the log"):
        transcripts("a.json", jsonl({**log, "samples": [sample]}))


def test_a_name_is_the_same_in_each_row_however_its_accent_is_encoded():
    table = "id,role,content,model\nt,user,Hi,Zoe\u0308\nt,assistant,Hello,Zo\u00eb"
    [read] = read_transcripts([Source.from_bytes("turns.csv", table.encode())], [])
    assert read.model == "Zo\u00eb"
