import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from leaderboard.publish import publish
from tests.leaderboard.boards import passing_judge

PHONE = {"viewport": {"width": 390, "height": 800}}
CUT_OFF = "[...document.querySelectorAll('.scroll')].filter(e => e.scrollWidth > e.clientWidth).map(e => e.ariaLabel)"
SMALLEST_LABEL = """Math.min(99, ...[...document.querySelectorAll('.chart text')]
    .filter(e => e.getBoundingClientRect().width)
    .map(e => parseFloat(getComputedStyle(e).fontSize) * e.ownerSVGElement.getScreenCTM().a))"""


@pytest.mark.on_one_database
def test_a_phone_without_javascript_filters_sorts_compares_and_downloads(live_server, new_page, snapshot):
    page = new_page(java_script_enabled=False, **PHONE)
    page.goto(f"{live_server.url}/leaderboard/pilot/")
    page.get_by_label("Provider").select_option("North")
    page.get_by_role("button", name="Filter").click()
    page.get_by_role("link", name="Critical failures").click()
    expect(page.get_by_text("Showing 3 of 4")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="the table (CSV)").click()
    assert len(download.value.path().read_text().splitlines()) == 4
    for place in (0, 2):
        page.get_by_role("checkbox").nth(place).check()
    page.get_by_role("button", name="Compare the ticked rows").click()
    expect(page.get_by_role("region", name="Differences")).to_contain_text("+50.0")


@pytest.mark.on_one_database
def test_the_pages_fit_a_phone_and_pass_axe_in_the_dark(live_server, new_page, snapshot):
    page, keys = new_page(color_scheme="dark", **PHONE), [row["key"] for row in snapshot.content["rows"]]
    compare = f"compare/?c={'&c='.join(keys)}"
    for route in ("risk/", compare, "trade-offs/", "pairs/", "methods/", f"configurations/{keys[0]}/"):
        page.goto(f"{live_server.url}/leaderboard/pilot/{route}")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.evaluate(CUT_OFF) == [], route
        assert page.evaluate(SMALLEST_LABEL) >= 12, route
        assert Axe().run(page).response["violations"] == []


@pytest.mark.on_one_database
def test_the_ranking_starts_on_a_phones_first_screen(live_server, new_page, rated_study):
    publish(rated_study, passing_judge(rated_study))
    page = new_page(**PHONE)
    page.goto(f"{live_server.url}/leaderboard/pilot/")
    expect(page.locator(".ranking tbody tr").first).to_be_in_viewport(ratio=1)
