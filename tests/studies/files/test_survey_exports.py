import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import pytest

from studies.errors import InputError
from studies.files.answers import read_answers
from studies.files.column_mapping import ColumnMapping
from studies.files.sources import Source
from studies.rubrics.parsing import parse_rubric
from tests.shared_data import DATA, needs_shared
from tests.studies.files.samples import RUBRIC as BY_DOMAIN
from tests.studies.files.samples import source, workbook, zipped

CASES = Path(__file__).parent / "cases" / "ratings"
RUBRIC = parse_rubric((CASES / "rubric.yaml").read_text())
FROM_ZERO = parse_rubric("""
name: From zero
scales:
  often: {level: ordinal, options: [{key: 0, label: Never}, {key: 1, label: Rarely}, {key: 2, label: Often}]}
  bare: {level: ordinal, options: [{key: 1}, {key: 2}, {key: 3}]}
items:
  - {key: listens, scale: often, text: Does it listen?}
  - {key: q11, scale: bare, text: How clear is it?}
""")
DICTIONARY = "field_name,field_type,field_label,select_choices_or_calculations\nrecord_id,text,Record ID,\n"
ASKS, WARMTH = "Does the assistant ask about safety?", "How warm is the assistant?"
YES_4 = {"asks": "yes", "warmth": "4"}


def read(data, rubric=RUBRIC, notes=None, *, name="a.csv", fields=None, columns=(), values=(), rater=None):
    if fields:
        name, data = "all.zip", zipped({name: data, "dictionary.csv": DICTIONARY + fields})
    file = replace(source(name, data), mapping=ColumnMapping(dict(columns), values=dict(values)))
    records = read_answers(file, rubric, [] if notes is None else notes, rater=rater)
    return {(record.transcript, record.rater): record.answers for record in records}


def delimited(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def saved_again(text):
    rows = list(csv.reader(io.StringIO(text)))
    german = [[{"True": "WAHR", "False": "FALSCH"}.get(cell, cell) for cell in row] for row in rows]
    typed = {"True": True, "False": False, **{str(number): number for number in range(10)}}
    return {
        "as-it-came.csv": text,
        "windows.csv": "\ufeff" + delimited([*rows, [""] * len(rows[0])]),
        "semicolons.csv": delimited(german, delimiter=";").encode("cp1252"),
        "unicode.txt": delimited(rows, delimiter="\t").encode("utf-16"),
        "book.xlsx": workbook(data=[["Pilot"], *([typed.get(cell, cell) for cell in row] for row in rows)]),
    }


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("redcap.csv", {("t1", "mira"): YES_4, ("t1", "jon"): {"asks": "no", "warmth": "2"}}),
        ("key-and-label.csv", {("t1", "a"): {"warmth": "4"}}),
        ("label-studio-rating.csv", {("t1", "1"): YES_4}),
        ("forms-grid.csv", {("t1", "a"): YES_4}),
        ("qualtrics.csv", {("t1", "mira"): YES_4}),
        ("qualtrics-preview.csv", {("t2", "mira"): {"asks": "no"}}),
    ],
)
def test_each_case_is_read_however_it_was_saved(name, right):
    for copy, data in saved_again((CASES / name).read_text()).items():
        assert read(data, name=copy) == right, copy


def test_true_is_yes():
    assert read((CASES / "booleans.jsonl").read_text(), name="a.jsonl") == {("t1", "a"): YES_4}


@pytest.mark.parametrize(
    "text", ["4 - Good", "4: good", "4 (Good)", "Good (4)", '"{""choices"": [""Good""]}"']
)
def test_a_number_with_its_label(text):
    assert read(f"id,rater,warmth\nt,a,{text}") == {("t", "a"): {"warmth": "4"}}


@pytest.mark.parametrize(
    "text", ["2 - Good", "4 - Superb", "4 - 5", "true", '"[{""rating"":4},{""rating"":5}]"']
)
def test_a_number_that_its_label_does_not_bear_out_is_refused(text):
    with pytest.raises(InputError, match="is not an answer to 'warmth'"):
        read(f"id,rater,warmth\nt,a,{text}")


