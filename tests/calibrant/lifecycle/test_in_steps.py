"""A study is copied and deleted, and an import undone, in steps that nobody sees."""

import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import OperationalError, connection
from django.db.models import TextField
from django.db.models.functions import Cast
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from analytics.explorer.selection import Selection
from analytics.reviews import sending
from annotate import given_models
from annotate.models import Answer
from calibrant import periodic
from calibrant.lifecycle import undoing
from calibrant.lifecycle.copying import copy_study
from calibrant.privacy import scrubbing
from calibrant.privacy.erasure import erase_transcripts
from calibrant.uploads.importing import ImportObserver, ImportOptions, run_import
from judges.importing import VerdictImport
from judges.models import Verdict
from studies.accounts.members import studies_of
from studies.activity.models import Entry
from studies.errors import InputError
from studies.hidden import hidden_studies, stand_in_for
from studies.holdout import has_been_seen, log_holdout_test
from studies.lifecycle import create_study, locked
from studies.models import Study
from studies.rubrics.models import RubricVersion
from studies.transcripts import padding
from studies.transcripts.blinding import blind_view
from studies.transcripts.importing import store_transcripts
from studies.transcripts.imports import imports_of
from studies.transcripts.models import Configuration, Purpose, Transcript
from tests.support import turns
from tests.support.rating import Tab, clinician, counted
from tests.support.stopping import between_steps, kill_between_steps, site_on_this_database
from tests.support.studies import (
    RUBRIC,
    add_ratings,
    add_transcripts,
    add_verdicts,
    jsonl,
    member,
    record,
    signed_in,
    varied_answers,
)

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def rated(study):
    add_transcripts(study, 3)
    add_ratings(study, "a", varied_answers(3))
    return study


def test_a_copy_is_nobodys_until_it_is_whole(rated, monkeypatch):
    lead = member(rated, "lead", "admin")

    def look():
        return Study.objects.count(), studies_of(lead).count(), lead.memberships.count()

    seen = between_steps(monkeypatch, look, times=99)
    edition = copy_study(rated, "next")
    assert len(seen) > 4 and set(seen) == {(1, 1, 1)} and look() == (2, 2, 2)
    assert counted(edition) == counted(rated) and not hidden_studies()
    given = [Answer.objects.filter(rating__assignment__study=each).count() for each in (rated, edition)]
    assert given == [12, 12]


def test_a_copy_cannot_miss_a_holdout_test_or_an_erasure(rated, monkeypatch):
    with monkeypatch.context() as patch:
        between_steps(patch, lambda: log_holdout_test(rated, None, judge="j", version="v", route="r"))
        assert has_been_seen(copy_study(rated, "second"))
    between_steps(monkeypatch, lambda: erase_transcripts(rated, ["t0"]))
    assert copy_study(rated, "third").transcripts.get(key="t0").messages == []
    assert Study._base_manager.count() == 3


def test_a_deletion_that_is_killed_has_happened_and_the_sweeper_ends_it(rated, tmp_path, monkeypatch):
    lead = member(rated, "lead", "admin")
    kill_between_steps(site_on_this_database(tmp_path), "study", "delete", "pilot", after=2)
    assert Transcript.objects.exists() and not Study.objects.exists() and not studies_of(lead)
    again = create_study("pilot", RUBRIC)
    monkeypatch.setattr(periodic, "ABANDONED", timedelta(0))
    periodic.run_due()
    assert list(Study._base_manager.all()) == [again] and not Transcript.objects.exists()
    assert RubricVersion.objects.get() == again.rubric_version
    assert Entry.objects.filter(what__contains="deleting it").get().former_study == "pilot"


def test_an_import_is_undone_at_once_and_its_rows_are_deleted_afterwards(rated, monkeypatch):
    add_transcripts(rated, 2, model="other", prefix="u")
    monkeypatch.setattr(undoing, "FEW", 1)
    seen = between_steps(monkeypatch, lambda: (rated.transcripts.count(), rated.configurations.count()))
    undoing.undo_import(rated, imports_of(rated)[0])
    assert seen == [(3, 1)] and not hidden_studies()
    assert (Transcript.objects.count(), Configuration.objects.count(), rated.clusters.count()) == (3, 1, 5)


@pytest.mark.parametrize("few", [1, 200])
def test_of_two_admins_who_undo_an_import_at_once_only_one_is_told_that_they_did(study, monkeypatch, few):
    def after_another_admin(*arguments):
        undo(*arguments)
        undo(*arguments)

    add_transcripts(study, 2)
    admin, undo = signed_in(member(study, "admin", "admin")), undoing.undo_import
    monkeypatch.setattr(undoing, "FEW", few)
    monkeypatch.setattr(undoing, "undo_import", after_another_admin)
    address, form = "/studies/pilot/data/imports/", {"undo": imports_of(study)[0].id}
    told = admin.post(address, dict(admin.post(address, form).context["fields"]), follow=True).text
    assert "nothing left to delete" in told and "Transcripts deleted" not in told
    assert not (Entry.objects.filter(what__contains="undoing").exists() or hidden_studies())


