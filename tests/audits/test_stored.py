"""The audits in the database that version 1 made."""

import json
import lzma
import sqlite3
from contextlib import closing

import pytest

from audits.awareness.stored import AwarenessSpec
from audits.gap.stored import GapSpec, read_gap_outcome, read_gap_task
from audits.launching import Plan, launch_audit
from audits.models import Audit, Case
from audits.preference.plans import plan_preference
from audits.preference.stored import PromptScores, PromptTask, read_preference_spec
from audits.replacement.stored import Sample, read_replacement_spec, read_replacement_task
from audits.results import result_of
from audits.stored import AuditParams
from judges.models import JudgeVersion
from studies.errors import InputError
from studies.transcripts.models import Configuration
from tests.stored import DATABASE
from tests.support.endpoint import schema_filler

READERS = {
    "preference": (read_preference_spec, PromptTask.model_validate, PromptScores.model_validate),
    "replacement": (read_replacement_spec, read_replacement_task, Sample.model_validate),
    "gap": (GapSpec.read, read_gap_task, read_gap_outcome),
}
JSON_COLUMNS = {"spec", "result", "materials", "params", "task"}


def as_dict(cursor, row):
    return {
        name: json.loads(value) if name in JSON_COLUMNS and value else value
        for (name, *_), value in zip(cursor.description, row, strict=True)
    }


def text(document):
    """Unlike ==, this tells 0 from 0.0."""
    return json.dumps(document, sort_keys=True)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    path = tmp_path_factory.mktemp("stored") / "database"
    path.write_bytes(lzma.decompress(DATABASE.read_bytes()))
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = as_dict
        audits = database.execute(
            "SELECT a.*, r.kind AS job, r.params FROM audits_audit a JOIN runs_run r ON r.id = a.run_id"
        ).fetchall()
        for audit in audits:
            query = "SELECT * FROM audits_case WHERE audit_id = ? ORDER BY id"
            audit["cases"] = database.execute(query, [audit["id"]]).fetchall()
    return {kind: [each for each in audits if each["kind"] == kind] for kind in [*READERS, "awareness"]}


@pytest.mark.parametrize("kind", READERS)
def test_every_key_and_value_is_read_and_would_be_written_again(stored, kind):
    read_spec, read_task, read_result = READERS[kind]
    assert stored[kind]
    for audit in stored[kind]:
        found = {
            "params": AuditParams.read(audit["params"]),
            "spec": read_spec(audit["spec"]),
            "result": result_of(Audit(kind=kind, result=audit["result"])),
        }
        for column, document in found.items():
            assert text(document.as_json()) == text(audit[column] | {"format": 1})
        for case in audit["cases"]:
            assert text(read_task(case["task"]).as_json()) == text(case["task"])
            assert text(read_result(case["result"]).as_json()) == text(case["result"])


def test_a_scans_settings_are_read(stored):
    [scan] = stored["awareness"]
    assert AwarenessSpec.read(scan["spec"]).as_json() == scan["spec"] | {"format": 1}


@pytest.mark.parametrize("kind", READERS)
def test_the_same_plan_has_the_same_hash(stored, kind):
    for audit in stored[kind]:
        # A gap's conversations get their transcripts as it runs, after the plan is hashed.
        cases = [
            Case(task=case["task"], transcript_id=None if kind == "gap" else case["transcript_id"])
            for case in audit["cases"]
        ]
        plan = Plan(
            kind,
            audit["job"],
            audit["subject"],
            READERS[kind][0](audit["spec"]),
            cases,
            dataset=audit["materials"],
            configuration=Configuration(pk=audit["configuration_id"]),
            judge_version=JudgeVersion(pk=audit["judge_version_id"]),
        )
        assert plan.hash == audit["hash"]


def test_an_audit_that_version_1_left_unfinished_is_resumed(target, endpoint, audited):
    endpoint.respond = schema_filler
    audit = launch_audit(plan_preference(target, limit=1), None)
    assert (audit.spec.pop("format"), audit.run.params.pop("format")) == (1, 1)
    audit.save()
    audit.run.save(update_fields=["params"])
    report = audited(plan_preference(target, limit=1))
    assert (report["audit"], report["best_of_n"]["n"]) == (audit.pk, 12)


def test_a_result_from_a_newer_version_is_refused(stored):
    with pytest.raises(InputError, match="newer version"):
        result_of(Audit(kind="gap", result=stored["gap"][0]["result"] | {"format": 2}))
