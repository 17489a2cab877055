"""A large import is written under a hidden study, while others read and write."""

import json
from datetime import timedelta

import pytest
from django.db import connection
from django.urls import reverse

from annotate.sampling import draw_round
from calibrant import periodic
from calibrant.lifecycle.copying import copy_study
from calibrant.lifecycle.deleting import delete_study
from calibrant.privacy.erasure import erase_transcripts
from leaderboard.partners import import_privately, owners
from leaderboard.publish import publish
from studies import committed_imports, hidden
from studies.errors import InputError, Refusal
from studies.files.sides import Side, Sides
from studies.hidden import hidden_studies
from studies.lifecycle import create_study, find_study
from studies.models import Cluster, Study
from studies.transcripts import importing, name_search
from studies.transcripts.exporting import transcript_records
from studies.transcripts.import_plan import ImportPlan
from studies.transcripts.import_rows import ImportRows
from studies.transcripts.importing import import_transcripts, store_transcripts
from studies.transcripts.imports import imports_of
from studies.transcripts.models import Configuration, Purpose, Transcript, Vignette
from studies.transcripts.staging import staged
from tests.support.stopping import between_steps, kill_between_steps, kill_while_moving, site_on_this_database
from tests.support.studies import RUBRIC, jsonl, member, record

pytestmark = pytest.mark.django_db(transaction=True)
# Its clusters, its configuration, its vignettes, and the first four transcripts.
MIDWAY = 4


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("studies.transcripts.staging.BATCH", 4)
    monkeypatch.setattr(importing, "FEW", 3)


def rows(keys, model="bot"):
    return [
        {"id": key, "model": model, "vignette": f"v{key}", "messages": record(key, "I am Claude.").messages}
        for key in keys
    ]


def add(study, keys, model="bot"):
    return import_transcripts(study, [jsonl(rows(keys, model))])


def seen_in(study):
    return [
        each.count() for each in (study.transcripts, study.clusters, study.configurations, study.vignettes)
    ]


def stored():
    return [table._base_manager.count() for table in (Transcript, Cluster, Configuration, Vignette, Study)]


def test_postgresql_plans_for_its_rows_at_once(study):
    add(study, map(str, range(37)))
    assert study.transcripts.count() == 37
    if connection.vendor == "postgresql":
        assert json.loads(study.transcripts.explain(format="json"))[0]["Plan"]["Plan Rows"] == 37


def test_nobody_sees_it_until_it_is_whole_and_it_is_split_as_a_small_one_is(study, monkeypatch):
    other = create_study("other", RUBRIC, seed=study.seed)
    seen = between_steps(monkeypatch, lambda: (seen_in(study), Study.objects.count(), stored()[0]), MIDWAY)
    assert add(study, "abcdefghij").added == 10
    assert seen == [([0, 0, 0, 0], 2, 4)]
    assert seen_in(study) == [10, 10, 1, 10] and not hidden_studies()
    monkeypatch.setattr(importing, "FEW", 10)
    add(other, "abcdefghij")
    columns = ("key", "shuffle", "cluster__key", "cluster__split", "vignette__key", "configuration__model")
    assert sorted(study.transcripts.values_list(*columns)) == sorted(other.transcripts.values_list(*columns))


@pytest.mark.parametrize(("keys", "model", "added"), [("b", "bot", 5), ("z", "bot", 6), ("z", "other", 6)])
def test_an_import_that_overtakes_it_is_neither_repeated_nor_mixed_with_it(
    study, monkeypatch, keys, model, added
):
    between_steps(monkeypatch, lambda: add(study, keys, model), MIDWAY)
    assert add(study, "abcdef").added == added
    late, early = imports_of(study)
    assert (late.count, early.count) == (added, 1) and early.id < late.id
    assert stored() == [added + 1, added + 1, len({model, "bot"}), added + 1, 1]


def test_an_import_that_is_always_overtaken_ends_all_the_same(study, monkeypatch):
    between_steps(monkeypatch, lambda: hidden.discard_hidden([study]), times=99)
    assert add(study, "abcdef").added == 6
    assert stored() == [6, 6, 1, 6, 1]


def test_names_are_looked_for_in_it_though_later_transcripts_were_read_first(study, monkeypatch):
    def search_a_later_one():
        store_transcripts(study, [record("z", "I am Claude.")], Purpose.AUDIT)
        name_search.search(study)

    between_steps(monkeypatch, search_a_later_one, MIDWAY)
    add(study, "abcdef")
    name_search.search(study)
    assert [(each["name"], each["transcripts"]) for each in name_search.totals(study)] == [("Claude", 7)]


