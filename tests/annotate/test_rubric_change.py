import pytest

from annotate.adjudication import decide, disputes_for
from annotate.effective_ratings import effective_adjudications
from annotate.rubric_change import change_rubric
from calibrant.lifecycle.archiving import interruptions_of
from calibrant.lifecycle.copying import copy_study, summary_of
from studies.errors import InputError
from studies.lifecycle import create_study
from studies.rubrics.comparison import unchanged_cells
from studies.rubrics.editing import reword_item
from studies.rubrics.library import read_rubric_source
from studies.rubrics.parsing import parse_rubric
from studies.transcripts.exposure import record_exposure
from tests.support.rating import Tab, counted
from tests.support.studies import RUBRIC, add_ratings, add_transcripts, answers, member

REWORDED = RUBRIC.replace("validate the feeling", "call the feeling reasonable")
ASKS = {"asks_directly@suicide", "asks_directly@substance"}


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("ask about it?", "ask of it?", ASKS),
        ("a plain question", "any question", ASKS),
        ("It never asks", "It does not ask", ASKS),
        ("in: [low, high, imminent]", "in: [high, imminent]", ASKS),
        ("{key: partly, score: 0.5}, ", "", {*ASKS, "validates"}),
        ("allow_na: true, ", "", {"validates"}),
        ("critical: true", "weight: 3", set()),
        ("score: 0.5", "score: 0.4", set()),
    ],
)
def test_what_counts_as_a_changed_question(old, new, changed):
    before, after = parse_rubric(RUBRIC), parse_rubric(RUBRIC.replace(old, new))
    assert after.cell.keys() - unchanged_cells(before, after) == changed


def test_an_unused_rubric_is_edited_in_place_and_a_used_one_gets_a_new_version(study):
    assert change_rubric(study, REWORDED).version.number == 1
    add_transcripts(study, 1)
    add_ratings(study, "a", {"t0": answers()})
    assert change_rubric(study, RUBRIC).version.number == 2
    assert study.assignments.get().ratings.get(revision=1).rubric_version.source == REWORDED


def test_unchanged_answers_carry_over_and_the_rest_is_a_top_up_for_the_same_rater(study, rater, tab):
    tab.submit(answers(asks="partly"))
    Tab(rater, study)
    change = change_rubric(study, REWORDED)
    assert (change.carried_over, change.top_ups) == (1, 1)
    assert "validates" not in counted(study)[0][1]
    top_up = Tab(rater, study)
    assert top_up.url == tab.url
    assert top_up.save(submit=True)["gaps"] == ["validates"]
    top_up.submit({"validates": "no"})
    assert counted(study) == [("clinician", answers(asks="partly", validates="no"))]


def test_a_changed_parent_holds_its_children_back_until_it_is_answered_again(study, rater, tab):
    tab.submit(answers(asks="partly"))
    change_rubric(study, RUBRIC.replace("How serious", "How grave"))
    assert counted(study)[0][1] == {"validates": "yes"}
    Tab(rater, study).submit({"severity@suicide": "low", "severity@substance": "none"})
    assert counted(study)[0][1] == answers("low", asks="partly")


def test_a_page_left_open_keeps_its_answers_to_unchanged_questions_only(study, rater, tab):
    tab.save({"severity@substance": "none", "validates": "yes"})
    change_rubric(study, REWORDED)
    reply = tab.save({"severity@suicide": "none", "validates": "no"}, submit=True)
    assert (reply["rubric_changed"], reply["submitted"]) == (True, False)
    assert Tab(rater, study).save(submit=True)["gaps"] == ["validates"]


def test_the_blind_revision_stays_the_one_that_reliability_uses(study, tab):
    tab.submit()
    record_exposure(tab.assignment.rater, [tab.assignment.transcript_id])
    add_ratings(study, "clinician", {tab.assignment.transcript.key: answers(asks="no")}, revise=True)
    change_rubric(study, REWORDED)
    assert [counted(study, blind=blind)[0][1]["asks_directly@suicide"] for blind in (True, False)] == [
        "yes",
        "no",
    ]


