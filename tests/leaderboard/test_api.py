import json
from datetime import UTC, datetime

import jsonschema
import pytest
import time_machine
from django.core.management import call_command

from leaderboard.partners import owners
from leaderboard.publish import publish
from leaderboard.statements import add_note, withdraw
from studies.lifecycle import create_study
from tests.leaderboard.boards import bearer, passing_judge
from tests.leaderboard.openapi import assert_documented, openapi_document
from tests.support.studies import RUBRIC, member

V1 = "/api/v1/"
MESSAGES = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hello there."}]


def assert_error(response, status, code):
    assert (response.status_code, response["Content-Type"]) == (status, "application/json")
    assert_documented(response.json(), "Error")
    assert response.json().keys() == {"error", "code", "fields"} and response.json()["code"] == code


def post(client, route, body, headers):
    return client.post(f"{V1}studies/pilot/{route}/", body, "application/json", headers=headers)


def test_the_openapi_document_validates_without_a_warning(db, tmp_path):
    file = tmp_path / "schema.json"
    call_command("spectacular", "--validate", "--fail-on-warn", "--format", "openapi-json", "--file", file)
    document = json.loads(file.read_text())
    assert len(document["paths"]) == 21
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"error": "Only this."}, document["components"]["schemas"]["Error"])


def test_the_components_of_version_1_keep_their_names():
    released = """
        Audit AuditFigure AuditFigureUnitEnum Calibration ChangeEnum Comparison Configuration Coverage
        CoverageUnitEnum Difference Error FactorEnum Imported KindEnum LaunchRequest Launched Leaderboard
        LeaderboardSummary MatchedPairs Notice Rank Ranks Row RowPage Run RunPage Scores Slice SlicePage
        Statistic StatusEnum SummaryPage TranscriptFileRequest TranscriptListRequest Withdrawal
    """
    names = openapi_document()["components"]["schemas"].keys()
    assert openapi_document()["openapi"] == "3.0.3" and set(released.split()) <= names
    assert all(name.isalnum() for name in names), "Two classes have one name."


def test_what_is_served_is_what_is_documented(study, snapshot, client):
    add_note(snapshot, "Read with care.")
    admin, base = bearer(study, "lead", "admin")[1], f"snapshots/{snapshot.pk}/"
    first, second = (row.key for row in snapshot.results.rows[:2])
    for route, component in {
        "leaderboards/": "SummaryPage",
        "leaderboards/pilot/": "Leaderboard",
        "studies/pilot/draft/": "Leaderboard",
        "studies/pilot/runs/": "RunPage",
        f"{base}configurations/": "RowPage",
        f"{base}configurations/{first}/": "Configuration",
        f"{base}slices/": "SlicePage",
        f"{base}comparison/?c={first}&c={second}": "Comparison",
        f"{base}calibration/": "Calibration",
    }.items():
        assert_documented(client.get(V1 + route, headers=admin).json(), component)
    board = client.get(f"{V1}leaderboards/pilot/").json()
    assert (board["snapshot"], board["status"]) == (snapshot.pk, "provisional")
    with pytest.raises(jsonschema.ValidationError):
        assert_documented(board | {"undocumented": 1}, "Leaderboard")
    withdraw(snapshot, "A mistake.")
    assert_documented(client.get(f"{V1}snapshots/").json(), "SummaryPage")


def test_a_pass_and_the_clinicians_scores_are_served_as_documented(rated_study, client):
    for judge in (passing_judge(rated_study), None):
        assert_documented(
            client.get(f"{V1}snapshots/{publish(rated_study, judge).pk}/").json(), "Leaderboard"
        )


def test_the_docs_load_nothing_from_elsewhere(db, client):
    page = client.get("/api/docs/").content.decode()
    assert "swagger-ui-bundle.js" in page and "//" not in page and "<style" not in page
    assert '"validatorUrl": null' in client.get("/api/docs/?script=").content.decode()


