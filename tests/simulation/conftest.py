import pytest

from tests.simulation.chatbots import KEY, serving


@pytest.fixture
def chatbot(monkeypatch):
    monkeypatch.setenv("BOT_KEY", KEY)
    monkeypatch.setattr("runs.engine.restarts.FIRST_RESTART_SECONDS", 0)
    with serving() as server:
        yield server
