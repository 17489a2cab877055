import json
import threading
import zipfile
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from graphlib import TopologicalSorter
from uuid import UUID

import pytest
from django.apps import apps
from django.contrib.auth.models import Group
from django.contrib.sessions.models import Session
from django.db import IntegrityError, connection
from django.db.models import AutoField

from calibrant.operations import backup
from calibrant.operations.archive import MANIFEST
from calibrant.uploads.models import ExportPart, WaitingExport
from runs.models import WorkItem
from studies.activity.models import Entry
from studies.computed.stamps import read_stamps
from studies.immutability import forbid_deletes
from studies.models import Study
from studies.submissions.models import Submission
from tests.support.studies import add_transcripts

pytestmark = pytest.mark.django_db(transaction=True)

AWKWARD = "é\t\\N\n\r'\"%s😀\u2028"
VALUES = {
    "BigIntegerField": lambda n: 2**62 + n,
    "BinaryField": lambda n: bytes(range(256))[n:],
    "BooleanField": lambda n: n == 0,
    "DateField": lambda n: date(2031, 3, 1 + n),
    "DateTimeField": lambda n: datetime(2031, 3, 30, 1, 30, n, 123456 * n, UTC),
    "DecimalField": lambda n: Decimal(n),
    "DurationField": lambda n: timedelta(days=n, microseconds=1),
    "FloatField": lambda n: [0.1 + 0.2, 1e-300][n],
    "JSONField": lambda n: [{AWKWARD: [None, 0.1, 2**62, True]}, "null"][n],
    "UUIDField": lambda n: UUID(int=n),
}


def models():
    """Every model, after those that it must refer to."""
    needs = {
        model: {field.related_model for field in model._meta.fields if field.is_relation and not field.null}
        for model in apps.get_models(include_auto_created=True)
    }
    return list(TopologicalSorter(needs).static_order())


def fill_every_table():
    """Two rows each, the second with NULL wherever it may be."""
    made = {}
    for model in models():
        rows = [
            model(
                **{f.name: value_for(f, n, made) for f in model._meta.fields if not isinstance(f, AutoField)}
            )
            for n in range(2)
        ]
        made[model] = model._base_manager.bulk_create(rows)


def value_for(field, n, made):
    kind = field.get_internal_type()
    if field.null and (n == 1 or (field.is_relation and field.related_model not in made)):
        return None
    if field.is_relation:
        return made[field.related_model][n]
    if field.name == "unlisted":
        return False  # A constraint ties it to the transcript's purpose.
    if kind in VALUES:
        return VALUES[kind](n)
    return n + 1 if "Integer" in kind else f"{n}{AWKWARD}"[: field.max_length]


def everything():
    return {model: list(model._base_manager.order_by("pk").values()) for model in models()}


def triggers():
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
            if connection.vendor == "sqlite"
            else "SELECT tgname FROM pg_trigger WHERE NOT tgisinternal"
        )
        return {name for (name,) in cursor.fetchall()}


def manifest_of(file):
    with zipfile.ZipFile(file) as archive:
        return json.loads(archive.read(MANIFEST))


def write_archive(file, manifest, **tables):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(MANIFEST, json.dumps(manifest))
        for name, text in tables.items():
            archive.writestr(f"tables/{name}.jsonl", text)


@pytest.fixture(autouse=True)
def own_home(settings, tmp_path):
    settings.HOME, settings.SECRET_KEY_FILE = tmp_path, tmp_path / "secret-key"
    yield
    # As at the start of the session, so that the tables can be emptied.
    with connection.schema_editor() as editor:
        forbid_deletes("activity_entry").reverse_code(None, editor)


