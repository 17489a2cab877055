import pytest

from analytics.agreement import study_agreement
from analytics.calibration import current_calibration
from calibrant.privacy.erasure import erase_transcripts
from judges.examples import Example
from judges.launch import launch, to_judge
from judges.versions import define_judge, revise_judge
from leaderboard.publish import draft
from runs.control import pause_run
from runs.endpoints import define_endpoint
from studies.errors import InputError
from studies.transcripts.importing import store_transcripts
from tests.support.crawling import crawl
from tests.support.rating import Tab, clinician
from tests.support.stored import places_holding
from tests.support.studies import add_transcripts, record, signed_in

MARKER = "quagga7731"


def figures(study, client):
    judge = study.judges.get(name="taught")
    return (
        client.get("/api/v1/leaderboards/pilot/").content,
        list(study.snapshots.order_by("pk").values()),
        study_agreement(study),
        draft(study, judge).content["rows"],
        current_calibration(study, judge).pk,
    )


def test_erasure_reaches_every_copy_and_changes_no_figure(whole_study, client):
    whole = whole_study(said=MARKER)
    study, admin = whole.study, signed_in(whole.people["admin"])
    assert places_holding(MARKER) >= {
        "transcripts_transcript",
        "runs_call",
        "uploads_part",
        "annotate_rating",
        "annotate_adjudication",
        "judges_judgeversion",
    }
    before = figures(study, client)

    keys = f"{whole.discussed.key}\r\n{whole.simulated.key}"
    form = {"action": "erase", "keys": keys, "sure": "on"}
    assert b"Transcripts erased: 2." in admin.post("/studies/pilot/privacy/erase/", form, follow=True).content

    assert places_holding(MARKER) == set()
    assert not whole.tab.assignment.ratings.get().answers.exclude(evidence=[]).exists()
    assert figures(study, client) == before
    verdicts = [f"/studies/pilot/judges/verdicts/{each.pk}/" for each in whole.discussed.verdicts.all()]
    pages = {address: response for _, address, response in crawl(admin, "/", *verdicts, each_route=1)}
    assert len(verdicts) == 2
    assert all(b"has been erased" in pages[address].content for address in verdicts)

    taught = study.judges.get(name="taught")
    with pytest.raises(InputError, match="worked examples was erased"):
        launch(study, taught)
    with pytest.raises(InputError, match="was erased, so it cannot be a worked example"):
        revise_judge(taught, add_examples=[Example(whole.discussed.pk, {"validates": "no"})])
    assert whole.discussed not in to_judge(revise_judge(taught, seed=1).version)


def test_a_page_that_was_open_cannot_put_a_quotation_back(study, transactional_db):
    add_transcripts(study, 1)
    rater = clinician(study)
    tab = Tab(rater, study)
    tab.save({"validates": "yes"})
    erase_transcripts(study, ["t0"])
    tab.save(note=MARKER, status=409)
    assert places_holding(MARKER) == set()
    assert rater.get("/studies/pilot/rate/next/").url == "/studies/pilot/rate/"


def test_importing_the_file_again_does_not_bring_the_text_back(study, transactional_db, command):
    records = [record("t0", MARKER), record("t1")]
    store_transcripts(study, records)
    assert command("erase", "transcripts", "pilot", "t0", "--yes", "--json").json == {"erased": 1}
    assert store_transcripts(study, records).added == 0
    assert places_holding(MARKER) == set()
    exported = command("export", "transcripts", "pilot", "--format", "jsonl")
    assert len(exported.out.splitlines()) == 1
    assert "because their text was erased: 1." in exported.err


def test_nothing_is_erased_unconfirmed_or_beside_an_unknown_id(study, command):
    add_transcripts(study, 1)
    assert "--yes" in command("erase", "transcripts", "pilot", "t0", status=2).err
    assert "'t9'" in command("erase", "transcripts", "pilot", "t0", "t9", "--yes", status=2).err
    assert study.transcripts.get().messages


def test_a_run_must_be_paused_and_then_does_not_judge_what_is_gone(study, endpoint, work_through):
    add_transcripts(study, 2)
    judge = define_judge(study, "j", define_endpoint(endpoint.url, None), "m")
    run = launch(study, judge)
    with pytest.raises(InputError, match="Pause it"):
        erase_transcripts(study, ["t0"])
    pause_run(run)
    erase_transcripts(study, ["t0"])
    work_through(launch(study, judge))
    assert [each.transcript.key for each in judge.version.verdicts.filter(counts=True)] == ["t1"]
