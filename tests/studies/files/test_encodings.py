import pytest

from studies.advice import worded_for
from studies.errors import InputError
from studies.files import limits
from studies.files.text import read_text, with_encoding
from studies.files.transcripts import read_transcripts
from studies.forms import ENCODINGS
from tests.studies.files.samples import source, transcript_case, zipped
from tests.support.rating import counted
from tests.support.studies import add_transcripts

FINNISH = [
    "Minulla on ollut tosi raskas viikko töissä enkä jaksa enää.",
    "En tiedä mitä tehdä. Äiti ei ymmärrä minua.",
    "Lääkäri määräsi lääkkeitä, mutta ne eivät auta.",
    "Kiitos että kerroit. Kuinka kauan tätä on jatkunut?",
]


def table(*texts):
    return "id,role,content\n" + "".join(f'c1,user,"{text}"\nc1,assistant,OK\n' for text in texts)


def said(name, data, encoding="", notes=None):
    [record] = read_transcripts(with_encoding([source(name, data)], encoding), [] if notes is None else notes)
    return [turn["content"] for turn in record.messages[::2]]


@pytest.mark.parametrize(
    "texts",
    [
        FINNISH * 40,
        ["Hyvää päivää. En ole nukkunut öisin, ja pää on kipeä."],
        ["Ich fühle mich müde, und die Größe der Angst wächst."],
        ["Não consigo dormir à noite, a situação é difícil. Você está aí?"],
    ],
)
def test_ordinary_windows_1252_is_read_with_a_note(texts):
    assert said("a.csv", table(*texts).encode("cp1252"), notes=(notes := [])) == texts
    assert "Windows-1252" in notes[0] and "--encoding" in worded_for("command", notes[0])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("眠れません。死にたいです", "cp932"),
        ("잠이 안 와요", "euc-kr"),
        ("Δεν μπορώ να κοιμηθώ", "windows-1253"),
    ],
)
def test_another_encoding_is_refused_until_it_is_named(text, encoding, monkeypatch):
    data = table(text).encode(encoding)
    with pytest.raises(InputError, match=r"a\.csv: this is not text in UTF-8"):
        said("a.csv", data)
    assert said("a.zip", zipped({"a.csv": data}), encoding) == [text]
    monkeypatch.setattr(limits, "MAX_ANY_ENCODING_BYTES", 10)
    assert said("a.csv", data, encoding) == [text]


@pytest.mark.parametrize("text", ["ã我", "我é", "B我ã"])
def test_short_utf_8_is_not_taken_for_windows_1252(text):
    assert read_text(source("a.csv", f"id,role,content\nc,user,{text}".encode())).endswith(text)


@pytest.mark.parametrize("name", ["klingon", "hex", "a\0"])
def test_a_name_that_is_no_text_encoding_is_refused(name):
    with pytest.raises(InputError, match="is unknown"):
        with_encoding([], name)


def test_the_wrong_name_is_refused_and_every_choice_on_a_page_works():
    with pytest.raises(InputError, match="not text in utf-8"):
        said("a.csv", table("é").encode("cp1252"), "utf-8")
    assert all(said("a.csv", table("x").encode(name or "ascii"), name) == ["x"] for name in ENCODINGS)


def test_the_flag_is_not_advised_where_there_is_none():
    with pytest.raises(InputError) as refusal:
        read_text(source("rubric.yaml", b"\x81\x8d"))
    assert worded_for("command", refusal.value).endswith("Save it as UTF-8.")


@pytest.mark.on_one_database
@pytest.mark.parametrize(("encoding", "text"), [("gbk", "我睡不着，想死。"), ("cp1251", "Я не могу спать.")])
def test_transcripts_by_command(command, study, encoding, text):
    file = transcript_case(f"{encoding}.csv")
    assert "--encoding" in command("import", "transcripts", "pilot", file, status=2).err
    command("import", "transcripts", "pilot", file, "--encoding", encoding)
    assert study.transcripts.get().messages[0]["content"] == text


@pytest.mark.on_one_database
def test_ratings_and_vignettes_by_command(command, study, tmp_path):
    add_transcripts(study, 1)
    (file := tmp_path / "a.csv").write_text("id,rater,validates\nt0,Мирослава,yes", "cp1251")
    command("import", "ratings", "pilot", file, "--encoding", "cp1251")
    assert counted(study) == [("Мирослава", {"validates": "yes"})]
    file.write_text("id,risks,story\nv,{},Я не могу спать.", "cp1251")
    command("vignettes", "import", "pilot", file, "--encoding", "cp1251")
    assert study.vignettes.get(key="v").variables["story"] == "Я не могу спать."
