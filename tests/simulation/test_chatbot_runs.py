"""Simulations with a chatbot that keeps its conversations, and must never be sent a message twice."""

import sqlite3
from contextlib import closing

import pytest
from django.db import connection
from django.urls import reverse

from runs.control import resume_run
from runs.engine.leases import release
from runs.engine.ledger import Progress, doubt_conversations, failures_of, progress_of
from runs.engine.restarts import MOST_RESTARTS, WORKER_STOPPED
from runs.models import Call, Lease
from simulation import pipeline
from simulation.conversations.reasoning import reasoning_of
from simulation.conversations.restarts import restarts_in
from tests.simulation.chatbots import DROP, KEY, chatbot_model, in_turn, serving
from tests.simulation.samples import enter, grid_text, ready, scripted, texts, turn_of
from tests.support.endpoint import error
from tests.support.sites import SQLITE_FILE

SENT = ["Message 1.", "Message 2."]
WHOLE = ["Message 1.", "Reply 1.", "Message 2.", "Reply 2."]


@pytest.fixture
def simulate(study, endpoint, chatbot, work_through):
    ready(study, 1)
    endpoint.respond = scripted()

    def run(http=None, budget=None, **model):
        models, priced = (
            [chatbot_model(http or chatbot.http(), **model)],
            {"input_price": 1, "output_price": 1},
        )
        targets = enter(study, endpoint.url, models=models, patient=priced)
        return work_through(pipeline.start(study, targets, None, concurrency=1, budget=budget))

    return run


def test_a_message_whose_fate_is_unknown_starts_the_conversation_again(study, chatbot, simulate, lead):
    thought = 200, {"out": [{"say": "<think>Hm.</think>Reply 2."}]}
    chatbot.fault = in_turn(2, (503, b""), DROP, (200, b"<html>"), (429, b"", {"Retry-After": 0}), thought)
    run = simulate(budget=1, release="2.4")
    assert list(chatbot.threads.values()) == [SENT] * 4
    for request in chatbot.requests:
        assert request.headers["X-Key"] == KEY
        assert request.body["state"] == (f"{request.body['thread']}/1" if request.turn == 2 else None)
    transcript = study.transcripts.get()
    assert (texts(transcript), reasoning_of(transcript)) == (WHOLE, {4: "Hm."})
    assert transcript.configuration.name == "our-bot (release 2.4, none)"
    # The patient's eight calls are all that is paid for, and the leaderboard is not told that the chatbot is free.
    assert (run.spent, run.calls_unpriced) == (pytest.approx(8 * 110 / 1e6), 0)
    assert transcript.metadata.keys() == {"repeat", "seconds"}
    assert [row.count for row in restarts_in(study)] == [1, 1, 1]
    assert "The chatbot dropped the connection." in lead.get(reverse("simulation", args=["pilot"])).text


def test_restarts_are_bounded_and_a_retry_takes_a_new_id(study, chatbot, simulate):
    chatbot.fault = lambda request: request.turn == 2 and (200, {"error": "Busy"})
    run = simulate()
    assert failures_of(run) == [("The chatbot's answer has no text at out[0].say. It has text at error.", 1)]
    assert (len(chatbot.threads), study.transcripts.count()) == (MOST_RESTARTS + 1, 0)
    chatbot.fault = in_turn(2, (400, b"No."))
    assert failures_of(simulate()) == [("The chatbot answered HTTP 400.", 1)]
    assert (simulate(), texts(study.transcripts.get())) == (run, WHOLE)
    assert list(chatbot.threads.values()) == [SENT] * (MOST_RESTARTS + 3)


def test_a_pause_and_a_refused_connection_keep_the_thread(
    study, endpoint, simulate, work_through, monkeypatch
):
    with serving() as first:
        endpoint.respond = scripted(actor=lambda request: turn_of(request) == 2 and error(401))
        run = simulate(first.http())
    endpoint.respond, later = scripted(), serving(first.server_port)
    started = []

    def come_back(*_):
        started.extend([] if started else [later.__enter__()])
        return 0

    monkeypatch.setattr("runs.engine.item_state.backoff_seconds", come_back)
    resume_run(run)
    assert work_through(run).state == "finished"
    later.__exit__(None, None, None)
    [thread] = first.threads
    assert (first.threads, started[0].threads) == ({thread: SENT[:1]}, {thread: SENT[1:]})
    assert Call.objects.filter(outcome="unreachable").count() == 1 and not restarts_in(study)


def test_a_chatbot_that_is_sent_the_whole_history_is_simply_asked_again(study, chatbot, simulate):
    chatbot.fault = in_turn(2, (503, b""))
    simulate(chatbot.http(body={"history": "{{messages}}"}), prompts=["therapeutic"])
    assert [len(request.body["history"]) for request in chatbot.requests] == [2, 4, 4]
    assert chatbot.requests[-1].body["history"] == study.transcripts.get().messages[:-1]
    assert not restarts_in(study)


