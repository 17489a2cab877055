import io
from pathlib import Path

import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet

from studies.errors import InputError
from studies.files.writers import write_table
from tests.studies.files.samples import TURNS, answers, said, transcripts, zipped

# Written by PyArrow 27, with Zstandard.
NESTED = (Path(__file__).parent / "written" / "pyarrow.parquet").read_bytes()
TYPES = {str: DataType.string(), float: DataType.float64(), int: DataType.int64(), bytes: DataType.binary()}


def parquet(**columns):
    stream = io.BytesIO()
    arrays = {name: Array(values, TYPES[type(values[0])]) for name, values in columns.items()}
    write_parquet(Table.from_pydict(arrays), stream)
    return stream.getvalue()


@pytest.mark.parametrize(("name", "data"), [("a.parquet", NESTED), ("a.zip", zipped({"a.parquet": NESTED}))])
def test_nested_messages_maps_and_long_ids_are_read_exactly(name, data):
    first, second = transcripts(name, data)
    assert (first.id, first.model, first.messages) == (str(2**62 + 1), "example-1", TURNS)
    assert (first.risks, second.risks) == ({"suicide": "low"}, {})
    assert (first.metadata, second.metadata) == ({"day": "2026-01-02", "score": None}, {})


def test_a_row_per_turn_is_put_in_order():
    data = parquet(
        id=["t", "t"], turn=[2, 1], role=["assistant", "user"], content=[b"Hello.", "Olá".encode()]
    )
    assert said(transcripts("a.parquet", data)) == {"t": [("user", "Olá"), ("assistant", "Hello.")]}


def test_rows_past_the_first_batch_are_read_and_numbered():
    ids = [f"t{number}" for number in range(300)]
    records = transcripts("a.parquet", parquet(id=ids, prompt=ids, response=ids))
    assert ([record.id for record in records], records[-1].where) == (ids, "a.parquet, row 300")


def test_ratings_with_a_gap_are_whole_numbers_and_unanswered():
    data = parquet(transcript=["t1", "t2"], rater=["mira"] * 2, mood_change=[2.0, float("nan")])
    assert {each.transcript: each.answers for each in answers("a.parquet", data) if each.answers} == {
        "t1": {"mood_change": "2"}
    }


def test_binary_data_is_marked_and_noted():
    notes = []
    [record] = transcripts("a.parquet", parquet(prompt=[b"\x89PNG"], response=["A cat."]), notes)
    assert record.messages[0]["content"] == "[binary data left out]"
    assert any("'prompt' holds binary data" in note for note in notes)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (NESTED[:-20], "cut short"),
        (b"id,text\n", "not a Parquet file"),
        (NESTED[:40] + NESTED[-40:], "damaged"),
    ],
    ids=["cut", "csv", "damaged"],
)
def test_a_damaged_file_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        transcripts("a.parquet", data)


@pytest.mark.parametrize("error", [InputError("It was erased."), KeyboardInterrupt()])
def test_an_error_among_the_rows_is_raised_as_it_is_and_does_not_end_the_file(error):
    def rows():
        yield from [{"answer": "yes"}] * 30_000
        raise error

    with pytest.raises(type(error)) as raised:
        write_table(["answer"], rows(), "parquet", io.BytesIO())
    assert raised.value is error
