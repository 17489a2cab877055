"""The warning about missing ranks, the way back from a draft, and what the audit log says."""

import html
import re

import pytest

from judges.versions import define_judge
from leaderboard.models import Snapshot
from leaderboard.partners import make_private
from runs.endpoints import define_endpoint
from tests.leaderboard.boards import bearer, enter, graded, judged, provisional, text_of
from tests.support.forms import confirm, form_with
from tests.support.studies import add_ratings, member, record

PUBLISH = "/studies/pilot/publish/"


@pytest.fixture
def half_run(study):
    """A judge with verdicts on half of the transcripts, beside a snapshot that ranks everything."""
    entries = [enter(study, name, graded(0.5)) for name in "ab"]
    provisional(study, judged(study, *entries))
    halves = [dict(list(entry.items())[:12]) for entry in entries]
    add_ratings(study, "rater", halves[0] | halves[1])
    return judged(study, *halves, name="half")


@pytest.fixture
def runnable(half_run, monkeypatch):
    monkeypatch.setattr(type(half_run.version), "called", [half_run.version])
    return half_run


def link(response, words):
    return html.unescape(re.search(rf'href="([^"]+)">{words}', text_of(response))[1])


def test_the_page_asks_first_and_offers_to_run_the_rest(study, runnable, lead):
    tests = study.holdout_events.count()
    asking = lead.post(PUBLISH, {"scorer": runnable.pk, "reason": "Early."})
    for words in ("Nothing is ranked.", "no rank: 2 of 2", "no verdict: 24 of 48", "which ranks 2"):
        assert words in text_of(asking)
    for page in (asking, lead.get(f"{PUBLISH}draft/{runnable.pk}/")):
        assert link(page, "Run the judge on the rest") == f"/studies/pilot/judges/{runnable.pk}/launch/"
    assert (Snapshot.objects.count(), study.holdout_events.count()) == (1, tests)
    confirm(lead, asking)
    assert Snapshot.objects.count() == 2


def test_other_scorers_are_offered_only_what_can_be_done(half_run, lead):
    asking = lead.post(PUBLISH, {"scorer": half_run.pk, "reason": "Early."})
    assert lead.get(link(asking, "Upload its verdicts on the rest")).status_code == 200
    page = text_of(lead.post(PUBLISH, {"scorer": "clinicians", "reason": "Early."}))
    assert "Nothing is ranked." in page and "the rest" not in page


@pytest.mark.parametrize("flags", [["--draft"], ["--provisional", "Early."]])
def test_the_command_warns_and_says_how_to_run_the_rest(runnable, command, flags):
    whole = command("publish", "pilot", "--judge", "judge", "--json", *flags)
    assert whole.json["warnings"] == [] and "Warning" not in whole.err
    half = command("publish", "pilot", "--judge", "half", "--json", *flags)
    assert "Warning: Nothing is ranked." in half.err and "calibrant judge run pilot half" in half.err
    assert len(half.json["warnings"]) == 3


def test_the_way_back_from_any_page_of_a_draft_keeps_every_choice(study, judge, lead):
    partner = member(study, "acme", "partner")
    chosen = {"scorer": [str(judge.pk)], "partner": [str(partner.pk)], "reason": ["For your eyes."]}

    def fields_behind(page, words):
        fields = form_with(lead, link(lead.get(page), words), "scorer").fields
        return {name: fields[name] for name in chosen}

    address = lead.post(PUBLISH, chosen | {"preview": "1"}).url
    assert fields_behind(address, "choose another scorer") == chosen
    make_private(study.configurations.first(), partner)
    assert fields_behind(f"{address}methods/", "Back to publishing") == chosen
    form_with(lead, link(lead.get(address), "Back to publishing"), "scorer").send(lead, button=1)
    assert Snapshot.objects.get().partner == partner
    assert form_with(lead, f"{PUBLISH}?scorer={judge.pk}", "scorer").fields["reason"] == []


def test_the_audit_log_says_what_each_form_did(study, judge, snapshot, lead):
    partner, configuration = member(study, "acme", "partner"), study.configurations.first()
    amend = f"snapshots/{snapshot.pk}/"
    for page, fields in [
        ("", {"scorer": judge.pk, "preview": "1"}),
        ("declaration/", {"funding": "A grant."}),
        (amend, {"text": "A note."}),
        (amend, {"reason": "Wrong."}),
        ("private/", {"configuration": configuration.pk, "partner": partner.pk}),
        ("private/", {"release": configuration.pk}),
        ("tokens/", {"name": "CI"}),
    ]:
        lead.post(PUBLISH + page, fields)
    token = study.tokens.get()
    lead.post(f"{PUBLISH}tokens/", {"revoke": token.pk})
    assert [f"{entry.action} {entry.what}" for entry in study.activity.order_by("pk")] == [
        "viewed a draft leaderboard",
        "changed the declaration of funding and conflicts",
        f"changed snapshot {snapshot.pk}, by adding a notice",
        f"changed snapshot {snapshot.pk}, by withdrawing it",
        f"changed configuration {configuration.pk}, by making it private",
        f"changed configuration {configuration.pk}, by making it public",
        f"changed the API tokens, by making admin token {token.pk}",
        f"changed API token {token.pk}, by revoking it",
    ]


def test_the_audit_log_names_the_apis_imports_and_launches(study, client):
    token = bearer(study, "ci", "admin")[1]
    define_judge(study, "run", define_endpoint("http://127.0.0.1:1/v1", None), "m")

    def post(route, body):
        return client.post(f"/api/v1/studies/pilot/{route}/", body, "application/json", headers=token).json()

    post("transcripts", {"transcripts": [{"id": "t0", "messages": record("t0").messages}]})
    run = post("runs", {"judge": "run"})["run"]["id"]
    assert list(study.activity.order_by("pk").values_list("action", "what")) == [
        ("imported", "transcripts through the API: 1 added, 0 unchanged"),
        ("launched", f"a judge's run {run}, through the API"),
    ]