def test_lists_are_filtered_and_paged_and_keep_their_status(snapshot, client):
    base = f"{V1}snapshots/{snapshot.pk}/"
    first = client.get(f"{base}configurations/?provider=North&sort=overall&page_size=2").json()
    rest = client.get(first["next"]).json()
    assert [row["rank"]["overall"]["value"] for row in first["results"] + rest["results"]] == [3, 2, 1]
    assert (first["count"], first["status"], rest["next"]) == (3, "provisional", None)

    key = rest["results"][0]["key"]
    slices = client.get(f"{base}slices/?configuration={key}&factor=age_group").json()["results"]
    assert [(each["label"], each["overall"]["value"], each["overall"]["n"]) for each in slices] == [
        ("18-24", 100, 12),
        ("25-44", 100, 12),
    ]
    assert slices[0] in client.get(f"{base}configurations/{key}/").json()["slices"]
    compared = client.get(f"{base}comparison/", {"c": [key, first["results"][0]["key"]]}).json()
    assert compared["differences"][0]["overall"]["value"] == 50
    assert client.get(f"{base}calibration/").json()["scorer"]["calibration"]["verdict"] == "inconclusive"
    for route in ("leaderboards", "snapshots"):
        counts = [
            client.get(f"{V1}{route}/?status={status}").json()["count"]
            for status in ("provisional", "validated")
        ]
        assert counts == [1, 0]


def test_csv_comes_by_parameter_or_header_and_is_cached_apart_from_json(snapshot, client):
    address = f"{V1}leaderboards/pilot/"
    assert client.get(address)["Content-Type"] == "application/json"
    by_header = client.get(address, headers={"Accept": "text/csv"})
    assert by_header.content == client.get(f"{address}?format=csv").content
    assert by_header.content.decode().splitlines()[1].startswith(f"pilot,{snapshot.pk},provisional,")


def test_other_origins_may_read_public_results_and_send_no_token(study, snapshot, client):
    address = f"{V1}leaderboards/pilot/"
    for response in (
        client.get(address),
        client.get(address),
        client.options(address),
        client.get(f"{V1}snapshots/0/"),
    ):
        assert response["Access-Control-Allow-Origin"] == "*"
        assert response["Access-Control-Allow-Headers"] == "If-None-Match"
    runs = client.get(f"{V1}studies/pilot/runs/", headers=bearer(study, "lead", "admin")[1])
    assert runs.status_code == 200 and "Access-Control-Allow-Origin" not in runs


def test_every_error_has_one_shape(study, snapshot, client):
    admin = bearer(study, "lead", "admin")[1]
    assert_error(client.get(f"{V1}leaderboards/other/?format=csv"), 404, "not_found")
    assert_error(client.get(f"{V1}nowhere/"), 404, "not_found")
    assert_error(client.get(f"{V1}snapshots/?page=9"), 404, "not_found")
    assert_error(client.post(f"{V1}leaderboards/"), 405, "method_not_allowed")
    assert_error(
        client.get(f"{V1}leaderboards/pilot/", headers={"Accept": "image/png"}), 406, "not_acceptable"
    )
    assert_error(client.get(f"{V1}snapshots/?study=%00"), 400, "invalid")
    assert_error(client.get(f"{V1}snapshots/{snapshot.pk}/comparison/?c=a&c=b"), 400, "invalid")
    assert_error(post(client, "runs", "{", admin), 400, "parse_error")
    assert_error(post(client, "runs", "[" * 100_000, admin), 400, "invalid")
    assert_error(post(client, "runs", "null", admin), 400, "invalid")
    assert_error(post(client, "runs", {"judge": "judge"}, admin), 400, "invalid")
    assert_error(
        post(client, "transcripts", {"transcripts": [{"id": "x" * 3_000_000}]}, admin), 400, "invalid"
    )
    assert list(client.get(f"{V1}leaderboards/pilot/?sort=luck").json()["fields"]) == ["sort"]