def test_a_refusal_in_the_last_transaction_leaves_nothing(study):
    partner = member(study, "partner", "partner")
    add(study, "z")
    with pytest.raises(InputError, match="not private"):
        import_privately(study, [jsonl(rows("abc", "new") + rows("def"))], partner, None)
    assert stored() == [1, 1, 1, 1, 1]
    import_privately(study, [jsonl(rows("abcdef", "new"))], partner, None)
    assert owners(study) == {study.configurations.get(model="new").pk: partner.pk}


def test_deleting_the_study_meanwhile_leaves_nothing(study, monkeypatch):
    add(study, "z")
    between_steps(monkeypatch, lambda: delete_study(study), MIDWAY - 1)
    with pytest.raises(InputError, match="has been deleted"):
        add(study, "abcdef")
    assert stored() == [0, 0, 0, 0, 0]


def test_what_a_killed_import_leaves_is_never_seen_and_is_swept_up(study, tmp_path):
    (tmp_path / "many.jsonl").write_text("\n".join(map(json.dumps, rows(map(str, range(600))))))
    site = site_on_this_database(tmp_path)
    kill_between_steps(site, "import", "transcripts", study.slug, "many.jsonl", after=MIDWAY)
    assert seen_in(study) == [0, 0, 0, 0] and stored()[0] == 500
    periodic.run_due()
    assert stored()[0] == 500
    hidden_studies().update(hidden_at=hidden_studies().get().hidden_at - hidden.ABANDONED)
    periodic.run_due()
    assert stored() == [0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("then", "left"),
    [(lambda study: erase_transcripts(study, ["z"]), 1), (lambda study: add(study, "abcd"), 5)],
)
def test_an_erasure_and_the_next_import_clear_what_was_left(study, monkeypatch, then, left):
    add(study, "z")
    with monkeypatch.context() as dying, pytest.raises(ZeroDivisionError):
        between_steps(dying, lambda: 1 / 0, MIDWAY - 1)
        dying.setattr(hidden.Hidden, "discard", lambda self: None)
        add(study, "abcdef")
    assert stored()[0] == 5
    monkeypatch.setattr(hidden, "IDLE", timedelta(0))
    then(study)
    assert stored() == [left, left, 1, left, 1]


def commit_and_stop(study, monkeypatch, keys, moved=2):
    """As a process that died with the clusters, the vignettes and `moved` transcripts in the study."""

    def move_some(rows, steps, **changes):
        if rows.model is Transcript:
            rows.filter(pk__in=rows.order_by("pk")[:moved].values("pk")).update(**changes)
            raise ZeroDivisionError
        rows.update(**changes)

    with monkeypatch.context() as dying, pytest.raises(ZeroDivisionError):
        dying.setattr(committed_imports, "_move", move_some)
        add(study, keys)


@pytest.mark.parametrize(
    "seen_by",
    [
        lambda study: find_study(study.slug).transcripts.count(),
        lambda study: len(list(transcript_records(study))),
        lambda study: draw_round(study, "Round", 6).transcripts.count(),
        lambda study: add(study, "abcdef").unchanged,
        lambda study: erase_transcripts(study, list("abcdef")),
        lambda study: periodic.run_due() or study.transcripts.count(),
    ],
)
def test_whatever_needs_a_committed_import_completes_it(study, monkeypatch, seen_by):
    commit_and_stop(study, monkeypatch, "abcdef")
    hidden.discard_hidden([study])
    assert seen_in(study) == [2, 6, 1, 6]
    assert seen_by(study) == 6
    assert stored() == [6, 6, 1, 6, 1] and [each.count for each in imports_of(study)] == [6]


def test_an_admins_page_completes_it_and_a_raters_does_not_wait(study, monkeypatch, client):
    commit_and_stop(study, monkeypatch, "abcdef")
    for role, page, seen in [("clinician", "desk", 2), ("admin", "study", 6)]:
        client.force_login(member(study, role, role))
        assert client.get(reverse(page, args=[study.slug])).status_code == 200
        assert study.transcripts.count() == seen


def test_a_copy_an_erasure_in_another_edition_and_a_deletion_miss_none_of_it(study, monkeypatch):
    commit_and_stop(study, monkeypatch, "abcdef")
    edition = copy_study(study, "next")
    assert seen_in(study) == [6, 6, 1, 6]
    add(study, "z")
    commit_and_stop(edition, monkeypatch, "wxyz")
    erase_transcripts(study, ["z"])
    assert [bool(each.erased_at) for each in Transcript.objects.filter(key="z")] == [True, True]
    commit_and_stop(edition, monkeypatch, "mnop")
    delete_study(edition)
    assert stored() == [7, 7, 1, 7, 1]


