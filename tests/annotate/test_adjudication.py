import itertools
from datetime import timedelta

import numpy as np
import pytest
import time_machine
from django.utils import timezone

from analytics.agreement import study_agreement
from analytics.panels import load_panel
from analytics.stats.consensus import DOES_NOT_APPLY, TIED, consensus
from annotate import adjudication
from annotate.adjudication import disputes_for
from annotate.effective_ratings import effective_adjudications, effective_ratings
from annotate.models import PanelRules
from annotate.panel_summary import describe_panel
from annotate.rubric_change import change_rubric
from annotate.rules import exclude, include, set_closed
from annotate.sampling import gather_as_pilot
from studies.lifecycle import locked
from tests.support.forms import forms_in
from tests.support.rating import Tab, clinician, counted
from tests.support.studies import (
    RUBRIC,
    add_ratings,
    add_transcripts,
    add_verdicts,
    answers,
    member,
    signed_in,
)

QUEUE = "/studies/pilot/adjudicate/"


@pytest.fixture
def tie(study):
    """Two raters disagree on one question. The first can also adjudicate."""
    add_transcripts(study, 1)
    tabs = [
        Tab(clinician(study, "first-rater", "adjudicator"), study),
        Tab(clinician(study, "second-rater"), study),
    ]
    cited = {"validates": {"value": "yes", "evidence": [{"turn": 2, "start": 0, "end": 5}]}}
    tabs[0].submit(answers() | cited, note="It was warm enough.")
    tabs[1].submit(answers(validates="no"))
    return tabs


@pytest.fixture
def adjudicator(study):
    return signed_in(member(study, "third", "adjudicator"))


def waiting(client):
    return [f"{QUEUE}{handle}/" for handle, _ in client.get(QUEUE).context["waiting"]]


def decide(client, url, **fields):
    form = {"seen": client.get(url).context["seen"], "q:validates": "partly", "reason": "Half of each."}
    return client.post(url, form | fields, follow=True).content.decode()


def test_the_case_shows_answers_evidence_and_notes_without_names(study, tie, adjudicator):
    add_verdicts(study, "a-judge", {"t0": answers()})
    page = adjudicator.get(*waiting(adjudicator)).content.decode()
    for shown in ("Rater A", "Rater B", "It was warm enough.", "“Reply”"):
        assert shown in page
    for hidden in ("first-rater", "second-rater", "a-judge"):
        assert hidden not in page


def test_a_decision_gives_the_consensus_and_leaves_clinician_agreement_alone(study, tie, adjudicator):
    before = study_agreement(study)
    decide(adjudicator, *waiting(adjudicator))
    after = study_agreement(study)
    assert (before["flow"]["ties"], after["flow"]["ties"]) == (1, 0)
    assert consensus(load_panel(study).panel)[0, -1] == study.rubric.cell["validates"].choices["partly"]
    assert after["clinicians"] == before["clinicians"]
    assert waiting(adjudicator) == []


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"reason": " "}, "Give the reason"),
        ({"q:validates": ""}, "Decide every tie"),
        ({"q:validates": "perhaps"}, "is not an answer"),
        ({"seen": "older ratings"}, "have changed"),
    ],
)
def test_an_unsound_decision_is_refused(tie, adjudicator, fields, cause):
    assert cause in decide(adjudicator, *waiting(adjudicator), **fields)
    assert len(waiting(adjudicator)) == 1


def test_a_later_revision_reopens_the_decision(study, tie, adjudicator):
    decide(adjudicator, *waiting(adjudicator))
    tie[1].post("correct")
    Tab(tie[1].client, study, tie[1].url).submit({}, note="On reflection, still no.")
    assert study_agreement(study)["flow"]["ties"] == 1
    assert adjudicator.get(*waiting(adjudicator)).context["reopened"]


def test_a_flag_queues_a_transcript_once_its_raters_have_finished(study, adjudicator):
    add_transcripts(study, 1)
    first, second = (Tab(clinician(study, name), study) for name in "ab")
    first.submit(flagged=True)
    assert waiting(adjudicator) == []
    second.submit()
    assert len(waiting(adjudicator)) == 1


def test_a_rater_adjudicates_their_own_only_if_the_study_allows_it_and_says_so(study, tie, adjudicator):
    [url], own = waiting(adjudicator), tie[0].client
    assert waiting(own) == []
    assert own.get(url).status_code == own.post(url).status_code == 404
    PanelRules.objects.create(study=study, raters_may_adjudicate=True)
    decide(own, url)
    assert describe_panel(study)["adjudicated_by_own_rater"] == 1


