"""The CPU time and peak memory of exports, each in a process of its own, on the synthetic study of `board_study`.

CALIBRANT_HOME=$(mktemp -d) OPENBLAS_NUM_THREADS=1 python -m benchmarks.exports --configurations 125

Name some exports, such as `verdicts.csv`, to measure only those. It needs Linux, and counts no CPU of PostgreSQL's.
"""

# ruff: noqa: E402 (Django must be set up before its models are imported)
import argparse
import os
import re
from multiprocessing import get_context
from pathlib import Path
from time import process_time

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
django.setup()

from django.db import connection
from django.test import Client

from benchmarks.board_study import JUDGE, build_study
from calibrant.database import prepare_database
from studies.accounts.models import User
from studies.models import Study
from studies.transcripts.models import Exposure

EXPORTS = """verdicts.csv verdicts.xlsx verdicts.jsonl verdicts.parquet wide:verdicts.csv wide:verdicts.parquet
transcripts.jsonl transcripts.csv worker:verdicts.csv worker:wide:verdicts.xlsx"""


def megabytes(name):
    return int(re.search(rf"{name}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def made_by_a_worker(study, user, kind, file_format, wide):
    from calibrant.uploads.export_making import make

    choices = {"kind": kind, "file_format": file_format, "judge": JUDGE, "wide": wide}
    export = study.exports.create(reader=user, choices=choices, expires_at="2999-01-01T00:00Z")
    make(export.pk)
    return f"/studies/{study.slug}/data/exports/{export.pk}/file/"


def measure(study, user, name):
    *ways, file = name.split(":")
    client = Client(headers={"Host": "localhost"})
    client.force_login(user)
    client.get(f"/studies/{study.slug}/data/export/vignettes.csv").getvalue()
    Exposure.objects.filter(user=user).delete()
    Path("/proc/self/clear_refs").write_text("5")
    idle, start = megabytes("VmRSS"), process_time()
    address = f"/studies/{study.slug}/data/export/{file}?judge={JUDGE}" + "&wide=1" * ("wide" in ways)
    if "worker" in ways:
        address = made_by_a_worker(study, user, *file.split("."), "wide" in ways)
    response = client.get(address)
    first = process_time() - start
    size = f"{sum(map(len, response.streaming_content)) / 1e6:.1f} MB" if response.streaming else "refused"
    print(
        f"{name:28}first byte {first:6.2f} s   all {process_time() - start:6.2f} s   "
        f"{megabytes('VmHWM') - idle:4.0f} MB over idle   {size}"
    )
    if "worker" in ways:
        parts = study.exports.filter(reader=user).values_list("parts__data", flat=True)
        print(f"{'':28}{sum(map(len, parts)) / 1e6:.1f} MB in the database")
        study.exports.filter(reader=user).delete()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", nargs="*", default=EXPORTS.split())
    parser.add_argument("--study", default="synthetic")
    parser.add_argument("--configurations", type=int, default=125)
    args = parser.parse_args()
    prepare_database()
    study = (
        Study.objects.filter(slug=args.study).first() or build_study(args.study, args.configurations, 200)[0]
    )
    user = User.objects.get_or_create(username="exporter", is_superuser=True)[0]
    print(f"{study.transcripts.count():,} transcripts, on {connection.vendor}", flush=True)
    for name in args.exports:
        connection.close()
        process = get_context("fork").Process(target=measure, args=(study, user, name))
        process.start()
        process.join()


if __name__ == "__main__":
    main()