def test_a_mover_that_was_overtaken_leaves_the_next_imports_rows_hidden(study, monkeypatch):
    def finish_and_begin_another():
        find_study(study.slug)
        ImportRows(ImportPlan(study, batches, Purpose.BENCHMARK, Sides()), hidden.stand_in_for(study)).write()

    commit_and_stop(study, monkeypatch, "abcdef")
    with staged(study, [record(key, "Hello.") for key in "wxyz"], []) as batches:
        move = committed_imports._move

        def move_late(*arguments, **changes):
            monkeypatch.setattr(committed_imports, "_move", move)
            finish_and_begin_another()
            move(*arguments, **changes)

        monkeypatch.setattr(committed_imports, "_move", move_late)
        committed_imports.finish_import(study)
    assert study.transcripts.count() == study.clusters.count() == 6 and stored()[0] == 10


def test_a_reader_that_an_import_overtakes_reads_again(study, monkeypatch):
    def count():
        if not study.transcripts.exists():
            commit_and_stop(study, monkeypatch, "abcdef")
        return study.transcripts.count()

    assert committed_imports.between_imports(study, count) == 6


def test_scores_that_may_rest_on_part_of_it_are_not_published(study, monkeypatch):
    def assemble_meanwhile(*_):
        commit_and_stop(find_study(study.slug), monkeypatch, "abcdef")

    monkeypatch.setattr("leaderboard.publish.assemble", assemble_meanwhile)
    monkeypatch.setattr("leaderboard.publish.rankings_for", lambda *_, **__: None)
    monkeypatch.setattr("leaderboard.publish.objections_to", lambda *_: [])
    with pytest.raises(Refusal, match="imported while it was scoring"):
        publish(study, None)


def test_a_vignette_that_the_study_gains_meanwhile_is_used_and_not_repeated(study, monkeypatch):
    between_steps(monkeypatch, lambda: study.vignettes.create(key="va"), MIDWAY)
    add(study, "abcdef")
    assert stored() == [6, 6, 1, 6, 1]


@pytest.mark.parametrize("of_earlier", [{}, {"split": "tuning"}])
def test_stated_and_awaited_sides_come_out_as_in_a_small_import(study, monkeypatch, of_earlier):
    sides = {"a": Side.HOLDOUT, "b": Side.TUNING, "c": Side.UNSEALED, "d": Side.HOLDOUT}
    given = [
        row | sides.get(row["id"], Side.UNSTATED).as_fields() | {"unlisted": row["id"] in "de"}
        for row in rows("abcdefghijkl")
    ]
    given += [row | of_earlier for row in rows("wxyz")]
    given += [row | {"id": "again"} for row in rows("u") if of_earlier]
    found = []
    for each, few in [(study, 3), (create_study("other", RUBRIC, seed=study.seed), 99)]:
        add(each, "wxyz")
        import_transcripts(each, [jsonl(rows("u"))], unlisted=True)
        monkeypatch.setattr(importing, "FEW", few)
        notes = import_transcripts(each, [jsonl(given)]).notes
        clusters = each.clusters.order_by("key").values_list("key", "split", "awaits_split", "unsealed_at")
        log = list(each.holdout_events.values_list("detail"))
        found.append((notes, log, [(*row[:3], bool(row[3])) for row in clusters]))
    assert found[0] == found[1] and ("vignette:vc", "holdout", False, True) in found[0][2]


def test_one_that_is_killed_while_moving_is_completed_by_the_sweeper(study, tmp_path):
    (tmp_path / "many.jsonl").write_text("\n".join(map(json.dumps, rows(map(str, range(300))))))
    kill_while_moving(site_on_this_database(tmp_path), "import", "transcripts", study.slug, "many.jsonl")
    moved, *rest = seen_in(study)
    assert 0 < moved < 300 and rest == [300, 1, 300]
    periodic.run_due()
    assert seen_in(study) == [300, 300, 1, 300] and stored()[-1] == 1
    assert study.clusters.filter(split="holdout").count() == 150


def test_a_configuration_does_not_own_transcripts_that_are_still_hidden(study, monkeypatch):
    add(study, "z")
    configuration = study.configurations.get()
    seen = between_steps(
        monkeypatch, lambda: (configuration.own_transcripts().count(), stored()[0]), MIDWAY - 1
    )
    add(study, "abcdef")
    assert seen == [(1, 5)] and configuration.own_transcripts().count() == 7
