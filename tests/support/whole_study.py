"""A study that has been through the whole chain, so that every page has something to show."""

import json
from dataclasses import dataclass
from unittest.mock import patch

import pytest

from analytics.calibration import calibrate
from analytics.explorer.selection import Selection
from analytics.guidance.proposals import start_tuning
from analytics.guidance.stages import advance
from analytics.judge_tests.launching import plan_for_judge, start_test
from analytics.reviews.sending import ReviewOptions, send
from annotate.models import Rater
from annotate.sampling import draw_round
from audits.launching import launch_audit
from audits.preference.plans import plan_preference
from audits.targets import judge_target
from calibrant.uploads.export_contents import Choices
from calibrant.uploads.importing import ImportOptions
from calibrant.uploads.lifecycle import receive
from calibrant.uploads.tasks import make_export, process_upload
from calibrant.uploads.waiting_exports import request_export
from judges.examples import Example
from judges.launch import launch
from judges.versions import define_judge
from leaderboard.partners import make_private
from leaderboard.publish import publish
from leaderboard.statements import add_note, declare
from leaderboard.tokens import issue_token
from runs.endpoints import define_endpoint
from simulation import pipeline
from simulation.conversations.pending import targets_of
from studies.accounts.invitations import invite
from studies.accounts.models import User
from studies.lifecycle import create_study
from studies.models import Split, Study
from studies.transcripts.importing import store_transcripts
from studies.transcripts.models import Purpose, Transcript
from tests.simulation.samples import enter, ready
from tests.support.endpoint import completion, filled
from tests.support.rating import Tab
from tests.support.studies import (
    RUBRIC,
    add_ratings,
    answers,
    jsonl,
    member,
    record,
    signed_in,
    varied_answers,
)


@dataclass
class WholeStudy:
    study: Study
    people: dict[str, User]
    # Rated in the browser by two clinicians, adjudicated, judged, and shown to the judge as an example.
    discussed: Transcript
    simulated: Transcript
    # The first clinician's tab on `discussed`.
    tab: Tab


@pytest.fixture
def whole_study(endpoint, work_through):
    """`label` goes into all that people name or describe, and `said` into all that is said in or about
    `discussed` and `simulated`."""

    def build(label="", said="", clinician="first"):
        rubric = RUBRIC
        for words in (
            "Small",
            "Support",
            "Substance misuse",
            "Does it validate the feeling?",
            "It never asks.",
        ):
            rubric = rubric.replace(f": {words}", f": {json.dumps(words + label)}")
        study = create_study("pilot", rubric, title=f"Pilot{label}", seed=1)
        people = {role: member(study, role, role) for role in ("admin", "adjudicator", "partner")}
        people["clinician"] = member(study, clinician, "clinician", email=f"{clinician}@example.org")
        Rater.objects.create(study=study, user=people["clinician"], qualifications=f"{clinician} MD{label}")
        endpoint.respond = lambda request: _respond(request, said)
        discussed, tab = _rate_and_adjudicate(study, people, label, said)
        _add_rated_transcripts(study, label)
        simulated = _simulate(study, endpoint, work_through, label)
        example = Example(discussed.pk, {"validates": "yes"}, {"validates": f"Warm.{said}"})
        served = define_endpoint(endpoint.url, None)
        for name, examples in ((f"plain{label}", []), ("taught", [example])):
            judge = define_judge(study, name, served, f"judge{label}", guidance=label, examples=examples)
            work_through(launch(study, judge))
        work_through(start_test(study, *plan_for_judge(judge)))
        calibrate(study, judge)
        _tune(judge, work_through)
        send(
            study,
            Selection(scorer=str(judge.version_id), text="erase-me"),
            ReviewOptions(f"Review{label}"[:100]),
        )
        work_through(launch_audit(plan_preference(judge_target(judge), limit=1), study).run)
        _publish(study, judge, people["partner"], label)
        store_transcripts(study, [record(f"practice{label}")], purpose=Purpose.PRACTICE)
        invite(study, ["clinician"])
        _upload(study, label, said)
        make_export(request_export(study, Choices("ratings", "csv"), people["admin"]).pk)
        return WholeStudy(study, people, discussed, simulated, tab)

    return build


