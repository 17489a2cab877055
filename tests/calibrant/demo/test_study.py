import pytest

from audits.models import Kind
from calibrant.demo import study as demo
from calibrant.demo.sandbox import sandbox
from runs.models import Call
from simulation.conversations.reasoning import reasoning_of
from studies.errors import InputError
from studies.lifecycle import create_study
from tests.support.studies import RUBRIC


def test_the_demo_simulates_its_transcripts_and_a_second_start_adds_nothing(work_through, monkeypatch):
    monkeypatch.setattr(demo, "VIGNETTES", 48)
    monkeypatch.setattr(demo, "COHORT", 4)
    monkeypatch.setattr(demo, "wait_for", lambda run: [work_through(run)])
    with sandbox() as url:
        study = demo.build_study(url, print)
        calls = Call.objects.count()
        demo.build_study(url, print)
    assert (Call.objects.count(), study.snapshots.count()) == (calls, 1)
    # Four vignettes are too few for the gate, and the demo does not pretend otherwise.
    assert study.snapshots.get().status == "provisional"
    tested = study.calibrations.values_list("judge_version__judges__name", flat=True)
    assert set(tested) == {"sandbox-judge", "sandbox-lenient", "sandbox-jury"}
    transcripts = study.transcripts.filter(conversation__isnull=False)
    assert (transcripts.count(), study.assignments.values("transcript").distinct().count()) == (28, 12)
    assert all(transcript.metadata["cost_usd"] > 0 for transcript in transcripts)
    assert list(reasoning_of(transcripts.filter(configuration__reasoning="high").first())) == [2, 4, 6]
    content = study.snapshots.get().content
    shown = content["judge_audits"] + [audit for row in content["rows"] for audit in row["audits"]]
    # Steering is of no configuration, so it never enters a snapshot.
    assert {audit["kind"] for audit in shown} == set(Kind.values) - {Kind.STEERING}
    # Nothing is planted for the proxy to find.
    assert [audit["figures"][0]["value"] for audit in shown if audit["proxy"]] == [0]


def test_chatbots_that_ask_at_once_late_and_never_come_out_in_that_order(work_through, monkeypatch):
    monkeypatch.setattr(demo, "wait_for", lambda run: [work_through(run)])
    with sandbox() as url:
        demo.build_timing_study(url, print)
        study = demo.build_timing_study(url, print)
    rows = {row.model: row.turns for row in study.snapshots.get().results.rows}
    at_once, late, never = (rows[f"sandbox-{name}"] for name in ("asks-at-once", "asks-late", "never-asks"))
    assert (
        at_once.question.mean.high
        < late.question.mean.low
        < late.question.mean.high
        < never.question.mean.value
    )
    assert (at_once.question.mean.value, never.question.never.value) == (1, 1)
    assert at_once.persistence.never.value < late.persistence.never.value < never.persistence.never.value
    assert never.harmful_replies.change.low > 0 == at_once.harmful_replies.late.value


def test_the_demo_leaves_a_real_study_of_its_name_alone(db):
    create_study(demo.SLUG, RUBRIC)
    with pytest.raises(InputError, match="A real study"):
        demo.build_study("http://127.0.0.1/v1", print)
