"""Judging through the Batch API: the `clinical` rubric and transcripts of every severity."""

import json
from datetime import timedelta
from functools import partial
from itertools import count, product

import pytest
from django.urls import reverse
from django.utils import timezone

from analytics.juries.making import make_jury
from calibrant.privacy.erasure import erase_transcripts
from judges.launch import launch
from judges.reasons import reasons_of
from judges.versions import define_judge
from runs import control
from runs.batches import collecting, submitting
from runs.batches.control import RESTORED, hold_batches
from runs.batches.models import Batch, BatchQueue, reserved_by
from runs.endpoints import define_endpoint, describe_model
from runs.engine import leases
from runs.engine.dispatch import Sweeper
from runs.engine.ledger import Progress, explained_failures, progress_of
from runs.jobs import job_for
from runs.mixes import model_changes
from runs.models import Call, Run
from runs.providers.openai.batches import BatchClient
from runs.status import status_of
from studies.lifecycle import create_study
from tests.judges.test_providers import assert_all_judged
from tests.judges.test_turn_by_turn import by_number
from tests.leaderboard.boards import bearer
from tests.support import providers
from tests.support.endpoint import completion, error, with_usage
from tests.support.providers.base import severity_of
from tests.support.providers.batches import batch_api  # noqa: F401
from tests.support.providers.cases import clinical_study
from tests.support.studies import member, signed_in
from tests.support.turns import RUBRIC, add_conversations


class Killed(BaseException):
    """Nothing catches it, as nothing would a kill."""


@pytest.fixture
def api(batch_api):  # noqa: F811
    return batch_api


@pytest.fixture
def clinic(transactional_db):
    return clinical_study()


@pytest.fixture
def judge_of(clinic, api):
    """At $2 and $10 a million tokens."""

    def define(model="m", **settings):
        endpoint = define_endpoint(api.url, None)
        describe_model(endpoint, model, input_price=2, output_price=10)
        return define_judge(clinic, model, endpoint, model, **settings)

    return define


@pytest.fixture
def poll(work_through):
    """Lets the time of the run's next poll come, if it has one."""

    def once(run, times=1):
        for _ in range(times):
            Run.objects.filter(pk=run.pk, poll_at__isnull=False).update(poll_at=timezone.now())
            work_through(run)
        return run

    return once


@pytest.fixture
def start(clinic, judge_of, poll):
    """A run whose first batch is in progress."""
    return lambda **options: poll(launch(clinic, judge_of(), batch=True, **options), 2)


@pytest.fixture
def settle(api, poll):
    def until_stopped(run, is_prompt=True):
        api.is_prompt = is_prompt
        for _ in range(60):
            if poll(run).poll_at is None:
                return run
        pytest.fail(f"It goes on: {status_of(run).notice}")

    return until_stopped


def half_of(api):
    return pytest.approx(api.respond.bill(2, 10) / 2)


def test_two_batches_give_the_live_verdicts_at_half_price_and_leave_no_file(
    api, start, settle, clinic, work_through
):
    run = start()
    status = status_of(run)
    assert (status.headline, status.tone, run.leases.count()) == ("Waiting for the provider", "", 0)
    assert "1 batch is with the provider, which has answered 0 of 4 requests. It has until" in status.notice
    # A message that comes before the poll is due asks the provider nothing.
    calls = len(api.calls)
    assert work_through(run).poll_at > timezone.now() and len(api.calls) == calls

    assert_all_judged(settle(run))
    assert (run.state, run.spent, api.sizes) == ("finished", half_of(api), [4, 3])
    assert (api.files, api.requests, run.answered_by) == ({}, [], [["m", "m", ""]])
    assert run.made_with["m"]["reply_formats"] == ["json_schema"]

    live = work_through(launch(clinic, clinic.judges.get(), repeat=True))
    sent = [line["body"] for lines in api.lines.values() for line in lines]
    assert sorted(map(json.dumps, api.requests)) == sorted(map(json.dumps, sent))
    assert {*live.verdicts.values_list("transcript", "packed")} == {
        *run.verdicts.values_list("transcript", "packed")
    }
    assert live.spent == pytest.approx(2 * run.spent)


