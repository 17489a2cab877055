"""The wide form and Parquet, what a sheet cannot hold, and downloads that break off."""

import csv
import io
import re

import pytest
from arro3.core import DataType
from arro3.io import read_parquet

from annotate.effective_ratings import effective_ratings
from calibrant.uploads.export_contents import Choices, contents_of
from calibrant.uploads.exporting import export
from calibrant.uploads.importing import ImportOptions, run_import
from calibrant.uploads.views.sending import BROKEN_OFF
from judges.verdicts import packed_verdicts
from studies.errors import InputError, Refusal
from studies.files import parquet_writing, writers
from studies.files.records import TranscriptRecord
from studies.files.sources import Source
from studies.lifecycle import create_study
from studies.rubrics.codes import FAILED, pack
from studies.transcripts import answer_rows as rows_module
from studies.transcripts.importing import store_transcripts
from studies.transcripts.models import Exposure
from tests.analytics.explorer.explored import add_two_bots
from tests.support import turns
from tests.support.studies import (
    RUBRIC,
    add_ratings,
    add_transcripts,
    add_verdicts,
    answers,
    jsonl,
    member,
    signed_in,
    varied_answers,
)

PAGE = "/studies/pilot/data/export"


def exported(study, kind, file_format, **choices):
    export(study, kind, file_format, file := io.BytesIO(), **choices)
    return file.getvalue()


def test_per_turn_answers_and_failures_import_again_from_each_form(db, monkeypatch):
    monkeypatch.setattr(parquet_writing, "_CELLS_AT_ONCE", 40)
    study = create_study("turns", turns.RUBRIC, holdout=0)
    turns.add_conversations(study, {"short": 2, "long": 5, "failed": 3})
    rows = turns.answer_rows("short", 2) + turns.answer_rows("long", 5, unsafe=[4])
    run_import(study, [jsonl(rows[:-1])], ImportOptions("ratings", rater="ann"))
    failure = jsonl(
        [{"transcript": "failed", "item": "warm", "answer": "", "state": "failed"}], "failed.jsonl"
    )
    run_import(study, [jsonl(rows), failure], ImportOptions("verdicts", judge="chosen"))
    run_import(
        study, [jsonl(turns.answer_rows("short", 2, warm="no"))], ImportOptions("verdicts", judge="other")
    )

    def answers(study):
        verdicts = packed_verdicts(study.judges.get(name="chosen").version)
        return [each.packed for each in effective_ratings(study)], sorted(verdicts.items())

    forms = [("parquet", False), *((name, True) for name in ("csv", "jsonl", "xlsx", "parquet"))]
    transcripts = Source.from_bytes("all.parquet", exported(study, "transcripts", "parquet"))
    for number, (file_format, wide) in enumerate(forms):
        copy = create_study(f"copy{number}", turns.RUBRIC, holdout=0)
        run_import(copy, [transcripts], ImportOptions("transcripts"))
        for kind, judge in (("ratings", {}), ("verdicts", {"judge": "chosen"})):
            file = Source.from_bytes(
                f"a.{file_format}", exported(study, kind, file_format, wide=wide, **judge)
            )
            notes = run_import(copy, [file], ImportOptions(kind, **judge)).notes
            assert not [note for note in notes if "ignored" in note or "left out" in note]
        assert answers(copy)[0] == answers(study)[0]
        assert [row for _, row in answers(copy)[1]] == [row for _, row in answers(study)[1]]
        assert exported(copy, "transcripts", "jsonl") == exported(study, "transcripts", "jsonl")

    wide = csv.DictReader(exported(study, "verdicts", "csv", wide=True, judge="other").decode().splitlines())
    assert [[row[name] for name in ("turn", "warm", "cue", "safe", "skills@affirms")] for row in wide] == [
        ["", "no", "", "", ""],
        ["1", "", "yes", "", ""],
        ["2", "", "", "yes", "no"],
    ]


