"""The mechanism that keeps figures. tests/leaderboard/test_never_stale.py tries it on the pages."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pytest
from django.apps import apps
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from studies.activity.models import Entry
from studies.bulk import insert_rows
from studies.computed import cache
from studies.computed.cache import computed_once
from studies.computed.stamps import read_stamps, stop_watching, watch_tables
from studies.computed.watched import ADDED_WITH, UNWATCHED
from studies.models import Cluster, Study
from tests.calibrant.operations.test_backup import fill_every_table


@pytest.fixture
def calls():
    return []


@pytest.fixture
def keys(calls):
    @computed_once
    def keys(study, split="tuning"):
        calls.append(split)
        return sorted(study.clusters.filter(split=split).values_list("key", flat=True))

    return keys


def add(study, key):
    return Cluster.objects.create(study=study, key=key, split="tuning")


def renewed_since(stamps):
    return {table for table, _ in read_stamps().items() - stamps.items()}


def in_a_thread(pool, function):
    def run():
        try:
            return function()
        finally:
            connection.close()

    return pool.submit(run)


def test_the_same_question_costs_one_query_and_gets_a_copy(study, keys, calls, django_assert_num_queries):
    add(study, "a")
    keys(study).append("mine")
    again = Study.objects.get()
    with django_assert_num_queries(1):
        assert keys(again, split="tuning") == ["a"]
    assert keys(study, "holdout") == []
    assert calls == ["tuning", "holdout"]


def test_every_kind_of_write_is_noticed_and_only_by_its_readers(study, keys, calls):
    assert keys(study) == []
    insert_rows("studies_cluster", ["study_id", "key", "split"], [(study.pk, "a", "tuning")])
    assert keys(study) == ["a"]
    Cluster.objects.update(key="b")
    assert keys(study) == ["b"]
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM studies_cluster")
    assert keys(study) == []
    Cluster.objects.update(key="of no row")
    study.holdout_events.create(kind="look")
    assert keys(study) == [] and len(calls) == 4


def test_every_table_is_watched_for_every_write_or_is_no_figures_input(db):
    before = read_stamps()
    fill_every_table()
    tables = {model._meta.db_table: model._meta for model in apps.get_models(include_auto_created=True)}
    watched = {table for table, meta in tables.items() if not UNWATCHED & {table, meta.app_label}}
    assert renewed_since(before) == watched - ADDED_WITH.keys()
    for table in watched:
        key = tables[table].pk.column
        for write in (f"UPDATE {table} SET {key} = {key}", f"DELETE FROM {table}"):
            before = read_stamps()
            # A frozen table refuses.
            with suppress(IntegrityError), transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(write)
                assert renewed_since(before) == {table}
                transaction.set_rollback(True)


def test_what_was_computed_from_undone_writes_is_not_shown(study, keys):
    with transaction.atomic():
        add(study, "undone")
        assert keys(study) == ["undone"]
        transaction.set_rollback(True)
    add(study, "done")
    assert keys(study) == ["done"]


def test_a_figure_has_the_inputs_of_those_that_it_is_made_from(study, keys):
    count = computed_once(lambda study: len(keys(study)))
    assert (keys(study), count(study)) == ([], 0)
    add(study, "a")
    assert count(study) == 1


def test_a_row_that_was_read_before_a_change_leaves_nothing_wrong(study):
    title = computed_once(lambda study: study.title)
    of_cluster = computed_once(lambda cluster: cluster.study.title)
    cluster, old = add(study, "a"), study.title
    Study.objects.update(title="New")
    assert (title(study), title(Study.objects.get()), of_cluster(cluster)) == (old, "New", "New")


@dataclass(frozen=True)
class Box:
    content: Any


class Pair(NamedTuple):
    number: int
    content: Any


def test_a_row_deep_inside_an_argument_reads_its_relations_again(study):
    title = computed_once(lambda box: box.content.content["rows"][0].study.title)
    box = Box(Pair(1, {"rows": [add(study, "a")]}))
    assert title(box) == "Pilot study"
    Study.objects.update(title="New")
    assert title(box) == "New"


def test_a_computation_may_not_write_or_take_what_has_no_value(study):
    with pytest.raises(TypeError, match="QuerySet"):
        computed_once(len)(Study.objects.all())
    with pytest.raises(RuntimeError, match="must not write"), transaction.atomic():
        computed_once(add)(study, "a")


def test_what_reads_an_unwatched_table_is_not_kept(study, caplog):
    entries = computed_once(lambda: Entry.objects.count())
    before = entries()
    Entry.objects.create(at=timezone.now(), action="viewed", what="a page")
    assert entries() == before + 1
    assert "is not kept, as it reads activity_entry" in caplog.text


def test_nothing_is_kept_while_the_triggers_are_away(transactional_db, study, keys):
    assert keys(study) == []
    stop_watching()
    try:
        add(study, "a")
        assert keys(study) == ["a"]
        add(study, "b")
    finally:
        watch_tables()
    assert keys(study) == ["a", "b"]


def test_memory_is_bounded_and_arrays_cannot_be_changed(db, monkeypatch, calls):
    monkeypatch.setattr(cache, "MOST_BYTES", 2_500)

    @computed_once
    def filled(value, size=1_000):
        calls.append(value)
        return np.full(size, value, dtype=np.int8)

    for value in (1, 2, 1, 3, 1, 2):
        assert filled(value)[0] == value
    assert len(filled(4, 3_000)) == 3_000
    assert not filled(1).flags.writeable
    assert calls == [1, 2, 3, 2, 4]


def test_two_who_ask_at_once_compute_once(transactional_db, study, calls):
    begun, go_on = threading.Event(), threading.Event()

    @computed_once
    def slow():
        calls.append(Cluster.objects.count())
        begun.set()
        assert go_on.wait(30)
        return "done"

    with ThreadPoolExecutor() as pool:
        first = in_a_thread(pool, slow)
        assert begun.wait(30)
        second = in_a_thread(pool, slow)
        with pytest.raises(TimeoutError):
            second.result(0.1)
        go_on.set()
        assert (first.result(), second.result(), calls) == ("done", "done", [0])


def test_a_write_during_a_computation_leaves_nothing_wrong(transactional_db, study):
    @computed_once
    def count():
        found = Cluster.objects.count()
        if not found:
            with ThreadPoolExecutor() as pool:
                in_a_thread(pool, lambda: add(study, "meanwhile")).result()
        return found

    assert (count(), count()) == (0, 1)


def test_a_write_is_noticed_when_it_commits_and_holds_up_no_other(transactional_db, study, keys):
    written, commit = threading.Event(), threading.Event()

    @transaction.atomic
    def slowly():
        add(study, "first")
        written.set()
        assert commit.wait(30)

    # SQLite has one writer at a time. On PostgreSQL the later id commits first.
    others = ["second"] if connection.vendor == "postgresql" else []
    with ThreadPoolExecutor() as pool:
        slow = in_a_thread(pool, slowly)
        assert written.wait(30)
        for key in others:
            add(study, key)
        assert keys(study) == others
        commit.set()
        slow.result()
    assert keys(study) == ["first", *others]
    add(study, "third")
    with connection.cursor() as cursor:
        cursor.execute("SELECT COUNT(*) FROM table_stamps")
        assert cursor.fetchone() == (len(read_stamps()),)