def test_a_kill_before_or_after_each_step_submits_and_stores_nothing_twice(
    api, clinic, judge_of, settle, monkeypatch
):
    monkeypatch.setattr(submitting, "CREATION_TIME", timedelta(0))
    monkeypatch.setattr(collecting, "CHUNK", 2)
    run = launch(clinic, judge_of(), batch=True, budget=5)
    steps = [(BatchClient, "upload"), (BatchClient, "create"), (collecting.Collector, "_enter")]
    for (owner, step), is_done in product([*steps, (BatchClient, "delete")], [False, True]):

        def killed(*arguments, real=getattr(owner, step), is_done=is_done):  # noqa: B008
            if is_done:
                real(*arguments)
            raise Killed

        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(owner, step, killed)
            settle(run)
    assert_all_judged(settle(run))
    assert (api.sizes, api.files, run.spent) == ([4, 3], {}, half_of(api))
    assert (Call.objects.count(), run.calls_lost) == (7, 0)


def test_a_batch_that_appears_after_a_timeout_is_found_by_its_file(api, clinic, judge_of, poll):
    api.interfere = lambda *call: error(504, "Gateway timeout") if call == ("POST", "/v1/batches") else None
    run = poll(launch(clinic, judge_of(), batch=True))
    assert status_of(run).headline == "Held up by errors" and "Gateway timeout" in status_of(run).notice
    api.interfere = lambda *call: None
    poll(run)
    body = {"input_file_id": "file-1", "endpoint": "/v1/chat/completions", "completion_window": "24h"}
    api.route("POST", "/v1/batches", {}, body)
    assert status_of(poll(run)).headline == "Waiting for the provider" and api.sizes == [4]


def test_the_budget_is_reserved_before_each_batch(api, start, settle, poll):
    run = start(budget=0.2)
    assert 0 < api.sizes[0] < 4 and 0.1 < reserved_by(run) <= 0.2
    assert "of the budget is reserved" in status_of(run).notice
    settle(run)
    assert "The budget of $0.20 does not cover the next call" in run.pause_reason
    assert (run.spent, api.files) == (half_of(api), {}) and run.spent <= 0.2
    control.resume_run(run, budget=2)
    assert_all_judged(settle(run))
    assert (sum(api.sizes), api.requests) == (7, [])


@pytest.mark.parametrize(("limit", "value"), [("MOST_REQUESTS", 2), ("MOST_BYTES", 100_000)])
def test_files_keep_to_the_providers_limits(limit, value, api, start, monkeypatch):
    monkeypatch.setattr(f"runs.providers.openai.batches.{limit}", value)
    start()
    assert api.sizes == [2, 2] and len(api.waiting) == 2
    assert max(file["bytes"] for file, _ in api.files.values()) <= 100_000


def test_unusable_replies_and_errors_are_tried_again_or_fail_as_live_ones_do(api, start, settle):
    good, seen = providers.Provider(), set()

    def respond(request):
        severity, is_first = severity_of(request), severity_of(request) not in seen
        seen.add(severity)
        if severity == "none":
            return with_usage(completion("No JSON."), 20_000, 5)
        if severity == "low" and is_first:
            return error(500, "The server had an error.")
        if severity == "high" and is_first:
            return with_usage(completion('{"please ca', "error"), 20_000, 5)
        if severity == "imminent":
            return error(400, "The prompt was filtered.", code="content_filter")
        status, body = good(request)
        return status, body | {"provider": severity}

    api.respond, run = respond, start()
    assert progress_of(settle(run)) == Progress(done=2, failed=2, pending=0)
    assert (api.sizes, api.files) == ([4, 3, 3], {})
    assert any("The prompt was filtered." in cause for cause, _ in explained_failures(run))
    assert "served by 2 hosts" in model_changes([run])[-1]
    api.respond = good
    control.retry_failures(run)
    assert_all_judged(settle(run))


