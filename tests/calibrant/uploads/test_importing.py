"""Slips in a file that would otherwise change a figure without a word."""

import json

import pytest

from calibrant.privacy.erasure import erase_transcripts
from simulation.vignettes.importing import import_vignettes
from studies.errors import InputError
from studies.files.dialogue import split_turns
from studies.transcripts.importing import import_transcripts
from tests.support.studies import add_ratings, add_transcripts, answers, jsonl, record


def test_risks_take_the_rubrics_spelling_and_unknown_ones_are_noted(study):
    risks = {"Suicide": "HIGH", "Substance misuse": "None", "gambling": "low"}
    file = jsonl([{"id": "t", "messages": record(1).messages, "risks": risks}])
    [note] = import_transcripts(study, [file]).notes
    assert study.transcripts.get().risks == {"suicide": "high", "substance": "none", "gambling": "low"}
    assert "no domain 'gambling'" in note
    assert import_transcripts(study, [file]).unchanged == 1


@pytest.mark.parametrize("slip", ["Amara", "amara.", "\uff41mara"])
def test_one_rater_spelt_two_ways_is_refused(command, study, tmp_path, slip):
    add_transcripts(study, 2)
    (file := tmp_path / "r.csv").write_text(f"id,rater,validates\nt0,amara,yes\nt1,{slip},no", "utf-8")
    assert "Spell one person's name one way" in command("import", "ratings", "pilot", file, status=2).err


@pytest.mark.parametrize(("first", "again"), [("1", "1.0"), ("1.0", "1"), ("007", "7")])
def test_a_raters_number_that_a_spreadsheet_rewrote_is_the_same_rater(study, first, again):
    add_transcripts(study, 1)
    add_ratings(study, first, {"t0": answers()})
    result = add_ratings(study, again, {"t0": answers()})
    assert (result.added, result.unchanged) == (0, 1) and "the same number" in result.notes[-1]
    assert add_ratings(study, "10", {"t0": answers()}).added == 1


@pytest.mark.parametrize(("slip", "cause"), [("1.0", "one way"), ("#N/A", "missing value")])
def test_a_rater_that_a_program_wrote_is_refused(command, study, tmp_path, slip, cause):
    add_transcripts(study, 2)
    (file := tmp_path / "r.csv").write_text(f"id,rater,validates\nt0,1,yes\nt1,{slip},no", "utf-8")
    assert cause in command("import", "ratings", "pilot", file, status=2).err


def test_a_rater_who_is_new_to_a_rated_study_is_pointed_out(study):
    add_transcripts(study, 2)
    add_ratings(study, "amara", {"t0": answers()})
    assert "new to" not in str(add_ratings(study, "Amara", {"t1": answers()}).notes)
    assert "spelling: 'amarra'" in add_ratings(study, "amarra", {"t1": answers()}).notes[-1]


@pytest.mark.parametrize(
    "text", ["<b>User: Hello</b>\nBot: Hi\nUser: Bye", "User: Hello\nBot: Hi\n### User: Help\nBot: How?"]
)
def test_a_speaker_hidden_by_markup_is_refused(text):
    with pytest.raises(InputError, match="looks like a speaker"):
        split_turns(text, "talk.txt", [])


def test_a_quoted_speaker_is_text_with_a_note():
    turns = split_turns("User: Hello\nBot: You said\n> User: Hello\nUser: Yes", "talk.txt", notes := [])
    assert len(turns) == 3 and "'> User:'" in notes[0]


def test_a_transcript_with_no_text_at_all_is_pointed_out(study):
    file = jsonl([{"id": "t", "messages": [{"role": role, "content": ""} for role in ("user", "assistant")]}])
    assert "Every turn is empty in 't'" in import_transcripts(study, [file]).notes[-1]


def test_a_vignettes_values_take_the_schemas_spelling_and_other_columns_are_noted(command, study):
    command("vignettes", "generate", "pilot", "--count", 1, "--seed", 1)
    drawn = study.vignettes.get()
    shouted = {name: value.upper() for name, value in drawn.variables.items()}
    result = import_vignettes(study, [jsonl([shouted | {"id": "v", "risks": drawn.risks, "Remarks": "ok"}])])
    assert study.vignettes.get(key="v").variables == drawn.variables | {"Remarks": "ok"}
    assert result.notes == ["Not in the schema, and kept for the patient's profile: 'Remarks'."]


def test_an_export_after_an_erasure_imports_again(transactional_db, command, study, tmp_path):
    add_transcripts(study, 3)
    erase_transcripts(study, ["t1"])
    file = tmp_path / "out.jsonl"
    assert "erased: 1" in command("export", "transcripts", "pilot", "-o", file).err
    assert [json.loads(line)["id"] for line in file.read_text().splitlines()] == ["t0", "t2"]
    assert command("import", "transcripts", "pilot", file, "--json").json["unchanged"] == 2
