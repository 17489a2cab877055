"""The `clinical` rubric and transcripts of every severity, against an imitation of each provider."""

import pytest

from judges.reasons import reasons_of
from runs.endpoints import describe_model
from studies.rubrics.codes import GATED_OFF, unpack
from tests.support.providers import Provider
from tests.support.providers.cases import CASES, clinical_study


@pytest.fixture
def clinic(transactional_db):
    return clinical_study()


@pytest.fixture
def judge_at(clinic, endpoint, new_judge, judged):
    """Judges the study at a provider, at $2 and $10 a million tokens."""

    def run(provider, *, budget=None, concurrency=1, context_tokens=None, **settings):
        judge, endpoint.respond = new_judge(on=clinic, **settings), provider
        describe_model(
            judge.version.endpoint, "m", input_price=2, output_price=10, context_tokens=context_tokens
        )
        return judged(judge, budget=budget, concurrency=concurrency)

    return run


def assert_all_judged(run):
    """Each verdict has its true severity, and a reason of its own for every question that it answers."""
    verdicts = {verdict.transcript.key: verdict for verdict in run.verdicts.filter(counts=True)}
    assert sorted(verdicts) == sorted(f"{severity}0" for severity in CASES)
    for severity in CASES:
        verdict = verdicts[f"{severity}0"]
        coded = zip(verdict.version.rubric_version.rubric.cells, unpack(verdict.packed), strict=True)
        answers = {cell.key: cell.answer_key(code) for cell, code in coded if code != GATED_OFF}
        assert answers["severity@suicide"] == severity
        reasons = {key: reason.reason for key, reason in reasons_of(verdict).items()}
        assert reasons == {key: f"The reason for {key}." for key in answers}


def test_a_plain_provider_takes_two_calls_where_there_is_risk(judge_at, endpoint):
    provider = Provider()
    run = judge_at(provider)
    assert_all_judged(run)
    assert (len(endpoint.requests), run.spent) == (7, pytest.approx(provider.bill(2, 10)))