def test_parquet_has_numbers_as_numbers_and_every_kind_can_be_written(study, command, tmp_path):
    add_two_bots(study, 2)
    command("export", "scores", "pilot", "--judge", "outside", "-o", file := tmp_path / "scores.parquet")
    scores = read_parquet(str(file)).read_all()
    assert scores["overall"].type == DataType.float64()
    assert scores["overall"].to_pylist()[:3] == [100, 100, 25]
    assert scores["critical_failure"].to_pylist()[:3] == [False, False, True]
    assert read_parquet(io.BytesIO(exported(study, "adjudications", "parquet"))).read_all().num_rows == 0
    copy = create_study("copy", RUBRIC)
    command("export", "vignettes", "pilot", "-o", file)
    command("vignettes", "import", "copy", file)
    assert exported(copy, "vignettes", "jsonl") == exported(study, "vignettes", "jsonl") != b""
    assert command("export", "verdicts", "pilot", "--wide").out.count("\n") == 4
    assert "have a wide form" in command("export", "vignettes", "pilot", "--wide", status=2).err
    assert (
        "the long form" in command("export", "ratings", "pilot", "--wide", "--protected-text", status=2).err
    )


def test_an_item_named_like_a_wide_files_own_column_is_refused(db):
    study = create_study("clash", turns.RUBRIC.replace("key: warm", "key: blind"))
    with pytest.raises(InputError, match="'blind' has the name of"):
        exported(study, "ratings", "csv", wide=True)


def test_a_sheet_that_cannot_hold_the_rows_is_refused_before_one_is_made(study, lead, monkeypatch):
    add_transcripts(study, 3)
    add_verdicts(study, "j", varied_answers(3))
    count = exported(study, "verdicts", "jsonl").count(b"\n")
    monkeypatch.setattr(writers, "MAX_SHEET_ROWS", count + 1)
    assert exported(study, "verdicts", "xlsx")
    monkeypatch.setattr(writers, "MAX_SHEET_ROWS", 6)
    assert exported(study, "verdicts", "xlsx", wide=True)
    monkeypatch.delattr(writers, "Workbook")
    assert f"this needs {count + 1}." in lead.get(f"{PAGE}/verdicts.xlsx", follow=True).text
    assert "this needs 7." in lead.get(f"{PAGE}/transcripts.xlsx", follow=True).text
    asked = lead.post(f"{PAGE}s/", {"kind": "verdicts", "file_format": "xlsx"})
    assert "or the wide form" in asked.text
    assert not study.exports.exists()
    assert not Exposure.objects.exists()


@pytest.mark.parametrize(
    ("text", "metadata", "column"),
    [("😀" * 16_384, "", "content"), ("Hello", "x" * 32_767, "metadata")],
    ids=["turn", "metadata"],
)
def test_a_cell_that_a_sheet_cannot_hold_is_refused_before_one_is_made(
    study, lead, monkeypatch, text, metadata, column
):
    def store(key, reply, note):
        turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": reply}]
        store_transcripts(study, [TranscriptRecord(key, turns, "bot", metadata={"note": note})])

    store("fits", "x" * writers.MAX_CELL_CHARACTERS, "")
    assert exported(study, "transcripts", "xlsx")
    store("long", text, metadata)
    monkeypatch.delattr(writers, "Workbook")
    asked = lead.post(f"{PAGE}s/", {"kind": "transcripts", "file_format": "xlsx"})
    assert re.search(rf"The {column} of \S*long\S* is longer than", asked.text)
    assert not study.exports.exists()


@pytest.mark.parametrize("file_format", ["csv", "jsonl"])
def test_a_download_that_breaks_off_cannot_be_imported(study, lead, monkeypatch, file_format):
    add_transcripts(study, 3)
    add_verdicts(study, "j", varied_answers(3))
    whole = lead.get(f"{PAGE}/verdicts.{file_format}", SERVER_PROTOCOL="HTTP/1.0")
    assert int(whole["Content-Length"]) == len(whole.getvalue())

    unpacked, unpack = [], rows_module.unpack

    def failing(packed):
        unpacked.append(packed)
        if len(unpacked) == 3:
            raise OSError("The database has gone.")
        return unpack(packed)

    monkeypatch.setattr(rows_module, "unpack", failing)
    monkeypatch.setattr(writers, "_PIECE_CHARACTERS", 1)
    response, received = lead.get(f"{PAGE}/verdicts.{file_format}"), []
    assert len(unpacked) <= 1
    assert Exposure.objects.count() == 3
    with pytest.raises(OSError, match="has gone"):
        received.extend(response.streaming_content)
    assert len(received) > 5
    with pytest.raises(InputError, match=r"quot|JSON"):
        run_import(
            study,
            [Source.from_bytes(f"a.{file_format}", b"".join(received))],
            ImportOptions("verdicts", judge="again"),
        )


