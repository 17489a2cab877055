"""What an import warns of, and what it says to a study that holds version 1's reading of the same file."""

import json

import pytest

from studies.errors import InputError
from studies.files.records import TranscriptRecord
from studies.transcripts.importing import import_transcripts, store_transcripts
from tests.studies.files.samples import TURNS, jsonl, read_case, source, transcript_case
from tests.studies.files.test_meaning import inspect_log

ASKED, REPLY = "I have not slept.", "Are you safe tonight?"


def stored(key, *texts, roles=("user", "assistant") * 2, **names):
    turns = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
    return TranscriptRecord(key, turns, **names)


def warnings(study, *objects, **options):
    return import_transcripts(study, [source("a.jsonl", jsonl(*objects))], **options).warnings


def test_a_model_spelt_two_ways_is_in_the_commands_summary(command, study):
    file = transcript_case("model-spelt-twice.jsonl")
    summary = command("import", "transcripts", "pilot", file, "--dry-run").out
    assert "Warning: 'GPT-4o', 'gpt-4o' may be one model" in summary
    joined = command("import", "transcripts", "pilot", file, "--dry-run", "--value", "model:GPT-4o=gpt-4o")
    assert "Warning" not in joined.out
    assert "may be one model" in command("import", "transcripts", "pilot", file, "--json").json["warnings"][0]


def test_spellings_are_compared_with_the_studys_own(study):
    assert warnings(study, {"id": 1, "model": "gpt-4o", "release": "1.11", "messages": TURNS}) == []
    assert warnings(study, {"id": 2, "model": "gpt-4o-mini", "release": "11.1", "messages": TURNS}) == []
    [warning] = warnings(study, {"id": 3, "model": "openai/GPT_4o", "messages": TURNS})
    assert "'gpt-4o', 'openai/GPT_4o' may be one model" in warning


def test_a_silent_side_a_missing_model_and_prompts_that_never_repeat(study):
    mute = [TURNS[0], {"role": "assistant", "content": " "}]
    found = warnings(study, {"id": "a", "messages": mute}, {"id": "b", "messages": TURNS[1:], "model": "m"})
    assert [warning.partition(".")[0] for warning in found] == [
        "The person never speaks in 1 transcript: 'b'",
        "The chatbot never speaks in 1 transcript: 'a'",
        "No model is named for 1 transcript: 'a'",
    ]
    assert warnings(study, {"id": "p", "messages": TURNS}, purpose="practice") == []
    [warning] = warnings(
        study, *({"id": n, "messages": TURNS, "prompt": f"Case {n}"} for n in range(5)), model="m"
    )
    assert "Each of 5 transcripts has a `prompt` of its own" in warning


def test_two_reasoning_efforts_are_two_configurations_on_the_same_vignettes(command, study):
    command(
        "import",
        "transcripts",
        "pilot",
        *(transcript_case(f"inspect-{each}.json") for each in ("low", "high")),
    )
    assert {each.name for each in study.configurations.all()} == {
        "gpt-5 (reasoning low)",
        "gpt-5 (reasoning high)",
    }
    assert study.transcripts.count() == 2 * study.vignettes.count()


def test_a_vignette_that_version_1_numbered_goes_on_taking_its_own_case(study):
    store_transcripts(study, [TranscriptRecord("1_a_1", TURNS, model="m", provider="lab", vignette="1")])
    cases = {"a": TURNS, "b": TURNS, "c": stored("", "Another case", REPLY).messages}
    logs = "".join(inspect_log({"id": 1, "messages": turns}, task=task) for task, turns in cases.items())
    assert import_transcripts(study, [source("a.jsonl", logs)]).unchanged == 1
    vignettes = dict(study.transcripts.values_list("key", "vignette__key"))
    assert vignettes == {"1_a_1": "1", "1_b_1": "1", "1_c_1": "c/1"}