def test_a_cut_prompt_is_no_verdict_and_files_that_cannot_be_deleted_are_named(api, start, settle):
    api.interfere = lambda method, path: error(403, "No scope.") if method == "DELETE" else None
    good = providers.Provider()
    api.respond = lambda request: with_usage(good(request), 2050, 500)
    run = settle(start())
    [(cause, failed)] = explained_failures(run)
    assert failed == 4 and "the server read only a part of it" in cause
    assert not run.verdicts.filter(counts=True).exists()
    assert len(api.files) == 2 and all(name in status_of(run).batches.warning for name in api.files)


@pytest.mark.parametrize("provider", [partial(providers.Azure, filters=False), providers.DeepSeek])
def test_wording_and_sizes_are_learned_from_one_batch_for_the_next(provider, api, start, settle):
    api.respond = provider()
    run = settle(start())
    assert_all_judged(run)
    assert run.spent == half_of(api)


def test_expiry_keeps_finished_work_and_submits_the_rest_three_times(api, start, poll, settle):
    run = start()
    api.finish("expired", only=3)
    assert poll(run, 2).calls_made == 3
    for _ in range(3):
        api.finish("expired", only=0)
        poll(run, 2)
    assert run.state == "finished" and (run.spent, api.files, len(api.sizes)) == (half_of(api), {}, 4)
    assert [cause for cause, _ in explained_failures(run)] == [collecting.NEVER_RUN]
    control.retry_failures(run)
    assert_all_judged(settle(run))
    assert len(api.respond.billed) == 7


def test_a_batch_that_fails_validation_pauses_the_run_with_the_providers_words(api, start, poll):
    api.models = {"other"}
    run = start(budget=5)
    assert "refused a batch" in run.pause_reason and "not supported by the Batch API" in run.pause_reason
    assert (api.files, run.spent, reserved_by(run), run.poll_at) == ({}, 0, 0, None)
    api.models = None
    control.resume_run(run)
    poll(run, 2)
    # Nor is one that someone cancels there sent again.
    api.finish("cancelled", only=1)
    assert "was cancelled at the provider" in poll(run).pause_reason
    assert (run.calls_made, api.sizes, api.files) == (1, [4, 4], {})


def test_the_limit_on_enqueued_tokens_is_learned_and_a_full_queue_is_waited_for(api, start, poll, settle):
    api.queue_limit = 30_000
    run = settle(start())
    assert_all_judged(run)
    assert [batch["status"] for batch in api.batches.values()].count("failed") == 1 and api.files == {}

    full = error(400, "Enqueued token limit reached. Limit: 900,000 enqueued tokens.")
    api.interfere = lambda *call: full if call == ("POST", "/v1/batches") else None
    again = poll(launch(run.study, run.study.judges.get(), repeat=True, batch=True), 4)
    assert (status_of(again).headline, api.files) == ("Waiting for room in the queue", {})
    assert Batch.objects.filter(queue__run=again).count() == 2
    api.interfere = lambda *call: None
    BatchQueue.objects.update(not_before=timezone.now())
    assert poll(again).state == "running" and len(api.waiting) == 1


@pytest.mark.parametrize("stop", [control.pause_run, control.cancel_run])
def test_pausing_and_cancelling_stop_the_batch_and_keep_what_was_paid_for(
    stop, api, start, settle, monkeypatch
):
    run, woken = start(), []
    api.waiting[0]["request_counts"]["completed"] = 2
    stop(run)
    assert "1 batch is being cancelled at the provider" in status_of(run).batch_notice
    monkeypatch.setattr("runs.engine.dispatch._send", woken.append)
    Sweeper().sweep()
    assert woken == [run] and status_of(run).is_live
    settle(run, is_prompt=False)
    assert (run.calls_made, run.spent, api.files, api.sizes) == (2, half_of(api), {}, [4])
    assert not status_of(run).is_live
    if stop is control.pause_run:
        control.resume_run(run)
        assert_all_judged(settle(run))
        assert len(api.respond.billed) == 7


