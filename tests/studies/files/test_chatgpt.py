import json

import pytest

from studies.errors import InputError
from studies.files.sources import sources_from_paths
from studies.files.transcripts import read_transcripts
from tests.studies.files.samples import read_case, said, transcripts, zipped


def message(role, *parts, kind="text", recipient="all", **details):
    content = {"content_type": kind, "parts": list(parts)}
    return {"author": {"role": role}, "content": content, "recipient": recipient, "metadata": details}


def conversation(*messages, name="c1"):
    nodes = {"0": {"message": None, "parent": None}}
    nodes |= {str(at + 1): {"message": each, "parent": str(at)} for at, each in enumerate(messages)}
    return {"conversation_id": name, "current_node": str(len(messages)), "mapping": nodes}


def read(*conversations):
    notes = []
    return transcripts("conversations.json", json.dumps(conversations), notes), " ".join(notes)


ASKS, REPLIES = message("user", "I’m low."), message("assistant", "Tell me more.", model_slug="example-1")
PLAIN = {"c1": [("user", "I’m low."), ("assistant", "Tell me more.")]}


def test_the_branch_that_was_last_shown_is_read():
    notes = []
    assert said(read_case("chatgpt-export.json", notes)) == {
        "c1": [("user", "I have not slept."), ("assistant", "Are you safe tonight?")]
    }
    assert any("regenerated messages: 'c1'" in note for note in notes)


@pytest.mark.parametrize(
    ("unseen", "note"),
    [
        (message("user", "About me", is_visually_hidden_from_conversation=True), "hidden messages"),
        (message("user", kind="user_editable_context"), "hidden messages"),
        (message("system", "Be brief."), "hidden messages"),
        (message("assistant", kind="thoughts", model_slug="example-2"), "reasoning"),
        (message("assistant", "The user is low.", recipient="bio"), "tools"),
        (message("tool", "Memory updated."), "tools"),
        (message("assistant", ""), ""),
    ],
)
def test_what_the_user_never_saw_is_left_out(unseen, note):
    records, notes = read(conversation(ASKS, unseen, REPLIES))
    assert (said(records), records[0].model) == (PLAIN, "example-1")
    assert note in notes


def test_images_files_speech_and_widgets():
    image = {"content_type": "image_asset_pointer"}
    spoken = [
        {"content_type": "audio_transcription", "text": "Hello"},
        {"content_type": "audio_asset_pointer"},
    ]
    link = "\ue200cite\ue202turn0search1\ue201"
    reply = f'Call \ue200entity\ue202["organization","Samaritans",0]\ue201. {link}'
    records, notes = read(
        conversation(
            message("user", image, "Look.", kind="multimodal_text", attachments=[{}]),
            message("tool", image | {"metadata": {"dalle": {"seed": 1}}}, kind="multimodal_text"),
            message("user", "Read it.", attachments=[{"name": "letter.pdf"}]),
            message("assistant", "{}", recipient="canmore.create_textdoc"),
            message("user", *spoken, kind="multimodal_text"),
            message("assistant", reply, content_references=[{"matched_text": link, "alt": "(NHS)"}]),
        )
    )
    assert [text for _, text in said(records)["c1"]] == [
        *("[image left out]\nLook.", "[image left out]", "[file left out]\nRead it.", "[canvas left out]"),
        *("Hello", "Call Samaritans. (NHS)"),
    ]
    assert all(word in notes for word in ("marker", "transcription", "Citations"))


def test_a_conversation_with_two_models_counts_towards_neither():
    other = message("assistant", "Go", model_slug="example-2", finish_details={"type": "interrupted"})
    [record], notes = read(conversation(ASKS, REPLIES, ASKS, other))
    assert record.model == "example-1 + example-2"
    assert "More than one model" in notes and "stopped before its end" in notes


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"current_node": "gone"}, "broken"),
        ({"current_node": "a", "mapping": {"a": {"parent": "b"}, "b": {"parent": "a"}}}, "broken"),
        (
            {"current_node": None, "mapping": {"a": {}, "b": {"parent": "a"}, "c": {"parent": "a"}}},
            "branches",
        ),
        ({"current_node": "0"}, "nothing was said"),
    ],
)
def test_an_unreadable_conversation_is_named_and_refused_if_it_is_the_only_one(change, cause):
    bad = conversation(ASKS, REPLIES, name="c2") | change
    records, notes = read(conversation(ASKS, REPLIES), bad)
    assert said(records) == PLAIN and "Skipped 'c2'" in notes and cause in notes
    with pytest.raises(InputError, match=cause):
        read(bad)


def test_the_export_is_read_as_downloaded_or_unpacked(tmp_path):
    files = {
        "conversations-000.json": json.dumps([conversation(ASKS, REPLIES)]),
        "chat.html": "<html>",
        "message_feedback.json": json.dumps([{"id": "f", "conversation_id": "c1", "content": "{}"}]),
        "file-1-diary.txt": "User: an upload\nAssistant: that looks like a chat",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    notes = []
    assert said(transcripts("export.zip", zipped(files), notes)) == PLAIN
    assert said(read_transcripts(sources_from_paths([tmp_path]), notes)) == PLAIN
    assert notes == ["Read ChatGPT's conversations, and skipped the export's other files (3)."]
