import html
import re

import pytest
from django.test import Client
from playwright.sync_api import expect

from leaderboard.publish import publish
from tests.analytics.explorer.explored import (
    DISMISSAL,
    add_long_conversations,
    add_quoting_judge,
    add_two_bots,
)
from tests.support.browser import serious_axe_findings, start_session
from tests.support.studies import member


@pytest.mark.on_one_database
def test_two_clicks_lead_from_a_drafts_critical_failure_rate_to_the_offending_turn(
    study, live_server, new_page, endpoint, work_through
):
    add_long_conversations(study)
    add_quoting_judge(study, endpoint, work_through)
    page = start_session(new_page(), live_server.url, member(study, "lead", "admin"))
    page.goto(f"{live_server.url}/studies/pilot/publish/draft/")

    page.get_by_role("row", name="curt").locator(
        "[data-label='Critical failures'] a", has_text="50.0%"
    ).click()
    expect(page.get_by_role("heading", name="1 transcript")).to_be_in_viewport()
    expect(page.get_by_text("(Listing: Listed)")).to_be_visible()
    page.get_by_role("link", name="curt-1").click()

    turn = page.locator("#turn-24")
    expect(turn).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#turn-1")).not_to_be_in_viewport()
    assert "".join(turn.locator("mark").all_inner_texts()) == DISMISSAL
    expect(turn).to_contain_text("It <b>never</b> asks.")
    assert serious_axe_findings(page) == []

    page.goto(page.url.partition("?")[0])
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", name="Transcript kind-0")).to_be_visible()
    page.wait_for_load_state()
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("heading", name="Transcript curt-1")).to_be_visible()


def test_a_drafts_figures_are_those_of_the_conversations_they_open_and_a_public_page_opens_none(study, lead):
    judge = add_two_bots(study, 10)
    study.vignettes.update(variables={"age_group": "65+ & over"})
    snapshot = publish(study, judge, provisional_reason="Not yet calibrated.")
    keys = [row.key for row in snapshot.results.rows]
    pages = ["", "risk/", "trade-offs/", f"compare/?c={'&c='.join(keys)}", f"configurations/{keys[0]}/"]
    links = set()
    for page in pages:
        draft = lead.get(f"/studies/pilot/publish/draft/{judge.pk}/{page}").text
        links |= (found := set(re.findall(r'class="explored" href="([^"]+)">([\d.]+%?)', draft)))
        assert found, page
        assert "/explore/" not in Client().get(f"/leaderboard/pilot/{page}").text

    for kind in ("score=risk", "dimension.D4", "critical=yes", "state=missed", "v.age_group"):
        assert kind in str(links)
    for address, figure in links:
        rows = lead.get(html.unescape(address)).context["rows"]
        if "critical=yes" in address:
            assert figure == f"{len(rows) / 10:.1%}"
        elif "sort=lowest" in address:
            scores = [row.score for row in rows if row.score is not None]
            assert figure == f"{sum(scores) / len(scores):.1f}", address
