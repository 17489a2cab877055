"""An import is planned before its lock, so the study may change in between."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from calibrant.lifecycle.undoing import undo_import
from leaderboard.partners import import_privately
from studies.errors import InputError
from studies.importing import ImportResult
from studies.transcripts import importing
from studies.transcripts.importing import import_transcripts, planned_import, store_planned, store_transcripts
from studies.transcripts.imports import imports_of
from tests.support.studies import jsonl, member, record


def file(keys, model="bot", reply="Yes."):
    return [jsonl({"id": key, "model": model, "messages": record(key, reply).messages} for key in keys)]


def keys_in(study):
    return "".join(study.transcripts.order_by("pk").values_list("key", flat=True))


def import_around(study, sources, meanwhile):
    result = ImportResult()
    with planned_import(study, sources, result) as plan:
        meanwhile()
        store_planned(plan, result)
    return result


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("studies.transcripts.staging.BATCH", 2)


def test_the_queries_under_the_lock_do_not_grow_with_the_import(study):
    def queries(count):
        sources = [each for n in range(count) for each in file([f"{count}-{n}"], f"bot-{count}-{n}")]
        with (
            planned_import(study, sources, ImportResult()) as plan,
            CaptureQueriesContext(connection) as made,
        ):
            store_planned(plan, ImportResult())
        # Each batch is one insert, which only PostgreSQL's driver logs.
        return sum(not query["sql"].startswith("COPY") for query in made)

    assert queries(4) == queries(24)
    assert study.transcripts.values("configuration", "cluster").distinct().count() == 28


def test_two_imports_at_once_store_what_they_share_once(study):
    result = import_around(study, file("abc"), lambda: import_transcripts(study, file("bd")))
    assert (result.added, result.unchanged, keys_in(study)) == (2, 1, "bdac")
    assert [each.count for each in imports_of(study)] == [2, 2]


def test_two_imports_at_once_cannot_give_one_id_two_texts(study):
    with pytest.raises(InputError, match="different text"):
        import_around(study, file("abc"), lambda: import_transcripts(study, file("c", reply="No.")))
    assert (keys_in(study), study.clusters.count()) == ("c", 1)


def test_what_an_undo_takes_away_meanwhile_is_stored_again(study):
    import_transcripts(study, file("b"))
    result = import_around(study, file("abc"), lambda: undo_import(study, imports_of(study)[0]))
    assert (result.added, result.unchanged, keys_in(study)) == (3, 0, "abc")
    assert study.configurations.get().transcripts.count() == 3


def test_a_repeat_in_a_later_batch_is_compared_with_the_first(study):
    assert store_transcripts(study, map(record, "abca")).unchanged == 1
    with pytest.raises(InputError, match="different text"):
        store_transcripts(study, [*map(record, "def"), record("d", "No.")])
    assert keys_in(study) == "abc"


def test_a_failure_after_the_rows_are_written_leaves_nothing(study, monkeypatch):
    def fail(*arguments):
        assert keys_in(study) == "abc"
        raise OSError

    monkeypatch.setattr(importing.ImportSplit, "store", fail)
    with pytest.raises(OSError):
        import_transcripts(study, file("abc"))
    assert (keys_in(study), study.clusters.count(), study.configurations.count()) == ("", 0, 0)


def test_a_private_import_reads_its_files_before_its_transaction(study, monkeypatch):
    read, depths = importing.read_transcripts, []

    def reading(*arguments, **options):
        for each in read(*arguments, **options):
            depths.append(len(connection.atomic_blocks))
            yield each

    monkeypatch.setattr(importing, "read_transcripts", reading)
    import_privately(study, file("a"), member(study, "partner", "partner"), None)
    assert depths == [len(connection.atomic_blocks)]
