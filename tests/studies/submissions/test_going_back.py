from playwright.sync_api import expect

from tests.support.browser import start_session
from tests.support.studies import add_transcripts, member


def test_back_after_a_confirmation_shows_the_page_of_its_form(live_server, study, new_page):
    add_transcripts(study, 2)
    page = start_session(new_page(), live_server.url, member(study, "admin", "admin"))
    page.goto(f"{live_server.url}/studies/pilot/data/")
    page.get_by_role("button", name="Undo import").click()
    page.get_by_role("heading", name="Undo this import?").wait_for()
    page.wait_for_load_state()
    page.get_by_role("button", name="Undo it").click()
    page.get_by_role("link", name="Calibrant").click()
    page.go_back()
    page.go_back()
    expect(page.get_by_text("No transcripts yet.")).to_be_visible()
