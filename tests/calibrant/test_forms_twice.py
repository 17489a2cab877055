"""Every form on every page, sent twice with each of its buttons."""

from copy import deepcopy
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.urls import resolve

from studies.accounts.models import User
from studies.activity.models import CHANGES, Entry
from tests.support.crawling import crawl
from tests.support.forms import browser_of, forms_in
from tests.support.studies import PASSWORD

# The crawl must get as far as changing something at each of these.
CHANGED_AT = """amend-snapshot audit-include calibrate case change-roles declaration desk discard-upload endpoints erase
judge panel-rules partner password-link people private-configurations publish rater round rounds simulation-patient
thresholds tokens unseal upload vignettes withdraw-invitation write-reference"""
_BOOKKEEPING = {"activity", "sessions", "submissions", "auth", "contenttypes"}


def everything():
    """In plain SQL, since this is asked twice for each button, and the ORM would take a third of the test."""
    rows = {"log": list(Entry.objects.filter(action__in=CHANGES).values_list("pk"))}
    with connection.cursor() as cursor:
        for table in (model._meta for model in apps.get_models(include_auto_created=True)):
            if table.app_label not in _BOOKKEEPING:
                cursor.execute(f'SELECT * FROM "{table.db_table}" ORDER BY "{table.pk.column}"')
                rows[table.label] = cursor.fetchall()
    return rows


def every_button(browser):
    seen = set()
    for _, address, response in crawl(browser, "/", each_route=2):
        for form in forms_in(response, address) if "html" in response["Content-Type"] else []:
            assert "csrfmiddlewaretoken" in form.fields, address
            for number, (name, _, action) in enumerate(form.buttons):
                route = resolve(urlsplit(action or form.action).path).url_name
                if "generate-count" in form.fields:
                    form.fields["generate-count"] = ["20"]  # it suggests thousands of vignettes
                if (kind := (route, name, number, *form.fields)) not in seen:
                    seen.add(kind)
                    yield route, form, number


@pytest.mark.on_one_database
def test_a_form_sent_twice_does_what_it_does_once_and_the_log_says_what(whole_study):
    whole = whole_study()
    operator = User.objects.create_superuser("operator", password=PASSWORD)
    changed_at, repeated, unexplained = set(), set(), set()
    for user in [operator, *(whole.people[role] for role in ("clinician", "adjudicator", "partner"))]:
        browser = browser_of(user)
        buttons = list(every_button(browser))
        before, logged = everything(), Entry.objects.latest("pk").pk
        for route, form, button in buttons:
            with transaction.atomic():
                assert form.send(deepcopy(browser), button).status_code < 500, route
                once = everything()
                form.send(deepcopy(browser), button)
                changed_at |= {route} if once != before else set()
                repeated |= {route} if everything() != once else set()
                if Entry.objects.filter(pk__gt=logged, action__in=CHANGES, what__startswith="/").exists():
                    unexplained.add(route)
                transaction.set_rollback(True)
    assert repeated == set()
    assert set(CHANGED_AT.split()) - changed_at == set()
    assert unexplained == set()