def test_every_model_comes_back_with_its_counters_triggers_and_key(command, settings, tmp_path):
    fill_every_table()
    deleted_id = Group.objects.create(name="gone").pk
    Group.objects.filter(pk=deleted_id).delete()
    before, guards, key = everything(), triggers(), settings.SECRET_KEY
    assert all(before.values())
    command("backup", file := tmp_path / "backup.zip")
    assert file.stat().st_mode & 0o077 == 0

    Study.objects.update(title="Changed since")
    settings.SECRET_KEY = "the key of another installation"
    assert "add --overwrite" in command("restore", file, status=2).err
    assert Study.objects.first().title == "Changed since"
    stamps = read_stamps()
    previous = command("restore", file, "--overwrite", "--json").json["previous"]
    # So no figure that a running process has kept is shown again.
    assert read_stamps().keys() == stamps.keys() and read_stamps().items().isdisjoint(stamps.items())

    after = everything()
    assert after[Entry].pop()["what"] == "calibrant restore --overwrite"
    # A chatbot may have been sent more since the backup, so its unfinished conversations start again.
    assert [item["in_doubt"] for item in before[WorkItem]] == [True, False]
    before[WorkItem][1]["in_doubt"] = True
    assert after == before | {Session: [], Submission: [], WaitingExport: [], ExportPart: []}
    assert Group.objects.create(name="new").pk == deleted_id + 1
    assert triggers() == guards | {"activity_entry_kept"} and "activity_entry_frozen" in guards
    with pytest.raises(IntegrityError, match="cannot be deleted"):
        Entry.objects.all().delete()
    assert settings.SECRET_KEY_FILE.read_text() == key
    with zipfile.ZipFile(previous) as archive:
        assert b"Changed since" in archive.read("tables/studies_study.jsonl")


def test_a_key_from_the_environment_stays_out_of_a_backup(command, settings, tmp_path):
    settings.SECRET_KEY_FILE = None
    command("backup", tmp_path / "backup.zip")
    assert manifest_of(tmp_path / "backup.zip")["secret_key"] is None


def test_a_backup_is_of_one_moment_and_holds_up_no_writer(study, tmp_path, monkeypatch):
    add_transcripts(study, 2)
    copy = backup._copy

    def write():
        add_transcripts(study, 3, prefix="later")
        connection.close()

    def copy_while_another_writes(name, archive):
        if name == "transcripts_transcript":
            (writer := threading.Thread(target=write)).start()
            writer.join(20)
            assert not writer.is_alive()
        return copy(name, archive)

    monkeypatch.setattr(backup, "_copy", copy_while_another_writes)
    rows = {table.name: table.rows for table in backup.back_up(tmp_path / "backup.zip").tables}
    assert (rows["studies_cluster"], rows["transcripts_transcript"]) == (2, 2)
    assert study.transcripts.count() == 5


def test_a_backup_replaces_no_other_kind_of_file(command, tmp_path):
    (file := tmp_path / "ratings.csv").write_text("months of work")
    assert "not a backup" in command("backup", file, status=2).err
    assert file.read_text() == "months of work"
    assert "cannot be written" in command("backup", tmp_path / "no" / "b.zip", status=2).err


def test_a_bad_backup_is_refused_and_changes_nothing(command, study, tmp_path):
    command("backup", good := tmp_path / "good.zip")
    before, manifest, bad = everything(), manifest_of(good), tmp_path / "bad.zip"

    def refusal():
        message = command("restore", bad, "--overwrite", status=2).err
        assert everything() == before and not list(tmp_path.glob("backups/*"))
        return message

    assert "cannot be read" in refusal()
    bad.write_bytes(good.read_bytes()[:-500])
    assert "damaged" in refusal()
    write_archive(bad, manifest | {"migrations": [["studies", "9999_future"]], "tables": []})
    assert "newer version" in refusal()
    write_archive(bad, manifest | {"migrations": [], "tables": []})
    assert "damaged" in refusal()

    table = {"name": "django_content_type", "columns": ["id", "app_label", "model"], "rows": 2}
    migrations = [name for name in manifest["migrations"] if name[0] == "contenttypes"]
    manifest |= {"migrations": migrations, "tables": [table]}
    write_archive(bad, manifest, django_content_type='[1, "a", "b"]\n')
    assert "does not have its 2 rows" in refusal()
    # Found only after the old tables have been dropped.
    write_archive(bad, manifest, django_content_type='[1, "a", "b"]\n' * 2)
    assert "do not fit" in refusal()