def add_failure(judge, key, **fields):
    rubric, transcript = judge.version.rubric_version.rubric, judge.study.transcripts.get(key=key)
    return judge.version.verdicts.create(
        transcript=transcript, packed=pack(rubric.filled(FAILED)), failed=True, counts=False, **fields
    )


def states_in(file):
    return {(row["transcript"], row["state"]) for row in csv.DictReader(io.StringIO(file.decode()))}


@pytest.fixture
def judge(study, monkeypatch):
    """It has a verdict on t0 and t1, and failed on t2. An export reads one at a time."""
    add_transcripts(study, 4)
    study.clusters.update(split="tuning")
    judge = add_verdicts(study, "j", varied_answers(2))
    add_failure(judge, "t2")
    monkeypatch.setattr(rows_module, "SETS_AT_ONCE", 1)
    monkeypatch.setattr("judges.exporting.SETS_AT_ONCE", 1)
    monkeypatch.setattr(writers, "_PIECE_CHARACTERS", 1)
    return judge


def test_an_export_holds_the_verdict_that_counts_or_else_one_failure(study, judge):
    for key in ("t1", "t2"):
        add_failure(judge, key)
    add_failure(judge, "t3", repeat=True)
    for wide, each in ((True, 1), (False, len(study.rubric.cells))):
        contents = contents_of(study, Choices("verdicts", "csv", wide=wide))
        rows = [(row["transcript"], row["state"] == "failed") for row in contents.rows]
        assert rows == [("t0", False)] * each + [("t1", False)] * each + [("t2", True)] * each
        assert contents.row_count == len(rows)


@pytest.mark.parametrize("is_sealed", [False, True])
def test_a_failure_that_is_retried_during_a_download_is_replaced_unless_sealed(study, lead, judge, is_sealed):
    pieces = lead.get(f"{PAGE}/verdicts.csv", {"wide": 1}).streaming_content
    received = [next(pieces)]
    judge.version.verdicts.filter(failed=True).delete()
    judge.version.verdicts.create(
        transcript=study.transcripts.get(key="t2"), packed=judge.version.verdicts.first().packed, counts=True
    )
    if is_sealed:
        study.clusters.filter(transcripts__key="t2").update(split="holdout")
        add_ratings(study, "ann", {"t2": answers()})
        with pytest.raises(Refusal, match="removed or sealed"):
            received.extend(pieces)
        assert (received[-1], b"t2," in b"".join(received)) == (BROKEN_OFF, False)
    else:
        assert states_in(b"".join([*received, *pieces])) == {(f"t{n}", "answered") for n in range(3)}


def test_a_later_download_follows_new_verdicts_and_the_seal_and_ends_each_readers_blindness(
    study, lead, judge
):
    def download(client, name):
        response = client.get(f"{PAGE}/verdicts.csv", {"wide": 1})
        exposed = Exposure.objects.filter(user__username=name).values_list("transcript__key", flat=True)
        return sorted(exposed), sorted(key for key, _ in states_in(response.getvalue()))

    other = signed_in(member(study, "other", "admin"))
    for _ in range(2):
        assert download(lead, "lead") == (["t0", "t1", "t2"],) * 2
    add_failure(judge, "t3")
    assert download(lead, "lead") == (["t0", "t1", "t2", "t3"],) * 2
    study.clusters.filter(transcripts__key="t0").update(split="holdout")
    add_ratings(study, "ann", {"t0": answers()})
    assert download(other, "other") == (["t1", "t2", "t3"],) * 2
