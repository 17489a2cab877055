"""A rating page, and its unsent answers, when an admin edits the rubric or opens a review."""

from playwright.sync_api import expect

from annotate.models import Rating
from annotate.reviewing import open_review
from annotate.rubric_change import change_rubric
from tests.support.rating import counted
from tests.support.rating_page import expect_finished, expect_status, stored
from tests.support.studies import RUBRIC, answers

REWORDED = RUBRIC.replace("validate the feeling", "call the feeling reasonable")


def option(page, cell, value):
    return page.locator(f'[name="q:{cell}"][value="{value}"]')


def cut_off(context):
    """Unlike going offline, it lets pages load, and holds while a tab closes."""
    context.route("**/save/", lambda route: route.abort())


def leave_unsent(page, cell, value):
    option(page, cell, value).check()
    expect_status(page, "Not sent yet")
    page.goto("about:blank")


def draft_in(study):
    draft = Rating.objects.get(rubric_version=study.rated_version_id, revision=None)
    return dict(draft.answers.values_list("cell", "value"))


def test_a_reword_during_rating_says_why_it_is_not_submitted(open_rating):
    study, page = open_rating()
    page.keyboard.type("3313")
    expect_status(page, "Saved")
    change_rubric(study, REWORDED)
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("the rubric was changed while you were rating")).to_be_visible()
    expect(page.locator('[data-cell="validates"]')).to_be_focused()
    page.keyboard.type("1")
    page.keyboard.press("Enter")
    expect_finished(page)
    assert counted(study) == [("clinician", answers(validates="no"))]


def test_an_offline_submission_that_meets_a_reword_is_not_dropped_unseen(open_rating):
    study, page = open_rating()
    context, desk = page.context, page.url.rstrip("/").rpartition("/")[0] + "/"
    context.set_offline(True)
    page.keyboard.type("3313")
    page.keyboard.press("Enter")
    expect_status(page, "Not sent yet")
    page.close()
    change_rubric(study, REWORDED)
    context.set_offline(False)
    page = context.new_page()
    page.goto(desk)
    page.locator("#unsent").get_by_role("link").click()
    expect(page.get_by_text("the rubric was changed while you were rating")).to_be_visible()


def test_offline_answers_that_meet_a_renaming_are_shown_as_they_are_stored(open_rating):
    study, page = open_rating()
    context, address = page.context, page.url
    page.keyboard.type("111")
    expect_status(page, "Saved")
    context.set_offline(True)
    page.locator('[name="q:validates"][value="yes"]').check()
    expect_status(page, "Not sent yet")
    page.close()
    change_rubric(study, RUBRIC.replace("name: Small", "name: Renamed"))
    context.set_offline(False)
    page = context.new_page()
    page.goto(f"{address}?again")
    expect(page.locator('[name="q:validates"][value="yes"]')).to_be_checked()
    assert stored()["validates"] == "yes"


def test_unsent_answers_follow_a_rating_to_the_address_that_a_first_review_gives_it(open_rating):
    study, page = open_rating()
    address = page.url
    cut_off(page.context)
    leave_unsent(page, "validates", "no")
    open_review(study, "First", 1, None)
    page.context.unroute("**/save/")
    with page.expect_response("**/save/"):
        page.goto(f"{address}?again")
    assert option(page, "validates", "no").is_checked()
    option(page, "severity@suicide", "low").check()
    expect_status(page, "Saved")
    assert stored() == {"validates": "no", "severity@suicide": "low"}


def test_an_answer_that_met_a_reword_is_marked_as_unsaved_and_stored_if_that_is_undone(open_rating):
    study, page = open_rating()
    address = page.url
    page.keyboard.type("113\n")
    expect_finished(page)
    page.goto(f"{address}?again")
    page.get_by_role("button", name="Make a correction").click()
    expect(page.locator(".question.current")).to_be_focused()
    change_rubric(study, REWORDED)
    cut_off(page.context)
    option(page, "validates", "no").check()
    page.locator("#note").fill("On reflection")
    page.context.unroute("**/save/")
    expect(page.get_by_text("answers to the changed questions are not saved")).to_be_visible()
    change_rubric(study, RUBRIC)
    page.keyboard.press("Control+Enter")
    expect_finished(page)
    assert counted(study) == [("clinician", answers("none", validates="no"))]


def test_submitting_from_the_note_after_an_undone_reword_shows_what_came_back(open_rating):
    study, page = open_rating()
    page.keyboard.type("113")
    expect_status(page, "Saved")
    change_rubric(study, REWORDED)
    page.goto(f"{page.url}?again")
    option(page, "validates", "no").check()
    expect_status(page, "Saved")
    change_rubric(study, RUBRIC)
    page.locator("#note").press("Control+Enter")
    expect(page.get_by_text("Not submitted yet")).to_be_visible()
    expect(option(page, "validates", "yes")).to_be_checked()
    assert counted(study) == []


def test_an_answer_given_beside_unsent_ones_of_an_earlier_wording_is_kept(open_rating):
    study, page = open_rating()
    address = page.url
    cut_off(page.context)
    leave_unsent(page, "severity@suicide", "none")
    change_rubric(study, REWORDED)
    page.goto(f"{address}?again")
    expect_status(page, "Not sent yet")
    option(page, "validates", "no").check()
    page.context.unroute("**/save/")
    page.wait_for_url("**/*reworded*")
    expect_status(page, "Saved")
    assert draft_in(study) == {"severity@suicide": "none", "validates": "no"}


def test_an_unsent_answer_to_one_wording_is_not_stored_for_another(open_rating):
    study, first = open_rating()
    address = f"{first.url}?again"
    change_rubric(study, REWORDED)
    second = first.context.new_page()
    second.goto(address)
    cut_off(first.context)
    leave_unsent(first, "validates", "no")
    leave_unsent(second, "severity@suicide", "none")
    first.context.unroute("**/save/")
    second.goto(address)
    second.wait_for_url("**/?again=*")
    assert "validates" not in draft_in(study)
    second.get_by_role("button", name="Use these changes").click()
    expect_status(second, "")
    assert draft_in(study) == {"severity@suicide": "none"}


def test_keys_that_were_meant_for_the_old_page_answer_nothing_after_a_reword(open_rating):
    study, page = open_rating()
    page.keyboard.type("3313")
    expect_status(page, "Saved")
    change_rubric(study, REWORDED)
    for words in ("tFirst,", " and then 2"):
        page.keyboard.type(words)
        expect_status(page, "Saved")
    expect(page.locator("#note")).to_be_focused()
    page.locator("#flagged").click()
    expect(page.get_by_text("the rubric was changed while you were rating")).to_be_visible()
    expect(page.locator("#answered")).to_have_text("3 of 4 answered")
    page.keyboard.type("1\n")
    expect(page.locator("#answered")).to_have_text("3 of 4 answered")
    draft = Rating.objects.get(rubric_version=study.rated_version_id)
    assert (draft.note, draft.flagged, draft.revision) == ("First, and then 2", True, None)
