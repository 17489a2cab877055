from datetime import timedelta

import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from tests.support.forms import browser_of, form_with, forms_in
from tests.support.rating import Tab
from tests.support.stored import places_holding
from tests.support.studies import PASSWORD, add_transcripts, member, signed_in

DECLARATION = "/studies/pilot/publish/declaration/"
TYPED = 'Paid for by "kestrel" <b>\r\nat all'


@pytest.fixture
def admin(study):
    return browser_of(member(study, "lead", "admin", "clinician"))


@pytest.fixture
def expire():
    with time_machine.travel(timezone.now()) as clock:
        yield lambda: clock.shift(timedelta(hours=13))


def sign_in(browser, page):
    return form_with(browser, page, "login").send(browser, follow=True, login="lead", password=PASSWORD)


def offered(response):
    return [form for form in forms_in(response) if form.action != reverse("choose-language")][-1]


def test_what_was_typed_outlives_an_expired_login_and_is_sent_once(study, admin, expire):
    form = form_with(admin, DECLARATION, "funding")
    expire()
    login = form.send(admin, funding=TYPED).url
    assert places_holding("kestrel") == set()
    page = sign_in(admin, login)
    assert offered(page).send(admin).status_code == 302
    assert form_with(admin, DECLARATION, "funding").fields["funding"] == [TYPED]
    offered(admin.get(page.request["PATH_INFO"])).send(admin)
    assert study.activity.filter(action="changed").count() == 1


def test_a_skip_after_the_login_expired_is_offered_again(study, admin, expire):
    add_transcripts(study, 2)
    tab = Tab(admin, study)
    [skip] = [form for form in forms_in(admin.get(tab.url)) if form.action.endswith("/skip/")]
    expire()
    assert offered(sign_in(admin, skip.send(admin).url)).send(admin, follow=True).status_code == 200
    assert study.assignments.get(pk=tab.assignment.pk).state == "skipped"


def test_a_file_or_a_password_is_not_kept(study, admin, expire):
    upload = form_with(admin, "/studies/pilot/data/", "transcripts-model")
    change = form_with(admin, "/accounts/password/", "old_password")
    expire()
    file = {"transcripts-sources": SimpleUploadedFile("a.txt", b"text")}
    for form, login in [(upload, upload.send(admin, **file).url), (change, change.send(admin).url)]:
        page = signed_in(study.memberships.first().user).get(login, follow=True)
        assert page.context["form"] == {"action": form.action, "page": form.page, "fields": None}


def test_a_tab_from_before_signing_in_again_keeps_what_was_typed(study, admin, expire):
    form = form_with(admin, DECLARATION, "funding")
    expire()
    sign_in(admin, "/accounts/login/")
    refused = form.send(admin, funding="A grant")
    assert refused.status_code == 403
    offered(refused).send(admin)
    assert form_with(admin, DECLARATION, "funding").fields["funding"] == ["A grant"]


def test_a_form_from_another_site_is_not_offered(admin):
    form = form_with(admin, DECLARATION, "funding")
    response = admin.post(
        DECLARATION, form.fields | {"funding": "Planted"}, headers={"Origin": "http://other.test"}
    )
    assert response.status_code == 403 and "Planted" not in response.text


def test_a_visitor_cannot_fill_the_database(admin, expire):
    form = form_with(admin, DECLARATION, "funding")
    expire()
    addresses = [form.send(admin, funding=number).url for number in range(32)]
    assert sum("resend" in address for address in addresses) == 30
    assert addresses[-1].endswith(f"?next={DECLARATION}")