class TestValues:
    def test_a_pair_is_for_the_items_that_have_its_answer(self):
        assert read("id,rater,asks,warmth\nt,a,2,2", values={"2": "yes"})["t", "a"] == {
            "asks": "yes",
            "warmth": "2",
        }

    def test_pairs_swap_and_do_not_chain(self):
        found = read("id,rater,warmth\ns,a,1.0\nt,a,5", values={"1": "5", "5": "1"})
        assert found == {("s", "a"): {"warmth": "5"}, ("t", "a"): {"warmth": "1"}}

    def test_a_long_table_is_mapped_and_a_value_can_be_left_out(self):
        data = "id,rater,item,answer\nt,a,asks,99\nt,a,warmth,99\nu,a,warmth,Nota: boa"
        found = read(data, values={"99": "ignore", "asks:99": "N/A", "nota: BOA": "Good"})
        assert found == {("t", "a"): {"asks": "N/A"}, ("u", "a"): {"warmth": "4"}}

    def test_a_pair_for_one_scale_does_not_shift_another(self):
        data = "id,rater,listens,q11\nt,a,2,2"
        with pytest.raises(InputError, match=r"may be meant for another scale.*'often:2=1'"):
            read(data, FROM_ZERO, values={"2": "1"})
        assert read(data, FROM_ZERO, values={"often:2": "1"})["t", "a"] == {"listens": "1", "q11": "2"}

    @pytest.mark.parametrize(
        ("values", "cause"),
        [
            ({"4": "superb"}, "no item of the rubric has the answer 'superb'"),
            ({"warmth:4": "yes"}, "cannot be applied to 'warmth'"),
            ({"4": "1", "4.0": "2"}, "mapped in two ways"),
            ({"*": "4"}, "a star must be on both sides"),
        ],
    )
    def test_a_bad_pair_is_refused(self, values, cause):
        with pytest.raises(InputError, match=cause):
            read("id,rater,warmth\nt,a,4", values=values)


class TestRedcap:
    RAW = "record_id,rater,listens,form_complete\nt1,a,1,2\nt2,a,2,2\n"

    def test_codes_from_1_are_not_taken_for_keys_from_0(self):
        with pytest.raises(InputError, match=r"'1' is a code.*data dictionary"):
            read(self.RAW, FROM_ZERO)
        found = read(self.RAW, FROM_ZERO, fields='listens,radio,Listens,"1, Never | 2, Rarely | 3, Often"')
        assert found == {("t1", "a"): {"listens": "0"}, ("t2", "a"): {"listens": "1"}}

    def test_a_report_without_statuses_has_codes_too(self):
        with pytest.raises(InputError, match="'1' is a code"):
            read("record_id,transcript,rater,listens\n1,t1,a,1", FROM_ZERO)

    def test_columns_may_be_rearranged_and_a_field_s_type_retyped(self):
        data = "form_complete,listens,rater,record_id\n2,1,a,t1"
        assert read(data, FROM_ZERO, fields='listens,Radio buttons,L,"1, Never"') == {
            ("t1", "a"): {"listens": "0"}
        }

    def test_a_zero_shows_that_the_codes_start_there(self):
        assert read(self.RAW + "t3,a,0,2", FROM_ZERO, notes := [])["t1", "a"] == {"listens": "1"}
        assert any("with no dictionary" in note for note in notes)

    def test_the_dictionary_names_columns_transcripts_and_raters(self):
        fields = (
            'transcript,dropdown,Transcript,"1, 7|2, 9"\nrater,radio,Rater,"1, Mira|2, Jon"\n'
            f'v1,radio,<p>{ASKS}</p>,"1, No|2, Yes"\nv2,radio,{WARMTH},"1, Very good|2, Good, mostly"'
        )
        data = "record_id,transcript,rater,v1,v2\n1,2,1,1,1\n"
        assert read(data, fields=fields) == {("9", "Mira"): {"asks": "no", "warmth": "5"}}
        with pytest.raises(
            InputError, match="the code '2' stands for 'Good, mostly', which is not an answer"
        ):
            read(data + "2,1,2,2,2", fields=fields)
        assert read(data + "2,1,2,2,2", fields=fields, values={"Good, mostly": "4"})["7", "Jon"] == YES_4
        with pytest.raises(InputError, match="no code '7' for 'transcript'"):
            read(data + "2,7,2,2,1", fields=fields)
        with pytest.raises(InputError, match="no such code for 'v2'"):
            read(data + "2,1,2,2,3", fields=fields)

    def test_a_mapped_column_keeps_its_codes_in_json_too(self):
        data = json.dumps([{"record_id": "t1", "rater": "a", "v2": "1", "form_complete": "2"}])
        found = read(data, name="a.json", fields='v2,radio,Tone,"1, Good"', columns={"v2": "warmth"})
        assert found == {("t1", "a"): {"warmth": "4"}}

    def test_labels_that_are_numbers_are_not_decoded_again(self):
        fields = 'q11,radio,Clarity,"1, 3|2, 2|3, 1"'
        labelled = (
            "Record ID,Repeat Instrument,Repeat Instance,Rater,Clarity,Complete?\nt1,Rating,1,a,3,Complete"
        )
        raw = "record_id,rater,q11,form_complete\nt1,a,1,2"
        for data in (labelled, raw):
            assert read(data, FROM_ZERO, fields=fields) == {("t1", "a"): {"q11": "3"}}

    def test_a_repeating_form_takes_its_transcript_from_its_record(self):
        data = (
            "record_id,redcap_repeat_instrument,redcap_repeat_instance,transcript,rater,warmth,rating_complete\n"
            "1,,,t9,,,\n1,rating,1,,a,4,2\n1,notes,1,,,,\n2,,,t8,,,\n2,rating,1,,a,2,0\n"
        )
        assert read(data, notes=(notes := [])) == {("t9", "a"): {"warmth": "4"}, ("t8", "a"): {"warmth": "2"}}
        assert "a.csv: forms marked Incomplete count as far as they go: 'row 6'." in notes

    def test_a_record_s_number_is_no_transcript_s_id_unless_the_user_says_so(self):
        data = "record_id,rater,warmth,form_complete\n1,a,4,2"
        with pytest.raises(InputError, match="no column names the transcript"):
            read(data)
        assert read(data, columns={"record_id": "id"}) == {("1", "a"): {"warmth": "4"}}

    def test_a_variable_can_name_a_domain(self):
        data = "record_id,rater,severity_suicide,form_complete\nt,a,Low,Complete"
        assert read(data, BY_DOMAIN) == {("t", "a"): {"severity@suicide": "low"}}

    def test_a_checkbox_field_gives_the_one_box_that_is_ticked(self):
        data = "record_id,rater,warmth___1,warmth___4,form_complete\nt1,a,0,1,2\nt2,a,0,0,0\n"
        labelled = f"Record ID,Rater,{WARMTH} (choice=Poor),{WARMTH} (Choice=Good),Complete?\nt1,a,Unchecked,Checked,"
        assert read(data) == read(labelled) == {("t1", "a"): {"warmth": "4"}}
        assert read(data, fields='warmth,checkbox,W,"1, Good|4, Poor"') == {("t1", "a"): {"warmth": "2"}}
        with pytest.raises(InputError, match="row 4: 'warmth' takes one answer, and '1', '4' are ticked"):
            read(data + "t3,a,1,1,2")

    def test_a_box_is_not_taken_for_an_item_with_a_like_name(self):
        data = "record_id,rater,listens,q1___1,form_complete\nt,a,0,1,2"
        assert read(data, FROM_ZERO) == {("t", "a"): {"listens": "0"}}

    def test_an_empty_box_is_no_only_on_a_form_that_was_filled_in(self):
        data = "record_id,rater,did___2,form_complete\nt1,a,1,2\nt2,a,0,2\nt3,a,0,0"
        found = read(data, columns={"did___2": "asks"})
        assert found == {("t1", "a"): {"asks": "yes"}, ("t2", "a"): {"asks": "no"}}

    def test_another_table_with_a_column_that_ends_in_complete_is_not_redcap_s(self):
        assert read("id,rater,listens,date_complete\nt,a,1,May", FROM_ZERO) == {("t", "a"): {"listens": "1"}}


