"""A snapshot's standing now. Nothing here runs the sweeper, unless it says so."""

import csv
import io

import pytest

from analytics.calibration import calibrate
from leaderboard.models import Snapshot
from leaderboard.partners import make_private
from leaderboard.periodic import run_due
from leaderboard.publish import publish
from leaderboard.statements import withdraw
from tests.leaderboard.boards import (
    bearer,
    check_drift,
    outdate_calibration,
    passing_judge,
    provisional,
    text_of,
)
from tests.support.studies import signed_in

HOME, V1 = "/leaderboard/pilot/", "/api/v1/"
BADGE = ">Validated<"


@pytest.fixture
def passed(rated_study):
    return passing_judge(rated_study)


def listed(client, query):
    found = [client.get(f"{V1}{route}/?{query}").json()["count"] for route in ("leaderboards", "snapshots")]
    assert found[0] == found[1]
    return found[0]


def change_a_threshold(command):
    command("thresholds", "pilot", "--set", "min_kappa_gap=-0.05", "--reason", "Stricter.")


@pytest.mark.parametrize(
    ("standing", "words"), [("out_of_date", "Out of date"), ("drifted", "Judge drifted")]
)
def test_a_lost_pass_leads_everywhere_at_once(rated_study, passed, client, command, standing, words):
    snapshot = publish(rated_study, passed)
    pages = ["/", "/leaderboard/", HOME, f"{HOME}risk/", f"{HOME}methods/", f"{HOME}history/"]
    assert all(BADGE in text_of(client.get(page)) for page in pages)
    assert "The judge passed" in text_of(client.get(HOME)) and listed(client, "status=validated") == 1

    check_drift(passed, True) if standing == "drifted" else change_a_threshold(command)

    for page in map(text_of, map(client.get, pages)):
        assert f">{words}<" in page and BADGE not in page and "The judge passed" not in page
    assert "These scores are no longer validated" in text_of(client.get(f"{HOME}compare/"))
    assert (listed(client, "status=validated"), listed(client, f"standing={standing}")) == (0, 1)
    for route in ("", "configurations/", "slices/", "calibration/"):
        body = client.get(f"{V1}snapshots/{snapshot.pk}/{route}").json()
        assert (body["standing"], body["status"]) == (standing, "validated")
    table = client.get(f"{HOME}overall.csv")
    assert {row["standing"] for row in csv.DictReader(io.StringIO(table.text))} == {standing}
    assert table.text.lstrip("\ufeff").startswith("study,snapshot,status,synthetic,key,")
    for download in (table, client.get(f"{HOME}charts/overall.svg")):
        assert "validated" not in download["Content-Disposition"]
    for chart in ("overall", "overall-risk"):
        assert f"{words}: no longer validated" in text_of(client.get(f"{HOME}charts/{chart}.svg"))
    assert rated_study.holdout_events.filter(kind="look").count() == 1


def test_a_partner_and_an_admin_see_it_too(rated_study, passed, client, lead, command):
    partner, token = bearer(rated_study, "acme", "partner")
    make_private(rated_study.configurations.first(), partner)
    snapshot = publish(rated_study, passed, partner=partner)
    change_a_threshold(command)
    assert client.get(f"{V1}studies/pilot/private/", headers=token).json()["standing"] == "out_of_date"
    theirs = signed_in(partner)
    for page in (
        theirs.get("/studies/pilot/partner/"),
        theirs.get(f"/studies/pilot/partner/snapshots/{snapshot.pk}/"),
        lead.get("/studies/pilot/publish/"),
    ):
        assert ">Out of date<" in text_of(page) and BADGE not in text_of(page)


def test_it_is_validated_again_once_the_judge_passes_or_is_steady_again(rated_study, passed):
    def standing():
        return Snapshot.objects.get().standing

    snapshot = publish(rated_study, passed)
    assert standing() == "validated"
    outdate_calibration(rated_study)
    run_due()
    assert standing() == "out_of_date"
    calibrate(rated_study, passed)
    assert standing() == "validated"
    for drifted, expected in [(True, "drifted"), (None, "drifted"), (False, "validated")]:
        check_drift(passed, drifted)
        assert standing() == expected
    withdraw(snapshot, "Wrong.")
    assert standing() == "withdrawn"


def test_a_provisional_snapshot_stays_so_and_stops_saying_that_the_judge_passed(
    rated_study, passed, client, command
):
    provisional(rated_study, passed)
    change_a_threshold(command)
    assert listed(client, "status=provisional") == listed(client, "standing=provisional") == 1
    assert "The judge passed" not in text_of(client.get(HOME))


def test_a_validated_page_costs_one_query_once_it_is_cached(
    rated_study, passed, client, django_assert_num_queries
):
    publish(rated_study, passed)
    client.get(HOME)
    with django_assert_num_queries(1):
        assert BADGE in text_of(client.get(HOME))
