"""How long each of an admin's bulk actions keeps raters from saving, and in how many queries.

python -m benchmarks.locks [--count 25000] [--until ACTION]

The study has `count` transcripts of 8 KB on `clinical`. Of these, 6% are rated three times by 30 raters, and a
third of those are adjudicated. It gets a new database: SQLite, or with DATABASE_URL one on that server.
On SQLite a transaction holds the write lock throughout. CPU is this process's, and so leaves out PostgreSQL's.
"""

import argparse
import json
import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.importing import VOCABULARY, installation

RATERS, RATERS_EACH, RATED_SHARE = 30, 3, 0.06


class Meter:
    """The longest transaction, or VACUUM, as CPU and as elapsed seconds."""

    def __init__(self, connection: Any) -> None:
        self.connection, self.queries, self.longest = connection, 0, (0.0, 0.0)
        self.began: tuple[float, float] | None = None

    def __call__(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        self.queries += 1
        if not self.began and (self.connection.in_atomic_block or sql == "VACUUM"):
            self.began = time.process_time(), time.perf_counter()
        return (self.ending(execute) if sql == "VACUUM" else execute)(sql, *rest)

    def ending(self, finish: Callable[..., Any]) -> Callable[..., Any]:
        def finished(*arguments: Any) -> Any:
            result = finish(*arguments)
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


def ratings(study: Any, count: int) -> Any:
    from studies.files.sources import Source
    from studies.rubrics.codes import GATED_OFF

    draw, rubric, sheets = random.Random(0), study.rubric, []
    for _ in range(100):
        codes = rubric.resolve([draw.randrange(len(cell.scale.options)) for cell in rubric.cells])
        asked = [cell for cell in rubric.cells if codes[cell.index] != GATED_OFF]
        sheets.append({cell.key: cell.answer_key(codes[cell.index]) for cell in asked})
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
    from django.db import connection

    from annotate.importing import import_ratings
    from annotate.rubric_change import change_rubric
    from calibrant.database import prepare_database
    from calibrant.lifecycle.copying import copy_study
    from calibrant.lifecycle.deleting import delete_study
    from calibrant.lifecycle.undoing import undo_import
    from leaderboard.listing.changing import change_listing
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
    with measured("import more", until):
        store_transcripts(study, transcripts(count, "b"))
    taken = imports_of(study)[0]
    for action in ("unlist", "list"):
        with measured(action, until):
            change_listing(study, taken.transcripts, unlisted=action == "unlist", reason="To be measured.")
    with measured("import undo", until):
        undo_import(study, taken)
    with measured("study copy", until):
        copy_study(study, "next")
    with measured("study delete", until):
        delete_study(study)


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
