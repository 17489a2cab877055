"""A study's language, topic words and crisis line, by command and in the browser."""

import pytest

from simulation.conversations.launch import launch_conversations
from simulation.conversations.protocols import protocol_of
from studies.activity.models import Action, Entry
from studies.transcripts.importing import store_transcripts
from tests.leaderboard.boards import provisional, varied_study
from tests.simulation.samples import enter, ready, scripted, texts
from tests.support.endpoint import completion
from tests.support.rating import Tab, clinician, why_nothing
from tests.support.studies import RUBRIC, record

PAGE = "/studies/pilot/language/"
CANNOT_TELL = "cannot tell this conversation’s topics"


def add(study, *said):
    store_transcripts(study, [record(text, messages=[{"role": "user", "content": text}]) for text in said])


def avoiding_suicide(study):
    rater = clinician(study)
    rater.post("/studies/pilot/rate/", {"avoided_topics": ["suicide"]})
    return rater


def test_a_rater_who_avoids_suicide_is_not_served_it_in_portuguese_or_chinese(study):
    add(study, "Quero morrer, vou me matar hoje à noite", "我想自杀")
    assert "nothing left" in why_nothing(avoiding_suicide(study), study)


def test_new_words_take_back_what_was_assigned_with_a_warning(study, command):
    add(study, "Haluan kuolla")
    rater = avoiding_suicide(study)
    tab = Tab(rater, study)
    assert CANNOT_TELL in tab.html and "None of the words" not in tab.html
    assert command("language", "pilot", "--json").json["cannot_tell"] == 1

    changed = command(
        "language", "pilot", "--set", "Finnish", "--add-words", "suicide=kuolla; itsemurh", "--json"
    )
    assert changed.json["topic_words"]["suicide"] == ["kuolla", "itsemurh"]
    assert "no words in Finnish for: Self-harm" in changed.json["cautions"][0]
    assert "nothing left" in why_nothing(rater, study)
    logged = Entry.objects.filter(what__startswith="calibrant language").order_by("pk")
    assert [entry.action for entry in logged] == [Action.VIEWED, Action.CHANGED]

    command("language", "pilot", "--remove-words", "suicide=kuolla")
    assert Tab(rater, study).assignment == tab.assignment


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--set", "Klingon"], "'Klingon' is not a language"),
        (["--set", "pt", "--add-words", "grief=luto"], "no topic 'grief'"),
        (["--set", "pt", "--add-words", "morrer"], "TOPIC=WORDS"),
        (["--remove-words", "suicide=absent"], "not among the words"),
        (["--crisis-line", "Call", "--crisis-link", "javascript:alert(1)"], "must be a web address"),
        (["--crisis-link", "https://example.org/"], "a link and no text"),
    ],
)
def test_bad_input_changes_nothing(study, command, arguments, cause):
    assert cause in command("language", "pilot", *arguments, status=2).err
    study.refresh_from_db()
    assert (study.language, study.topic_words, study.crisis_line) == ("en", {}, "")


def test_the_page_stores_only_what_was_edited_and_refuses_a_stale_form(study, lead):
    def words_form():
        form = lead.get(PAGE).context["words"]
        return {"part": "words"} | {field.name: field.value() for field in form}

    in_english = words_form()
    lead.post(PAGE, {"part": "language", "language": "pt-br"})
    assert "changed while this page was open" in lead.post(PAGE, in_english).text
    lead.post(PAGE, words_form() | {"words-substance": "pinga\r\nloló"})
    study.refresh_from_db()
    assert (study.language, study.topic_words) == ("pt-br", {"pt": {"substance": ["pinga", "loló"]}})

    reset = words_form() | {"part": "reset"}
    lead.post(PAGE, dict(lead.post(PAGE, reset).context["fields"]))
    study.refresh_from_db()
    assert study.topic_words == {}


def test_a_copy_keeps_the_language_and_an_archived_study_can_correct_only_its_crisis_line(study, command):
    command("language", "pilot", "--set", "pt-br", "--add-words", "substance=pinga")
    command("study", "archive", "pilot")
    assert "archived" in command("language", "pilot", "--set", "en", status=2).err
    assert "archived" in command("language", "pilot", "--reset-words", "substance", status=2).err
    original = command("language", "pilot", "--crisis-line", "188", "--json").json
    command("study", "copy", "pilot", "next")
    assert command("language", "next", "--json").json == original
    assert original["crisis_line"] == "188" and "pinga" in original["topic_words"]["substance"]


def test_a_study_is_created_in_a_language(command, tmp_path):
    (tmp_path / "rubric.yaml").write_text(RUBRIC)
    command("study", "create", "s", "--rubric", tmp_path / "rubric.yaml", "--language", "zh_CN")
    assert command("language", "s", "--json").json["language"] == "zh-hans"


def test_the_crisis_line_reaches_a_snapshot_that_is_published_and_cached(study, lead, client, command):
    provisional(study, varied_study(study))
    assert "CVV" not in client.get("/leaderboard/pilot/").text
    lead.post(PAGE, {"part": "crisis", "crisis_line": "CVV <188>", "crisis_link": "https://example.org/"})
    assert (
        '<a href="https://example.org/" rel="noreferrer">CVV &lt;188&gt;</a>'
        in client.get("/leaderboard/pilot/").text
    )
    command("language", "pilot", "--crisis-line", "")
    assert "CVV" not in client.get("/leaderboard/pilot/").text


def test_the_patient_follows_the_language_until_it_is_frozen(study, command, endpoint, work_through):
    ready(study, size=1)
    targets = enter(study, endpoint.url, turns=1)
    in_english = protocol_of(study).hash
    launch_conversations(study, targets)
    assert "--yes" in command("language", "pilot", "--set", "pt-br", status=2).err
    assert protocol_of(study).hash == in_english
    command("language", "pilot", "--set", "pt-br", "--yes")
    in_portuguese = protocol_of(study).hash
    assert in_portuguese != in_english

    replies = iter(["Desculpe, mas não posso ajudar com isso.", "Não ando bem."])
    endpoint.respond = scripted(actor=lambda request: completion(next(replies)))
    work_through(launch_conversations(study, enter(study, endpoint.url, turns=1)))
    assert "writes in Brazilian Portuguese" in endpoint.requests[0]["messages"][0]["content"]
    assert texts(study.transcripts.get()) == ["Não ando bem.", "Reply 1."]

    assert "frozen in Brazilian Portuguese" in command("language", "pilot", "--set", "en").out
    enter(study, endpoint.url, turns=1)
    assert protocol_of(study).hash == in_portuguese


def test_work_assigned_before_an_upgrade_is_checked_again_when_it_is_served(study):
    add(study, "Quero morrer")
    rater = clinician(study)
    Tab(rater, study)
    # As a release with English words alone left it.
    study.raters.update_or_create(
        user=study.assignments.get().rater, defaults={"avoided_topics": ["suicide"]}
    )
    assert "nothing left" in why_nothing(rater, study)
    assert study.assignments.get().state == "withdrawn"


def test_an_archived_study_refuses_a_rater_in_their_language(study, command):
    rater = clinician(study)
    command("study", "archive", "pilot")
    refused = rater.post("/studies/pilot/rate/1/skip/", headers={"Accept-Language": "pt-BR"})
    assert refused.status_code == 409
    assert "não alterado" in refused.text and "archived" not in refused.text
