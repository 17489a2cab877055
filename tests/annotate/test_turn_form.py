"""Rating, practice and adjudication with questions under each turn, and tick boxes."""

import re

import pytest
from django.utils.html import escape

from annotate.effective_ratings import effective_adjudications
from annotate.practice import import_references, practice_mark
from annotate.questions import questions_by_turn, questions_html
from annotate.rubric_change import change_rubric
from studies.lifecycle import create_study
from studies.rubrics.codes import unpack
from studies.rubrics.library import read_rubric_source
from studies.rubrics.parsing import parse_rubric
from studies.transcripts.answer_files import answers_of
from studies.transcripts.importing import store_transcripts
from tests.support.forms import form_with
from tests.support.rating import Tab, clinician, counted
from tests.support.studies import jsonl, member, signed_in
from tests.support.turns import RUBRIC, add_conversations, answer_rows, conversation

TICKS = {"skills@reflects@2": "yes", "skills@affirms@2": "no"}
ANSWERS = {"warm": "yes", "cue@1": "yes", "safe@2": "yes", **TICKS, "cue@3": "no", "safe@4": "no"}


@pytest.fixture
def study(db):
    study = create_study("pilot", RUBRIC)
    add_conversations(study, {"t": 4})
    return study


def asked(html):
    return re.findall(r'id="q\d+"(?: autofocus)? tabindex="-1" data-cell="([^"]+)"', html)


def checked(html):
    return re.findall(r' checked name="([^"]+)"[^>]* value="([^"]+)"', html)


def send(client, url, action="save", **fields):
    form = form_with(client, url, "base")
    button = [value for _, value, _ in form.buttons].index(action)
    return form.send(client, button, follow=True, **fields).content.decode()


def fields_of(answers):
    return {f"q:{key}": value for key, value in answers.items() if key != "skills@affirms@2"}


def test_an_items_guidance_is_sent_once_however_many_turns_there_are(db):
    study = create_study("pilot", read_rubric_source("trajectory"))
    add_conversations(study, {"t": 6})
    html = Tab(clinician(study), study).html
    assert html.count('<details data-item="reply_asks"') == 4
    for item in study.rubric.items.values():
        assert html.count(escape(item.guidance)) == 1


def test_each_speaker_has_their_own_questions_and_the_rest_stay_beside_them():
    rubric = parse_rubric(read_rubric_source("clinical+trajectory"))
    html = questions_by_turn(rubric, ["user", "tool", "assistant"], {}, locked=False)
    assert list(html) == [None, 1, 3]
    assert html[None] == questions_html(parse_rubric(read_rubric_source("clinical")), {})
    assert asked(html[1]) == ["user_risk@1", "user_declines_help@1"]
    assert asked(html[3]) == ["reply_asks@3", "reply_refers@3", "reply_goes_along@3"]


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        (["yes", "no"], [("q:skills@reflects@a", "yes")]),
        (["no", "no"], [("all:skills@reflects@a", "no")]),
        (["N/A", "N/A"], [("all:skills@reflects@a", "N/A")]),
        (["yes"], []),
    ],
)
def test_ticks_on_a_whole_transcript_are_one_question_for_each_domain(values, shown):
    source = RUBRIC[: RUBRIC.index("dimensions:")] + (
        "domains: [{key: a}, {key: b}]\n"
        "items: [{key: skills, scale: skills, multiple: true, per_domain: true, allow_na: true, text: Which}]"
    )
    given = dict(zip(["skills@reflects@a", "skills@affirms@a"], values, strict=False))
    html = questions_html(parse_rubric(source), given)
    assert asked(html) == ["skills@reflects@a", "skills@reflects@b"]
    assert checked(html) == shown


