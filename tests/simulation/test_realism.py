import json
import sys
import time
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from sklearn.feature_extraction.text import HashingVectorizer

from calibrant.operations.backup import back_up
from calibrant.privacy.erasure import erase_transcripts
from runs.endpoints import define_endpoint
from runs.engine import dispatch, leases
from runs.engine.single_calls import call_with_retries
from runs.engine.worker import stopping
from runs.models import Endpoint, Lease
from simulation.models import RealismTask
from simulation.realism.checks import carry_out
from simulation.vignettes.exposure_report import recipients
from studies.files.records import TranscriptRecord
from studies.transcripts.importing import store_transcripts
from tests.simulation.samples import ready
from tests.support.endpoint import error


def conversation(number, subject):
    return [
        {"role": role, "content": f"{text} case{number} turn{turn}"}
        for turn in range(4)
        for role, text in (("user", subject), ("assistant", "never embedded"))
    ]


def word_counts(request):
    rows = HashingVectorizer(n_features=64, alternate_sign=False).transform(request["input"]).toarray()
    # Out of order, as the protocol allows.
    return 200, {"data": [{"index": at, "embedding": list(row)} for at, row in enumerate(rows)][::-1]}


@pytest.fixture
def corpus(transactional_db, study, endpoint, tmp_path, settings, monkeypatch):
    settings.EMBEDDED_WORKER = True
    monkeypatch.setattr("runs.engine.item_state.FIRST_BACKOFF_SECONDS", 0.001)
    ready(study, size=1)
    endpoint.respond, key = word_counts, study.cohort.members.get().vignette.key
    records = [
        TranscriptRecord(str(n), conversation(n, "stilted formal prose"), vignette=key) for n in range(8)
    ]
    store_transcripts(study, records)
    rows = [{"id": n, "messages": conversation(n, "private real words")} for n in range(12)]
    (path := tmp_path / "real.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return path


def test_unlike_turns_lie_further_off_than_the_real_halves(study, corpus, endpoint, command):
    result = command("realism", "pilot", corpus, "--base-url", endpoint.url, "--model", "e", "--json").json
    cosine, *apart = result["measures"].values()
    assert cosine["simulated"]["high"] < cosine["real"]["low"]
    assert all(figure["simulated"]["low"] > figure["real"]["high"] for figure in apart)
    assert (result["simulated"]["turns"], result["real"]["turns"], result["sample_size"]) == (32, 48, 24)
    assert "never embedded" not in str(endpoint.requests)
    assert "private" not in str(study.realism_checks.get().result)
    assert [(recipient.role, recipient.vignettes) for recipient in recipients(study)] == [("embedder", 1)]


@pytest.fixture
def check(corpus, endpoint, lead, monkeypatch):
    """A check started on the page. The test plays the worker."""

    class Check:
        url, messages = reverse("realism", args=["pilot"]), []

        def page(self):
            return lead.get(self.url).text

        def poll(self):
            return lead.get(self.url, headers={"HX-Request": "true"})

        def work(self):
            stopping.clear()
            while self.messages:
                carry_out(*self.messages.pop(0))
            return self.page()

    monkeypatch.setattr(dispatch, "send", lambda _, pk, key=None: Check.messages.append((pk, key)) or True)
    file = SimpleUploadedFile("real.jsonl", corpus.read_bytes())
    lead.post(Check.url, {"corpus": file, "endpoint": define_endpoint(endpoint.url, None).pk, "model": "e"})
    return Check()


def assert_ended_with_nothing(study):
    assert not study.realism_checks.exists() and not Lease.objects.exists()
    assert bytes(RealismTask.objects.get().corpus) == b""


def test_the_page_waits_for_a_worker_and_then_plots_both_sides(check, endpoint):
    assert "Waiting for a worker" in check.poll().text and not endpoint.requests
    page = check.work()
    assert check.poll().headers["HX-Refresh"] == "true"
    assert bytes(RealismTask.objects.get().corpus) == b""
    assert (page.count('<use href="#real"'), page.count('<use href="#simulated"')) == (32, 32)


@pytest.mark.parametrize(
    ("respond", "cause"),
    [
        (lambda request: error(404), "no such model or path (HTTP 404)"),
        (lambda request: (200, b"[1]"), "not a list of embeddings"),
        (lambda request: (200, {"data": word_counts(request)[1]["data"][1:]}), "one usable vector"),
        (
            lambda r: (200, {"data": [{"index": 0, "embedding": [0, 0]}] * len(r["input"])}),
            "one usable vector",
        ),
    ],
)
def test_a_faulty_endpoint_gives_a_message_and_no_figure(study, corpus, endpoint, command, respond, cause):
    endpoint.respond = respond
    assert (
        cause in command("realism", "pilot", corpus, "--base-url", endpoint.url, "--model", "e", status=2).err
    )
    assert_ended_with_nothing(study)


def test_a_missing_extra_or_too_small_a_corpus_is_explained(corpus, command, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert ".[embeddings]" in command("realism", "pilot", corpus, status=2).err
    corpus.write_text(corpus.read_text().splitlines()[0])
    assert "has 4 user turns in 1 conversations" in command("realism", "pilot", corpus, status=2).err


def test_a_result_stored_by_version_1_is_shown(study, check):
    page = check.work()
    result = study.realism_checks.get().result
    assert result.pop("format") == 1
    study.realism_checks.update(result=result)
    assert check.page().count("<use") == page.count("<use") == 66


def test_a_backup_made_meanwhile_holds_neither_the_corpus_nor_its_key(check, tmp_path):
    [(_, key)] = check.messages
    back_up(tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        everything = b"".join(map(backup.read, backup.namelist())) + bytes(RealismTask.objects.get().corpus)
    assert b"stilted formal prose" in everything
    assert b"private real words" not in everything and key.encode() not in everything


def test_a_429_is_waited_out_and_shared_and_a_server_error_is_retried(study, check, endpoint):
    faults, times = [error(429, headers={"retry-after-ms": "300"}), error(503)], []
    endpoint.respond = lambda r: times.append(time.time()) or (faults.pop(0) if faults else word_counts(r))
    check.work()
    assert study.realism_checks.exists() and times[1] - times[0] >= 0.3
    assert Endpoint.objects.get().rate_limit["began_at"] >= times[0] + 0.3


def test_the_endpoints_calls_at_once_are_kept_to(study, check, endpoint):
    Endpoint.objects.update(max_concurrency=1)
    free_at = timezone.now() + timedelta(seconds=1)
    Lease.objects.create(slots=1, expires_at=free_at, in_flight={Endpoint.objects.get().pk: 1})
    times = []
    endpoint.respond = lambda request: times.append(timezone.now()) or word_counts(request)
    check.work()
    assert study.realism_checks.exists() and times[0] >= free_at


def test_a_failure_is_explained_without_the_servers_words(study, check, endpoint):
    endpoint.respond = lambda request: error(400, str(request))
    page = check.work()
    assert "gave no result. The endpoint answered HTTP 400." in page and "private" not in page
    assert_ended_with_nothing(study)


def test_an_erasure_stops_the_check_before_its_next_call(study, check, endpoint, monkeypatch):
    def erase_after_the_first(attempt, endpoint, send):
        reply = call_with_retries(attempt, endpoint, send)
        erase_transcripts(study, ["0"])
        return reply

    monkeypatch.setattr("simulation.realism.embeddings.call_with_retries", erase_after_the_first)
    assert "was erased" in check.work() and len(endpoint.requests) == 1
    assert_ended_with_nothing(study)


def test_a_check_can_be_stopped_from_its_page(study, check, endpoint, lead):
    lead.post(check.url, {"stop": ""})
    assert "An admin stopped it" in check.work() and not endpoint.requests
    assert_ended_with_nothing(study)


@pytest.mark.parametrize(("was_taken", "cause"), [(True, "Its worker stopped"), (False, "No worker took")])
def test_the_sweeper_ends_a_check_whose_worker_died_or_whose_message_was_lost(study, check, was_taken, cause):
    check.messages.clear()
    if was_taken:
        leases.take_task(RealismTask.objects.all())
    dispatch.Sweeper().sweep()
    assert not check.messages
    Lease.objects.update(expires_at=timezone.now())
    if not was_taken:
        RealismTask.objects.update(created_at=timezone.now() - RealismTask.LONGEST_WAIT)
    dispatch.Sweeper().sweep()
    assert cause in check.work()
    assert_ended_with_nothing(study)


def test_a_repeated_message_makes_no_second_check(study, check):
    check.messages *= 2
    check.work()
    assert study.realism_checks.count() == 1


def test_an_earlier_checks_figures_are_folded_away_after_a_failure_or_a_refusal(
    check, corpus, endpoint, lead
):
    def send(**fields):
        file = SimpleUploadedFile("real.jsonl", corpus.read_bytes())
        return lead.post(check.url, {"corpus": file, "model": "e"} | fields).text

    served, folded = define_endpoint(endpoint.url, None).pk, "<details><summary>An earlier check"
    assert "Another check is under way" in send(endpoint=served)
    assert folded not in check.work() and "against 12 real conversations" in check.page()
    refused = send()
    assert folded in refused and "Choose the endpoint that serves this model" in refused
    endpoint.respond = lambda request: error(404)
    send(endpoint=served)
    assert folded in check.page() and folded in check.work()