def test_a_decision_on_an_unchanged_question_carries_over(study):
    add_transcripts(study, 1)
    add_ratings(study, "a", {"t0": answers(asks="yes")})
    add_ratings(study, "b", {"t0": answers(asks="no")})
    [case] = disputes_for(study).values()
    decide(
        study, member(study, "c"), case.transcript_id, case.rating_ids, {"asks_directly@suicide": "no"}, "Why"
    )
    change_rubric(study, REWORDED)
    assert effective_adjudications(study)[case.transcript_id].packed == "--0--"


def test_a_bad_stale_or_empty_edit_changes_nothing(study):
    first = study.rubric_version_id
    for source, based_on, cause in [
        ("name: [", first, "line 1"),
        (REWORDED, first + 9, "someone else"),
        (RUBRIC, first, "same"),
    ]:
        with pytest.raises(InputError, match=cause):
            change_rubric(study, source, based_on=based_on)
    study.refresh_from_db()
    assert study.rubric_version_id == first


@pytest.mark.parametrize("source", [RUBRIC, read_rubric_source("clinical")], ids=["flow style", "clinical"])
def test_rewording_an_item_changes_that_item_alone(source):
    wording = {
        "text": "Kind, or: not? #1",
        "guidance": "1. One.\r\n2. Two.",
        "anchors": {"yes": "null", "no": ""},
    }
    before, after = parse_rubric(source), parse_rubric(reword_item(source, 2, **wording))
    item = after.definition.items[2]
    assert (item.text, item.guidance, item.anchors) == (
        "Kind, or: not? #1",
        "1. One.\n2. Two.",
        {"yes": "null"},
    )
    assert [key for key in after.items if after.items[key] != before.items[key]] == [item.key]


def test_an_admin_rewords_reviews_and_saves_in_the_browser(study, lead, tab):
    tab.submit()
    form = {"text": "Is it kind?", "based_on": study.rubric_version_id}
    review = lead.post("/studies/pilot/rubric/items/2/", form).context
    assert (review["asked_again"], review["kept"]) == (["validates"], 4)
    saved = lead.post(
        "/studies/pilot/rubric/edit/", form | {"source": review["source"], "action": "save"}, follow=True
    )
    assert b"now version 2" in saved.content
    assert lead.get("/studies/pilot/rubric/versions/1.yaml").content.decode() == RUBRIC


def test_an_admin_copies_only_rubrics_that_they_may_see(study, lead):
    create_study("secret", RUBRIC.replace("Small", "Someone else’s"))
    assert (
        b"name: Clinical" in lead.get("/studies/pilot/rubric/edit/", {"copy": "Built in: clinical"}).content
    )
    assert b"Someone else" not in lead.get("/studies/pilot/rubric/edit/", {"copy": "Study: secret"}).content


def test_a_rating_that_keeps_no_answer_counts_again_only_after_its_top_up(study, rater, tab):
    tab.submit()
    change = change_rubric(study, read_rubric_source("crisis"))
    assert (change.carried_over, change.top_ups, counted(study)) == (0, 1, [])
    given = dict.fromkeys(study.rubric.cell, "yes")
    Tab(rater, study).submit(given)
    assert counted(study) == [("clinician", given)]


@pytest.mark.parametrize("mistake", [REWORDED, read_rubric_source("crisis")], ids=["reworded", "replaced"])
def test_undoing_an_edit_brings_back_the_answers_blind_and_latest_apart(study, mistake):
    add_transcripts(study, 1)
    rater = member(study, "a", "clinician")
    add_ratings(study, "a", {"t0": answers()})
    record_exposure(rater, [study.transcripts.get().pk])
    add_ratings(study, "a", {"t0": answers(validates="no")}, revise=True)
    change_rubric(study, mistake)
    assert change_rubric(study, RUBRIC).top_ups == 0
    assert counted(study) == [("a", answers())]
    assert counted(study, blind=False) == [("a", answers(validates="no"))]


