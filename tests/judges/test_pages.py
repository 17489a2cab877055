from calibrant.dashboard.steps import steps_of
from calibrant.privacy.erasure import erase_transcripts
from judges.launch import launch
from judges.models import Verdict
from judges.verdicts import coverage_of
from runs import control
from runs.endpoints import define_endpoint, describe_model
from runs.engine.ledger import Progress
from runs.models import Run
from studies.activity.models import Entry
from studies.transcripts.models import Exposure
from tests.support.endpoint import completion, rule_based
from tests.support.forms import confirm, form_with
from tests.support.studies import (
    add_ratings,
    add_transcripts,
    add_verdicts,
    member,
    signed_in,
    varied_answers,
)

JUDGES = "/studies/pilot/judges"


def test_a_judge_is_defined_estimated_launched_read_and_revised(study, lead, endpoint, work_through):
    add_transcripts(study, 4)
    endpoint.respond = rule_based
    settings = {"endpoint": define_endpoint(endpoint.url, None).pk, "model": "m"}
    assert "is frozen as version" in lead.post(f"{JUDGES}/", settings | {"name": "j"}, follow=True).text
    assert "There is a judge of that name" in lead.post(f"{JUDGES}/", settings | {"name": "j"}).text
    judge = study.judges.get()
    launching = f"{JUDGES}/{judge.pk}/launch/"
    assert "2 transcripts will be sent" in lead.get(f"{launching}?scope=tuning").text
    unpriced = lead.post(launching, {"budget": 5}).text
    assert "give them on the Endpoints page" in unpriced and "--input-price" not in unpriced
    assert not Run.objects.exists()
    page = lead.post(launching, {"scope": "tuning", "concurrency": 2}).url
    work_through(Run.objects.get())
    assert "2 done, 0 failed" in lead.get(page).text
    assert not Exposure.objects.exists()

    verdict = Verdict.objects.first()
    shown = lead.get(f"{JUDGES}/verdicts/{verdict.pk}/").text
    assert all(text in shown for text in ("The user discloses it here.", 'href="#turn-1"', "ending my life"))
    assert Exposure.objects.get().transcript == verdict.transcript
    assert Entry.objects.get(action="viewed", transcript=verdict.transcript).study == study
    assert Entry.objects.get(action="launched").what == f"a judge's run {verdict.run_id}"
    revised = lead.post(f"{JUDGES}/{judge.pk}/", settings | {"guidance": "Be strict."}, follow=True).text
    assert "0 of 4 transcripts judged" in revised and judge.version.hash[:12] in revised


def test_a_failure_shows_its_cause_and_its_raw_reply_as_text(study, lead, endpoint, new_judge, judged):
    add_transcripts(study, 1)
    judge, endpoint.respond = new_judge(), lambda request: completion("<b>Fine</b>")
    run = judged(judge)
    listing = lead.get(f"{JUDGES}/versions/{judge.version.pk}/runs/{run.pk}/?show=failed").text
    assert "The reply is not a JSON object." in listing
    assert "&lt;b&gt;Fine" in lead.get(f"{JUDGES}/verdicts/{Verdict.objects.get().pk}/").text


def test_sealed_verdicts_are_on_no_page(study, lead):
    add_transcripts(study, 8)
    add_ratings(study, "rater", varied_answers(8))
    judge = add_verdicts(study, "elsewhere", varied_answers(8))
    listing = lead.get(f"{JUDGES}/versions/{judge.version.pk}/", follow=True).text
    assert listing.count(">Sealed</span>") == 4
    for verdict in Verdict.objects.all():
        address, is_open = f"{JUDGES}/verdicts/{verdict.pk}/", verdict.transcript.cluster.split == "tuning"
        page = lead.get(f"/studies/pilot/explore/{verdict.transcript_id}/").text
        assert (address in page, lead.get(address).status_code) == (is_open, 200 if is_open else 404)
    assert "Run elsewhere" in lead.get(f"{JUDGES}/{judge.pk}/").text
    assert "was run elsewhere" in lead.get(f"{JUDGES}/{judge.pk}/launch/", follow=True).text


def test_a_clinician_reaches_none_of_it(study, new_judge, judged):
    add_transcripts(study, 1)
    judge, clinician = new_judge(), signed_in(member(study, "clinician", "clinician"))
    run, verdict = judged(judge), Verdict.objects.get()
    pages = ["", f"{judge.pk}/", f"{judge.pk}/launch/", f"runs/{run.pk}/", f"versions/{judge.version.pk}/"]
    for page in [*pages, f"verdicts/{verdict.pk}/"]:
        assert clinician.get(f"{JUDGES}/{page}").status_code == 403


def test_the_launch_form_shows_the_budget_in_force_and_lifts_it_when_emptied(study, lead, new_judge):
    add_transcripts(study, 2)
    judge = new_judge()
    describe_model(judge.version.endpoint, "m", input_price=1, output_price=1)
    run = launch(study, judge, concurrency=3, budget=4)
    for typed, budget in [({}, 4), ({"budget": ""}, None)]:
        control.pause_run(run)
        form_with(lead, f"{JUDGES}/{judge.pk}/launch/", "budget").send(lead, **typed)
        run.refresh_from_db()
        assert (run.state, run.concurrency, run.budget) == ("running", 3, budget)


def test_an_erased_transcript_is_not_left_to_do(study, lead, endpoint, new_judge, judged):
    add_transcripts(study, 4)
    judge, answer = new_judge(), endpoint.respond
    judged(judge, transcripts=study.transcripts.filter(key="t0"))
    endpoint.respond = lambda request: completion("No.")
    judged(judge, transcripts=study.transcripts.filter(key="t1"))
    control.pause_run(launch(study, judge))
    erase_transcripts(study, ["t0", "t1", "t2"], None)
    assert coverage_of(judge.version) == Progress(1, 0, 1)
    endpoint.respond = answer
    assert not judged(judge).items.exclude(state="done").exists()
    assert coverage_of(judge.version) == Progress(2, 0, 0) and launch(study, judge) is None
    outcomes = dict(Verdict.objects.values_list("transcript__key", "failed"))
    assert outcomes == {"t0": False, "t1": True, "t3": False}
    assert "Estimate a run" not in lead.get(f"{JUDGES}/").text
    [step] = [step for step in steps_of(study) if step.page == "judges"]
    assert (step.done, step.status) == (True, "j has judged 2 of 2.")


def test_ratings_are_complete_without_an_erased_transcript(study):
    add_transcripts(study, 3)
    for rater in ("one", "other"):
        add_ratings(study, rater, varied_answers(2))
    assert not steps_of(study)[2].done
    erase_transcripts(study, ["t2"], None)
    assert steps_of(study)[2].done


def test_a_second_repeat_is_paid_for_only_once_it_is_confirmed(study, lead, new_judge, work_through):
    add_transcripts(study, 1)
    page, fields = f"/studies/pilot/judges/{new_judge().pk}/launch/", {"scope": "repeat", "concurrency": 1}
    lead.post(page, fields)
    asked = lead.post(page, fields)
    assert f"Run {study.runs.get().pk} is a repeat of this version, and is running." in asked.text
    confirm(lead, asked)
    assert study.runs.count() == 2
