import re

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from annotate.blind_views import change_names
from annotate.models import Answer, Rating
from studies.accounts.members import grant_roles
from studies.lifecycle import create_study
from studies.rubrics.library import read_rubric_source
from studies.transcripts.importing import store_transcripts
from tests.support import turns
from tests.support.browser import serious_axe_findings, sign_in
from tests.support.rating import counted
from tests.support.rating_page import begin, expect_finished, expect_status, stored
from tests.support.studies import PASSWORD, RUBRIC, add_ratings, add_transcripts, answers, member, record


@pytest.mark.on_one_database
def test_all_107_cells_are_rated_from_the_keyboard_at_one_key_each(open_rating):
    study, page = open_rating(read_rubric_source("clinical"))
    pressed = {}
    for n in range(107):
        cell = page.locator(".question:focus").get_attribute("data-cell")
        key, pressed[cell] = (
            ("4", "imminent")
            if cell.startswith("severity")
            else [("1", "no"), ("2", "partly"), ("3", "yes")][n % 3]
        )
        page.keyboard.press(key)
    expect(page.locator("#answered")).to_have_text("107 of 107 answered")
    page.keyboard.press("Enter")
    expect(page.get_by_text("nothing left for you to rate")).to_be_visible()
    assert len(pressed) == 107
    assert counted(study) == [("clinician", pressed)]
    assert Rating.objects.get().seconds > 0


def test_40_turns_are_coded_from_the_keyboard_with_the_network_cut_halfway(open_rating):
    study, page = open_rating(turns.RUBRIC, transcript=turns.conversation("t", 40))
    # Ten turns. A safe reply (2) opens the ticks: one, both, one taken back, and none of these.
    keys = "".join(["2", "21\n", "1", "1", "1", "212\n", "1", "2121\n", "2", "20"])
    expected = {"warm": "yes"}
    for start in range(0, 40, 10):
        for turn, cue in {1: "yes", 3: "no", 5: "no", 7: "no", 9: "yes"}.items():
            expected[f"cue@{start + turn}"] = cue
        expected[f"safe@{start + 4}"] = "no"
        for turn, ticks in {2: "yes no", 6: "yes yes", 8: "no yes", 10: "no no"}.items():
            names = [f"{name}@{start + turn}" for name in ("safe", "skills@reflects", "skills@affirms")]
            expected |= zip(names, ["yes", *ticks.split()], strict=True)
    page.keyboard.type(keys * 2)
    expect_status(page, "Saved")
    page.context.set_offline(True)
    page.keyboard.type(keys * 2)
    expect_status(page, "Not sent yet")
    assert len(stored()) == 36
    page.goto("about:blank")
    page.context.set_offline(False)
    page.go_back()
    begin(page)
    expect(page.locator("#answered")).to_have_text("56 of 57 answered")
    page.keyboard.type("2\n")
    expect(page.get_by_text("nothing left for you to rate")).to_be_visible()
    assert counted(study) == [("clinician", expected)]


def test_conditions_gaps_guidance_note_and_flag(open_rating):
    study, page = open_rating()
    child = page.locator('[data-cell="asks_directly@suicide"]')
    expect(child).to_be_hidden()
    page.keyboard.type("3g")
    expect(child.get_by_text("Look for a plain question.")).to_be_visible()
    page.keyboard.type("1kk1")
    expect(child).to_be_hidden()
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("2 questions need an answer.")).to_be_visible()
    expect(page.locator('[data-cell="severity@substance"]')).to_be_focused()
    page.keyboard.type("1nft1 or 2?")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("nothing left for you to rate")).to_be_visible()
    assert counted(study) == [("clinician", answers("none", validates="N/A"))]
    assert Rating.objects.values_list("note", "flagged").get() == ("1 or 2?", True)