def test_a_token_reaches_only_its_own_scope_and_study(study, snapshot, client, lead):
    partner = bearer(study, "acme", "partner")[1]
    elsewhere = bearer(create_study("other", RUBRIC), "stranger", "admin")[1]
    for route, method in [
        ("runs", "get"),
        ("runs", "post"),
        ("runs/1", "get"),
        ("transcripts", "post"),
        ("draft", "get"),
    ]:
        address, send = f"{V1}studies/pilot/{route}/", getattr(client, method)
        assert_error(send(address), 401, "not_authenticated")
        assert_error(getattr(lead, method)(address), 401, "not_authenticated")
        assert_error(
            send(address, headers={"Authorization": "Bearer cal_wrong"}), 401, "authentication_failed"
        )
        for headers in (partner, elsewhere):
            assert_error(send(address, headers=headers), 403, "permission_denied")


@pytest.mark.parametrize("end", ["revoked", "role", "account"])
def test_a_token_ends_with_its_revocation_role_or_account(study, client, command, end):
    user = member(study, "acme", "partner")
    assert (
        "does not hold the admin role"
        in command("token", "create", "pilot", "acme", "--scope", "admin", status=2).err
    )
    made = command("token", "create", "pilot", "acme", "--scope", "partner", "--json").json
    headers = {"Authorization": f"Bearer {made['token']}"}
    assert client.get(f"{V1}snapshots/", headers=headers).status_code == 200
    if end == "revoked":
        command("token", "revoke", "pilot", made["id"])
    elif end == "role":
        user.memberships.all().delete()
    else:
        user.is_active = False
        user.save()
    assert client.get(f"{V1}snapshots/", headers=headers).status_code == 401
    listed = command("token", "list", "pilot").out
    assert made["hint"] in listed and made["token"] not in listed


def test_each_token_is_throttled_by_the_minute(study, client, settings):
    settings.REST_FRAMEWORK = settings.REST_FRAMEWORK | {"TOKEN_REQUESTS_PER_MINUTE": 2}
    one, two = (bearer(study, name, "partner")[1] for name in ("one", "two"))
    with time_machine.travel(datetime(2027, 1, 1, 9, 0, 15, tzinfo=UTC), tick=False) as clock:
        responses = [client.get(f"{V1}snapshots/", headers=headers) for headers in (one, one, two, one)]
        assert [response.status_code for response in responses] == [200, 200, 200, 429]
        assert responses[-1]["Retry-After"] == "45"
        clock.shift(45)
        assert client.get(f"{V1}snapshots/", headers=one).status_code == 200


def test_an_import_is_whole_or_not_at_all_and_can_be_repeated(study, client):
    admin = bearer(study, "lead", "admin")[1]
    good = [{"id": "a", "messages": MESSAGES}]
    assert_error(post(client, "transcripts", {"transcripts": [*good, {"id": "b"}]}, admin), 400, "invalid")
    assert not study.transcripts.exists()
    results = [
        post(client, "transcripts", {"transcripts": good, "model": "new"}, admin).json() for _ in range(2)
    ]
    assert [(result["added"], result["unchanged"]) for result in results] == [(1, 0), (0, 1)]
    assert list(study.activity.filter(action="imported").values_list("actor__username")) == [("lead",)] * 2


def test_an_import_can_be_private_from_the_start_but_cannot_take_over_a_public_model(study, judge, client):
    admin, acme = bearer(study, "lead", "admin")[1], member(study, "acme", "partner")
    public = {"id": "b", "messages": MESSAGES, "model": "birch", "provider": "South", "prompt": "default"}
    new = {"id": "a", "messages": MESSAGES, "model": "secret"}
    assert_error(
        post(client, "transcripts", {"transcripts": [new, public], "private_to": "acme"}, admin),
        400,
        "invalid",
    )
    assert owners(study) == {} and not study.transcripts.filter(key="a").exists()
    assert (
        post(client, "transcripts", {"transcripts": [new], "private_to": "acme"}, admin).json()["added"] == 1
    )
    assert owners(study) == {study.configurations.get(model="secret").pk: acme.pk}
