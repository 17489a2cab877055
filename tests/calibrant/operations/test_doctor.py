import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from calibrant.operations import heartbeat
from calibrant.operations.doctor.endpoints import check_endpoint
from calibrant.operations.doctor.storage import check_database
from calibrant.operations.doctor.workers import check_weights_worker, check_workers
from calibrant.operations.tasks import open_broker
from runs.endpoints import define_endpoint
from runs.models import Endpoint, Run
from tests.support.sites import Site


class ListsModels(BaseHTTPRequestHandler):
    def do_GET(self):
        is_ours = self.headers["Authorization"] == "Bearer right-key"
        self.send_response(404 if self.path != "/v1/models" else 200 if is_ours else 401)
        self.end_headers()

    def log_message(self, *args):
        pass


@pytest.fixture
def url(monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "right-key")
    with HTTPServer(("127.0.0.1", 0), ListsModels) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


@pytest.fixture
def dead_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_sound_installation_is_well_until_its_key_is_wrong(url, workers, command, monkeypatch, settings):
    define_endpoint(url, "MODEL_KEY")
    report = command("doctor", "--json", "--timeout", 60).json
    checks = {each["check"]: each["status"] for each in report["findings"] if each["check"] != "disk"}
    on_redis = [] if settings.EMBEDDED_WORKER else ["weights"]
    assert checks == dict.fromkeys(["database", "broker", "workers", "endpoint", *on_redis], "ok")
    monkeypatch.setenv("MODEL_KEY", "wrong-key")
    printed = command("doctor", status=1).out
    assert "Check the key in MODEL_KEY" in printed and "wrong-key" not in printed


def test_an_endpoint_is_told_from_a_wrong_address_a_dead_one_and_a_missing_key(url, dead_port):
    def found(address, variable="MODEL_KEY"):
        return check_endpoint(Endpoint(base_url=address, api_key_env=variable), 5)

    assert "/v1" in found(url.removesuffix("/v1")).remedy
    assert "could not be reached" in found(f"http://127.0.0.1:{dead_port}/v1").detail
    assert "UNSET_KEY is not set" in found(url, "UNSET_KEY").detail


def test_a_key_that_was_stored_as_a_variables_name_is_not_printed(transactional_db, command, dead_port):
    key = "sk_live_4eC39HqLyjWDarjtT1zdp7dcQx81ZbV0"
    Endpoint.objects.create(base_url=f"http://127.0.0.1:{dead_port}/v1", api_key_env=key)
    printed = command("doctor", "--timeout", 0.2, status=1).out
    assert "A key seems to have been stored" in printed and key not in printed


def test_a_dead_broker_is_named_without_its_password(settings, dead_port):
    settings.EMBEDDED_WORKER, settings.REDIS_URL = False, f"redis://:hunter2@127.0.0.1:{dead_port}/0"
    [finding] = check_workers([], 1)
    assert (finding.check, finding.status) == ("broker", "fault") and "hunter2" not in str(finding)


def test_workers_are_missed_only_where_they_are_needed(db, settings):
    *_, finding = check_workers([], 0.2)
    assert finding.status == ("ok" if settings.EMBEDDED_WORKER else "fault")


def test_a_worker_for_weights_is_missed_only_while_a_run_waits_for_it(db, settings):
    if settings.EMBEDDED_WORKER:
        Run.objects.create(kind="audit-steering", concurrency=1)
        assert list(check_weights_worker(5)) == [], "Only a site on Redis has a worker for weights."
        return

    def found():
        [finding] = check_weights_worker(5)
        return finding

    Run.objects.create(kind="audit-preference", concurrency=1)
    assert found().status == "ok"
    run = Run.objects.create(kind="audit-steering", concurrency=1)
    assert f"run {run.pk} is waiting" in found().detail and "--weights" in found().remedy
    with heartbeat.beating():
        assert found().status == "ok"
    with open_broker(5) as broker:
        broker.set(heartbeat._key(), "0.0", ex=5)
        assert "runs version 0.0" in found().detail
        broker.delete(heartbeat._key())


def test_a_database_of_another_version_is_a_fault(db):
    recorder = MigrationRecorder(connection)
    recorder.record_unapplied("sessions", "0001_initial")
    assert check_database(5)[0].remedy == "Run `calibrant migrate`."
    recorder.record_applied("studies", "9999_future")
    assert "newer version" in check_database(5)[0].detail


def test_a_database_that_cannot_be_used_is_reported_and_left_alone(tmp_path, dead_port):
    site = Site(tmp_path).embedded()
    (tmp_path / "home").mkdir()
    (file := tmp_path / "home" / "calibrant.sqlite3").write_text("not a database " * 100)
    assert "calibrant restore" in site.run("doctor", status=1).out
    assert file.read_text() == "not a database " * 100
    site.env["DATABASE_URL"] = f"postgresql://someone:hunter2@127.0.0.1:{dead_port}/calibrant"
    printed = site.run("doctor", status=1).out
    assert "Start PostgreSQL" in printed and "hunter2" not in printed
