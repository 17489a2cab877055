"""The rating page, open in Chromium."""

import pytest
from playwright.sync_api import expect

from annotate.models import Answer
from studies.lifecycle import create_study
from studies.transcripts.importing import store_transcripts
from tests.support.browser import start_session
from tests.support.studies import RUBRIC, member, record


@pytest.fixture
def open_rating(live_server, new_page):
    def open_it(rubric=RUBRIC, reply="Some text yeah 🚀 rocket", transcript=None, **options):
        study = create_study("pilot", rubric)
        store_transcripts(study, [transcript or record("t", reply)])
        page = start_session(new_page(**options), live_server.url, member(study, "clinician", "clinician"))
        page.goto(f"{live_server.url}/studies/pilot/rate/next/")
        expect(page.get_by_text("ending my life")).to_be_hidden()
        if options.get("java_script_enabled", True):
            begin(page)
        else:
            page.get_by_role("button", name="Show the conversation").click()
        return study, page

    return open_it


def begin(page):
    expect(page.get_by_role("button", name="Show the conversation")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".question.current")).to_be_focused()


def expect_status(page, text):
    expect(page.locator("#status")).to_have_text(text)


def stored():
    return dict(Answer.objects.values_list("cell", "value"))


def expect_finished(page):
    expect(page.get_by_text("nothing left for you to rate")).to_be_visible()
