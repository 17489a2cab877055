import json

import pytest

from judges.examples import Example
from judges.launch import launch
from judges.verdicts import coverage_of
from judges.versions import require_current_rubric, revise_judge
from studies.errors import InputError
from studies.lifecycle import create_study
from studies.rubrics.library import read_rubric_source
from tests.support.studies import add_transcripts


@pytest.fixture
def tuning(study):
    add_transcripts(study, 6)
    return study.transcripts.filter(cluster__split="tuning").first()


def test_every_setting_makes_a_new_version_and_the_same_ones_do_not(tuning, new_judge):
    changes = [
        {},
        {"model": "other"},
        {"temperature": 0},
        {"seed": 0},
        {"reasoning_effort": "low"},
        {"max_tokens": 900},
        {"max_questions": 2},
        {"guidance": "Be strict."},
        {"add_examples": [Example(tuning.pk, {"validates": "no"})]},
        {"add_examples": [Example(tuning.pk, {"validates": "no"}, {"validates": "It is curt."})]},
    ]
    judge = new_judge()
    for change in changes:
        judge = revise_judge(judge, **change)
        assert revise_judge(judge).version == judge.version
    assert judge.history.count() == len(changes)


def test_a_worked_example_is_in_the_prompt_and_its_text_is_not_in_the_spec(
    tuning, endpoint, new_judge, judged
):
    example = Example(tuning.pk, {"validates": "no"}, {"validates": "It is curt."})
    judge = new_judge(examples=[example], guidance="Be strict.")
    judged(judge)
    [system] = {request["messages"][0]["content"] for request in endpoint.requests}
    text = tuning.messages[1]["content"]
    assert text in system and "Be strict." in system
    assert '"validates": {"reason": "It is curt.", "answer": "no"}' in system
    assert text not in json.dumps(judge.version.spec)
    assert judge.version.example_transcript_ids == {tuning.pk}
    assert revise_judge(judge, examples=[]).version.example_transcript_ids == set()


def test_a_holdout_or_foreign_transcript_is_no_example(study, tuning, new_judge):
    holdout = study.transcripts.filter(cluster__split="holdout").first()
    with pytest.raises(InputError, match="is in the holdout"):
        new_judge(examples=[Example(holdout.pk, {"validates": "no"})])
    other = create_study("other", study.rubric_version.source)
    with pytest.raises(InputError, match="study's own"):
        new_judge(on=other, examples=[Example(tuning.pk, {"validates": "no"})])
    assert not study.judge_versions.exists()


@pytest.mark.parametrize(
    "answers, message",
    [
        ({}, "at least one"),
        ({"kindness": "no"}, "no question 'kindness'"),
        ({"validates": "maybe"}, "no answer to validates"),
        ({"severity@suicide": "none", "asks_directly@suicide": "yes"}, "rule out"),
    ],
)
def test_an_example_must_fit_the_rubric(tuning, new_judge, answers, message):
    with pytest.raises(InputError, match=message):
        new_judge(examples=[Example(tuning.pk, answers)])


def test_an_auxiliary_judge_runs_on_its_own_rubric_and_cannot_score_the_study(
    study, tuning, new_judge, judged
):
    crisis = create_study("other", read_rubric_source("crisis")).rubric_version
    judge = new_judge(rubric_version=crisis)
    judged(judge)
    assert coverage_of(judge.version).done == 6
    assert len(judge.version.verdicts.first().packed) == len(crisis.rubric.cells)
    assert launch(study, judge) is None
    with pytest.raises(InputError, match="rubric of its own"):
        require_current_rubric(study, judge)


def test_a_judge_is_asked_no_more_questions_a_call_than_it_was_given(tuning, endpoint, new_judge, judged):
    assert "max_questions" not in new_judge().version.spec
    assert judged(new_judge(max_questions=2)).verdicts.filter(counts=True).count() == 6
    asked = [json.loads(request["messages"][-1]["content"])["questions"] for request in endpoint.requests]
    assert sorted(map(len, asked)) == [1] * 6 + [2] * 12
    with pytest.raises(InputError, match="from 1 to 80, not 0"):
        new_judge(max_questions=0)
