"""A large import is written under a hidden study, while others read and write."""

import json
from datetime import timedelta

import pytest

from calibrant import periodic
from calibrant.lifecycle.deleting import delete_study
from calibrant.privacy.erasure import erase_transcripts
from leaderboard.partners import import_privately, owners
from studies import hidden
from studies.errors import InputError
from studies.hidden import hidden_studies
from studies.lifecycle import create_study
from studies.models import Cluster, Study
from studies.transcripts import importing, name_search
from studies.transcripts.importing import import_transcripts, store_transcripts
from studies.transcripts.imports import imports_of
from studies.transcripts.models import Configuration, Purpose, Transcript, Vignette
from tests.support.stopping import between_steps, kill_between_steps, site_on_this_database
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