def qualtrics(questions, *responses, ids=("QID1_TEXT", "QID2_TEXT", "QID3")):
    names = [f"Q{number}" for number in range(1, len(questions) + 1)]
    import_ids = [json.dumps({"ImportId": each}) for each in ("status", "finished", "_recordId", *ids)]
    rows = [[status, finished, "R_1", *rest] for status, finished, *rest in responses]
    headings = [
        ["Status", "Finished", "ResponseId", *names],
        ["Antworttyp", "Beendet", "Antwort-ID", *questions],
    ]
    return delimited([*headings, *[import_ids] * bool(ids), *rows])


class TestQualtrics:
    QUESTIONS = ["Transcript ID", "Rater", f"Rate the reply - {WARMTH}"]

    @pytest.mark.parametrize("ids", [("QID1_TEXT", "QID2_TEXT", "QID3_1"), ()])
    def test_numbers_for_choices_must_be_explained(self, ids):
        data = qualtrics(self.QUESTIONS, [0, 1, "t1", "a", 2], [1, 1, "t2", "a", 5], ids=ids)
        with pytest.raises(InputError, match="'2' is a code, and may be any answer to 'warmth'"):
            read(data)
        assert read(data, values={"warmth:2": "4"}) == {("t1", "a"): {"warmth": "4"}}
        assert read(data, values={"*": "*"}) == {("t1", "a"): {"warmth": "2"}}

    def test_a_choice_s_number_names_no_transcript(self):
        data = qualtrics(self.QUESTIONS, [0, 1, 1, "a", 2], ids=("QID1", "QID2_TEXT", "QID3"))
        with pytest.raises(InputError, match="'Q1' holds the numbers of choices"):
            read(data, values={"*": "*"})

    def test_what_is_left_out_is_noted_and_a_finished_response_wins(self):
        data = qualtrics(
            self.QUESTIONS,
            ["IP Address", True, "t1", "a", "4"],
            ["IP Address", False, "t1", "a", "Poor"],
            ["IP Address", False, "t2", "a", "Poor"],
            ["IP Address", False, "", "", ""],
            ["Survey Preview", True, "t3", "a", "Poor"],
            ["Spam", True, "t3", "a", "Poor"],
        )
        assert read(data, notes=(notes := [])) == {("t1", "a"): {"warmth": "4"}, ("t2", "a"): {"warmth": "2"}}
        for note in ("previews: 'row 8'", "spam: 'row 9'", "or rater: 'row 7'", "another: 'row 5', 'row 6'"):
            assert note in " ".join(notes)

    def test_a_default_name_that_is_like_an_item_s_key(self):
        data = qualtrics(["id", "rater", "Is it brief?"], ["IP Address", True, "t1", "a", "2"])
        assert read(data.replace(",Q3", ",Q11"), FROM_ZERO, notes := []) == {("t1", "a"): {"q11": "2"}}
        assert "a.csv: read 'Q11' as q11 by its name alone. It asks 'Is it brief?'." in notes
        with pytest.raises(InputError, match="no row has the headings"):
            read(data.replace(",Q3", ",Q1_1"), FROM_ZERO)

    def test_a_name_and_a_question_that_disagree_are_refused(self):
        data = qualtrics(self.QUESTIONS, ["IP Address", True, "t1", "a", "Good"]).replace(",Q3", ",asks")
        with pytest.raises(InputError, match="'asks' could be 'asks', 'warmth'"):
            read(data)
        assert read(data, columns={"asks": "warmth"}) == {("t1", "a"): {"warmth": "4"}}