def test_verdicts_are_not_stored_on_transcripts_that_were_undone_while_they_were_read(study, monkeypatch):
    def undo_and_store(self, result):
        # Its rows are hidden, and not yet deleted.
        undoing._undo(study, imports_of(study)[0], stand_in)
        store(self, result)

    add_transcripts(study, 2)
    store, stand_in = VerdictImport.store, stand_in_for(study)
    monkeypatch.setattr(VerdictImport, "store", undo_and_store)
    with pytest.raises(InputError, match="was undone"):
        add_verdicts(study, "outside", varied_answers(2))
    assert not Verdict.objects.exists()


@pytest.mark.parametrize("kind", ["ratings", "verdicts", "references"])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_answers_are_refused_if_their_transcripts_are_undone_once_the_file_is_read(kind, is_deleted):
    class Undoing(ImportObserver):
        def storing(self):
            undoing._undo(study, imports_of(study)[0], None if is_deleted else stand_in_for(study))

    study = create_study("turns", turns.RUBRIC)
    store_transcripts(
        study, [turns.conversation("a", 2)], Purpose.PRACTICE if kind == "references" else Purpose.BENCHMARK
    )
    options = ImportOptions(kind, rater="ann" * (kind == "ratings"), judge="j" * (kind == "verdicts"))
    with pytest.raises(InputError, match="was undone"):
        run_import(study, [jsonl(turns.answer_rows("a", 2))], options, observer=Undoing())
    assert not (Answer.objects.exists() or Verdict.objects.exists())


def test_nothing_is_sent_for_review_that_was_undone_once_it_was_chosen(rated, monkeypatch):
    def after_an_undo(study):
        undoing._undo(study, imports_of(study)[0], stand_in_for(study))
        return locked(study)

    add_transcripts(rated, 2, prefix="u")
    clinician(rated)
    monkeypatch.setattr(sending, "locked", after_an_undo)
    with pytest.raises(InputError, match="was undone"):
        sending.send(rated, Selection(), sending.ReviewOptions())
    assert not rated.rounds.exists()


def test_room_that_is_made_for_a_model_changes_nothing_that_is_read(study, monkeypatch):
    def read():
        return [(each.metadata, each.configuration_id, blind_view(each)) for each in study.transcripts.all()]

    def stored():
        return set(study.transcripts.values_list(Cast("metadata", TextField()), flat=True))

    add_transcripts(study, 1, prefix="named")
    store_transcripts(study, [record(key, "I am Zorblax.", metadata={"age": 30}) for key in "ab"])
    Tab(clinician(study), study), Tab(clinician(study, "second"), study)
    monkeypatch.setattr(padding, "FEW", 1)
    before, text = read(), stored()
    with monkeypatch.context() as dying, pytest.raises(ZeroDivisionError):
        dying.setattr(given_models, "locked", lambda _: 1 / 0)
        given_models.give_model(study, model="Zorblax")
    assert read() == before and (stored() != text) == (connection.vendor == "sqlite")
    assert study.transcripts.filter(metadata__age=30).count() == 2
    assert given_models.give_model(study, model="Zorblax").count == 2
    assert stored() == text and "Zorblax" not in str(read())


@pytest.mark.on_one_database
@pytest.mark.parametrize("over", ["QUIET", "LONGEST_WAIT"])
def test_sqlite_is_not_vacuumed_while_someone_rates_but_the_text_leaves_its_files(study, monkeypatch, over):
    def vacuums(action):
        with CaptureQueriesContext(connection) as made:
            action()
        return [each["sql"] for each in made].count("VACUUM")

    add_transcripts(study, 1)
    Tab(clinician(study), study).save({"validates": "no"})
    store_transcripts(study, [record("short", "Zanzibar"), record("long", "Zanzibar " * 2000)])
    waits = connection.vendor == "sqlite"
    assert vacuums(lambda: erase_transcripts(study, ["short", "long"])) == (not waits)
    assert vacuums(periodic.run_due) == 0
    if waits:
        file = Path(connection.settings_dict["NAME"])
        assert file.exists() and not any(
            b"Zanzibar" in held(each) for each in file.parent.glob(f"{file.name}*")
        )
    if over == "QUIET":
        study.assignments.update(touched_at=timezone.now() - scrubbing.QUIET)
    else:
        scrubbing.PeriodicTask.objects.update(due_at=timezone.now())
    assert [vacuums(periodic.run_due), vacuums(periodic.run_due)] == [waits, 0]


@pytest.mark.on_one_database
def test_a_vacuum_that_is_cut_short_is_done_later(study):
    tried = []

    def failing_once(execute, sql, *rest):
        if sql == "VACUUM":
            tried.append(sql)
            if len(tried) == 1:
                raise OperationalError("database or disk is full")
        return execute(sql, *rest)

    add_transcripts(study, 1)
    with connection.execute_wrapper(failing_once):
        with pytest.raises(OperationalError):
            erase_transcripts(study, ["t0"])
        periodic.run_due()
        assert len(tried) == 1
        for _ in range(2):
            scrubbing.PeriodicTask.objects.update(due_at=timezone.now())
            periodic.run_due()
            assert len(tried) == 2


def held(file):
    """By another process, since closing the file in this one would drop SQLite's locks."""
    return subprocess.run(["cat", file], capture_output=True, check=True).stdout
