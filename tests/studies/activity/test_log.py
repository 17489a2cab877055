from studies.activity.models import Entry
from studies.lifecycle import create_study
from tests.support.rating import Tab, clinician
from tests.support.studies import PASSWORD, RUBRIC, add_transcripts, member, signed_in


def found(client, page="/studies/pilot/privacy/", **search):
    rows = client.get(page, search).context["rows"]
    return [
        (row["actor__username"], row["action"], row["transcript__key"] or row["what"])
        for row in reversed(rows)
    ]


def test_viewing_and_rating_are_logged_with_the_transcript_and_a_skip_is_not(study, lead):
    add_transcripts(study, 2)
    rater = clinician(study)
    first = Tab(rater, study)
    first.save({"validates": "no"})
    first.submit()
    second = Tab(rater, study)
    second.post("skip")
    keys = [tab.assignment.transcript.key for tab in (first, second)]
    assert found(lead, words="clinician") == [
        ("clinician", "Viewed", keys[0]),
        ("clinician", "Rated", keys[0]),
        ("clinician", "Viewed", keys[1]),
    ]


def test_exports_changes_and_refusals_are_told_apart(study, lead):
    other = member(study, "other", "partner")
    lead.get("/studies/pilot/data/export/ratings.csv")
    lead.post(f"/studies/pilot/people/{other.pk}/", {"roles": ["clinician"]})
    lead.post("/studies/pilot/panel/rounds/", {"gather": ""})
    signed_in(other).get("/studies/pilot/data/")
    assert found(lead) == [
        ("lead", "Exported", "/studies/pilot/data/export/ratings.csv"),
        ("lead", "Changed", "roles to clinician"),
        ("lead", "Was refused", "/studies/pilot/panel/rounds/"),
        ("other", "Was refused", "/studies/pilot/data/"),
    ]
    assert len(found(lead, words="other")) == 2
    assert len(found(lead, action="exported")) == 1
    assert found(lead, until="2001-01-01") == []


def test_an_admin_sees_their_study_and_an_operator_the_site(study, lead, client):
    signed_in(member(create_study("other", RUBRIC), "elsewhere", "admin")).get("/studies/other/")
    client.post("/accounts/login/", {"login": "lead", "password": "wrong"})
    client.post("/accounts/login/", {"login": PASSWORD, "password": "wrong"})
    assert found(lead) == []
    operator = signed_in(member(study, "operator", is_superuser=True))
    assert found(operator, "/log/", action="failed_sign_in") == [
        ("lead", "Failed to sign in", ""),
        (None, "Failed to sign in", "no such account"),
    ]
    assert ("elsewhere", "Viewed", "/studies/other/") in found(operator, "/log/")


def test_only_the_polls_of_a_view_that_declares_them_are_left_out(study, lead):
    run = study.runs.create(kind="judge", concurrency=1, state="finished", params={"version": 1})
    figures, htmx = f"/runs/{run.pk}/figures/", {"HX-Request": "true"}
    assert lead.get(figures, {"state": "finished"}, headers=htmx).status_code == 200
    assert not Entry.objects.filter(what=figures).exists()
    lead.get(figures, {"state": "finished"})
    lead.get("/studies/pilot/data/", headers=htmx)
    signed_in(member(study, "other", "partner")).get(figures, headers=htmx)
    assert list(Entry.objects.filter(what__startswith="/").order_by("pk").values_list("action", "what")) == [
        ("viewed", figures),
        ("viewed", "/studies/pilot/data/"),
        ("refused", figures),
    ]


def test_public_pages_are_not_logged(lead):
    before = Entry.objects.count()
    lead.get("/leaderboard/")
    assert Entry.objects.count() == before


def test_the_database_refuses_to_change_or_delete_an_entry(migrated_site):
    script = """
from django.db import IntegrityError
from studies.activity.models import Entry
Entry.objects.create(action="viewed", what="kept")
for attempt in (lambda: Entry.objects.update(what="changed"), Entry.objects.all().delete):
    try:
        attempt()
    except IntegrityError as error:
        print(error)
print(Entry.objects.get().what)
"""
    printed = migrated_site.run("shell", "--verbosity", 0, "--command", script).out
    assert "cannot be changed" in printed
    assert "cannot be deleted" in printed
    assert printed.split()[-1] == "kept"
