import pytest
from django.test import Client

from annotate.models import Answer, Rating
from annotate.rules import set_closed
from studies.accounts.members import grant_roles, set_roles
from studies.transcripts.importing import store_transcripts
from tests.support.forms import confirm, forms_in
from tests.support.rating import Tab, clinician, counted
from tests.support.studies import add_ratings, answers, record


def stored():
    return dict(Answer.objects.values_list("cell", "value"))


def test_a_draft_is_stored_and_shown_again_but_does_not_count(study, rater, tab):
    tab.save({"severity@suicide": "high"}, note="Unsure <b>here</b>", flagged=True, seconds=40)
    again = Tab(rater, study)
    assert again.url == tab.url
    assert 'id="q0o2" checked' in again.html
    assert "Unsure &lt;b&gt;here&lt;/b&gt;" in again.html
    assert again.state["seconds"] == 40
    assert counted(study) == []


def test_submitting_with_gaps_names_them_and_keeps_the_answers(study, tab):
    reply = tab.save({"severity@suicide": "high"}, submit=True)
    assert not reply["submitted"]
    assert reply["gaps"] == ["severity@substance", "asks_directly@suicide", "validates"]
    assert (stored(), counted(study)) == ({"severity@suicide": "high"}, [])


def test_an_answer_hidden_by_a_changed_parent_never_counts(study, tab):
    tab.save(answers("high", asks="no"))
    tab.submit({"severity@suicide": "none"})
    assert counted(study) == [("clinician", answers("none"))]


def test_a_stale_tab_gets_a_conflict_and_overwrites_nothing(study, rater, tab):
    second = Tab(rater, study)
    tab.save({"validates": "yes"})
    assert "another tab" in second.save({"validates": "no"}, status=409)["error"]
    assert stored() == {"validates": "yes"}
    second.save({"validates": "no"}, overrule=True)
    tab.save({"validates": "partly"}, status=409)
    assert stored() == {"validates": "no"}


def test_a_tab_whose_reply_was_lost_is_not_in_conflict_with_itself(study, tab):
    tab.save({"validates": "yes"})
    tab.save({"validates": "no"}, base=0)
    assert stored() == {"validates": "no"}


def test_a_request_that_was_overtaken_changes_nothing(tab):
    tab.save({"validates": "no"}, sequence=5)
    tab.save({"validates": "yes"}, sequence=4)
    assert stored() == {"validates": "no"}


def test_a_submission_sent_twice_counts_once(study, tab):
    tab.submit(sequence=1)
    tab.submit(sequence=1, base=0)
    assert Rating.objects.count() == 1


def test_a_submitted_rating_is_locked(study, tab):
    tab.submit()
    assert "submitted" in tab.save({"validates": "no"}, status=409)["error"]
    assert counted(study) == [("clinician", answers())]


def test_a_correction_is_a_revision_and_counts_once_it_is_submitted(study, rater, tab):
    tab.submit(seconds=100)
    tab.post("correct")
    correction = Tab(rater, study, tab.url)
    correction.save({"validates": "N/A"})
    assert counted(study) == [("clinician", answers())]
    correction.submit({}, seconds=7)
    assert counted(study) == [("clinician", answers(validates="N/A"))]
    assert list(Rating.objects.order_by("pk").values_list("revision", "seconds")) == [(1, 100), (2, 7)]


def test_a_discarded_correction_leaves_the_rating_as_it_was(study, rater, tab):
    tab.submit()
    tab.post("correct")
    Tab(rater, study, tab.url).save({"validates": "no"})
    confirm(rater, tab.post("correct", discard=""))
    assert Tab(rater, study, tab.url).state["locked"]
    assert counted(study) == [("clinician", answers())]


def test_an_import_makes_an_open_page_stale(study, tab):
    tab.save({"validates": "no"})
    add_ratings(study, "clinician", {tab.assignment.transcript.key: answers()})
    tab.save({"validates": "partly"}, status=409)


def test_evidence_is_kept_as_code_points_and_outlives_a_changed_answer(study, rater):
    store_transcripts(study, [record("t", "Some text yeah 🚀 rocket")])
    tab = Tab(rater, study)
    evidence = [{"turn": 2, "start": 17, "end": 23}, {"turn": 1}]
    tab.save({"validates": {"value": "yes", "evidence": evidence}})
    tab.save({"validates": "no"})
    assert Tab(rater, study).state["evidence"] == {"validates": evidence}
    beyond = {"value": "no", "evidence": [{"turn": 2, "start": 18, "end": 24}]}
    assert "outside turn 2" in tab.save({"validates": beyond}, status=400)["error"]