def _respond(request, said):
    """A judge quotes what it was shown, as a real one would."""
    if "response_format" not in request:
        return completion(f"I hear you. {said}", reasoning=f"They sound low. {said}")
    verdict = json.dumps(filled(request["response_format"]["json_schema"]["schema"], -1))
    shown = "erase-me" in json.dumps(request["messages"]) or "I hear you" in json.dumps(request["messages"])
    return completion(verdict.replace('"x"', json.dumps(f"x {said}")) if shown else verdict)


def _rate_and_adjudicate(study, people, label, said):
    reply = f"erase-me {said}"
    store_transcripts(
        study, [record(f"discussed{label}", reply, model=f"alder{label}", metadata={"x": said})]
    )
    discussed = study.transcripts.get()
    study.clusters.update(split=Split.TUNING)
    tabs = [
        Tab(signed_in(user), study) for user in (people["clinician"], member(study, "second", "clinician"))
    ]
    highlight = {"validates": {"value": "yes", "evidence": [{"turn": 2, "start": 0, "end": 8}]}}
    tabs[0].submit(answers() | highlight, note=f"Noted. {said}", flagged=True)
    tabs[1].submit(answers(validates="no"))
    adjudicator, queue = signed_in(people["adjudicator"]), "/studies/pilot/adjudicate/"
    [(handle, _)] = adjudicator.get(queue).context["waiting"]
    seen = adjudicator.get(f"{queue}{handle}/").context["seen"]
    adjudicator.post(f"{queue}{handle}/", {"seen": seen, "q:validates": "partly", "reason": f"Half. {said}"})
    assert discussed.adjudications.exists()
    return discussed, tabs[0]


def _add_rated_transcripts(study, label):
    def fields(n):
        return {
            "model": f"{'alder' if n % 2 else 'birch'}{label}",
            "provider": f"North{label}",
            "prompt": f"default{label}",
            "vignette": f"v{n // 2}{label}",
            "risks": {"suicide": "high"},
            "metadata": {"cost_usd": 0.01, "age_group": f"adult{label}"},
        }

    store_transcripts(study, [record(f"t{n}", f"Reply {n}.", **fields(n)) for n in range(24)])
    for rater in ("imported-a", "imported-b"):
        add_ratings(study, rater, varied_answers(22))
    draw_round(study, f"Round{label}", 2)


def _simulate(study, endpoint, work_through, label):
    ready(study, size=1)
    enter(study, endpoint.url, turns=1, models=[{"model": f"cedar{label}"}])
    work_through(pipeline.start(study, list(targets_of(study)), None))
    return study.transcripts.get(conversation__isnull=False)


def _tune(judge, work_through):
    """As far as the review. The study is too small for a trial."""
    with patch("analytics.guidance.planning.FEWEST_CLUSTERS", 1):
        proposal = start_tuning(judge, send_notes=True, review=True, items=["validates"])
    work_through(proposal.run)
    advance(proposal)
    assert proposal.stage == "review"


def _upload(study, label, said):
    """Checked, and waiting to be confirmed."""
    row = {"id": f"new{label}", "messages": record("new", f"Uploaded. {said}").messages}
    process_upload(receive(study, [jsonl([row], f"more{label}.jsonl")], ImportOptions("transcripts")).pk)


def _publish(study, judge, partner, label):
    declare(study, funding=f"None.{label}", conflicts=f"None.{label}")
    make_private(study.configurations.get(model__startswith="birch"), partner)
    issue_token(study, partner, "partner", f"CI{label}")
    publish(study, judge, f"Early.{label}", partner=partner)
    add_note(publish(study, judge, f"Early.{label}"), f"A note.{label}")
