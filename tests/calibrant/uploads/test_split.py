"""A copy of a study keeps its split, and nothing that was open to tuning can test a judge."""

import csv
import json

import pytest

from analytics.holdout_tests import public_log
from analytics.panels import load_panel
from annotate.importing import import_ratings
from calibrant.privacy.erasure import erase_transcripts
from calibrant.uploads.importing import ImportOptions, run_import
from studies.errors import InputError
from studies.files.sources import Source
from studies.holdout import has_been_seen, log_holdout_test
from studies.lifecycle import create_study
from studies.transcripts.importing import import_transcripts
from tests.support.studies import (
    RUBRIC,
    add_ratings,
    add_transcripts,
    add_verdicts,
    answers,
    jsonl,
    record,
    varied_answers,
)

KINDS = ("transcripts", "ratings", "verdicts")


@pytest.fixture
def copy(db):
    return create_study("copy", RUBRIC, seed=2)


@pytest.fixture
def source(study):
    add_transcripts(study, 24)
    add_ratings(study, "a", varied_answers(24))
    add_verdicts(study, "outside", varied_answers(24))
    return study


@pytest.fixture
def exported(command, tmp_path):
    def export(kind, file_format="csv", *, as_version_1=False):
        command("export", kind, "pilot", "-o", file := tmp_path / f"{kind}.{file_format}")
        if as_version_1:
            rows = list(csv.DictReader(file.read_text().splitlines()))
            added = {"unsealed", "erased", *["split"] * (kind == "transcripts")}
            with file.open("w", newline="") as stream:
                writer = csv.DictWriter(stream, [c for c in rows[0] if c not in added], extrasaction="ignore")
                writer.writeheader()
                writer.writerows(rows)
        return file

    return export


def on(study, split):
    return set(study.transcripts.filter(cluster__split=split).values_list("key", flat=True))


def talk(key, **fields):
    return {"id": key, "messages": record(key).messages, **fields}


@pytest.mark.parametrize("file_format", ["jsonl", "csv", "xlsx"])
def test_a_copy_has_the_same_split_and_a_second_import_changes_nothing(
    source, copy, command, exported, file_format
):
    file = exported("transcripts", file_format)
    for slug, added in (("copy", 24), ("copy", 0), ("pilot", 0)):
        result = command("import", "transcripts", slug, file, "--json").json
        assert (result["added"], result["notes"]) == (added, [])
    assert on(copy, "holdout") == on(source, "holdout") and len(on(copy, "holdout")) == 12
    assert not has_been_seen(copy)


@pytest.mark.parametrize("kind", ["ratings", "verdicts"])
def test_version_1s_answers_take_tuning_transcripts_out_of_the_holdout(source, copy, command, exported, kind):
    command("import", "transcripts", "copy", exported("transcripts", as_version_1=True))
    drawn, file = on(copy, "holdout"), exported(kind, as_version_1=True)
    assert (wrong := drawn & on(source, "tuning"))
    assert f"open to tuning: {len(wrong)}." in command("import", kind, "copy", file, "--dry-run").err
    assert on(copy, "holdout") == drawn
    command("import", kind, "copy", file)
    assert on(copy, "holdout") == drawn - wrong
    assert not has_been_seen(copy)


def test_what_was_unsealed_cannot_validate_a_judge_in_the_copy(source, copy, command, exported):
    command("study", "unseal", "pilot")
    assert "unsealed here: 12." in command("import", "transcripts", "copy", exported("transcripts")).err
    for kind in KINDS:
        command("import", kind, "copy", exported(kind))
    assert on(copy, "holdout") == on(source, "holdout")
    assert load_panel(copy, "holdout", copy.judges.get().version).transcript_ids == []
    assert [entry["clusters"] for entry in public_log(copy)] == [12]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("second", ["a", "b"])
def test_tuning_wins_within_a_cluster_and_between_repeats(db, order, second):
    study = create_study("all", RUBRIC, holdout=1)
    rows = [talk("a", vignette="v", split="holdout"), talk(second, vignette="v", split="Tuning")]
    import_transcripts(study, [jsonl([*rows[::order], talk("c", vignette="v"), talk("d")])])
    assert on(study, "holdout") == {"d"}