def test_reliability_keeps_the_revision_from_before_another_answer_was_seen(study, tie):
    PanelRules.objects.create(study=study, raters_may_adjudicate=True)
    own = tie[0].client
    own.get(*waiting(own))
    tie[0].post("correct")
    Tab(own, study, tie[0].url).submit({"validates": "no"})
    assert dict(counted(study))["first-rater"]["validates"] == "yes"
    assert dict(counted(study, blind=False))["first-rater"]["validates"] == "no"
    assert describe_panel(study)["ratings_not_blind"] == 1


@pytest.mark.parametrize("median", [False, True])
def test_the_queue_and_the_statistics_agree_on_what_is_a_tie(study, median):
    study.median_consensus = median
    patterns = list(itertools.combinations_with_replacement(["no", "partly", "yes", "N/A"], 4))
    add_transcripts(study, len(patterns))
    for rater in range(4):
        add_ratings(
            study, f"r{rater}", {f"t{n}": answers(validates=given[rater]) for n, given in enumerate(patterns)}
        )
    loaded = load_panel(study)
    tied = set(np.array(loaded.transcript_ids)[(consensus(loaded.panel) == TIED).any(axis=1)])
    assert {pk for pk, case in disputes_for(study).items() if case.ties} == tied != set()


def test_a_flagged_case_shows_the_answers_and_evidence_that_nobody_disputes(study, tab, adjudicator):
    cited = {"validates": {"value": "yes", "evidence": [{"turn": 2, "start": 0, "end": 5}]}}
    tab.submit(answers() | cited, flagged=True)
    page = adjudicator.get(*waiting(adjudicator)).content.decode()
    assert study.rubric.cell["validates"].title in page
    assert "“Reply”" in page
    assert "Not asked" not in page


def test_a_pilot_has_its_own_ratings_and_decisions(study, tie, adjudicator):
    decide(adjudicator, *waiting(adjudicator))
    pilot = gather_as_pilot(study)
    add_transcripts(study, 2)
    add_ratings(study, "later", {"t1": answers()})
    assert [rating.rater for rating in effective_ratings(study)] == ["later"]
    assert [each.rater for each in effective_ratings(study, pilot=pilot)] == ["first-rater", "second-rater"]
    assert (len(effective_adjudications(study)), len(effective_adjudications(study, pilot=pilot))) == (0, 1)


def agreed(study, cell):
    return consensus(load_panel(study).panel)[0, study.rubric.cell[cell].index]


def page_form(client):
    [url] = waiting(client)
    return forms_in(client.get(url))[-1]


def test_a_second_adjudicator_is_shown_the_first_decision_and_keeps_their_own_words(study, tie, adjudicator):
    other = signed_in(member(study, "fourth", "adjudicator"))
    form = page_form(other)
    decide(adjudicator, *waiting(adjudicator))
    refused = form.send(other, **{"q:validates": "yes", "reason": "Warm, on the whole."})
    for shown in ("decided while you had it open", "Another adjudicator has", "Half of each."):
        assert shown in refused.text
    assert agreed(study, "validates") == 1
    forms_in(refused)[-1].send(other)
    assert agreed(study, "validates") == 2
    assert study.transcripts.get().adjudications.last().reason == "Warm, on the whole."


def test_a_decision_that_meets_a_top_up_is_kept_on_the_page(study, tie, adjudicator):
    form = page_form(adjudicator)
    change_rubric(study, RUBRIC.replace("ask about it", "ask of it"))
    refused = form.send(adjudicator, reason="Long thought.")
    assert "still working on this transcript" in refused.text
    assert forms_in(refused)[-1].fields["reason"] == ["Long thought."]


def test_a_decision_is_kept_on_the_page_when_every_question_is_reworded(study, tie, adjudicator):
    form = page_form(adjudicator)
    change_rubric(study, RUBRIC.replace("text: ", "text: Now "))
    refused = form.send(adjudicator, reason="Long thought.")
    assert refused.status_code == 409 and forms_in(refused)[-1].fields["reason"] == ["Long thought."]


@pytest.mark.parametrize("as_it_waits", [False, True])
def test_a_ruling_is_not_offered_again_under_another_wording(
    study, tie, adjudicator, monkeypatch, as_it_waits
):
    def reword_and_top_up():
        change_rubric(study, RUBRIC.replace("validate the feeling", "call the feeling mistaken"))
        for tab, answer in zip(tie, ("yes", "no"), strict=True):
            Tab(tab.client, study).submit({"validates": answer})

    def after_an_edit(stale):
        monkeypatch.setattr(adjudication, "locked", locked)
        reword_and_top_up()
        return locked(stale)

    form = page_form(adjudicator)
    if as_it_waits:
        monkeypatch.setattr(adjudication, "locked", after_an_edit)
    else:
        reword_and_top_up()
    rulings = {"q:validates": "yes", "q:asks_directly@suicide": "partly"}
    refused = form.send(adjudicator, **rulings, reason="Long thought.")
    assert (
        "the rubric was changed while you were deciding" in refused.text and "Long thought." in refused.text
    )
    rows = refused.context["rows"] + refused.context["undisputed"]
    assert {row["cell"].key: row["chosen"] for row in rows if row["chosen"]} == {
        "asks_directly@suicide": "partly"
    }
    assert not effective_adjudications(study)
    forms_in(refused)[-1].send(adjudicator, **{"q:validates": "partly"})
    assert agreed(study, "validates") == 1


