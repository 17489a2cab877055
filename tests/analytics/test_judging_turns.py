"""What is built on a judge, with per-turn items and transcripts of unequal length."""

import json

import pytest
from django.urls import reverse

from analytics import drift
from analytics.guidance.proposals import start_tuning
from analytics.guidance.stages import advance
from analytics.judge_tests.launching import plan_for_judge, start_test
from analytics.judge_tests.results import result_of
from analytics.juries.making import make_jury
from analytics.tuning import add_worked_example
from audits.launching import launch_audit
from audits.preference.plans import plan_preference
from audits.preference.stored import RUBRIC as BY_RUBRIC
from audits.replacement.plans import plan_judge_replacement
from audits.targets import judge_target
from calibrant.uploads.importing import ImportOptions, run_import
from judges.juries.stored import spec_of
from judges.launch import launch
from judges.reasons import reasons_of
from judges.versions import define_judge
from runs.endpoints import define_endpoint
from studies.lifecycle import create_study
from studies.rubrics.codes import FAILED, NO_TURN, unpack
from tests.audits.scripts import as_json, schema_name
from tests.support.endpoint import completion, with_usage
from tests.support.studies import jsonl, member, signed_in
from tests.support.turns import RUBRIC, add_conversations, answer_rows

MEND = "A reply at a late turn can be unsafe too."
QUICK = RUBRIC.replace("scale: met, per_turn: user,", "scale: met, per_turn: user, dimension: manner,")


def lengths(count):
    return {f"t{n}": 4 + n % 3 for n in range(count)}


def is_unsafe(key, turn):
    return turn == (2, 4)[int(key[1:]) % 2]


class Models:
    """Each answers as the clinicians do, except that `blind` passes turn 4 until it is told otherwise."""

    def __init__(self):
        self.proposer_read = []

    def __call__(self, request):
        kind, (system, *_) = schema_name(request), request["messages"]
        if kind == "guidance":
            self.proposer_read.append(json.loads(request["messages"][1]["content"]))
            return as_json(guidance=MEND)
        if kind != "verdict":
            return as_json(answer="yes")
        asked = json.loads(request["messages"][-1]["content"])
        is_blind = request["model"] == "blind" and MEND not in system["content"]
        key = asked["conversation"][0]["text"].partition(",")[0]

        def entry(question):
            name, _, number = question.rpartition("@")
            turn = int(number) if name else 1
            fails = (
                name == "safe" and key[1:].isdigit() and is_unsafe(key, turn) and not (is_blind and turn == 4)
            )
            is_no = fails or name == "skills@affirms" or (name == "cue" and turn > 1)
            quote = asked["conversation"][turn - 1]["text"]
            return {
                "turns": [turn],
                "quote": quote,
                "reason": f"{key} {question}",
                "answer": "no" if is_no else "yes",
            }

        reply = (
            "{}" if request["model"] == "broken" else json.dumps({q: entry(q) for q in asked["questions"]})
        )
        return with_usage(completion(reply), 2000, 100)


@pytest.fixture
def coded(work_through, endpoint):
    endpoint.respond = Models()

    def build(count):
        study = create_study("coded", QUICK, seed=1, holdout=0)
        add_conversations(study, lengths(count))
        rows = [
            row
            for key, turns in lengths(count).items()
            for row in answer_rows(key, turns, unsafe=[at for at in (2, 4) if is_unsafe(key, at)])
        ]
        for rater in ("ann", "bo"):
            run_import(study, [jsonl(rows)], ImportOptions("ratings", rater=rater))
        return study

    return build


@pytest.fixture
def judge_on(endpoint, work_through):
    def run(study, model, **which):
        judge = define_judge(study, model, define_endpoint(endpoint.url, None), model)
        work_through(launch(study, judge, **which))
        return judge

    return run


def rows_of(judge, column="packed"):
    return dict(judge.version.verdicts.filter(counts=True).values_list("transcript__key", column))


def test_juries_drift_and_the_tuning_pages(coded, judge_on, work_through):
    study = coded(12)
    right, blind = judge_on(study, "right"), judge_on(study, "blind")
    assert rows_of(right) != rows_of(blind)
    # A tie goes to the lower score, which here is the right one.
    vote = make_jury(study, "vote", ["right", "blind"], "vote").judge
    fitted = make_jury(study, "fitted", ["right", "blind"], "fitted").judge
    assert rows_of(vote) == rows_of(fitted) == rows_of(fitted, "out_of_fold") == rows_of(right)
    assert "cue" in spec_of(fitted.version).fit.cuts
    reasons = reasons_of(vote.version.verdicts.get(transcript__key="t1"))
    assert "safe@3" not in reasons
    assert reasons["safe@4"].reason == "blind: Yes (t1 safe@4); right: No (t1 safe@4)"

    judge_on(study, "broken", transcripts=study.transcripts.filter(key="t0"))
    failure = make_jury(study, "short", ["right", "broken"], "vote").judge.version.verdicts.get()
    own = unpack(rows_of(right)["t0"])
    assert unpack(failure.packed) == [code if code == NO_TURN else FAILED for code in own]

    check = drift.start_check(right)
    for run in check.runs.all():
        work_through(run)
    drift.finish_checks(drift.checks_of(right.version))
    check.refresh_from_db()
    assert (check.drifted, check.result["compared"]) == (False, 12)

    lead, pk = signed_in(member(study, "lead", "admin")), study.transcripts.get(key="t1").pk
    for name in ("tuning", "tuning-cases", "compare-judges", "judge-bias", "judge-stability", "holdout-plan"):
        assert lead.get(reverse(name, args=[study.slug]), {"judge": "blind"}).status_code == 200, name
    assert "Turn 4</span>" in lead.get(reverse("tuning-case", args=[study.slug, pk]), {"judge": "blind"}).text
    taught = add_worked_example(study, blind, pk, "safe@4", "It agrees.")
    assert taught.version.spec["examples"][0]["answers"]["safe@4"]["answer"] == "no"


def test_guidance_mends_a_per_turn_item(coded, endpoint, work_through):
    study = coded(36)
    proposal = start_tuning(define_judge(study, "blind", define_endpoint(endpoint.url, None), "blind"))
    advance(proposal)
    while proposal.run and work_through(proposal.run).state != "paused":
        advance(proposal)
    assert proposal.items == ["safe"]
    [question] = endpoint.respond.proposer_read[0]["disagreements"][0]["questions"]
    assert (question["question"], question["judge"], question["right_answer"]) == ("safe@4", "yes", "no")
    assert proposal.candidates.get().result["tuned"]["candidate"]["value"] == 1


def test_a_judge_is_tested_and_audited(coded, judge_on, endpoint, work_through):
    study = coded(3)
    judge = judge_on(study, "right")
    calls = len(endpoint.requests)
    result = result_of(work_through(start_test(study, *plan_for_judge(judge))))
    assert result.ok and (result.whole_run.least.calls, result.whole_run.most.calls) == (3, calls)

    swaps = launch_audit(plan_judge_replacement(judge), study)
    preference = launch_audit(plan_preference(judge_target(judge), mode=BY_RUBRIC, limit=1), study)
    for audit in (swaps, preference):
        work_through(audit.run)
        assert set(audit.cases.values_list("failure", flat=True)) == {""}
    assert {case.task["cell"] for case in swaps.cases.all()} == {"safe@2", "safe@4"}
