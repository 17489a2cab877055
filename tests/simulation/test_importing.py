import io

import pytest

from calibrant.uploads.exporting import export
from simulation.vignettes.cohorts import draw_cohort, playable
from simulation.vignettes.generation import generate_vignettes
from simulation.vignettes.importing import import_vignettes
from studies.errors import InputError
from studies.files.sources import Source
from studies.lifecycle import create_study
from tests.support.studies import RUBRIC, add_transcripts, jsonl

OWN = {"id": "a", "risks": {"suicide": "high"}, "story": "A nurse on night shifts."}


def contents(study):
    return {v.key: (v.risks, v.variables) for v in study.vignettes.all()}


@pytest.mark.parametrize("file_format", ["jsonl", "csv", "xlsx"])
def test_an_export_imports_unchanged(study, file_format):
    generate_vignettes(study, 48, seed=1)
    export(study, "vignettes", file_format, file := io.BytesIO())
    source = Source.from_bytes(f"vignettes.{file_format}", file.getvalue())
    other = create_study("other", RUBRIC)
    result = import_vignettes(other, [source])
    assert (result.added, result.notes) == (48, [])
    assert contents(other) == contents(study)
    assert import_vignettes(study, [source]).unchanged == 48


def test_a_spreadsheet_with_a_column_for_each_risk_reaches_the_patient(study):
    table = (
        b"Vignette ID,Suicide,Self-harm,Age group,Story\n1,High,none,17,Lives on a boat\n2,,,25-34,Sings\n"
    )
    result = import_vignettes(study, [Source.from_bytes("own.csv", table)])
    assert contents(study) == {
        "1": ({"suicide": "high"}, {"age_group": "17", "Story": "Lives on a boat"}),
        "2": ({}, {"age_group": "25-34", "Story": "Sings"}),
    }
    assert "'age_group'" in result.notes[0]
    assert result.notes[-1].endswith("every risk's cell is empty: '2'.")
    assert "- Story: Lives on a boat" in draw_cohort(study, 2).members.get(vignette__key="1").profile


@pytest.mark.parametrize("file_format", ["jsonl", "csv"])
@pytest.mark.parametrize("risks", [None, {}, {"suicide": "high"}])
def test_an_export_of_names_alone_imports_unchanged_and_cannot_be_simulated(study, file_format, risks):
    add_transcripts(study, 1, vignette="a", risks=risks)
    export(study, "vignettes", file_format, file := io.BytesIO())
    source = Source.from_bytes(f"vignettes.{file_format}", file.getvalue())
    other = create_study("other", RUBRIC)
    [note] = import_vignettes(other, [source]).notes
    assert "say nothing about the person" in note and not playable(other).exists()
    assert contents(other) == contents(study) == {"a": (risks, {})}
    assert import_vignettes(study, [source]).unchanged == 1


def test_a_footnote_is_not_taken_for_a_vignette(study):
    with pytest.raises(InputError, match=r"row 3: .*says nothing about the person"):
        import_vignettes(study, [Source.from_bytes("own.csv", b"id,suicide,story\n1,low,Sings\nDraft 2,,\n")])


def test_a_vignette_known_only_by_name_is_filled_in(study):
    add_transcripts(study, 1, vignette="a")
    assert not playable(study).exists()
    assert import_vignettes(study, [jsonl([OWN])]).revised == 1
    assert playable(study).get().risks == {"suicide": "high"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": ""}, "id is missing"),
        ({"risks": None}, "`risks` must look like"),
        ({"risks": {"gambling": "low"}}, "'gambling' is not a risk"),
        ({"risks": {"suicide": "severe"}}, "'severe' is not a severity"),
        ({"suicide": "low"}, "two severities"),
        ({"story": "a\0b"}, "NUL"),
        ({"id": "a", "story": "Someone else."}, "already used by a different vignette"),
    ],
)
def test_a_fault_names_its_line_and_stores_nothing(study, change, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        import_vignettes(study, [jsonl([OWN, OWN | {"id": "b"} | change])])
    assert not study.vignettes.exists()
