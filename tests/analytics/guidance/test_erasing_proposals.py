import json

import pytest
from django.apps import apps

from analytics.guidance import proposals
from analytics.guidance.stages import advance
from calibrant.privacy.anonymising import anonymise
from calibrant.privacy.erasure import erase_transcripts
from runs.control import pause_run
from runs.models import Call
from studies.accounts.models import User
from studies.errors import InputError
from tests.analytics.guidance.scripted import MEND


def tables_holding(words):
    return {
        model.__name__
        for model in apps.get_models()
        if words in json.dumps(list(model.objects.values()), default=str)
    }


def erase_a_transcript(proposal):
    erase_transcripts(proposal.study, [proposal.read.first().key])


def erase_the_author(proposal):
    anonymise(User.objects.get(username="dr-lindqvist"))


@pytest.mark.parametrize("erase", [erase_a_transcript, erase_the_author])
def test_erasing_reaches_the_calls_the_candidates_and_the_run_under_way(judge, tune, finish, erase):
    proposal = tune(judge, send_notes=True, budget=0.04)
    run = proposal.run
    assert tables_holding("however kind") == {"Call", "Candidate", "JudgeVersion"}
    proposals.resume(proposal, budget=1)
    with pytest.raises(InputError, match="making calls"):
        erase(proposal)
    pause_run(run)
    erase(proposal)
    assert tables_holding("however kind") == set()
    run.refresh_from_db()
    assert (finish(proposal).stage, run.state) == ("stopped", "cancelled")
    with pytest.raises(InputError, match="can be edited"):
        proposals.try_guidance(proposal, [MEND])


def test_an_accepted_version_stays_and_its_proposers_replies_go(judge, tune):
    proposal = tune(judge, send_notes=True)
    version = proposals.accept(proposal).version
    replies = Call.objects.filter(item__run__kind="guidance").exclude(content="")
    anonymise(User.objects.get(username="dr-okafor"))
    assert replies.exists(), "none of this rater's words were sent"
    erase_the_author(proposal)
    assert not replies.exists()
    version.refresh_from_db()
    assert version.spec["guidance"] == MEND


def test_notes_that_were_waiting_to_be_sent_never_are(judge, models, work_through, finish):
    proposal = proposals.start_tuning(judge, send_notes=True)
    work_through(proposal.run)
    advance(proposal)
    pause_run(proposal.run)
    erase_the_author(proposal)
    assert (finish(proposal).stage, models.read) == ("stopped", [])
