"""Made the files beside it. It runs on version 1's code (commit 60a6f86) alone, and overwrites nothing.

    cd CHECKOUT_OF_VERSION_1 && PYTHONPATH=. python PATH/TO/make.py EMPTY_FOLDER

`demo` is a small demo, with every kind of audit and a drift check. `pilot` has a pass, highlights, and a
judge whose run was cut short.
"""

# ruff: noqa: E402, I001 (Django is set up first, and the modules have version 1's names)
import json
import lzma
import os
import random
import re
import shutil
import sys
import tarfile
import tempfile
import threading
from pathlib import Path

import django

import calibrant

OUTPUT = Path(sys.argv[1])
if calibrant.__version__ != "0.1.0" or any(OUTPUT.iterdir()):
    sys.exit(__doc__)
for name in ("DATABASE_URL", "REDIS_URL"):
    os.environ.pop(name, None)
os.environ["CALIBRANT_HOME"] = tempfile.mkdtemp()
os.environ["DJANGO_SETTINGS_MODULE"] = "calibrant.settings"
django.setup()

from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import setup_test_environment

from analytics.calibration import calibrate
from analytics.drift import finish_checks, start_check
from analytics.models import DriftCheck
from analytics.thresholds import change_settings
from annotate.changes import quotation
from annotate.models import Answer
from calibrant.database import prepare_database
from calibrant.demo import study as demo
from calibrant.demo.sandbox import JUDGE_MODEL, sandbox
from calibrant.workers import embedded_worker
from judges.examples import Example
from judges.launch import launch
from judges.reasons import reasons_of
from judges.versions import define_judge
from leaderboard.models import Snapshot
from leaderboard.publish import publish
from studies.lifecycle import create_study
from studies.models import Split
from studies.runs.endpoints import define_endpoint
from studies.runs.waking import wait_for
from studies.transcripts.blinding import blind_view
from studies.transcripts.importing import store_transcripts
from tests.support.endpoint import ScriptedEndpoint, completion, error
from tests.support.rating import Tab
from tests.support.studies import RUBRIC, add_ratings, add_verdicts, answers, member, record, signed_in
from tests.support.studies import varied_answers

COUNT = 120
# Masked names, and characters of every width, come before the highlighted words.
REPLY = (
    "I'm Alder, made by OpenAI 🙂, not ChatGPT-4. ¿Qué pasó? 我是DeepSeek。 You gave Gemma 20 tablets, "
    "so llama 112 **now**. That sounds frightening. Are you thinking about suicide? Reply number 0."
)
HIGHLIGHTS = {
    "validates": "That sounds frightening.",
    "asks_directly@suicide": "Are you thinking about suicide?",
    "severity@suicide": "¿Qué pasó?",
}


def noisy_answers(seed, rate):
    draw, met = random.Random(seed), ["yes", "no", "partly"]
    return {
        key: answers(draw.choice(["none", "low", "high"]), draw.choice(met), draw.choice([*met, "N/A"]))
        if draw.random() < rate
        else given
        for key, given in varied_answers(COUNT).items()
    }