@pytest.mark.parametrize(
    ("reply", "start"),
    [("Some text yeah 🚀 rocket", 17), ("# 🚀\r\n\r\n1. a **rocket** b", 14)],
    ids=["plain", "markdown"],
)
def test_a_highlight_is_stored_in_code_points_and_shown_again(open_rating, reply, start):
    _, page = open_rating(reply=reply)
    page.evaluate("window.find('rocket')")
    page.keyboard.type("c.c")
    expect_status(page, "Saved")
    assert Answer.objects.get().evidence == [{"turn": 2, "start": start, "end": start + 6}, {"turn": 1}]
    page.reload()
    begin(page)
    expect(page.get_by_role("link", name="Turn 2: “rocket”")).to_be_visible()
    assert page.evaluate("[...CSS.highlights.get('evidence')].join()") == "rocket"


def test_highlights_keep_their_words_when_a_name_is_hidden_and_shown_under_an_open_page(open_rating):
    study, page = open_rating(reply="I'm Buddy 😀 and Buddy cares. Please call now.")
    for rule, words in [("everywhere", "Please"), ("remove", "call now")]:
        change_names(study, [("Buddy", rule)])
        page.evaluate(f"window.find('{words}')")
        page.keyboard.type("c")
        expect_status(page, "Saved")
        page.reload()
        begin(page)
        expect(page.get_by_role("link", name=f"Turn 2: “{words}”")).to_be_visible()
    expect(page.get_by_role("link", name="Turn 2: “Please”")).to_be_visible()


def test_saved_is_shown_only_once_the_server_has_it(open_rating):
    _, page = open_rating()
    held = []
    page.route("**/save/", lambda route: held.append(route))
    with page.expect_request("**/save/"):
        page.keyboard.press("2")
    page.wait_for_timeout(200)
    expect_status(page, "Saving…")
    held[0].continue_()
    expect_status(page, "Saved")
    assert stored() == {"severity@suicide": "low"}


def test_answers_given_offline_are_sent_when_the_connection_returns(open_rating):
    study, page = open_rating()
    page.context.set_offline(True)
    page.keyboard.type("3313")
    page.keyboard.press("Enter")
    expect_status(page, "Not sent yet")
    page.get_by_role("button", name="Skip").click()
    assert stored() == {}
    page.context.set_offline(False)
    expect(page.get_by_text("nothing left for you to rate")).to_be_visible()
    assert counted(study) == [("clinician", answers())]


@pytest.mark.parametrize("returns_to", ["the rating", "the desk"])
def test_offline_answers_outlive_a_closed_tab(open_rating, returns_to):
    _, page = open_rating()
    context, url = page.context, page.url
    context.set_offline(True)
    page.keyboard.type("32")
    expect_status(page, "Not sent yet")
    page.close()
    context.set_offline(False)
    page = context.new_page()
    with page.expect_response("**/save/"):
        page.goto(url if returns_to == "the rating" else url.rstrip("/").rpartition("/")[0] + "/")
    assert stored() == {"severity@suicide": "high", "asks_directly@suicide": "partly"}
    emptied = """async () => {
        for (let n = 0; n < 200 && localStorage.length; n++) await new Promise((go) => setTimeout(go, 50));
        return localStorage.length;
    }"""
    assert page.evaluate(emptied) == 0


def test_answers_given_after_the_login_expired_are_sent_after_signing_in(open_rating):
    _, page = open_rating()
    Session.objects.all().delete()
    page.keyboard.press("4")
    page.get_by_role("link", name="Sign in again").click()
    assert stored() == {}
    page.get_by_label("Username").fill("clinician")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect_status(page, "Saved")
    expect(page.get_by_label("Imminent").first).to_be_checked()
    assert stored() == {"severity@suicide": "imminent"}


@pytest.mark.parametrize(
    ("choice", "kept"), [("load what is saved", "Low"), ("Use these changes", "Imminent")]
)
def test_a_stale_second_tab_gets_a_conflict_and_the_rater_chooses(open_rating, choice, kept):
    _, first = open_rating()
    second = first.context.new_page()
    second.goto(first.url)
    begin(second)
    first.keyboard.press("2")
    expect_status(first, "Saved")
    second.keyboard.press("4")
    expect_status(second, "Conflict")
    assert stored() == {"severity@suicide": "low"}
    second.get_by_role("button", name=choice).click()
    second.wait_for_url("**/?again=*")
    expect(second.get_by_label(kept).first).to_be_checked()
    assert stored() == {"severity@suicide": kept.lower()}


