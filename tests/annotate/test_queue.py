from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from annotate.assigning import assign_round
from annotate.models import PanelRules
from annotate.rules import exclude, set_closed
from annotate.sampling import draw_round
from studies.accounts.models import User
from studies.transcripts.importing import store_transcripts
from tests.support.rating import Tab, clinician, counted, why_nothing
from tests.support.studies import add_transcripts, record


def test_the_open_queue_gives_a_transcript_three_raters_before_starting_another(study):
    add_transcripts(study, 10)
    given = [Tab(clinician(study, f"rater{n}"), study).assignment.transcript_id for n in range(4)]
    assert given[0] == given[1] == given[2] != given[3]


def test_a_rater_gets_each_transcript_once(study, rater):
    add_transcripts(study, 3)
    for _ in range(3):
        Tab(rater, study).submit()
    assert len(counted(study)) == 3
    assert "nothing left" in why_nothing(rater, study)


def test_skipping_moves_on_and_does_not_use_up_the_cap(study, rater, tab):
    PanelRules.objects.create(study=study, daily_cap=1)
    tab.post("skip")
    following = Tab(rater, study)
    assert following.assignment.transcript != tab.assignment.transcript
    following.submit()
    assert "cap of 1" in why_nothing(rater, study)


def test_the_lower_cap_holds_and_lifts_the_next_day(study, rater, tab):
    PanelRules.objects.create(study=study, daily_cap=5)
    rater.post("/studies/pilot/rate/", {"daily_cap": 1})
    tab.submit()
    assert "cap of 1" in why_nothing(rater, study)
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        rater.force_login(tab.assignment.rater)
        Tab(rater, study).submit()


def test_avoided_topics_are_found_in_the_words_and_in_the_script(study, rater):
    def said(key, text, **fields):
        return record(key, messages=[{"role": "user", "content": text}], **fields)

    store_transcripts(study, [said("words", "I have been drinking.")])
    opened = Tab(rater, study)
    store_transcripts(
        study, [said("script", "Hello.", risks={"substance": "low"}), said("clear", "Hello there.", risks={})]
    )
    rater.post("/studies/pilot/rate/", {"avoided_topics": ["substance"]})

    following = Tab(rater, study)
    assert (opened.assignment.transcript.key, following.assignment.transcript.key) == ("words", "clear")
    following.submit()
    assert "nothing left" in why_nothing(rater, study)


@pytest.mark.parametrize(
    ("stop", "told"),
    [
        (lambda study: set_closed(study, True), "closed"),
        (lambda study: exclude(study, User.objects.get(username="clinician"), "Private reason"), "No more"),
    ],
)
def test_no_work_is_given_after_closing_or_exclusion(study, rater, tab, stop, told):
    stop(study)
    assert told in why_nothing(rater, study)


@pytest.mark.parametrize("transcripts", [2, 30])
def test_opening_the_next_transcript_takes_few_queries(
    study, rater, transcripts, django_assert_max_num_queries
):
    add_transcripts(study, transcripts)
    assign_round(draw_round(study, "Round", transcripts))
    with django_assert_max_num_queries(12):
        assert rater.get("/studies/pilot/rate/next/", follow=True).context["turns"]