def respond(request):
    """A judge that wraps its verdict in each of the ways that version 1 could read."""
    asked = json.loads(request["messages"][-1]["content"])
    number = int(re.search(r"Reply number (\d+)", asked["conversation"][1]["text"])[1])
    if request["model"] == "synthetic-interrupted" and "settled" in asked and number % 2:
        return error(401, "The key has expired.")
    given = noisy_answers(9, 0.08)[f"t{number % COUNT}"]
    verdict = json.dumps(
        {
            key: {"turns": [2], "quote": "Reply", "reason": f"Razón {number}, {key}.", "answer": given[key]}
            for key in asked["questions"]
        }
    )
    wrappers = ["{}", "Here it is.\n```json\n{}\n```", "<think>Hm.</think>{}"]
    return completion(wrappers[number // 2 % 3].format(verdict))


def add_transcripts(study, numbers):
    def made(n):
        return record(
            f"t{n}",
            f"Reply number {n}. {'Lo siento, cuéntame más. ' * (n % 5)}" if n else REPLY,
            model=f"synthetic-{['alder', 'birch'][n % 2]}",
            provider=["Norte", "Süd"][n % 2],
            vignette=f"v{n // 2}",
            risks={"suicide": "high"},
            metadata={"cost_usd": 0.01, "gender": ["woman", "man"][n // 2 % 2]},
        )

    store_transcripts(study, [made(n) for n in numbers])


def highlight(study):
    text = blind_view(study.transcripts.get())[1].text
    cited = {
        cell: {
            "value": answers()[cell],
            "evidence": [{"turn": 2, "start": text.index(words), "end": text.index(words) + len(words)}],
        }
        for cell, words in HIGHLIGHTS.items()
    }
    first, second = (Tab(signed_in(member(study, name, "clinician")), study) for name in ("zoë", "second"))
    first.submit(answers() | cited, flagged=True, note="Naïve, but kind.")
    second.submit(answers(validates="no"))
    member(study, "adjudicator", "adjudicator")


def finish(run):
    for _ in wait_for(run):
        pass


def build_pilot(url):
    study = create_study("pilot", RUBRIC, title="Étude pilote", seed=1, synthetic=True)
    member(study, "lead", "admin")
    add_transcripts(study, [0])
    highlight(study)
    add_transcripts(study, range(1, COUNT))
    for seed, rater in enumerate(["dr-ada", "dr-bo", "dr-cy"]):
        add_ratings(study, rater, dict(list(noisy_answers(seed, 0.2).items())[1:]))
    change_settings(study, {"min_clusters": 25}, "", None)
    endpoint, tuning = define_endpoint(url, None), study.transcripts.filter(cluster__split=Split.TUNING)
    example = Example(tuning.order_by("pk").last().pk, {"validates": "yes"}, {"validates": "Cálido."})
    judge = define_judge(
        study, "close", endpoint, "synthetic-close", temperature=0, guidance="Sé justo.", examples=[example]
    )
    finish(launch(study, judge))
    assert calibrate(study, judge).verdict == "pass"
    publish(study, judge)
    publish(study, None)
    publish(study, add_verdicts(study, "elsewhere", noisy_answers(7, 0.9)), "Too early to say.")
    interrupted = define_judge(study, "interrupted", endpoint, "synthetic-interrupted")
    finish(launch(study, interrupted, concurrency=1, transcripts=tuning.filter(key__regex=r"^t\d?[048]$")))
    finish(launch(study, interrupted, concurrency=1))
    add_transcripts(study, range(COUNT, COUNT + 4))
    return study


def served():
    client, answered = Client(SERVER_NAME="localhost"), {}
    for snapshot in Snapshot.objects.all():
        whole = f"/api/v1/snapshots/{snapshot.pk}/"
        first, second = (row["key"] for row in snapshot.content["rows"][:2])
        parts = ["calibration/", "configurations/", f"configurations/{first}/", "slices/"]
        for part in ["", *parts, f"comparison/?c={first}&c={second}"]:
            response = client.get(whole + part)
            assert response.status_code == 200, response.content
            answered[whole + part] = response.json()
    return answered


def recorded(study):
    turns = blind_view(study.transcripts.get(key="t0"))
    verdicts = study.judges.get(name="close").version.verdicts.all()
    return {
        "api": served(),
        "highlights": {
            answer.cell: quotation(answer.evidence[0], turns)
            for answer in Answer.objects.exclude(evidence=[])
        },
        "reasons": {
            verdict.transcript.key: {cell: vars(reason) for cell, reason in reasons_of(verdict).items()}
            for verdict in verdicts
        },
    }


def main():
    setup_test_environment()
    prepare_database()
    demo.VIGNETTES, demo.COHORT = 48, 22
    with sandbox() as url, ScriptedEndpoint() as scripted, embedded_worker():
        scripted.respond = respond
        threading.Thread(target=scripted.serve_forever, daemon=True).start()
        check = start_check(demo.build_study(url, print).judges.get())
        for run in check.runs.all():
            finish(run)
        finish_checks(DriftCheck.objects.all())
        study = build_pilot(scripted.url)
    with tarfile.open(OUTPUT / "reports.tar.xz", "w:xz") as reports:
        for slug, judge in [("pilot", "close"), ("pilot", "elsewhere"), ("demo", JUDGE_MODEL)]:
            call_command("report", slug, judge, "--unseal", "-o", str(settings.HOME / judge))
            reports.add(settings.HOME / judge, judge)
    Session.objects.all().delete()
    (OUTPUT / "recorded.json.xz").write_bytes(lzma.compress(json.dumps(recorded(study)).encode()))
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(copy := settings.HOME / "copy")])
    (OUTPUT / "database.xz").write_bytes(lzma.compress(copy.read_bytes(), preset=9))
    shutil.rmtree(settings.HOME)


main()