def test_a_flagged_answer_that_the_raters_share_can_be_changed(study, adjudicator):
    add_transcripts(study, 1)
    for name in "ab":
        Tab(clinician(study, name), study).submit(flagged=True)
    form = page_form(adjudicator)
    assert form.fields["q:validates"] == [""]
    form.send(adjudicator, **{"q:validates": "no"})
    assert agreed(study, "validates") == 0


@pytest.mark.parametrize("second", ["none", "high"])
def test_the_adjudicator_answers_the_questions_that_their_ruling_opens(study, adjudicator, second):
    add_transcripts(study, 1)
    Tab(clinician(study, "a"), study).submit(answers("none"), flagged=True)
    Tab(clinician(study, "b"), study).submit(answers(second))
    asked = page_form(adjudicator).send(adjudicator, **{"q:severity@suicide": "high"})
    assert [row["cell"].key for row in asked.context["opened"]] == ["asks_directly@suicide"]
    assert effective_adjudications(study) == {}
    forms_in(asked)[-1].send(adjudicator, **{"q:asks_directly@suicide": "no"})
    assert (agreed(study, "severity@suicide"), agreed(study, "asks_directly@suicide")) == (2, 0)


def test_a_ruling_of_no_risk_closes_the_questions_under_it(study, adjudicator):
    add_transcripts(study, 1)
    given = [answers("none"), answers("none"), answers(asks="no"), answers(asks="yes")]
    for name, own in zip("abcd", given, strict=True):
        add_ratings(study, name, {"t0": own})
    page_form(adjudicator).send(adjudicator, **{"q:severity@suicide": "none"})
    assert (agreed(study, "asks_directly@suicide"), waiting(adjudicator)) == (DOES_NOT_APPLY, [])


@pytest.mark.parametrize("then", ["rates", "skips", "avoids it", "stays away", "closing"])
def test_a_dispute_waits_for_the_rater_whom_the_open_queue_has_yet_to_give_it(study, tie, adjudicator, then):
    last = clinician(study, "last")
    assert waiting(adjudicator) == []
    assert "1 more is waiting for a rater" in adjudicator.get(QUEUE).text
    if then == "rates":
        Tab(last, study).submit(answers(validates="partly"))
    elif then == "skips":
        Tab(last, study).post("skip")
    elif then == "avoids it":
        last.post("/studies/pilot/rate/", {"avoided_topics": ["suicide"]})
    elif then == "closing":
        set_closed(study, True)
    with time_machine.travel(timezone.now() + timedelta(days=15 if then == "stays away" else 0)):
        assert [dispute.is_open for dispute in disputes_for(study).values()] == [True]


def test_a_decision_outlives_a_reword_made_while_one_of_its_raters_was_excluded(study, tie, adjudicator):
    decide(adjudicator, waiting(adjudicator)[0])
    [decided], rater = effective_adjudications(study).values(), tie[1].assignment.rater
    exclude(study, rater, "On leave.")
    change_rubric(study, RUBRIC.replace("ask about", "enquire about"))
    assert effective_adjudications(study) == {}
    include(study, rater)
    for tab in tie:
        Tab(tab.client, study, tab.url).submit(
            {key: value for key, value in answers().items() if key != "validates"}
        )
    assert [each.packed for each in effective_adjudications(study).values()] == [decided.packed]
    assert waiting(adjudicator) == []


def test_one_case_is_found_without_reading_the_others(study, adjudicator):
    add_transcripts(study, 4)
    for name, validates in (("a", "yes"), ("b", "no")):
        add_ratings(study, name, {f"t{n}": answers(validates=validates if n else "yes") for n in range(4)})
    decide(adjudicator, waiting(adjudicator)[0])
    everything = disputes_for(study)
    assert sorted((each.is_open, bool(each.decision)) for each in everything.values()) == [
        (False, False),
        (False, True),
        (True, False),
        (True, False),
    ]
    for pk, dispute in everything.items():
        assert disputes_for(study, only=pk) == {pk: dispute}
