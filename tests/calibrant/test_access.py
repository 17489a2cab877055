"""Every route, asked for by every kind of visitor, with the ids of things that exist."""

from functools import cache

import pytest
from django.db import transaction
from django.test import Client

from leaderboard.publish import draft
from leaderboard.tokens import issue_token
from studies.accounts.models import User
from studies.lifecycle import create_study
from tests.calibrant.access_rules import LET_IN, RULES
from tests.support.routes import all_routes, fill
from tests.support.studies import PASSWORD, RUBRIC, member, signed_in

# Those who may use these still need a secret, a setting or a state that this study does not have.
NOT_FOUND_FOR_ALL = {
    "api-unknown",
    "corrected-file",
    "feedback",
    "join",
    "mfa_deactivate_totp",
    "mfa_download_recovery_codes",
    "mfa_view_recovery_codes",
    "openid_connect_callback",
    "openid_connect_login",
    "resend-form",
    "setup",
}


def addresses(whole):
    study, people = whole.study, whole.people
    judge, public = study.judges.get(name="taught"), study.snapshots.get(partner=None)
    run = judge.version.runs.get().run_id
    common = {
        "slug": "pilot",
        "study": "pilot",
        "kind": "ratings",
        "file_format": "csv",
        "action": "pause",
        "scorer": judge.pk,
        "judge_id": judge.pk,
        "endpoint_id": judge.version.endpoint_id,
        "version_id": judge.version_id,
        "verdict_id": whole.discussed.verdicts.first().pk,
        "run": run,
        "run_id": run,
        "user_id": people["clinician"].pk,
        "partner_id": people["partner"].pk,
        "snapshot": public.pk,
        "snapshot_id": public.pk,
        "key": public.content["rows"][0]["key"],
        "name": "overall",
        "handle": whole.discussed.shuffle,
        "proposal_id": study.proposals.get().pk,
        "audit_id": study.audits.get().pk,
        "member_id": study.cohort.members.get().pk,
        "simulation": whole.simulated.conversation.target_id,
        "target_id": whole.simulated.conversation.target_id,
    }
    by_place = {
        "/rate/": {"pk": whole.tab.assignment.pk},
        "/invitations/": {"pk": study.invitations.get().pk},
        "/uploads/": {"pk": study.uploads.get().pk},
        "/exports/": dict.fromkeys(["pk", "export"], study.exports.get().pk),
        "/rounds/": {"pk": study.rounds.get(is_review=False).pk},
        "/reviews/": {"pk": study.rounds.get(is_review=True).pk},
        "/practice/": {"pk": study.transcripts.get(purpose="practice").pk},
        "/calibration/": {"pk": judge.version.calibrations.get().pk, "name": "report.html"},
        "/explore/": {"pk": whole.discussed.pk},
        "/cases/": {"pk": whole.discussed.pk},
        "/partner/": {"snapshot_id": study.snapshots.exclude(partner=None).get().pk},
        "judge-tests/": {"run_id": study.runs.get(kind="judge-test").pk},
        "/simulation/runs/": {"run_id": study.runs.get(kind="simulation").pk},
    }
    for name, route in all_routes():
        own = {key: value for place, ids in by_place.items() if place in route for key, value in ids.items()}
        yield name, "/api/unknown/" if name == "api-unknown" else fill(route, **common | own)


def visitors(whole):
    other = create_study("other", RUBRIC)
    people = whole.people | {
        "other clinician": User.objects.get(username="second"),
        "outsider": member(other, "outsider", "admin", "clinician", "adjudicator", "partner"),
        "operator": User.objects.create_superuser("operator", password=PASSWORD),
    }
    clients = {who: signed_in(user) for who, user in people.items()} | {"visitor": Client()}
    for who, study, scope in (
        ("admin", whole.study, "admin"),
        ("partner", whole.study, "partner"),
        ("admin", whole.study, "simulate"),
        ("outsider", other, "admin"),
    ):
        secret = issue_token(study, people[who], scope, "tests")[1]
        name = "simulate token" if scope == "simulate" else f"{who}'s token"
        clients[name] = Client(headers={"Authorization": f"Bearer {secret}"})
    return clients


def status_for(client, method, address):
    """Whatever the request changes is undone, so that the next one finds the same study."""
    cookies = {name: cookie.value for name, cookie in client.cookies.items()}
    # A save with no body would be refused for that, whoever sent it.
    is_save = method == "post" and address.endswith("/save/")
    body = (
        {"data": {"base": 0, "rubric": 0, "overrule": True}, "content_type": "application/json"}
        if is_save
        else {}
    )
    if method == "post" and address.startswith("/api/"):
        body = {"data": {}, "content_type": "application/json"}
    with transaction.atomic():
        response = getattr(client, method)(address, **body)
        transaction.set_rollback(True)
    client.cookies.clear()
    client.cookies.load(cookies)
    return 401 if "/accounts/login/?next=" in response.get("Location", "") else response.status_code


def is_served(name, statuses):
    answered = min(statuses) < 401 or (name in NOT_FOUND_FOR_ALL and 404 in statuses)
    return answered and max(statuses) < 500


def test_every_route_has_a_rule():
    assert {name for name, _ in all_routes()} == RULES.keys()


@pytest.mark.on_one_database
def test_every_route_lets_in_those_it_should_and_nobody_else(whole_study, monkeypatch):
    whole = whole_study()
    # Every request finds the same study, so a draft need not be scored again for each of its pages.
    monkeypatch.setattr("leaderboard.views.access.draft", cache(draft))
    clients, wrong = visitors(whole), []
    for name, address in addresses(whole):
        for who, client in clients.items():
            statuses = {status_for(client, method, address) for method in ("get", "post")}
            if who in LET_IN[RULES[name]]:
                right = is_served(name, statuses)
            elif who == "outsider" and address.startswith(("/studies/", "/runs/")):
                # They are not told that the study exists.
                right = statuses - {405} == {404}
            else:
                right = statuses <= {401, 403, 404, 405} and statuses != {405}
            if not right:
                wrong.append((name, who, statuses))
    assert not wrong, "\n".join(map(str, wrong))


def test_every_route_serves_someone_who_may_use_it(whole_study):
    """Every page's queries on PostgreSQL too, at a fraction of the cost of the test above."""
    whole = whole_study()
    clients, wrong = visitors(whole), []
    for name, address in addresses(whole):
        who = next(who for who in clients if who in LET_IN[RULES[name]])
        statuses = {status_for(clients[who], method, address) for method in ("get", "post")}
        if not is_served(name, statuses):
            wrong.append((name, who, statuses))
    assert not wrong, "\n".join(map(str, wrong))


def test_an_unpublished_study_is_nowhere_in_public(study, client):
    for path in ("/leaderboard/pilot/", "/leaderboard/pilot/risk/", "/api/v1/leaderboards/pilot/"):
        assert client.get(path).status_code == 404
    for path in ("/", "/leaderboard/", "/api/v1/leaderboards/"):
        assert b"pilot" not in client.get(path).content.lower()
