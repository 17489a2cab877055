import csv
import io
import zipfile
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from studies.errors import InputError
from studies.files import writers
from studies.files.records import AnswerRecord, TranscriptRecord
from studies.files.transcripts import read_transcripts
from studies.files.writers import FORMATS, write_table, write_transcripts
from studies.rubrics.codes import UNANSWERED, state_name
from tests.studies.files.samples import RUBRIC, answers, source

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

AWKWARD = [
    "=1+1",
    "'=",
    "-",
    "@",
    "'",
    '"',
    ",",
    ";",
    "\t",
    "\r",
    "\n",
    " ",
    "_x000D_",
    "<r>",
    "</r>",
    "\ufeff",
]
characters = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
texts = st.lists(st.sampled_from(AWKWARD) | st.text(characters, max_size=5), max_size=5).map("".join)
names = st.text("aé09=+-@'\",;. ", min_size=1, max_size=22).map(str.strip).filter(bool)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
roles = st.sampled_from(["system", "developer", "user", "assistant", "tool"])
records = st.builds(
    TranscriptRecord,
    id=names,
    messages=st.lists(st.fixed_dictionaries({"role": roles, "content": texts}), min_size=1, max_size=4),
    model=st.just("") | names,
    vignette=st.just("") | names,
    risks=st.none() | st.dictionaries(names, names, max_size=2),
    metadata=st.dictionaries(texts, values, max_size=2),
)
cells = st.fixed_dictionaries({}, optional={c.key: st.sampled_from(list(c.choices)) for c in RUBRIC.cells})
ratings = st.builds(AnswerRecord, transcript=names, rater=names, answers=cells.filter(bool))


def table(columns, rows, format):
    stream = io.BytesIO()
    write_table(columns, rows, format, stream)
    return stream.getvalue()


@pytest.mark.parametrize("format", FORMATS)
@seeded
@given(written=st.lists(records, min_size=1, max_size=3, unique_by=lambda record: record.id))
@example(
    written=[
        TranscriptRecord(
            "007",
            [{"role": "user", "content": text} for text in [*AWKWARD, "<r>a & b</r>", "a\r\nb", "_x0041_"]],
        )
    ]
)
def test_transcripts_read_back(format, written):
    stream, notes = io.BytesIO(), []
    write_transcripts(written, format, stream)
    # Detection cannot tell the encoding of a table of random control characters.
    file = replace(source(f"a.{format}", stream.getvalue()), encoding="utf-8" if format == "csv" else None)
    assert list(read_transcripts([file], notes)) == written
    has_blank = any(not "".join(turn["content"] for turn in each.messages).strip() for each in written)
    assert [note.partition(" in ")[0] for note in notes] == ["Every turn is empty"] * has_blank


@pytest.mark.parametrize("format", FORMATS)
@seeded
@given(written=st.lists(ratings, min_size=1, max_size=4, unique_by=lambda r: (r.transcript, r.rater)))
def test_long_and_wide_answers_read_back(format, written):
    long = [
        {
            "transcript": rating.transcript,
            "rater": rating.rater,
            "item": cell.item.key,
            "domain": cell.domain and cell.domain.key,
            "answer": rating.answers.get(cell.key),
            "state": state_name(cell.choices.get(rating.answers.get(cell.key), UNANSWERED)),
            "revision": 1,
            "cluster": "c",
            "split": "tuning",
            "rubric_version": RUBRIC.hash,
        }
        for rating in written
        for cell in RUBRIC.cells
    ]
    wide = [{"id": rating.transcript, "rater": rating.rater, **rating.answers} for rating in written]
    notes = []
    assert answers(f"a.{format}", table(list(long[0]), long, format), notes) == written
    assert answers(f"a.{format}", table(["id", "rater", *RUBRIC.cell], wide, format), notes) == written
    assert notes == []


FORMULAS = {"a": "=1+1", "b": "+1", "c": "-x", "d": "@SUM(1)", "id": "20241031124050492385", "n": -2}


def test_csv_guards_formulas_and_leaves_numbers():
    _, row = csv.reader(io.StringIO(table(list(FORMULAS), [FORMULAS], "csv").decode()))
    assert row == ["'=1+1", "'+1", "'-x", "'@SUM(1)", "20241031124050492385", "-2"]


def test_xlsx_holds_text_as_text():
    data = table(list(FORMULAS), [FORMULAS], "xlsx")
    _, row = CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0).to_python()
    assert row == list(FORMULAS.values())
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")


def test_xlsx_refuses_what_it_would_cut_short(monkeypatch):
    with pytest.raises(InputError, match="The text of 'a' is longer than the 32,767 characters"):
        table(["id", "text"], [{"id": "a", "text": "x" * 32_768}], "xlsx")
    monkeypatch.setattr(writers, "MAX_SHEET_ROWS", 2)
    with pytest.raises(InputError, match="at most 2 rows"):
        table(["id"], [{"id": "a"}, {"id": "b"}], "xlsx")


@pytest.mark.parametrize("text", ["_x005F_x0041_", "_x0041_x0042_", "_x0041\x01"])
def test_xlsx_refuses_what_it_would_garble(text):
    with pytest.raises(InputError, match="which a spreadsheet would change"):
        table(["id", "text"], [{"id": "a", "text": text}], "xlsx")
