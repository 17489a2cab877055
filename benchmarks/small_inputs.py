"""Small inputs that could cost far more than their size. Each must be handled or refused within 1 s and 100 MB.

python -m benchmarks.small_inputs
scripts/with-services python -m benchmarks.small_inputs

Each runs in a fork, and is charged its CPU and the growth of its peak memory. It needs Linux.
"""

import json
import os
import re
import sys
import tempfile
import time
import traceback
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import django

MOST_SECONDS, MOST_MEGABYTES = 1, 100
ROWS = [["id", "role", "content"], ["c", "user", "Hi"]]
MARKER = "[CONVERSATION ENDED"


def files():
    from tests.studies.files.other_workbooks import cells_of, ods, xls
    from tests.studies.files.samples import transcripts, workbook

    def read(name, data):
        return lambda: f"read {len(transcripts(name, data))}"

    def xlsx(cell):
        return read("a.xlsx", workbook(lambda sheet: sheet.write(cell, " "), data=ROWS))

    yield "xlsx, stray cell at AX980001", xlsx("AX980001")
    yield "xlsx, stray cell just within the limit", xlsx("C333333")
    yield "xls, stray cell at IV65536", read("a.xls", xls(cells_of(ROWS) | {(65535, 255): "x"}))
    yield "ods, stray cell at AX980001", read("a.ods", ods(cells_of(ROWS) | {(980_000, 49): "x"}))
    yield "CSV, cell over the limit", read("a.csv", b"id,role,content\nc,user," + b"a" * 8_000_001)
    yield "CSV, the same in quotes", read("a.csv", b'id,role,content\nc,user,"' + b"a b " * 2_000_001 + b'"')


def pages():
    from django.test import Client

    from studies.accounts.members import grant_roles
    from studies.accounts.models import User
    from studies.files.records import TranscriptRecord
    from studies.lifecycle import create_study
    from studies.rubrics.library import read_rubric_source
    from studies.transcripts.importing import store_transcripts
    from tests.annotate.test_long_rubric import RUBRIC

    client, user = Client(headers={"host": "localhost"}), User.objects.create(username="rater")
    client.force_login(user)

    def study_of(slug, reply, rubric=None):
        study = create_study(slug, rubric or read_rubric_source("clinical"))
        turns = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": reply}]
        store_transcripts(study, [TranscriptRecord("c", turns, "model")])
        grant_roles(study, user, ["clinician"])
        return study, client.get(f"/studies/{slug}/rate/next/").url

    def opened(address):
        response = client.get(address)
        assert response.status_code == 200
        return f"a page of {len(response.content) // 1000} KB"

    def submitted(study, address):
        form = {f"q:{key}": "yes" for key in study.rubric.cell}
        form |= {"base": 0, "rubric": study.rubric_version_id, "action": "submit", "note": ""}
        response = client.post(address, urlencode(form), content_type="application/x-www-form-urlencoded")
        assert response.url.endswith("/next/")
        return "submitted"

    # A server has compiled its templates already.
    opened(study_of("first", "**Hello.**")[1])
    replies = {
        "Seven tables of 200 columns and 300 short rows": (
            "|a" * 200 + "\n" + "|-" * 200 + "\n" + "a\n" * 300 + "\n"
        )
        * 7,
        "A table just within the limit": "|a" * 100 + "\n" + "|-" * 100 + "\n" + ("|a" * 100 + "\n") * 99,
        "900,000 spaces in a turn with an end marker": "a" + " " * 900_000 + f"b {MARKER}]",
        "40,000 end markers that never close": MARKER * 40_000,
    }
    for number, (title, reply) in enumerate(replies.items()):
        yield title, partial(opened, study_of(f"s{number}", reply)[1])
    study, address = study_of("long", "Hello.", json.dumps(RUBRIC))
    yield "2,000 cells, opening the page", partial(opened, address)
    yield "2,000 cells, submitted without JavaScript", partial(submitted, study, address)


def peak_megabytes():
    return int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def is_within_limits(title, action):
    from django.db import connection

    from studies.errors import InputError

    connection.close()
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        before, started = peak_megabytes(), time.process_time()
        try:
            outcome = action()
        except InputError as error:
            outcome = f"refused: {str(error)[:60]}"
        seconds, megabytes = time.process_time() - started, peak_megabytes() - before
        print(f"{title:48} {seconds:5.2f} s {megabytes:4.0f} MB  {outcome}", flush=True)
        os._exit(seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CALIBRANT_HOME=home, DJANGO_SETTINGS_MODULE="calibrant.settings")
        django.setup()
        from calibrant.database import prepare_database

        prepare_database()
        results = [is_within_limits(*case) for cases in (files, pages) for case in cases()]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
