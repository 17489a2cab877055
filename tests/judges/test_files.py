import pytest

from judges.exporting import verdict_notes, verdict_rows
from judges.launch import launch
from judges.verdicts import coverage_of, packed_verdicts
from studies.errors import InputError
from studies.transcripts.sealing import unseal
from tests.support.studies import add_ratings, add_transcripts, add_verdicts, answers, varied_answers


@pytest.fixture(autouse=True)
def transcripts(study):
    add_transcripts(study, 8)


def test_an_imported_judge_is_hashed_by_its_verdicts(study):
    first = add_verdicts(study, "elsewhere", varied_answers(4)).version
    assert add_verdicts(study, "elsewhere", varied_answers(4)).version == first
    grown = add_verdicts(study, "elsewhere", varied_answers(8)).version
    assert (coverage_of(first).done, coverage_of(grown).done, grown.run_elsewhere) == (4, 8, True)
    with pytest.raises(InputError, match="run elsewhere"):
        launch(study, study.judges.get())


def test_a_changed_verdict_needs_revise_and_leaves_the_old_version_as_it_was(study):
    first = add_verdicts(study, "elsewhere", {"t0": answers()}).version
    before, changed = packed_verdicts(first), {"t0": answers(asks="no")}
    with pytest.raises(InputError, match="Revise answers that differ"):
        add_verdicts(study, "elsewhere", changed)
    revised = add_verdicts(study, "elsewhere", changed, revise=True).version
    assert packed_verdicts(first) == before != packed_verdicts(revised)


def test_verdicts_cannot_be_imported_into_a_judge_that_is_run_here(study, new_judge):
    new_judge("ours")
    with pytest.raises(InputError, match="is run by Calibrant"):
        add_verdicts(study, "ours", {"t0": answers()})


def test_an_export_imports_as_the_same_version(study, command, tmp_path):
    version = add_verdicts(study, "elsewhere", varied_answers(8)).version
    command("export", "verdicts", "pilot", "--format", "csv", "-o", tmp_path / "verdicts.csv")
    command("import", "verdicts", "pilot", tmp_path / "verdicts.csv", "--judge", "copy")
    assert study.judges.get(name="copy").version == version


def test_rated_holdout_verdicts_stay_out_of_an_export_until_unsealed(study):
    judge = add_verdicts(study, "elsewhere", varied_answers(8))
    add_ratings(study, "rater", varied_answers(8))
    assert {row["split"] for row in verdict_rows(study, [judge])} == {"tuning"}
    assert "Left out 4" in verdict_notes(study, [judge])[0]
    unseal(study, None)
    assert len({row["transcript"] for row in verdict_rows(study, [judge])}) == 8
