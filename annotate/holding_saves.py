"""Keeps raters' saves waiting until the caller's transaction ends. SQLite's write lock already does that."""

from django.db import connection
from django.db.models import QuerySet

from annotate.models import Assignment
from studies.models import Study
from studies.sql import execute

# The condition of a statement that adds an assignment without the study's lock. It takes the study's id.
UNLESS_HELD = "pg_advisory_xact_lock_shared(%s) IS NOT NULL"


def hold_saves(assignments: QuerySet[Assignment]) -> None:
    """A save that is under way ends first, and a later one waits."""
    if connection.features.has_select_for_update:
        list(assignments.select_for_update().order_by("pk").values_list("pk"))


def hold_new_assignments(study: Study) -> None:
    """Or a rater could be given a transcript, and save to it, after the others were held."""
    if connection.features.has_select_for_update:
        execute("SELECT pg_advisory_xact_lock(%s)", [study.pk])


def hold_all_saves(study: Study) -> None:
    hold_new_assignments(study)
    hold_saves(study.assignments.all())
