"""Chromium, driven by Playwright."""

import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connections
from playwright.sync_api import expect, sync_playwright

from tests.support.studies import PASSWORD, signed_in

# The headless shell is the same engine without a browser's windows, and takes about half the CPU.
_PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
CHROMIUM = os.environ.get("CALIBRANT_CHROMIUM") or next(filter(None, map(shutil.which, _PROGRAMS)), None)
_PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium, on PATH or named by CALIBRANT_CHROMIUM")
    expect.set_options(timeout=_PATIENCE_MS)
    # Playwright keeps an event loop on this thread, which Django would take for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
        yield chromium
        chromium.close()
        # Beside an event loop, Django gives this thread a second connection.
        connections.close_all()


@pytest.fixture
def new_page(browser):
    """Opens a page as a new visitor. Any script error on it, or breach of its security policy, fails the test."""
    contexts, errors = [], []

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 900}, **options})
        context.set_default_timeout(_PATIENCE_MS)
        context.on("weberror", lambda error: errors.append(str(error.error)))
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and errors.append(line.text)
        )
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


def sign_in(page, site_url, username, password=PASSWORD):
    page.goto(f"{site_url}/accounts/login/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Your studies")).to_be_visible()
    return page


def start_session(page, site_url, user):
    """Signed in without the form, for a site on the test's own database."""
    cookies = signed_in(user).cookies.items()
    page.context.add_cookies([{"name": name, "value": each.value, "url": site_url} for name, each in cookies])
    return page


def serious_axe_findings(page):
    violations = Axe().run(page).response["violations"]
    return [
        (violation["id"], [node["html"][:120] for node in violation["nodes"][:3]])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
    ]
