import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from analytics import periodic
from analytics.models import AnchorSet, DriftCheck
from annotate.rules import rules_of, set_closed
from audits.awareness.scanning import companion_of, scan
from calibrant.lifecycle.archiving import archive_study, unarchive_study
from calibrant.lifecycle.deleting import delete_study
from judges.launch import launch
from judges.versions import define_judge
from leaderboard.publish import publish
from leaderboard.tokens import issue_token
from runs.batches.models import Batch
from runs.control import cancel_run, resume_run
from runs.endpoints import define_endpoint
from runs.models import Run
from studies.activity.models import Entry
from studies.errors import InputError
from studies.lifecycle import create_study
from studies.models import Study
from studies.rubrics.models import RubricVersion
from tests.support.rating import Tab, clinician, counted
from tests.support.studies import (
    RUBRIC,
    add_ratings,
    add_transcripts,
    answers,
    member,
    signed_in,
    varied_answers,
)

SETTINGS = "/studies/pilot/settings/"


@pytest.fixture
def judge(study):
    add_transcripts(study, 4)
    return define_judge(study, "j", define_endpoint("http://127.0.0.1:1/v1", None), "m")


def agreed(client, **fields):
    return client.post(SETTINGS, dict(client.post(SETTINGS, fields).context["fields"]), follow=True)


def test_an_archived_study_keeps_drafts_spends_nothing_and_comes_back(study, judge, lead, command):
    tab, run = Tab(clinician(study), study), launch(study, judge)
    AnchorSet.objects.create(version=judge.version, transcript_ids=[], every_days=1)
    assert "This study is archived." in agreed(lead, action="archive").text
    assert [entry["study"] for entry in lead.get("/").context["archived"]] == [study]

    reply = tab.save(answers(), submit=True)
    assert "saved as a draft" in reply["refusal"] and counted(study) == []
    periodic.run_due()
    assert Run.objects.get().state == Run.State.PAUSED and not DriftCheck.objects.exists()
    with pytest.raises(InputError, match="is archived"):
        resume_run(run)
    refused = lead.post("/studies/pilot/panel/rounds/", {"name": "Typed with care"})
    assert refused.status_code == 409 and "Typed with care" in refused.text
    assert "study unarchive pilot" in command("study", "unseal", "pilot", status=2).err
    assert command("export", "transcripts", "pilot", "--format", "jsonl").out.count("\n") == 4
    command("erase", "transcripts", "pilot", study.transcripts.filter(assignments=None)[0].key, "--yes")

    command("study", "unarchive", "pilot")
    tab.submit({})
    assert counted(study) == [("clinician", answers())] and Run.objects.get().state == Run.State.PAUSED


def test_the_api_of_an_archived_study_checks_releases_and_starts_nothing(study, client):
    _, secret = issue_token(study, member(study, "ci", "admin"), "simulate", "CI")
    archive_study(study)
    sent = {"data": {}, "content_type": "application/json", "headers": {"Authorization": f"Bearer {secret}"}}
    starting, checking = (
        client.post(reverse(name, args=["pilot"]), **sent).text
        for name in ("api-simulations", "api-release-check")
    )
    assert "is archived" in starting and "baseline" in checking


def test_rating_that_was_closed_stays_closed(study):
    set_closed(study, True)
    archive_study(study)
    unarchive_study(study)
    assert rules_of(study).closed_at and not Study.objects.get().archived_at


def test_a_published_study_cannot_be_deleted_and_stays_public_when_archived(study, command, client):
    add_transcripts(study, 4)
    add_ratings(study, "a", varied_answers(4))
    publish(study, None, "Early.")
    assert "Archive the study instead" in command("study", "delete", "pilot", "--yes", status=2).err
    before = client.get("/leaderboard/pilot/").text
    command("study", "archive", "pilot")
    assert client.get("/leaderboard/pilot/").text == before


def test_deleting_waits_for_calls_and_batches_and_takes_the_awareness_scan(study, judge):
    run = scan(study, judge.version.endpoint, "m").run
    with pytest.raises(InputError, match="is making calls"):
        delete_study(study)
    cancel_run(run)
    queue = run.batch_queues.create(endpoint=judge.version.endpoint, model="m", dialect={})
    queue.batches.create(dialect={}, size=1, state=Batch.State.COLLECTED, asked_at=timezone.now())
    with pytest.raises(InputError, match="at the provider"):
        delete_study(study)
    queue.batches.update(state=Batch.State.CLOSED)
    with pytest.raises(InputError, match="is deleted with it"):
        delete_study(companion_of(study))
    delete_study(study)
    connection.check_constraints()
    assert not (Study.objects.exists() or Run.objects.exists() or RubricVersion.objects.exists())


def test_deleting_asks_before_losing_a_draft_and_keeps_the_log(study, lead, command):
    add_transcripts(study, 1)
    Tab(clinician(study), study).save({"validates": "yes"})
    assert "began in the browser: 1. Add --yes" in command("study", "delete", "pilot", status=2).err
    assert "Nothing was deleted" in lead.post(SETTINGS, {"action": "delete", "name": "Pilot"}).text
    before = list(study.activity.values_list("pk", "at", "actor", "what"))

    assert "is deleted" in agreed(lead, action="delete", name="pilot").text
    connection.check_constraints()
    kept = Entry.objects.filter(former_study="pilot").order_by("pk")
    assert set(before) < set(kept.values_list("pk", "at", "actor", "what"))
    assert (kept.last().actor.username, kept.last().what) == ("lead", "the study, by deleting it")
    again = create_study("pilot", RUBRIC)
    assert not again.activity.exists()
    assert "(deleted)" in signed_in(member(again, "operator", is_superuser=True)).get("/log/").text
    assert command("study", "delete", "pilot", "--json").json == {"study": "pilot", "deleted": True}