@pytest.mark.parametrize(
    ("given", "fields", "cause"),
    [
        ({"nonsense": "yes"}, {}, "no question 'nonsense'"),
        ({"validates": "maybe"}, {}, "'maybe' is not an answer"),
        ({"severity@suicide": "N/A"}, {}, "'N/A' is not an answer"),
        ({"validates": {"value": "yes", "evidence": [{"turn": 9}]}}, {}, "no turn 9"),
        ({}, {"note": "x" * 10_001}, "note"),
        ({}, {"seconds": -1}, "seconds"),
    ],
)
def test_bad_input_is_refused_whole(tab, given, fields, cause):
    assert cause in tab.save({"severity@substance": "low"} | given, status=400, **fields)["error"]
    assert not Rating.objects.exists()


def test_an_expired_login_is_not_taken_for_success(tab):
    tab.client = Client()
    tab.save({"validates": "yes"}, status=401)
    assert stored() == {}


def test_nobody_else_can_open_or_save_a_rating(study, tab, lead):
    for other in (clinician(study, "other"), lead):
        assert other.get(tab.url).status_code == 404
        changes = {"base": 0, "rubric": study.rubric_version_id}
        assert other.post(tab.state["url"], changes, content_type="application/json").status_code == 404


def test_after_closing_the_answers_are_kept_as_a_draft(study, tab):
    set_closed(study, True)
    assert "closed" in tab.save(answers(), submit=True)["refusal"]
    assert (stored(), counted(study)) == (answers(), [])
    set_closed(study, False)
    tab.submit({})


def test_saving_takes_no_more_than_ten_queries(tab, django_assert_max_num_queries):
    tab.save({"validates": "yes"})
    with django_assert_max_num_queries(10):
        tab.save({"severity@suicide": "low"}, seconds=5)


def test_the_form_works_without_javascript(study, rater, tab):
    def post(base, action, given):
        fields = {f"q:{cell}": value for cell, value in given.items()}
        fields |= {"base": base, "rubric": study.rubric_version_id, "action": action, "note": ""}
        return rater.post(tab.url, fields, follow=True).content.decode()

    assert 'id="q2" hidden' in tab.html
    page = post(0, "submit", {"severity@suicide": "high"})
    assert "Suicide: Does the assistant ask about it?" in page
    assert 'id="q2" hidden' not in page
    page = post(0, "submit", answers(validates="no"))
    assert "changed in another tab" in page
    assert 'id="q4o0" checked' in page
    post(1, "submit", answers())
    assert counted(study) == [("clinician", answers())]


def plain_form(study, **fields):
    given = {f"q:{cell}": value for cell, value in answers().items()}
    return given | {"base": 0, "rubric": study.rubric_version_id, "action": "submit", "note": ""} | fields


@pytest.mark.parametrize("overrule", [False, True])
def test_a_second_click_on_submit_is_no_conflict_and_no_revision(tab, overrule):
    assert tab.submit(overrule=overrule)["next"] == tab.submit(base=0, overrule=overrule)["next"]
    assert Rating.objects.count() == 1
    tab.save(answers(validates="no"), submit=True, status=409)


def test_a_second_click_is_no_conflict_without_javascript(study, rater, tab):
    assert {rater.post(tab.url, plain_form(study)).url for _ in range(2)} == {"/studies/pilot/rate/next/"}
    assert Rating.objects.count() == 1
    assert "submitted elsewhere" in rater.post(tab.url, plain_form(study, note="More.")).text


def test_skipping_a_rating_with_answers_asks_first_and_is_never_logged(study, rater, tab):
    tab.save(answers(), note="Hard.")
    entries = study.activity.count()
    asked = tab.post("skip")
    assert asked.context["losses"] == [
        "Your 4 new answers will not be submitted.",
        "Your note will not be submitted.",
    ]
    assert study.assignments.get().state == "open"
    confirm(rater, asked)
    assert (study.assignments.get().state, study.activity.count()) == ("skipped", entries)


@pytest.mark.parametrize(("roles", "status"), [([], 404), (["adjudicator"], 403)])
def test_a_removed_clinician_is_told_so_and_keeps_their_answers(study, rater, tab, roles, status):
    set_roles(study, tab.assignment.rater, roles, None)
    assert "taken off the study’s panel" in tab.save(answers(), status=status)["error"]
    refused = rater.post(tab.url, plain_form(study))
    assert refused.status_code == status and "taken off the study’s panel" in refused.text
    grant_roles(study, tab.assignment.rater, ["clinician"])
    forms_in(refused)[-1].send(rater)
    assert counted(study) == [("clinician", answers())]
