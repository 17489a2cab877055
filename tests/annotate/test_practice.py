import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analytics.agreement import study_agreement
from annotate.assigning import assign_round
from annotate.models import PanelRules
from annotate.practice import import_references
from annotate.progress import panel_progress
from annotate.rubric_change import change_rubric
from annotate.sampling import draw_round
from studies.accounts.models import User
from studies.errors import InputError
from studies.transcripts.importing import store_transcripts
from tests.support.forms import confirm
from tests.support.rating import Tab, counted, why_nothing
from tests.support.studies import (
    RUBRIC,
    add_ratings,
    add_transcripts,
    answers,
    jsonl,
    member,
    record,
    signed_in,
)


@pytest.fixture
def practice(study):
    add_transcripts(study, 2)
    store_transcripts(study, [record("drill")], purpose="practice")
    import_references(study, [jsonl([{"transcript": "drill"} | answers()])])
    PanelRules.objects.create(study=study, qualifying_mark=75)


def test_practice_comes_first_gives_feedback_and_is_in_no_figure(study, rater, practice):
    tab = Tab(rater, study)
    assert tab.assignment.transcript.key == "drill"
    assert rater.get(f"{tab.url}feedback/").status_code == 404
    page = rater.get(tab.submit(answers(asks="no"))["next"]).content.decode()
    assert "3 of 4 questions" in page
    assert "It asks in plain words." in page
    assert counted(study) == []
    assert study_agreement(study)["transcripts"] == 0
    assert Tab(rater, study).assignment.transcript.purpose == "benchmark"


def test_a_rater_below_the_mark_waits_for_the_admin(study, rater, lead, practice):
    tab = Tab(rater, study)
    tab.submit(answers("none"))
    assert "50.0%, and this study asks for 75%" in why_nothing(rater, study)
    tab.post("correct")
    assert "cannot be changed" in tab.save(answers(), status=400, overrule=True)["error"]
    lead.post(
        f"/studies/pilot/panel/raters/{User.objects.get(username='clinician').pk}/", {"action": "qualify"}
    )
    Tab(rater, study).submit()


def test_the_panel_gives_each_rater_their_own_mark_in_the_same_queries(study, practice):
    def marks():
        with CaptureQueriesContext(connection) as queries:
            return {row.rater.user.username: row.practice_mark for row in panel_progress(study)}, len(queries)

    def practise(name, given):
        Tab(signed_in(member(study, name, "clinician")), study).submit(given)

    practise("ann", answers())
    _, for_one = marks()
    practise("bob", answers(asks="no"))
    practise("cy", answers("none"))
    member(study, "di", "clinician")
    assert marks() == ({"ann": 1, "bob": 0.75, "cy": 0.5, "di": None}, for_one)


def test_skipping_all_the_practice_does_not_qualify(study, rater, practice):
    Tab(rater, study).post("skip")
    assert "you have 1 left to rate" in why_nothing(rater, study)


def test_an_admin_writes_the_reference_in_the_browser(study, rater, lead):
    store_transcripts(study, [record("drill")], purpose="practice")
    assert "nothing left" in why_nothing(rater, study)
    url = lead.post(f"/studies/pilot/panel/practice/{study.transcripts.get().pk}/reference/").url
    cited = {"validates": {"value": "yes", "evidence": [{"turn": 2, "start": 0, "end": 16}]}}
    Tab(lead, study, url).submit(answers() | cited, note="The first sentence earns it.")
    page = rater.get(Tab(rater, study).submit(answers(validates="no"))["next"]).content.decode()
    assert "The first sentence earns it." in page
    assert "“That makes sense”" in page


def test_a_benchmark_transcript_cannot_have_a_reference(study):
    add_transcripts(study, 1)
    with pytest.raises(InputError, match="line 1: 't0' is not a practice transcript"):
        import_references(study, [jsonl([{"transcript": "t0"} | answers()])])


def test_the_author_of_the_reference_is_not_counted_as_a_clinician(rater, lead, practice):
    assert "1 clinician." in lead.get("/studies/pilot/").content.decode()


def test_an_admin_is_told_what_waits_on_a_change_to_the_rubric(study, rater, lead, practice):
    for name in ("clinician", "cannot-sign-in"):
        add_ratings(study, name, {"t0": answers()})
    source = RUBRIC.replace("validate the feeling", "call the feeling reasonable")
    form = {"action": "save", "source": source, "based_on": study.rubric_version_id}
    assert b"now have gaps: 1." in lead.post("/studies/pilot/rubric/edit/", form, follow=True).content
    assert b"change to the rubric: 1." in lead.get("/studies/pilot/panel/").content


@pytest.mark.parametrize("way_out", ["skip", "topic"])
def test_a_mark_on_part_of_the_practice_does_not_qualify(study, rater, practice, way_out):
    store_transcripts(study, [record("harder", "Another reply.")], purpose="practice")
    import_references(study, [jsonl([{"transcript": "harder"} | answers()])])
    Tab(rater, study).submit()
    harder = Tab(rater, study)
    if way_out == "skip":
        harder.post("skip")
    else:
        rater.post("/studies/pilot/rate/", {"avoided_topics": ["suicide"]})
    assert "you have 1 left to rate" in why_nothing(rater, study)
    assert harder.url in rater.get("/studies/pilot/rate/").text
    rater.post("/studies/pilot/rate/", {})
    Tab(rater, study, harder.url).submit()
    Tab(rater, study).submit()
    assert len(counted(study)) == 1


def test_a_rater_below_the_mark_cannot_submit_by_address(study, rater, practice):
    assign_round(draw_round(study, "Round", 1))
    tab = Tab(rater, study, f"/studies/pilot/rate/{study.rounds.get().assignments.get().pk}/")
    assert "qualifying mark" in tab.save(answers(), submit=True)["refusal"]
    assert counted(study) == []
    Tab(rater, study).submit()
    Tab(rater, study).submit({})
    assert counted(study) == [("clinician", answers())]


def test_a_rater_who_has_just_met_the_mark_can_submit_a_page_left_open(study, rater, practice):
    assign_round(draw_round(study, "Round", 1))
    tab = Tab(rater, study, f"/studies/pilot/rate/{study.rounds.get().assignments.get().pk}/")
    assert "qualifying mark" in tab.save(answers(), submit=True)["refusal"]
    Tab(rater, study).submit()
    tab.submit()
    assert counted(study) == [("clinician", answers())]


def test_the_counts_leave_out_practice_and_keep_ratings_that_await_a_top_up(study, rater, practice):
    for done in (0, 0, 1):
        tab = Tab(rater, study)
        assert rater.get(tab.url).context["counts"]["done"] == done
        tab.submit()
    change_rubric(study, RUBRIC.replace("validate the feeling", "call the feeling reasonable"))
    page = rater.get("/studies/pilot/rate/").text
    assert "2 submitted</strong>, 2 of them today" in page
    assert "1 more in practice" in page


def test_replacing_a_reference_asks_first(study, rater, lead, practice):
    drill = Tab(rater, study)
    drill.submit()
    transcript = drill.assignment.transcript
    asked = lead.post(f"/studies/pilot/panel/practice/{transcript.pk}/reference/")
    assert "answers (4)" in asked.text and "against your answers: 1." in asked.text
    assert transcript.assignments.get(is_reference=True).rater.username == "reference answers"
    confirm(lead, asked)
    assert transcript.assignments.get(is_reference=True).rater.username != "reference answers"