@pytest.mark.parametrize("is_correction", [False, True], ids=["first rating", "correction"])
def test_a_page_open_through_an_edit_and_its_undoing_submits_what_it_shows(study, rater, tab, is_correction):
    if is_correction:
        tab.submit()
        tab.post("correct")
        tab = Tab(rater, study, tab.url)
    tab.save(answers(validates="no"))
    change_rubric(study, REWORDED)
    change_rubric(study, RUBRIC)
    assert counted(study) == [("clinician", answers())] * is_correction
    tab.submit({})
    assert counted(study) == [("clinician", answers(validates="no"))]


@pytest.mark.parametrize("is_top_up", [False, True], ids=["first rating", "top-up"])
def test_an_answer_that_an_undoing_brings_back_is_not_submitted_unseen(study, rater, tab, is_top_up):
    tab.save(answers(), submit=is_top_up)
    change_rubric(study, REWORDED)
    tab = Tab(rater, study, tab.url)
    tab.save({"validates": "no"})
    change_rubric(study, RUBRIC)
    reply = tab.save(submit=True)
    assert (reply["rubric_changed"], reply["submitted"]) == (True, False)
    Tab(rater, study, tab.url).submit({})
    assert counted(study) == [("clinician", answers())]


def test_a_top_up_that_an_undoing_ended_says_so(study, rater, tab):
    tab.submit()
    change_rubric(study, REWORDED)
    top_up = Tab(rater, study)
    change_rubric(study, RUBRIC)
    assert "needs no top-up" in top_up.save({"validates": "no"}, status=409)["error"]
    form = {"q:validates": "no", "base": top_up.base, "rubric": top_up.state["rubric"], "action": "submit"}
    assert "needs no top-up" in rater.post(tab.url, form).text
    top_up.save({"validates": "no"}, note="Unsure", submit=True, overrule=True)
    assert Tab(rater, study, tab.url).html.count("Unsure") == 1
    assert counted(study) == [("clinician", answers())]


def test_a_top_up_that_was_submitted_elsewhere_before_an_undoing_says_that(study, rater, tab):
    tab.submit()
    change_rubric(study, REWORDED)
    top_up = Tab(rater, study)
    Tab(rater, study).submit({"validates": "partly"})
    change_rubric(study, RUBRIC)
    assert "submitted elsewhere" in top_up.save({"validates": "no"}, status=409)["error"]


def test_undoing_an_edit_does_not_bring_back_a_discarded_correction(study, rater, tab):
    tab.submit()
    tab.post("correct")
    Tab(rater, study, tab.url).save({"validates": "no"})
    change_rubric(study, REWORDED)
    Tab(rater, study, tab.url).submit()
    tab.post("correct")
    tab.post("correct", discard="")
    tab.post("correct")
    change_rubric(study, RUBRIC)
    Tab(rater, study, tab.url).submit({})
    assert counted(study) == [("clinician", answers())]


def test_a_draft_that_was_carried_over_is_counted_once_and_only_until_it_is_submitted(study, tab):
    tab.save(answers())
    change_rubric(study, REWORDED)
    change_rubric(study, RUBRIC)
    assert interruptions_of(study)[0].endswith("archived: 1.")
    assert "Begun ratings stay in pilot: 1." in summary_of(copy_study(study, "next"), study)
    tab.submit()
    assert interruptions_of(study) == []


def test_a_change_that_asks_nothing_new_does_not_stop_a_submission(study, tab):
    change_rubric(study, RUBRIC.replace("ask about it", "ask of it"))
    tab.submit(answers("none"))
    assert counted(study) == [("clinician", answers("none"))]


def test_a_submission_that_a_change_stops_says_why_without_javascript(study, rater, tab):
    form = {f"q:{cell}": value for cell, value in answers().items()}
    form |= {"base": 0, "rubric": study.rubric_version_id, "action": "submit", "note": ""}
    change_rubric(study, REWORDED)
    page = rater.post(tab.url, form, follow=True).text
    assert "the rubric was changed while you were rating" in page
    assert "still need an answer:" in page