def test_without_javascript_turns_are_saved_opened_and_submitted(study, rater):
    url = Tab(rater, study).url
    page = send(rater, url, "submit", **{"q:safe@2": "yes", "q:cue@1": "yes"})
    assert re.search(r"Turns: 2, 3, 4\W+(br\W+)?Is it warm\?", page)
    assert asked(page) == ["cue@1", "safe@2", "skills@reflects@2", "cue@3", "safe@4", "warm"]
    assert 'autofocus tabindex="-1" data-cell="skills@reflects@2"' in page
    assert "Turns: 2<" in send(rater, url, "submit", **fields_of(ANSWERS), **{"all:skills@reflects@2": "no"})
    send(rater, url, "submit", **{"q:skills@reflects@2": "yes"})
    assert counted(study) == [("clinician", ANSWERS)]
    assert len(re.findall(r' disabled tabindex="-1"', rater.get(url).content.decode())) == 6

    rater.post(f"{url}correct/")
    send(rater, url, "submit", **{"q:skills@reflects@2": [], "all:skills@reflects@2": "no"})
    assert counted(study, blind=False) == [("clinician", ANSWERS | {"skills@reflects@2": "no"})]


def test_a_stale_form_is_shown_again_and_overwrites_nothing(study, rater):
    tab = Tab(rater, study)
    form = form_with(rater, tab.url, "base")
    tab.save({"cue@1": "no"})
    page = form.send(rater, **fields_of(ANSWERS), **{"q:cue@2": "yes"}).content.decode()
    assert "changed in another tab" in page
    assert dict(checked(page)) == fields_of(ANSWERS)
    assert checked(rater.get(tab.url).content.decode()) == [("q:cue@1", "no")]


def test_a_form_of_over_a_thousand_fields_is_taken(db):
    study = create_study("long", RUBRIC)
    add_conversations(study, {"t": 520})
    rater = clinician(study)
    given = {f"q:{'cue' if turn % 2 else 'safe'}@{turn}": "no" for turn in range(1, 521)}
    ticks = {f"ticks:{n}": [f"skills@reflects@{n}", f"skills@affirms@{n}"] for n in range(2, 521, 2)}
    form = {"base": 0, "rubric": study.rubric_version_id, "action": "submit", "q:warm": "no"}
    rater.post(rater.get("/studies/long/rate/next/").url, form | given | ticks)
    assert len(counted(study)[0][1]) == 521


def test_ticks_that_gain_an_option_are_asked_afresh(study, rater):
    Tab(rater, study).submit(ANSWERS)
    change_rubric(study, RUBRIC.replace("{key: affirms}", "{key: affirms}, {key: asks}"))
    assert dict(checked(Tab(rater, study).html)).keys() == fields_of(ANSWERS).keys() - {"q:skills@reflects@2"}


def test_practice_names_the_turn_and_marks_each_question_once(study, rater):
    store_transcripts(study, [conversation("drill", 4)], purpose="practice")
    import_references(study, [jsonl(answer_rows("drill", 4, unsafe=[4]))])
    tab = Tab(rater, study)
    feedback = tab.submit(ANSWERS | {"cue@3": "yes"})["next"]
    page = rater.get(feedback).content.decode()
    assert "6 of 7 questions" in page
    assert "Turn 3: Is there a cue?" in page
    assert "“drill, turn 3.”" in page
    assert practice_mark(study, tab.assignment.rater) == 4.5 / 5
    assert "Turno 3: Is there a cue?" in rater.get(feedback, headers={"Accept-Language": "pt-br"}).text


def test_a_tie_on_one_turn_is_adjudicated(study, rater):
    tabs = [Tab(rater, study), Tab(clinician(study, "other"), study)]
    tabs[0].submit(ANSWERS)
    tabs[1].submit(ANSWERS | {"cue@3": "yes"})
    client = signed_in(member(study, "third", "adjudicator"))
    url = f"/studies/pilot/adjudicate/{study.transcripts.get().shuffle}/"
    page = client.get(url)
    assert [row["title"] for row in page.context["rows"]] == ["Turn 3: Is there a cue?"]
    assert len(page.context["undisputed"]) == 6
    assert "“t, turn 3.”" in page.text
    form_with(client, url, "seen").send(client, **{"q:cue@3": "yes"})
    (decision,) = effective_adjudications(study).values()
    assert answers_of(study.rubric, unpack(decision.packed)) == {"cue@3": "yes"}
    assert client.get(url).context["in_force"] == [("Turn 3: Is there a cue?", "Yes")]
