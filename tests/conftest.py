"""Which tests run in each of CI's two passes, and in what order. docs/development.md gives the reasons."""

import gc

import hypothesis
import pytest

from tests.shared_data import NO_SHARED_DATA

pytest_plugins = [
    "tests.support.once",
    "tests.support.studies",
    "tests.support.commands",
    "tests.support.endpoint",
    "tests.support.sites",
    "tests.support.database",
    "tests.support.browser",
    "tests.support.rating_page",
    "tests.support.installed",
    "tests.support.upgraded",
    "tests.support.whole_study",
]

# A test that uses a database runs on both, unless it is marked `on_one_database` (SQLite alone) or its id
# starts with one of these. None of them tests what SQLite does differently.
POSTGRESQL_ALONE = (
    "tests/analytics/",
    "tests/annotate/test_adjudication.py",
    "tests/annotate/test_blind_views.py",
    "tests/annotate/test_carried_decisions.py",
    "tests/annotate/test_changes_in_chromium.py",
    "tests/annotate/test_imported_raters.py",
    "tests/annotate/test_in_chromium.py",
    "tests/annotate/test_practice.py",
    "tests/annotate/test_rounds.py",
    "tests/annotate/test_rubric_change.py",
    "tests/annotate/test_turn_form.py",
    "tests/audits/",
    "tests/calibrant/demo/test_study.py",
    "tests/calibrant/privacy/test_anonymising.py",
    "tests/calibrant/test_access.py::test_every_route_serves",
    "tests/calibrant/test_dashboard.py",
    "tests/calibrant/test_study_language.py",
    "tests/calibrant/uploads/test_mapping.py",
    "tests/calibrant/uploads/test_split.py",
    "tests/judges/",
    "tests/leaderboard/",
    "tests/runs/test_endpoints.py",
    "tests/runs/test_pages.py",
    "tests/runs/test_status.py",
    "tests/simulation/",
    "tests/studies/accounts/",
    "tests/studies/transcripts/test_misreadings.py",
    "tests/studies/test_translation.py",
    "tests/test_real_data.py",
)
DATABASE_FIXTURES = {"db", "transactional_db", "live_server", "site", "migrated_site", "cluster"}
# Slowest first. Their tests start first, so that no worker is left with one at the end.
SLOW_FIXTURES = ["cluster", "installed", "whole_study", "browser", "site", "migrated_site", "live_server"]

# Hypothesis would otherwise fail a test for the time that an example took on a busy machine.
hypothesis.settings.register_profile(
    "untimed", deadline=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("untimed")


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="fail a test that is skipped, unless for want of shared data"
    )
    parser.addoption(
        "--with-database", action="store_true", help="run only the tests that CI runs on PostgreSQL"
    )
    parser.addoption("--embedded", action="store_true", help="run only the tests that CI runs on SQLite")


def pytest_collection_modifyitems(config, items):
    for option, is_wanted in (("--with-database", _runs_on_postgresql), ("--embedded", _runs_on_sqlite)):
        if config.getoption(option):
            config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
            items[:] = filter(is_wanted, items)
    if hasattr(config, "workerinput"):
        items.sort(key=lambda item: [name not in item.fixturenames for name in SLOW_FIXTURES])


def pytest_collection_finish():
    # The imported libraries are never garbage, and need not be searched again and again.
    gc.freeze()


def _runs_on_postgresql(item):
    uses_database = DATABASE_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("django_db")
    return uses_database and not item.get_closest_marker("on_one_database")


def _runs_on_sqlite(item):
    # Asked this way round, no test can be left out of both passes.
    return not (_runs_on_postgresql(item) and item.nodeid.startswith(POSTGRESQL_ALONE))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _without_skips((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _without_skips((yield), collector.config)


def _without_skips(report, config):
    if report.skipped and config.getoption("--no-skips"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason != NO_SHARED_DATA:
            report.outcome, report.longrepr = "failed", f"No skips are allowed. {reason}"
    return report