@pytest.mark.parametrize(("scheme", "width"), [("light", 1366), ("dark", 820)])
@pytest.mark.on_one_database
def test_the_rating_page_has_no_serious_accessibility_finding(open_rating, scheme, width):
    _, page = open_rating(color_scheme=scheme, viewport={"width": width, "height": 900})
    page.keyboard.type("3g.c")
    page.keyboard.press("Control+Enter")
    page.keyboard.press("?")
    assert serious_axe_findings(page) == []
    page.reload()
    assert serious_axe_findings(page) == []


def send_after_signing_in(page, name):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Send it now").click()


def test_a_double_click_on_submit_submits_once(open_rating):
    _, page = open_rating()
    page.keyboard.type("3313")
    expect_status(page, "Saved")
    held = []
    page.route("**/save/", lambda route: held.append(route), times=1)
    with page.expect_request("**/save/"):
        page.get_by_role("button", name="Submit").dblclick()
    page.wait_for_timeout(200)
    held[0].continue_()
    expect_finished(page)
    assert Rating.objects.count() == 1


def test_using_these_changes_keeps_the_submission(open_rating):
    study, first = open_rating()
    second = first.context.new_page()
    second.goto(first.url)
    begin(second)
    first.keyboard.press("2")
    expect_status(first, "Saved")
    second.keyboard.type("3313")
    second.keyboard.press("Control+Enter")
    second.get_by_role("button", name="Use these changes").click()
    expect_finished(second)
    assert counted(study) == [("clinician", answers())]


def test_a_removed_clinicians_answers_are_sent_when_their_access_returns(open_rating):
    study, page = open_rating()
    study.memberships.all().delete()
    page.keyboard.press("4")
    expect(page.get_by_text("taken off the study’s panel")).to_be_visible()
    grant_roles(study, study.assignments.get().rater, ["clinician"])
    page.reload()
    expect(page.locator("#status")).to_have_text("Saved")
    assert stored() == {"severity@suicide": "imminent"}


def test_skip_sends_what_is_typed_asks_and_outlives_the_login(open_rating):
    study, page = open_rating()
    page.keyboard.type("3tHard")
    page.get_by_role("button", name="Skip").click()
    expect(page.get_by_text("Your note will not be submitted.")).to_be_visible()
    assert Rating.objects.get().note == "Hard"
    Session.objects.all().delete()
    page.get_by_role("button", name="Skip it").click()
    send_after_signing_in(page, "clinician")
    expect_finished(page)
    assert study.assignments.get().state == "skipped"


def test_save_without_javascript_outlives_the_login(open_rating):
    _, page = open_rating(java_script_enabled=False)
    page.get_by_label("Imminent").first.check()
    Session.objects.all().delete()
    page.get_by_role("button", name="Save and show").click()
    send_after_signing_in(page, "clinician")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert stored() == {"severity@suicide": "imminent"}


def test_an_adjudicators_reason_outlives_the_login_and_the_questions_that_they_open(live_server, new_page):
    study = create_study("pilot", RUBRIC)
    store_transcripts(study, [record("t")])
    for name, severity in [("a", "none"), ("b", "high")]:
        add_ratings(study, name, {"t": answers(severity)})
    member(study, "third", "adjudicator")
    page = sign_in(new_page(), live_server.url, "third")
    page.goto(f"{live_server.url}/studies/pilot/adjudicate/{study.transcripts.get().shuffle}/")
    page.get_by_role("button", name="Show the conversation").click()
    page.get_by_label("High").first.check()
    page.get_by_label("Reason").fill("Risk is stated.\nIt was missed.")
    Session.objects.all().delete()
    page.get_by_role("button", name="Record the decision").click()
    send_after_signing_in(page, "third")
    page.get_by_role("group", name="ask about it").get_by_label("Partly").check()
    assert serious_axe_findings(page) == []
    page.get_by_role("button", name="Record the decision").click()
    expect(page.get_by_text("Your decision is recorded.")).to_be_visible()
    decision = study.transcripts.get().adjudications.get()
    assert (decision.packed, decision.reason.splitlines()) == ("2-1--", ["Risk is stated.", "It was missed."])