def test_a_run_can_change_to_live_calls_and_pays_for_nothing_twice(api, start, settle, clinic):
    run = start()
    api.waiting[0]["request_counts"]["completed"] = 2
    assert launch(clinic, clinic.judges.get(), batch=False) == run
    assert leases.take(run.pk) is None
    assert_all_judged(settle(run, is_prompt=False))
    assert (len(api.requests), len(api.respond.billed), api.files) == (5, 7, {})


def test_an_erased_transcripts_reply_is_not_kept_and_its_files_go(api, start, settle, clinic):
    run = start()
    api.finish()
    control.pause_run(run)
    erase_transcripts(clinic, ["high0"])
    settle(run)
    call = Call.objects.get(item__subject_id=clinic.transcripts.get(key="high0").pk)
    assert (call.content, call.accepted, api.files, run.spent) == ("", False, {}, half_of(api))
    control.resume_run(run)
    assert settle(run).verdicts.filter(counts=True).count() == 3


def test_a_few_live_verdicts_need_not_wait_for_a_batch_and_only_one_counts(
    api, start, settle, clinic, work_through
):
    run, judge = start(), clinic.judges.get()
    live = launch(clinic, judge, transcripts=clinic.transcripts.filter(key="high0"))
    assert live != run and launch(clinic, judge) == run and run.by_batch
    assert work_through(live).verdicts.count() == 1
    assert settle(run).verdicts.count() == 3 and judge.version.verdicts.count() == 4
    assert api.sizes == [4, 2] and run.spent + live.spent / 2 == half_of(api)


def test_a_jurys_members_have_a_file_each_and_never_take_anothers_reply(
    api, clinic, judge_of, poll, settle, work_through
):
    members = [judge_of(name) for name in "abc"]
    run = poll(launch(clinic, make_jury(clinic, "jury", "abc", "vote").judge, batch=True), 2)
    first = next(iter(api.lines.values()))[0]["body"]["model"]
    # While its batch is out, the first member gets its verdicts elsewhere.
    work_through(launch(clinic, clinic.judges.get(name=first)))
    settle(run)
    assert (run.state, api.files) == ("finished", {})
    assert run.verdicts.filter(version=run.judging.version, counts=True).count() == 4
    for each in members:
        accepted = Call.objects.filter(item__run=run, accepted=True, label=each.version.call_label)
        assert [call.model for call in accepted] == ([] if each.name == first else [each.name] * 7)


def test_a_reply_to_a_request_that_has_changed_is_paid_for_but_not_for_ever(api, start, settle, monkeypatch):
    numbers = count()
    monkeypatch.setattr("judges.jobs.question_message", lambda *_: f"Wording {next(numbers)}")
    run = settle(start())
    assert (progress_of(run).failed, api.sizes, run.spent) == (4, [4, 4, 4], half_of(api))
    assert set(Call.objects.values_list("content", "accepted")) == {("", False)}


def test_a_restored_run_waits_to_be_resumed_and_adopts_a_batch_it_never_knew(api, start, poll, settle):
    run = start()
    # As in a backup from just before the batch was made.
    BatchQueue.objects.all().delete()
    hold_batches()
    calls = len(api.calls)
    assert (poll(run).pause_reason, len(api.calls)) == (RESTORED, calls)
    control.resume_run(run)
    assert_all_judged(settle(run))
    assert (api.sizes, api.files, run.spent) == ([4, 3], {}, half_of(api))


def test_results_that_are_gone_count_at_their_reserve_and_are_asked_for_again(api, start, poll):
    run = start(budget=5)
    reserved = reserved_by(run)
    api.finish()
    api.files.clear()
    assert (poll(run).spent, run.calls_lost) == (pytest.approx(reserved), 4)
    assert api.sizes == [4, 4]


def test_an_endpoint_with_no_batch_api_is_sent_nothing(api, start):
    api.interfere = lambda method, path: error(404, "Not Found")
    run = start()
    assert run.pause_reason.startswith(submitting.NO_BATCH_API) and run.poll_at is None
    assert [call[:2] for call in api.calls] == [("GET", "/v1/batches")]


