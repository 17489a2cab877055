from django.contrib.auth import authenticate

from analytics.agreement import study_agreement
from analytics.calibration import current_calibration
from studies.accounts.members import grant_roles
from studies.activity.models import Entry
from studies.lifecycle import create_study
from tests.support.crawling import crawl
from tests.support.stored import places_holding
from tests.support.studies import (
    PASSWORD,
    RUBRIC,
    add_ratings,
    add_transcripts,
    answers,
    member,
    signed_in,
    varied_answers,
)

NAME = "dr-okapi"


def anonymise(admin, person):
    form = {"action": "anonymise", "rater-person": person.pk, "rater-sure": "on"}
    return admin.post("/studies/pilot/privacy/erase/", form, follow=True).content.decode()


def test_the_name_goes_and_the_ratings_still_count(whole_study):
    whole = whole_study(clinician=NAME)
    study, admin, person = whole.study, signed_in(whole.people["admin"]), whole.people["clinician"]
    add_ratings(study, NAME, varied_answers(22))
    judge = study.judges.get(name="taught")
    admin.post(f"/studies/pilot/calibration/judges/{judge.pk}/")
    assert places_holding(NAME) >= {"accounts_user", "annotate_rater"}

    def figures():
        snapshots = list(study.snapshots.order_by("pk").values())
        return study_agreement(study)["clinicians"], snapshots, current_calibration(study, judge).pk

    before = figures()
    assert "anonymised and closed" in anonymise(admin, person)
    assert places_holding(NAME) == set()
    assert figures() == before
    person.refresh_from_db()
    assert authenticate(username=person.username, password=PASSWORD) is None
    assert whole.tab.client.get(whole.tab.url).url.startswith("/accounts/login/")
    assert "calibration-file" in {name for name, _, _ in crawl(admin, "/", each_route=1)}


def test_an_admin_cannot_close_the_account_of_another_studys_member(study, lead):
    shared = member(study, NAME, "clinician")
    grant_roles(create_study("other", RUBRIC), shared, ["clinician"])
    assert "anonymised and closed" not in anonymise(lead, shared)
    shared.refresh_from_db()
    assert (shared.username, shared.is_active) == (NAME, True)


def test_anonymising_a_member_who_has_not_rated_is_in_each_of_their_studies_logs(study, lead, command):
    other, browsed = create_study("other", RUBRIC), member(study, "first", "clinician")
    grant_roles(other, commanded := member(study, NAME, "adjudicator"), ["partner"])
    anonymise(lead, browsed)
    command("erase", "rater", NAME, "--yes")
    changes = Entry.objects.filter(action="changed").order_by("person", "study")
    assert list(changes.values_list("what", "study", "person")) == [
        ("the account, by anonymising it,", study.pk, browsed.pk),
        ("the account, by anonymising it,", study.pk, commanded.pk),
        ("the account, by anonymising it,", other.pk, commanded.pk),
    ]


def test_a_rater_anonymised_in_the_original_does_not_count_twice_in_a_copy(study):
    add_transcripts(study, 8)
    add_ratings(study, "amara", varied_answers(8))
    result = add_ratings(study, "anonymous-1a2b3c4d", varied_answers(8))
    assert (result.added, result.unchanged) == (0, 8) and "anonymise them here too" in result.notes[-1]
    assert add_ratings(study, "anonymous-99999999", {f"t{n}": answers("low") for n in range(8)}).added == 8
