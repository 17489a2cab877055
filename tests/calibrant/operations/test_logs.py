import json
import logging
import sys

import pytest

from calibrant.operations.logs import JsonLines, TextLines
from judges.launch import launch
from judges.versions import define_judge
from runs.endpoints import define_endpoint
from studies.transcripts.importing import store_transcripts
from tests.shared_data import CHECKOUT
from tests.support.endpoint import error
from tests.support.rating import Tab, clinician
from tests.support.sites import Site
from tests.support.studies import PASSWORD, record

TEXT, KEY, LINK = "Zanzibarquux", "sk-planted-0123", "planted0link0token"


def fail_with(text):
    def fail(*_, **__):
        raise ValueError(text)

    return fail


def test_the_most_talkative_log_holds_no_planted_text_or_secret(
    work_through, study, endpoint, caplog, monkeypatch
):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "django.request")
    monkeypatch.setenv("MODEL_KEY", KEY)
    store_transcripts(study, [record(TEXT, TEXT)])
    judge = define_judge(study, "judge", define_endpoint(endpoint.url, "MODEL_KEY"), "model")
    endpoint.respond = lambda request: error(
        400, f"{KEY} may not send {request}", {"X-Echo": f"{KEY} {TEXT}"}
    )
    work_through(launch(study, judge))
    assert TEXT in str(endpoint.requests) and KEY in endpoint.authorizations[0]

    client = clinician(study)
    client.raise_request_exception = False
    tab = Tab(client, study)
    client.get(f"/{LINK}/?q={TEXT}")
    client.get("/", headers={"Host": f"{LINK}.example"})
    client.get("/api/v1/studies/pilot/", headers={"Authorization": f"Bearer {KEY}"})
    monkeypatch.setattr("studies.activity.middleware.record", fail_with(f"{TEXT} {PASSWORD}"))
    assert client.get(tab.url).status_code == 500

    # The markers did reach the logging system, and an ordinary formatter prints them.
    assert all(marker in caplog.text for marker in (TEXT, KEY, LINK, PASSWORD))
    for formatter in (JsonLines(), TextLines()):
        log = "\n".join(map(formatter.format, caplog.records))
        assert not [marker for marker in (TEXT, KEY, LINK, PASSWORD) if marker in log]
    entry = json.loads(JsonLines().format(caplog.records[-1]))
    assert (entry["level"], entry["status"], entry["errors"][0]["type"]) == ("ERROR", 500, "ValueError")
    assert (
        entry["route"].startswith("/studies/<slug:slug>/") and "in fail" in entry["errors"][0]["frames"][-1]
    )


FAULTY_SERVER = f"""
import threading, warnings
from calibrant import cli, database
from calibrant.celery import app

def fail():
    raise ValueError({TEXT!r})

def start():
    from celery.utils.log import get_task_logger
    app.log.setup()
    get_task_logger("task").error({TEXT!r})
    warnings.warn({TEXT!r})
    (thread := threading.Thread(target=fail)).start()
    thread.join()
    fail()

database.prepare_database = start
cli.main()
"""


def test_a_server_logs_even_what_python_and_celery_would_print_as_json_without_the_text(
    tmp_path, pytestconfig
):
    site = Site(tmp_path, program=[sys.executable, "-c", FAULTY_SERVER])
    site.env["PYTHONPATH"] = str(pytestconfig.rootpath)
    log = site.run("serve", status=1).err
    assert [json.loads(line)["level"] for line in log.splitlines()] == [
        "ERROR",
        "WARNING",
        "ERROR",
        "CRITICAL",
    ]
    assert TEXT not in log


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (7, "7"),
        (OSError(28, TEXT), "OSError (No space left on device)"),
        (KEY, "[withheld]"),
        (TEXT, "[withheld]"),
    ],
)
def test_our_own_sentences_keep_numbers_and_kinds_of_error(value, shown):
    entry = logging.makeLogRecord({"name": "runs", "msg": "It met %s", "args": (value,)})
    assert json.loads(JsonLines().format(entry))["message"] == f"It met {shown}"


def test_a_plain_sentence_is_shown_from_each_of_our_packages_and_from_no_library():
    def shown(package):
        entry = logging.makeLogRecord({"name": f"{package}.module", "msg": "It stopped"})
        return json.loads(JsonLines().format(entry))["message"]

    ours = {path.parent.name for path in CHECKOUT.glob("*/__init__.py")} - {"tests", "benchmarks"}
    assert {shown(package) for package in ours} == {"It stopped"}
    assert shown("kombu") == "[withheld]"