def test_a_cluster_that_the_study_has_can_leave_the_holdout_but_never_enter_it(db):
    study = create_study("all", RUBRIC, holdout=1)
    import_transcripts(study, [jsonl([talk("a", vignette="v"), talk("b", split="tuning")])])
    files = [jsonl([talk("a", split="tuning"), talk("b", split="holdout")])]
    previewed = run_import(study, files, ImportOptions("transcripts"), dry_run=True).notes
    assert on(study, "holdout") == {"a"}
    assert import_transcripts(study, files).notes == previewed
    assert "move from the holdout" in previewed[0] and "stay open to tuning" in previewed[1]
    assert on(study, "holdout") == set()


def test_a_move_after_a_holdout_test_is_published(source):
    log_holdout_test(source, None, judge="outside", version="0" * 64, route="calibrate")
    key = min(on(source, "holdout"))
    notes = add_ratings(source, "a", {key: varied_answers(24)[key] | {"split": "tuning"}}).notes
    assert "published in its log" in notes[-1]
    assert key in on(source, "tuning") and public_log(source)[-1]["clusters"] == 1
    assert "moved 1 cluster from the holdout" in public_log(source)[-1]["text"]


def test_a_split_that_means_something_else_is_ignored_with_a_note(study):
    rows = [talk(f"t{n}", split=value) for n, value in enumerate(["train", "test", 3, {"fold": 1}, None])]
    turns = Source.from_bytes("turns.csv", b"id,role,content,split\nx,user,Hi,train\nx,assistant,Hello,test")
    result = import_transcripts(study, [jsonl(rows), turns])
    assert result.added == 6 and len(on(study, "holdout")) == 3
    assert result.notes == ["Ignored the values of `split` that are neither `tuning` nor `holdout`."]
    assert add_ratings(study, "a", {"t0": answers() | {"split": "dev"}}).added == 1


def test_an_id_that_is_made_from_the_content_does_not_depend_on_the_split(study):
    for fields in ({}, {"split": "tuning"}):
        import_transcripts(study, [jsonl([{"messages": record(0).messages, **fields}])])
    assert study.transcripts.count() == 1


@pytest.mark.parametrize("as_version_1", [False, True])
def test_exports_made_after_an_erasure_import_with_a_note(source, copy, command, exported, as_version_1):
    command("study", "unseal", "pilot")
    erase_transcripts(source, ["t3"])
    for kind in KINDS:
        file = exported(kind, as_version_1=as_version_1)
        result = command("import", kind, "copy", file, "--json").json
        assert result["added"] == 23
        assert kind == "transcripts" or any("'t3'" in note and "erased" in note for note in result["notes"])
        assert command("import", kind, "pilot", file, "--json").json["unchanged"] == 23 + (
            kind != "transcripts"
        )


@pytest.mark.parametrize("as_version_1", [False, True])
def test_an_export_of_ratings_is_refused_until_its_transcripts_are_there(
    source, copy, exported, as_version_1
):
    with pytest.raises(InputError, match="Import the transcripts first"):
        import_ratings(copy, [Source.from_path(exported("ratings", as_version_1=as_version_1))])


@pytest.mark.parametrize(
    ("kind", "options"), [("ratings", {}), ("verdicts", {}), ("verdicts", {"judge": "j"})]
)
def test_answers_on_erased_transcripts_alone_add_nothing(study, kind, options):
    rows = [{"transcript": "gone", "rater": "a", "erased": "yes", **answers()}]
    result = run_import(study, [jsonl(rows)], ImportOptions(kind, **options))
    assert result.added == 0 and "erased before the export: 'gone'" in result.notes[-1]


def test_the_page_of_downloads_says_what_the_command_says(source, lead, command):
    erase_transcripts(source, [min(on(source, "tuning"))])
    shown = lead.get("/studies/pilot/data/").context["exports"]
    page = lead.get("/studies/pilot/data/").content.decode()
    for kind in KINDS:
        outcome = command("export", kind, "pilot")
        assert json.loads(outcome.out.splitlines()[0])["split"]
        assert [line.partition(". ")[0] for line in outcome.err.splitlines()] == [
            note.partition(". ")[0] for note in shown[kind]
        ]
    assert "because their text was erased: 1." in page and "Left out 12 of outside" in page
    assert "Unseal the holdout" in page and "calibrant study unseal" not in page
