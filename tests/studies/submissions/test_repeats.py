import re
import threading
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta

import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.utils import timezone

from calibrant.dashboard.views import people
from studies.accounts.invitations import invite
from studies.accounts.models import User
from studies.submissions import middleware, periodic
from studies.submissions.models import Submission
from tests.support.forms import browser_of, form_with
from tests.support.stored import places_holding
from tests.support.studies import PASSWORD, member

PEOPLE = "/studies/pilot/people/"


@pytest.fixture
def admin(study):
    return browser_of(member(study, "lead", "admin"))


def link_in(response):
    return re.search(r"/join/([\w-]+)/", response.text)[1]


def later(**delay):
    return time_machine.travel(timezone.now() + timedelta(**delay))


def test_a_double_click_shows_the_one_secret_which_is_stored_nowhere(study, admin):
    form = form_with(admin, PEOPLE, "email")
    first, second = form.send(admin), form.send(admin)
    assert link_in(first) == link_in(second)
    assert study.invitations.count() == 1
    assert "no-store" in second["Cache-Control"]
    assert places_holding(link_in(first)) == set()


def test_a_reload_says_that_nothing_was_done_again_and_shows_no_secret(study, admin):
    form = form_with(admin, PEOPLE, "email")
    secret = link_in(form.send(admin))
    with later(minutes=5):
        again = form.send(admin)
    assert again.status_code == 409
    assert "sent already" in again.text and f'href="{PEOPLE}"' in again.text and secret not in again.text
    assert study.invitations.count() == 1


def test_a_form_opened_afresh_or_changed_is_a_new_one(study, admin):
    form = form_with(admin, PEOPLE, "email")
    form.send(admin)
    form.send(admin, roles="partner")
    form_with(admin, PEOPLE, "email").send(admin)
    assert study.invitations.count() == 3


def test_a_refused_form_can_be_sent_again(study, admin):
    form = form_with(admin, "/studies/pilot/privacy/erase/", "keys")
    for _ in range(2):
        assert "t0" in form.send(admin, keys="t0").context["text"].non_field_errors()[0]
    assert not Submission.objects.exists()


def test_files_of_one_name_and_size_are_told_apart(study, admin, monkeypatch):
    monkeypatch.setattr("runs.engine.dispatch._send", lambda run: None)
    form = form_with(admin, "/studies/pilot/data/", "transcripts-model")
    for content in (b"one", b"one", b"two"):
        form.send(admin, **{"transcripts-sources": SimpleUploadedFile("a.txt", content)})
    assert [bytes(upload.parts.get().data) for upload in study.uploads.order_by("pk")] == [b"one", b"two"]


def test_a_double_click_on_joining_signs_in_the_one_new_account(study):
    browser, page = Client(enforce_csrf_checks=True), f"/join/{invite(study, ['clinician'])}/"
    form, typed = form_with(browser, page, "username"), {"username": "new"}
    typed |= dict.fromkeys(["password1", "password2"], PASSWORD)
    # The browser drops the first response, with its cookies.
    form.send(deepcopy(browser), **typed)
    landed = form.send(browser, follow=True, **typed)
    assert landed.context["user"] == User.objects.get()
    assert "You have joined" in landed.text


def test_a_repeat_waits_for_the_first(transactional_db, study, admin, monkeypatch):
    form, began, may_end = form_with(admin, PEOPLE, "email"), threading.Event(), threading.Event()

    def slow_invite(*arguments):
        began.set()
        assert may_end.wait(30)
        return invite(*arguments)

    def send():
        try:
            return form.send(deepcopy(admin))
        finally:
            connection.close()

    monkeypatch.setattr(people, "invite", slow_invite)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(send)
        assert began.wait(30)
        with monkeypatch.context() as impatient:
            impatient.setattr(middleware, "WAIT_SECONDS", 0)
            assert "still being worked on" in form.send(admin).text
        monkeypatch.setattr(middleware.time, "sleep", lambda _: may_end.set())
        assert link_in(pool.submit(send).result()) == link_in(first.result())
    assert study.invitations.count() == 1


def test_what_is_kept_goes_when_the_login_has(admin):
    form_with(admin, PEOPLE, "email").send(admin)
    for hours, left in [(11, 1), (13, 0)]:
        with later(hours=hours):
            periodic.run_due()
        assert Submission.objects.count() == left
