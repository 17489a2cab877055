import pytest

from analytics.guidance.proposals import start_tuning
from analytics.guidance.stages import advance
from tests.analytics.guidance.scripted import Models, build_study


@pytest.fixture
def models(endpoint):
    endpoint.respond = Models()
    return endpoint.respond


@pytest.fixture
def judge(endpoint, models, work_through):
    return build_study(endpoint)


@pytest.fixture
def finish(work_through):
    def work(proposal):
        advance(proposal)
        while proposal.run and work_through(proposal.run).state != "paused":
            advance(proposal)
        return proposal

    return work


@pytest.fixture
def tune(finish):
    return lambda judge, **options: finish(start_tuning(judge, **options))


@pytest.fixture
def tune_command(command, work_through, monkeypatch):
    """With this thread as the worker."""
    monkeypatch.setattr("calibrant.management.judge_actions.tune.follow", lambda run, note: work_through(run))
    return lambda *flags, **expected: command("judge", "tune", "pilot", "careful", *flags, **expected)
