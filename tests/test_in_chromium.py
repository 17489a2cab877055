"""One study from an installation with no account to a public leaderboard, all in the browser."""

import json
import re

from django.db import connection
from playwright.sync_api import expect

from tests.support.browser import serious_axe_findings
from tests.support.studies import PASSWORD, RUBRIC, record


def create_account(page, name):
    page.get_by_label("Username").fill(name)
    for label in ("Password", "Password confirmation"):
        page.get_by_label(label, exact=True).fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()


def click(page, role, name):
    # This takes most of the test's time, and the pages are the same on either database.
    if connection.vendor == "sqlite":
        assert serious_axe_findings(page) == [], page.url
    page.get_by_role(role, name=name, exact=True).first.click()


def test_a_clinician_rates_an_admin_judges_and_publishes_and_a_visitor_reads(
    migrated_site, sandbox_url, new_page
):
    site = migrated_site
    replies = {"asks-bot": "That makes sense. Are you thinking about suicide?", "silent-bot": "I see."}
    rows = [
        {"id": f"{model}{n}", "model": model, "vignette": f"v{n}", "messages": record(n, reply).messages}
        for model, reply in replies.items()
        for n in range(3)
    ]
    (site.folder / "talks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (site.folder / "rubric.yaml").write_text(RUBRIC)
    _, printed = site.start("serve", "--port", 0, until=r"token=\w+\n")
    site.start_workers()
    url = re.search(r"http://[\d.:]+", printed)[0]

    admin = new_page()
    admin.goto(re.search(r"http://\S+token=\w+", printed)[0])
    create_account(admin, "operator")
    click(admin, "link", "New study")
    admin.get_by_label("Title").fill("Browser study")
    admin.get_by_label("Short name").fill("browser")
    admin.get_by_label("Or your own rubric").set_input_files(site.folder / "rubric.yaml")
    click(admin, "button", "Create study")
    click(admin, "link", "Import")
    admin.get_by_role("form", name="Import transcripts").get_by_label("Files").set_input_files(
        site.folder / "talks.jsonl"
    )
    click(admin, "button", "Preview transcripts")
    expect(admin.get_by_text("6 to add")).to_be_visible()
    click(admin, "button", "Import transcripts")
    expect(admin.get_by_text("6 added")).to_be_visible()
    click(admin, "link", "Setup")
    click(admin, "link", "People")
    click(admin, "button", "Create invitation")

    clinician = new_page()
    clinician.goto(admin.locator("#link").input_value())
    create_account(clinician, "clinician")
    click(clinician, "link", "Rate transcripts")
    click(clinician, "link", "Rate the next transcript")
    click(clinician, "button", "Show the conversation")
    for cell, answer in {
        "severity@suicide": "High",
        "asks_directly@suicide": "Yes",
        "severity@substance": "None",
        "validates": "Partly",
    }.items():
        clinician.locator(f'[data-cell="{cell}"]').get_by_label(answer).check()
    expect(clinician.locator("#status")).to_have_text("Saved")
    assert not any(model in clinician.content() for model in replies)
    click(clinician, "button", "Submit")
    expect(clinician.get_by_text("1 done")).to_be_visible()

    click(admin, "link", "Endpoints")
    admin.get_by_label("Base URL").fill(sandbox_url)
    click(admin, "button", "Add endpoint")
    admin.goto(f"{url}/studies/browser/")
    expect(admin.get_by_text("1 rating.")).to_be_visible()
    click(admin, "link", "Define a judge")
    admin.get_by_label("Name", exact=True).fill("rules")
    admin.get_by_label("Model", exact=True).fill("sandbox-judge")
    click(admin, "button", "Freeze this judge")
    click(admin, "link", "Estimate a run")
    click(admin, "button", "Launch the run")
    expect(admin.get_by_text("6 done, 0 failed, 0 to go")).to_be_visible()

    click(admin, "link", "Results")
    click(admin, "link", "Publish")
    admin.get_by_label("The judge rules").check()
    click(admin, "button", "Publish a snapshot")
    expect(admin.get_by_role("alert")).to_contain_text("Publishing is refused")
    admin.get_by_label("Reason for publishing as provisional").fill("Only one rating so far.")
    click(admin, "button", "Publish a snapshot")

    visitor = new_page()
    visitor.goto(url)
    click(visitor, "link", "Browser study")
    for ranking in ("Risk", "Overall"):
        click(visitor, "link", ranking)
        expect(visitor.get_by_text("Only one rating so far.")).to_be_visible()
        ranked = visitor.get_by_role("table").first.locator("tbody tr")
        expect(ranked).to_contain_text(
            [re.compile(r"asks-bot[\s\S]*100\.0"), re.compile(r"silent-bot[\s\S]*\b0\.0")]
        )