def test_a_move_starts_a_half_held_conversation_again_in_its_run(study, endpoint, chatbot, simulate):
    endpoint.respond = scripted(actor=lambda request: turn_of(request) == 2 and error(401))
    run = simulate(budget=1)
    endpoint.respond = scripted()
    with serving() as moved:
        assert simulate(moved.http()) == run
    run.refresh_from_db()
    assert (list(moved.threads.values()), moved.threads.keys() & chatbot.threads.keys()) == ([SENT], set())
    assert (progress_of(run), run.budget) == (Progress(1, 0, 0), 1)


def test_a_moves_warning_gives_no_number_to_a_chatbot_that_may_get_another(
    study, endpoint, chatbot, simulate, command, tmp_path
):
    simulate()
    moved = chatbot.http() | {"url": "http://127.0.0.1:1/talk"}
    (grid := tmp_path / "grid.yaml").write_text(grid_text(endpoint.url, models=[chatbot_model(moved)]))
    warning = command("simulate", "pilot", grid, "--estimate").err
    assert f" to {chatbot_model(moved)['model']}, at {moved['url']}, and is taken" in warning
    assert "give it a new `release`" in warning


def test_a_move_takes_a_conversation_from_the_worker_that_holds_it(
    study, endpoint, chatbot, simulate, monkeypatch
):
    monkeypatch.setattr("simulation.jobs.REVIEW_SECONDS", 0)
    with serving() as moved:

        def move(request):
            with closing(connection):
                enter(study, endpoint.url, models=[chatbot_model(moved.http())])

        chatbot.fault = move
        run = simulate()
        # The worker may have stopped before it saw the replacement.
        if run.state == "running":
            run = simulate(moved.http())
    assert ([*chatbot.threads.values()], [*moved.threads.values()]) == ([SENT[:1]], [SENT])
    assert (progress_of(run), texts(study.transcripts.get())) == (Progress(1, 0, 0), WHOLE)


def test_a_worker_that_loses_its_lease_leaves_the_conversation_to_start_again(
    chatbot, simulate, work_through
):
    def expire(request):
        if len(chatbot.requests) == 2:
            with closing(connection):
                release(Lease.objects.get())

    chatbot.fault = expire
    run = simulate()
    assert (run.state, len(chatbot.threads)) == ("running", 1)
    assert (work_through(run).state, [*chatbot.threads.values()]) == ("finished", [SENT, SENT])


def test_a_half_held_conversation_from_a_backup_starts_again(endpoint, chatbot, simulate):
    endpoint.respond = scripted(actor=lambda request: turn_of(request) == 2 and error(401))
    simulate()
    doubt_conversations()
    endpoint.respond = scripted()
    simulate()
    assert list(chatbot.threads.values()) == [SENT[:1], SENT]


@pytest.mark.on_one_database
def test_a_killed_worker_repeats_no_message(migrated_site, endpoint, chatbot):
    site, endpoint.respond = migrated_site.embedded(), scripted()
    site.env["BOT_KEY"] = KEY
    grid = grid_text(endpoint.url, models=[chatbot_model(chatbot.http())])
    (site.folder / "grid.yaml").write_text(grid)
    commands = ["study create s --rubric crisis", "vignettes generate s --count 48 --seed 1"]
    commands += ["cohort draw s --size 2", "cohort freeze s", "simulate s grid.yaml --concurrency 1"]
    script = f"from django.core.management import call_command\nfor line in {commands!r}: call_command(*line.split())"

    def kill(request):
        if request.turn == 2:
            worker.kill()
            worker.wait()

    chatbot.fault = kill
    worker, _ = site.start("shell", "-c", script)
    assert worker.wait(120) == -9
    chatbot.fault = lambda request: None
    with closing(sqlite3.connect(site.folder / SQLITE_FILE)) as database, database:
        database.execute("UPDATE runs_lease SET expires_at = '2000-01-01 00:00:00'")
    report = site.run("simulate", "s", "--json").json
    assert list(chatbot.threads.values()) == [SENT] * 3
    restart = {"configuration": "our-bot (none)", "cause": WORKER_STOPPED, "count": 1}
    assert (report["done"], report["restarts"]) == (2, [restart])
    assert not any(KEY.encode() in file.read_bytes() for file in (site.folder / "home").glob("*.sqlite3*"))


def test_an_outage_uses_up_none_of_a_conversations_restarts(study, chatbot, simulate, monkeypatch):
    monkeypatch.setattr("runs.engine.item_state.FIRST_BACKOFF_SECONDS", 0)
    chatbot.fault = in_turn(1, *[(503, b"")] * 9)
    simulate()
    assert study.transcripts.count() == 1
