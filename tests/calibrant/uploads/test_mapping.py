"""Columns and values by command, for each kind of file, and which transcript a rating lands on."""

import json
from pathlib import Path

import pytest

from annotate.models import Answer
from simulation.realism.samples import sample_of_corpus
from studies.files.column_mapping import ColumnMapping
from studies.files.sources import Source
from studies.models import Study

CASES = Path(__file__).parents[2] / "studies" / "files" / "cases" / "ratings"
TASKS = CASES / "renumbered-tasks.json"


@pytest.fixture
def run(command, tmp_path):
    command("study", "create", "field", "--rubric", CASES / "rubric.yaml")

    def run(what, *files, flags=(), status=0):
        """A file is a path, or a name with its text."""
        for name, text in (file for file in files if isinstance(file, tuple)):
            (tmp_path / name).write_text(text)
        paths = [tmp_path / file[0] if isinstance(file, tuple) else file for file in files]
        return command(*what.split(), "field", *paths, *flags, status=status)

    return run


def warmth():
    return dict(
        Answer.objects.filter(cell="warmth").values_list("rating__assignment__transcript__key", "value")
    )


def test_label_studio_s_tasks_are_matched_by_their_text(run):
    run("import transcripts", CASES / "renumbered-transcripts.jsonl")
    assert "matched to transcripts by their text" in run("import ratings", TASKS).err
    assert warmth() == {"3": "1", "1": "5"}
    table = 'annotation_id,annotator,id,text,warmth\n1,1,3,"User: Line 2\nAssistant: x",2'
    run("import ratings", ("tasks.csv", table))
    assert warmth() == {"3": "1", "1": "5", "2": "2"}


def test_a_row_s_number_alone_attaches_nothing(run):
    run("import transcripts", CASES / "renumbered-transcripts.jsonl")
    changed = ("tasks.json", TASKS.read_text().replace("Line 3", "Line 4"))
    for file, cause in [
        (changed, "no transcript in the study has its conversation"),
        (("a.csv", "annotation_id,annotator,id,warmth\n1,1,1,4"), "its conversation cannot be read"),
        (
            ("b.csv", 'id,rater,text,warmth\n1,a,"User: Line 3\nAssistant: x",4'),
            "the conversation is that of '3'",
        ),
    ]:
        assert cause in run("import ratings", file, status=2).err
    assert not warmth()
    run("import ratings", changed, flags=["--column", "case=id"])
    assert warmth() == {"3": "1", "1": "5"}


def test_tasks_keep_their_numbers_where_the_transcripts_came_from_them(run):
    twins = ("tasks.json", TASKS.read_text().replace("Line 3", "Line 1"))
    run("import transcripts", twins)
    run("import ratings", twins)
    assert warmth() == {"1": "1", "2": "5"}
    renumbered = ("other.json", twins[1].replace('"id": 1', '"id": 7'))
    assert "'1', '2' all have its conversation" in run("import ratings", renumbered, status=2).err


def test_a_dictionary_serves_the_files_beside_it(run):
    run("import transcripts", CASES / "transcripts.jsonl")
    dictionary = (
        "dictionary.csv",
        'field_name,field_type,field_label,select_choices_or_calculations\nwarmth,radio,W,"1, Good|2, Poor"',
    )
    other = ("plain.csv", "id,rater,asks\nt1,a,yes")
    assert "no other file is an export" in run("import ratings", other, dictionary, status=2).err
    run("import ratings", ("data.csv", "record_id,rater,warmth,form_complete\nt1,a,1,2"), dictionary)
    assert warmth() == {"t1": "4"}


def test_values_are_reported_and_a_misspelt_item_is_refused(run):
    run("import transcripts", CASES / "transcripts.jsonl")
    file = ("a.csv", "id,rater,warmth\nt1,a,1\nt2,a,Boa")
    assert "give --value 'warmth:Boa=OPTION'" in run("import ratings", file, status=2).err
    flags = ["--value", "Boa=Good", "--value"]
    assert "'warmht' is not one of" in run("import ratings", file, flags=[*flags, "warmht:1=5"], status=2).err
    assert (
        "Applied 'warmth:1=5' to 'warmth'." in run("import ratings", file, flags=[*flags, "warmth:1=5"]).err
    )
    assert warmth() == {"t1": "5", "t2": "4"}


def test_no_break_spaces_in_names_are_spaces(run):
    run("import transcripts", ("a.csv", "id,role,content\ncase 1,user,Hi\ncase\xa02,user,Ho"))
    rows = "id,rater,warmth\ncase\xa01,Dr\xa0Mira,4\ncase 2,Dr Mira,2"
    run("import ratings", ("b.csv", rows))
    assert warmth() == {"case 1": "4", "case\xa02": "2"}
    assert set(Answer.objects.values_list("rating__assignment__rater__username", flat=True)) == {"Dr Mira"}
    run("import verdicts", ("b.csv", rows))
    assert Study.objects.get().judges.get().name == "Dr Mira"


def test_a_transcript_s_names_are_mapped_and_never_its_text(run):
    line = {
        "id": "a",
        "model": "M1",
        "risks": {"suicide": "alto"},
        "messages": [{"role": "user", "content": "M1"}],
    }
    run(
        "import transcripts",
        ("a.jsonl", json.dumps(line)),
        flags=["--value", "M1=m-1", "--value", "alto=high"],
    )
    stored = Study.objects.get().transcripts.get()
    assert (stored.configuration.model, stored.risks) == ("m-1", {"suicide": "high"})
    assert stored.messages == line["messages"]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_vignettes_take_the_same_mapping(run, name):
    row = {"Caso": "3", "Risco": "3", "children": "3", "pet": "cão", "Notes": "private"}
    text = json.dumps(row) if name == "a.jsonl" else f"{','.join(row)}\n{','.join(row.values())}"
    flags = [f"--column={pair}" for pair in ("Caso=id", "Risco=suicide", "Notes=ignore", "children=siblings")]
    run("vignettes import", (name, text), flags=[*flags, "--value=3=high", "--value=cão=dog"])
    stored = Study.objects.get().vignettes.get()
    assert (stored.key, stored.risks) == ("3", {"suicide": "high"})
    assert stored.variables == {"siblings": "3", "pet": "dog"}


def test_the_realism_corpus_takes_the_same_mapping():
    rows = "".join(f"c{n // 5},Caller,Line {n}\nc{n // 5},Aria,Go on\n" for n in range(200))
    mapping = ColumnMapping(
        {"Call": "id", "Who": "role", "Said": "content"}, {"Aria": "assistant"}, {"Caller": "user"}
    )
    sample = sample_of_corpus([Source.from_bytes("a.csv", f"Call,Who,Said\n{rows}".encode())], [], mapping)
    assert sorted(turn for turns in sample for turn in turns) == sorted(f"Line {n}" for n in range(200))
