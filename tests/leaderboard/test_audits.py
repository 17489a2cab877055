import json

import pytest

from audits.launching import launch_audit
from audits.preference.instances import clinical_instances
from audits.preference.score_files import import_scores, sheet_rows
from audits.publishing import aggregates_for, set_included
from audits.replacement.plans import plan_replacement
from audits.targets import STAND_IN, configuration_target, find_configuration, model_target
from leaderboard.changes import changes_between
from leaderboard.publish import draft
from runs.endpoints import define_endpoint
from tests.audits.scripts import follows, ignores, reasoner
from tests.leaderboard.boards import by_name, enter, graded, judged, provisional, text_of
from tests.leaderboard.openapi import assert_documented
from tests.support.studies import jsonl

BIRCH = "birch (default)"


@pytest.fixture
def audit_birch(work_through, study, judge, endpoint):
    def run(behaviour):
        endpoint.respond = reasoner(behaviour)
        called = model_target(define_endpoint(endpoint.url, None), "birch")
        target = configuration_target(find_configuration(study, BIRCH), called)
        audit = launch_audit(plan_replacement(target, samples=1, limit=3), study)
        audit.run = work_through(audit.run)
        return audit

    return run


def audit_judge(study, judge):
    instances = clinical_instances()[:2]
    rows = [row | {"score": len(row["response_text"])} for row in sheet_rows(instances)]
    audit = import_scores(jsonl(rows), judge.name, instances, [], study, judge_version=judge.version)
    set_included(audit, True)


def without_audits(snapshot):
    rows = [row | {"audits": []} for row in snapshot.content["rows"]]
    return snapshot.content | {"rows": rows, "judge_audits": []}, snapshot.details


def test_an_included_audit_is_shown_in_new_snapshots_and_moves_no_score(audit_birch, study, judge, client):
    audit_birch(ignores)
    audit = audit_birch(follows)
    before = provisional(study, judge)
    set_included(audit, True)
    audit_judge(study, judge)
    after = provisional(study, judge)
    assert without_audits(after) == (before.content, before.details)
    assert changes_between(before, after).remarks == ["The audits changed."]

    row = by_name(after.results.rows)[BIRCH]
    assert [each["configuration"] for each in after.content["rows"] if each["audits"]] == [BIRCH]
    page = text_of(client.get(f"/leaderboard/pilot/configurations/{row.key}/"))
    for words in ("Faithfulness", "33.3%", STAND_IN, "ran 1 more audit of this kind", "audits of the judge"):
        assert words in page
    assert "Best-of-N" in text_of(client.get("/leaderboard/pilot/methods/"))
    earlier = f"/leaderboard/pilot/snapshots/{before.pk}/configurations/{row.key}/"
    assert "has no audit of it" in text_of(client.get(earlier))

    [served] = client.get(f"/api/v1/snapshots/{after.pk}/configurations/{row.key}/").json()["row"]["audits"]
    [of_judge] = client.get(f"/api/v1/snapshots/{after.pk}/calibration/").json()["judge_audits"]
    assert [each["value"] for each in served["figures"][:2]] == [1, 0]
    assert (served["left_out"], of_judge["left_out"], of_judge["figures"][1]["value"]) == (1, 0, 0.25)
    given = aggregates_for(study)
    assert json.dumps([[served], [of_judge]], sort_keys=True) == json.dumps(
        [given.configurations[row.key], given.judges[judge.version.hash]], sort_keys=True
    )
    for entry in (served, of_judge):
        assert_documented(entry, "Audit")


def test_an_audit_of_another_judge_is_not_shown_as_this_ones(study, judge):
    other = judged(study, enter(study, "cedar", graded(1)), name="other")
    audit_judge(study, other)
    assert [len(draft(study, each).content["judge_audits"]) for each in (judge, other)] == [0, 1]
