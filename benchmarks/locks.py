"""How long each of an admin's bulk actions keeps raters from saving, and in how many queries.

python -m benchmarks.locks [--count 25000] [--until ACTION]

The study has `count` transcripts of 8 KB on `clinical`. Of these, 6% are rated three times by 30 raters, and a
third of those are adjudicated. It gets a new database: SQLite, or with DATABASE_URL one on that server.
On SQLite a transaction holds the write lock throughout. CPU is this process's, and so leaves out PostgreSQL's.
"""

import argparse
import io
import json
import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from benchmarks.importing import VOCABULARY, installation

RATERS, RATERS_EACH, RATED_SHARE = 30, 3, 0.06


class Meter:
    """The longest transaction that may write, or VACUUM, as CPU and as elapsed seconds."""

    def __init__(self, connection: Any) -> None:
        self.connection, self.queries, self.longest = connection, 0, (0.0, 0.0)
        self.began: tuple[float, float] | None = None
        self.only_reads = False

    def __call__(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        self.queries += 1
        self.only_reads |= sql.endswith("READ ONLY")
        if not self.began and not self.only_reads and (self.connection.in_atomic_block or sql == "VACUUM"):
            self.began = time.process_time(), time.perf_counter()
        return (self.ending(execute) if sql == "VACUUM" else execute)(sql, *rest)

    def ending(self, finish: Callable[..., Any]) -> Callable[..., Any]:
        def finished(*arguments: Any) -> Any:
            result, self.only_reads = finish(*arguments), False
            if self.began:
                held = time.process_time() - self.began[0], time.perf_counter() - self.began[1]
                self.longest, self.began = max(self.longest, held), None
            return result

        return finished


@contextmanager
def measured(action: str, until: str | None) -> Iterator[None]:
    from unittest.mock import patch

    from django.db import connections

    connection = connections["default"]
    meter, start = Meter(connection), time.process_time()
    with (
        connection.execute_wrapper(meter),
        patch.object(connection, "commit", meter.ending(connection.commit)),
        patch.object(connection, "rollback", meter.ending(connection.rollback)),
    ):
        yield
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    cpu, elapsed = meter.longest
    whole = time.process_time() - start
    print(f"{action:<20}{cpu:>9.3f}{elapsed:>9.3f}{whole:>11.2f}{meter.queries:>9,}", flush=True)
    if action == until:
        raise SystemExit


def transcripts(count: int, prefix: str) -> Iterator[Any]:
    """No vignette is shared, which is the costlier case: each transcript makes a cluster."""
    from studies.files.records import TranscriptRecord

    draw = random.Random(prefix)
    texts = [" ".join(draw.choices(VOCABULARY.split(), k=160)) for _ in range(500)]
    for number in range(count):
        messages = [{"role": role, "content": draw.choice(texts)} for role in ("user", "assistant") * 5]
        yield TranscriptRecord(f"{prefix}{draw.getrandbits(64):x}", messages, f"{prefix}-{number % 125}")


def answer_sheets(study: Any, draw: random.Random) -> list[dict[str, str]]:
    from studies.rubrics.codes import GATED_OFF

    rubric, sheets = study.rubric, []
    for _ in range(100):
        codes = rubric.resolve([draw.randrange(len(cell.scale.options)) for cell in rubric.cells])
        asked = [cell for cell in rubric.cells if codes[cell.index] != GATED_OFF]
        sheets.append({cell.key: cell.answer_key(codes[cell.index]) for cell in asked})
    return sheets


def verdicts(study: Any) -> Any:
    from studies.files.sources import Source

    sheets = answer_sheets(study, draw := random.Random(2))
    rows = (
        {"transcript": key} | draw.choice(sheets) for key in study.transcripts.values_list("key", flat=True)
    )
    return Source.from_bytes("verdicts.jsonl", "\n".join(map(json.dumps, rows)).encode())


def live_judge(study: Any) -> Any:
    """No worker is started, so its endpoint is never called."""
    from django.core.management import call_command

    model = ("--model", "m", "--base-url", "http://localhost:8119/v1")
    call_command("judge", "create", study.slug, "live", *model, stdout=io.StringIO())
    return study.judges.get(name="live")


def ratings(study: Any, count: int, seed: int = 0) -> Any:
    from studies.files.sources import Source

    sheets = answer_sheets(study, draw := random.Random(seed))
    rows = (
        {"transcript": key, "rater": f"rater-{(number + seat) % RATERS}"} | draw.choice(sheets)
        for number, key in enumerate(study.transcripts.order_by("pk").values_list("key", flat=True)[:count])
        for seat in range(RATERS_EACH)
    )
    return Source.from_bytes("ratings.jsonl", "\n".join(map(json.dumps, rows)).encode())


def adjudicate(study: Any) -> None:
    from annotate.effective_ratings import by_transcript, effective_ratings
    from annotate.models import Adjudication
    from studies.accounts.models import User

    shared = {"adjudicator": User.objects.get_or_create(username="adjudicator")[0], "also_rated": False}
    Adjudication.objects.bulk_create(
        Adjudication(
            transcript_id=pk,
            rubric_version=study.rubric_version,
            rating_ids=[rating.id for rating in given],
            packed=given[0].packed,
            **shared,
        )
        for pk, given in list(by_transcript(effective_ratings(study)).items())[::3]
    )


def measure(count: int, until: str | None) -> None:
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection
    from django.utils import timezone

    from analytics.calibration import calibrate
    from annotate.assigning import assign_round
    from annotate.blind_views import change_names
    from annotate.given_models import give_model
    from annotate.importing import import_ratings
    from annotate.models import Rating
    from annotate.rubric_change import change_rubric
    from annotate.sampling import draw_round
    from calibrant.database import prepare_database
    from calibrant.lifecycle.copying import copy_study
    from calibrant.lifecycle.deleting import delete_study
    from calibrant.lifecycle.undoing import undo_import
    from calibrant.operations.backup import back_up
    from calibrant.privacy.erasure import erase_transcripts
    from calibrant.privacy.scrubbing import scrub_storage
    from calibrant.uploads.importing import ImportOptions, run_import
    from judges.launch import launch
    from leaderboard.listing.changing import change_listing, effects_of
    from runs.control import cancel_run
    from studies.accounts.models import User
    from studies.lifecycle import create_study
    from studies.rubrics.editing import reword_item
    from studies.rubrics.library import read_rubric_source
    from studies.transcripts.importing import store_transcripts
    from studies.transcripts.imports import imports_of

    prepare_database()
    if connection.vendor == "sqlite":
        # A checkpoint follows a commit, but holds no write lock.
        connection.cursor().execute("PRAGMA wal_autocheckpoint=0")
    source = read_rubric_source("clinical")
    study = create_study("s", source, seed=1)
    renamed = source.replace("name: ", "name: New ", 1)
    reworded = reword_item(renamed, len(study.rubric.items) - 1, text="Is it kind?", guidance="", anchors={})
    print(f"{'':<20}{'Lock, CPU':>9}{'Elapsed':>9}{'Whole, CPU':>11}{'Queries':>9}")
    with measured("import transcripts", until):
        store_transcripts(study, transcripts(count, "a"))
    User.objects.create(username="adjudicator")
    sheets = ratings(study, int(count * RATED_SHARE))
    with measured("import ratings", until):
        import_ratings(study, [sheets])
    adjudicate(study)
    for action, text in [("rename", renamed), ("reword", reworded), ("reword back", renamed)]:
        with measured(action, until):
            change_rubric(study, text)
    with measured("import again", until):
        store_transcripts(study, transcripts(count, "a"))
    revised = ratings(study, int(count * RATED_SHARE), seed=1)
    with measured("preview ratings", until):
        run_import(study, [revised], ImportOptions("ratings", revise=True), dry_run=True)
    with measured("revise ratings", until):
        import_ratings(study, [revised], revise=True)
    # Only ratings that were made in the browser are compared.
    Rating.objects.update(source=Rating.Source.BROWSER)
    for action, name in [("hide a rare name", "Acme"), ("hide a common word", VOCABULARY.split()[0])]:
        with measured(action, until):
            change_names(study, [(name, "everywhere")])
    judged = verdicts(study)
    with measured("import verdicts", until):
        run_import(study, [judged], ImportOptions("verdicts", judge="elsewhere"))
    with measured("calibrate", until):
        calibrate(study, study.judges.get())
    with measured("publish", until):
        call_command("publish", "s", judge="elsewhere", provisional="To be measured.", stdout=io.StringIO())
    with measured("draw a round", until):
        drawn = draw_round(study, "Round", int(count * RATED_SHARE))
    User.objects.update(password="not one that is unusable")
    with measured("assign it", until):
        assign_round(drawn)
    judge = live_judge(study)
    with measured("launch a run", until):
        run = launch(study, judge)
    assert run
    with measured("cancel it", until):
        cancel_run(run)
    # From here on somebody is rating, so SQLite's VACUUM waits.
    study.assignments.filter(pk=study.assignments.earliest("pk").pk).update(touched_at=timezone.now())
    with measured("erase one", until):
        erase_transcripts(study, [study.transcripts.latest("pk").key])
    with measured("backup", until):
        back_up(settings.HOME / "backup.zip")
    with measured("import more", until):
        store_transcripts(study, (replace(each, model="", unlisted=True) for each in transcripts(count, "b")))
    with measured("import model", until):
        give_model(study, model="given")
    taken = imports_of(study)[0]
    with measured("preview listing", until):
        effects_of(study, taken.transcripts, unlisted=False)
    # The first listing also draws the sides of their clusters.
    for action in ("list", "unlist", "list again"):
        with measured(action, until):
            change_listing(study, taken.transcripts, unlisted=action == "unlist", reason="To be measured.")
    with measured("import undo", until):
        undo_import(study, taken)
    with measured("study copy", until):
        edition = copy_study(study, "next")
    with measured("study delete", until):
        delete_study(edition)
    study.assignments.update(touched_at=None)
    with measured("vacuum", until):
        scrub_storage()


def main() -> None:
    import django

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=25_000)
    parser.add_argument("--until", metavar="ACTION", help="the last to measure")
    args = parser.parse_args()
    with installation() as environment:
        os.environ.update(environment, DJANGO_SETTINGS_MODULE="calibrant.settings")
        django.setup()
        measure(args.count, args.until)


if __name__ == "__main__":
    main()