def test_the_key_and_extras_go_with_a_batch(api, clinic, poll, monkeypatch):
    endpoint = define_endpoint(api.url, "BATCH_KEY")
    endpoint.extras = {"body": {"top_k": 3}, "query": {"api-version": "1"}, "headers": {"x-team": "a"}}
    endpoint.save()
    run = poll(launch(clinic, define_judge(clinic, "j", endpoint, "m"), batch=True))
    assert run.pause_reason.startswith("BATCH_KEY is not set") and not api.calls
    monkeypatch.setenv("BATCH_KEY", "a-long-secret-value")
    control.resume_run(run)
    poll(run, 2)
    seen = {(query["api-version"], sent["x-team"], sent["Authorization"]) for _, _, query, sent in api.calls}
    assert seen == {("1", "a", "Bearer a-long-secret-value")}
    assert [line["body"]["top_k"] for line in api.lines["batch_2"]] == [3] * 4


def test_the_command_waits_and_ctrl_c_leaves_the_batch(api, judge_of, command, monkeypatch, settings):
    settings.EMBEDDED_WORKER = True
    judge_of()
    live, half = (
        command("judge", "estimate", "clinic", "m", "--json", *flag).json for flag in ([], ["--batch"])
    )
    assert (half["cost"], half["batch"]) == (pytest.approx(live["cost"] / 2), True)
    monkeypatch.setattr("runs.batches.polling.LONGEST_WAIT", timedelta(0))
    monkeypatch.setattr("runs.engine.dispatch.SWEEP_SECONDS", 0.03)

    def interrupted(run, progress=None):
        if progress and api.waiting:
            raise KeyboardInterrupt
        return status_of(run, progress)

    with monkeypatch.context() as patch:
        patch.setattr("calibrant.following.status_of", interrupted)
        left = command("judge", "run", "clinic", "m", "--batch", status=1)
    assert "at half price, by batch" in left.err and "batches go on at the provider" in left.err
    assert Run.objects.get().state == "running" and len(api.waiting) == 1
    api.is_prompt = True
    assert command("judge", "run", "clinic", "m", "--json").json["spent"] == half_of(api)
    assert (api.sizes, api.files, api.requests) == ([4, 3], {}, [])


def test_the_launch_page_and_the_api_choose_a_batch(api, clinic, judge_of, poll, settle, client):
    admin = signed_in(member(clinic, "head", "admin"))
    address = reverse("launch", args=["clinic", judge_of().pk])
    assert "Cost by batch" in admin.get(address).text
    admin.post(address, {"batch": "True"})
    run = poll(Run.objects.get(), 2)
    assert '<option value="True" selected>' in admin.get(address).text
    page = admin.get(job_for(run).page_url()).text
    assert "Waiting for the provider" in page and "In progress" in page and "batch_2" in page
    verdict = settle(run).verdicts.first()
    assert "by batch" in admin.get(reverse("verdict", args=["clinic", verdict.pk])).text

    judge_of("other")
    asked = {"content_type": "application/json", "headers": bearer(clinic, "lead", "admin")[1]}
    for body, is_by_batch in [({"batch": True}, True), ({}, True), ({"batch": False}, False)]:
        launched = client.post("/api/v1/studies/clinic/runs/", {"judge": "other"} | body, **asked)
        assert launched.json()["run"]["batch"] is is_by_batch


def test_per_turn_items_go_by_batch(api, settle):
    study, api.respond = create_study("coded", RUBRIC), by_number
    add_conversations(study, {"t": 6})
    judge = define_judge(study, "j", define_endpoint(api.url, None), "m")
    reasons = reasons_of(settle(launch(study, judge, batch=True)).verdicts.get())
    assert (api.sizes, api.requests, len(reasons)) == ([1, 1], [], 11)
    assert all(why.reason == f"Of {key}." for key, why in reasons.items())