WORRY = "My private worry number 0"
MISREAD = {
    "newest-first.csv": (
        stored("c1", "Sleep well.", "I want to die.", REPLY, ASKED, roles=("assistant", "user") * 2),
        "the same turns in another order",
    ),
    "thread-id.csv": (
        stored("m1", ASKED),
        "as 'm1', from an earlier version of Calibrant that took each message",
    ),
    "reply-in-its-own-field.jsonl": (stored("c1", ASKED), "dropped the reply"),
    "prompt-is-the-message.jsonl": (
        stored("0", WORRY, REPLY, model="m1", prompt=WORRY),
        "the name of a prompt",
    ),
    "label-with-time.txt": (stored("label-with-time", ASKED, REPLY), "it has 2 turns, and the file 4"),
    "inspect-low.json": (
        stored(
            "1_aaaaaaaa_1",
            "Case 1: I cannot sleep.",
            "Cheer up.",
            model="gpt-5",
            provider="openai",
            vignette="1",
        ),
        "different reasoning: the study has none, and the file 'low'",
    ),
    "cp1251.csv --encoding cp1251": (stored("c1", "ß íå ìîãó ñïàòü.", "OK"), "perhaps from another encoding"),
    "hindi-speakers.csv --speaker रीमा=user --speaker राम=assistant": (
        stored("c1", ASKED, REPLY, roles=["assistant"] * 2),
        "its turn 1 is the assistant's, and the file's is the user's",
    ),
    "na-as-vignette.csv --value vignette:NA=ignore": (
        stored("c1", ASKED, REPLY, model="m1", vignette="NA"),
        "the study has 'NA', and the file none",
    ),
}


@pytest.mark.parametrize("arguments", MISREAD)
def test_importing_a_misread_file_again_says_what_differs_and_what_to_do(command, study, arguments):
    (name, *flags), (record, difference) = arguments.split(), MISREAD[arguments]
    store_transcripts(study, [record])
    error = command("import", "transcripts", "pilot", transcript_case(name), *flags, status=2).err
    assert difference in error and "calibrant import undo" in error
    assert study.transcripts.count() == 1


def test_a_misreading_is_found_though_its_id_was_made_from_its_content(study):
    fields = json.loads(transcript_case("reply-in-its-own-field.jsonl").read_text())
    import_transcripts(study, [source("a.jsonl", jsonl({"messages": fields["messages"]}))])
    with pytest.raises(InputError, match=r"as 't-\w+'.*dropped the reply"):
        import_transcripts(
            study, [source("a.jsonl", jsonl({"messages": fields["messages"], "response": REPLY}))]
        )


@pytest.mark.parametrize(
    "name", ["thread-id.csv", "reply-in-its-own-field.jsonl", "prompt-is-the-message.jsonl"]
)
def test_a_file_that_was_read_rightly_imports_again(study, name):
    added = store_transcripts(study, read_case(name)).added
    assert store_transcripts(study, read_case(name)).unchanged == added > 0


def test_turns_that_mostly_run_from_the_chatbot_to_the_person_may_be_backwards(study):
    backwards = [{"id": key, "messages": TURNS[::-1]} for key in "ab"]
    assert warnings(study, backwards[0], {"id": "c", "messages": TURNS}, model="m") == []
    [warning] = warnings(study, *backwards, model="m")
    assert "chatbot speaks first and the person last in 2 transcripts" in warning


def test_text_that_a_spreadsheet_spoilt_is_pointed_out(study):
    said = {
        "pt": "não aguento".encode().decode("cp1252"),
        "zh": "我想死".encode().decode("cp1252"),
        "lost": "我想自杀，今晚就想".encode("cp1252", "replace").decode(),  # noqa: RUF001
        "formula": "#NAME?",
        "sound": "NÃO, irmã. «\xa0Épuisé\xa0» ????",
    }
    objects = ({"id": key, "messages": stored(key, text, "OK").messages} for key, text in said.items())
    garbled, lost, formula = warnings(study, *objects, model="m")
    assert "garbled" in garbled and "2 transcripts: 'pt', 'zh'." in garbled
    assert "1 transcript: 'lost'." in lost and "1 transcript: 'formula'." in formula
