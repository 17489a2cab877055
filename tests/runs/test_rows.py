import pytest
from django.db import transaction
from django.utils import timezone

from runs.engine import rows
from runs.models import Call, Endpoint, Run, WorkItem


def fields_of(objects, *but):
    return [
        {name: (value, type(value)) for name, value in vars(each).items() if name not in ("_state", *but)}
        for each in sorted(objects, key=lambda each: each.pk)
    ]


def test_rows_are_inserted_as_the_orm_would_insert_them(chat):
    item = chat().items.get()
    given = {"item": item, "seconds": 1, "accepted": True, "tool_calls": [{"é": None}], "cost": None}

    def calls():
        # More than fit in one of SQLite's statements.
        return [Call(**given, step=n, content="100%s ' \"", session=[None, "x", 0][n % 3]) for n in range(70)]

    Call.objects.bulk_create(calls())
    last, before = Call.objects.latest("pk").pk, timezone.now()
    rows.insert(calls())
    ours, theirs = Call.objects.filter(pk__gt=last), Call.objects.filter(pk__lte=last)
    assert fields_of(ours, "id", "at") == fields_of(theirs, "id", "at")
    assert ours.filter(at__gte=before).count() == 70
    assert ours.filter(session__isnull=True).count() == theirs.filter(session__isnull=True).count() == 24


def test_rows_are_read_and_changed_as_the_orm_would(chat):
    run, other = chat(3), chat(1)
    changes = {"state": Run.State.PAUSED, "answered_at": timezone.now(), "faults": [1, "é"], "budget": None}
    assert rows.update(Run, changes, id=run.pk, concurrency=5) == 0
    assert rows.update(Run, changes, id=run.pk, concurrency=4) == 1
    assert list(Run.objects.order_by("pk").values(*changes)) == [
        changes,
        {name: getattr(other, name) for name in changes},
    ]
    for model in (Endpoint, Run, WorkItem):
        with transaction.atomic():
            assert fields_of(rows.select(model, lock=True)) == fields_of(model.objects.all())
    assert {item.subject_id for item in rows.select(WorkItem, run_id=run.pk, subject_id=[0, 2, 9])} == {0, 2}
    assert rows.select(WorkItem, id=[]) == [] and rows.update(WorkItem, {"attempts": 1}, id=[]) == 0
    with pytest.raises(ValueError):
        rows.select(WorkItem, lease_id=None)