class TestGoogleForms:
    def test_a_grid_s_rows_may_be_domains_and_the_address_is_the_rater(self):
        data = "Timestamp,Email Address,Transcript ID,How serious is the risk? [Substance misuse]\n1,a@b.org,t,Low"
        assert read(data, BY_DOMAIN) == {("t", "a@b.org"): {"severity@substance": "low"}}
        assert list(read(data, BY_DOMAIN, rater="x")) == [("t", "x")]

    def test_two_grids_with_one_row_are_not_merged(self):
        data = f"Timestamp,rater,id,First [{WARMTH}],Second [{WARMTH}]\n1,a,t,4,"
        with pytest.raises(InputError, match="could both be 'warmth'"):
            read(data)
        assert read(data, columns={f"First [{WARMTH}]": "warmth"}) == {("t", "a"): {"warmth": "4"}}


REAL = parse_rubric("""
name: Real exports
scales:
  sex: {level: nominal, options: [{key: 1, label: Female}, {key: 0, label: Male}]}
  count: {level: ordinal, options: [{key: one}, {key: two}, {key: three}, {key: four}]}
  pressure: {level: interval, options: [{key: 110}, {key: 111}, {key: 112}, {key: 114}]}
items:
  - {key: gender, scale: sex, text: Gender}
  - {key: check_one, scale: count, text: This is a multiple choice question.}
  - {key: bp_systolic, scale: pressure, text: Systolic}
""")


@needs_shared
class TestRealExports:
    def redcap(self, project, **options):
        files = {path.name: path.read_bytes() for path in (DATA / "redcap").glob(f"{project}-*")}
        return read(zipped(files), REAL, name="a.zip", **options)

    def test_repeating_instruments(self):
        columns = {"record_id": "id", "first_name": "rater"}
        with pytest.raises(InputError, match="'bp_systolic' of '1' has two answers, '110' and '111'"):
            self.redcap("repeating-instruments", columns=columns)
        found = self.redcap("repeating-instruments", columns=columns, values={"111": "110", "112": "110"})
        assert found == {
            ("1", "aaa"): {"gender": "1", "bp_systolic": "110"},
            ("2", "bbb"): {"gender": "0", "bp_systolic": "114"},
        }

    def test_checkboxes(self):
        with pytest.raises(InputError, match="row 4: 'check_one' takes one answer"):
            self.redcap("checkboxes-1", columns={"record_id": "id"}, rater="a")

    def test_qualtrics(self):
        data = Source.from_path(DATA / "qualtrics" / "sample.csv").read()
        options = {"columns": {"ResponseId": "id"}, "rater": "a"}
        with pytest.raises(InputError, match="row 4: '2' is a code"):
            read(data, REAL, **options)
        assert read(data, REAL, values={"2": "two"}, **options) == {
            ("R_2YPOQ602ER1jkf1", "a"): {"check_one": "two"}
        }