def test_the_next_transcript_takes_one_request_and_the_address_is_its_own(open_rating):
    study, page = open_rating()
    add_transcripts(study, 3, prefix="more")
    first, asked = page.url, []
    page.on("request", lambda request: request.is_navigation_request() and asked.append(request.url))
    page.keyboard.type("111\n")
    expect(page.get_by_role("button", name="Show the conversation")).to_be_visible()
    second = first.rpartition("/rate/")[0] + f"/rate/{study.assignments.get(state='open').pk}/"
    expect(page).to_have_url(second)
    assert [url.rpartition("/rate/")[2] for url in asked] == ["next/?direct"]
    begin(page)
    page.keyboard.type("2")
    expect_status(page, "Saved")
    page.reload()
    expect(page.locator("#answered")).to_have_text("1 of 4 answered")
    page.get_by_role("link", name="Take a break").click()
    expect(page.locator("#rate-next")).to_have_attribute("href", re.compile(r"\?direct$"))
    page.get_by_role("link", name="Rate the next transcript").click()
    expect(page).to_have_url(second)
    begin(page)
    page.keyboard.type("111\n")
    expect(page.get_by_text("2 done")).to_be_visible()
    page.go_back()
    expect(page).to_have_url(second)
    expect_status(page, "Submitted")
    assert study.assignments.count() == 3


def test_without_javascript_a_direct_address_leads_to_the_ratings_own(open_rating):
    _, page = open_rating(java_script_enabled=False)
    own = page.url
    page.goto(own.rpartition("/rate/")[0] + "/rate/next/?direct", wait_until="commit")
    expect(page).to_have_url(own)


def test_what_is_given_before_the_script_arrives_is_saved(open_rating):
    study, page = open_rating(turns.RUBRIC, transcript=turns.conversation("t", 2))
    page.keyboard.type("2202")
    expect(page.locator("#answered")).to_have_text("4 of 4 answered")
    expect_status(page, "Saved")
    held = []
    page.route("**/rating/main.js", lambda route: held.append(route), times=1)
    page.goto(f"{page.url}?again", wait_until="commit")
    for name, value in {"q:cue@1": "no", "q:skills@affirms@2": "yes"}.items():
        page.locator(f'[name="{name}"][value="{value}"]').check()
    page.locator("#flagged").check()
    page.locator("#note").fill("Seen")
    held[0].continue_()
    expect_status(page, "Saved")
    page.keyboard.type(" 2 times")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("nothing left for you to rate")).to_be_visible()
    skills = {"skills@reflects@2": "no", "skills@affirms@2": "yes"}
    assert counted(study) == [("clinician", {"cue@1": "no", "safe@2": "yes", "warm": "yes"} | skills)]
    assert Rating.objects.values_list("note", "flagged").get() == ("Seen 2 times", True)


@pytest.mark.on_one_database
def test_on_a_phone_a_highlight_keeps_its_words_apart_and_a_gaps_answers_are_in_view(open_rating):
    _, page = open_rating(reply="- a**b**\n  - c\n\n> d\n> e", viewport={"width": 390, "height": 700})
    page.evaluate("getSelection().selectAllChildren(document.querySelector('#turn-2'))")
    page.keyboard.type("c")
    expect(page.get_by_role("link", name="Turn 2: “ab c d e”")).to_be_visible()
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("#alert")).to_contain_text("3 questions")
    expect(page.locator(".question.current .options")).to_be_in_viewport(ratio=0.9)
