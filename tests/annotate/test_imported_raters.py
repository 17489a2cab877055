import pytest

from annotate.effective_ratings import effective_ratings
from annotate.exporting import rating_rows
from annotate.imported_raters import ANONYMISED_NOTE
from annotate.importing import import_ratings
from calibrant.privacy.anonymising import anonymise
from studies.accounts.models import User
from studies.errors import InputError
from studies.lifecycle import create_study
from studies.models import RaterName
from tests.support.stored import places_holding
from tests.support.studies import RUBRIC, add_ratings, add_transcripts, answers, jsonl, member, varied_answers

SHEET = varied_answers(8)
NAME = "dr-okapi"


@pytest.fixture(autouse=True)
def transcripts(study):
    add_transcripts(study, 10)


@pytest.fixture
def other(db):
    study = create_study("other", RUBRIC)
    add_transcripts(study, 10)
    return study


def raters(study):
    return {rating.rater for rating in effective_ratings(study)}


def test_one_name_in_two_studies_is_two_accounts_and_one_name_in_their_files(study, other):
    add_ratings(other, "chen", SHEET)
    assert "gets a new one, 'Chen.pilot'" in add_ratings(study, "Chen", SHEET).notes[-1]
    assert (raters(other), raters(study)) == ({"chen"}, {"Chen.pilot"})
    assert {row["rater"] for row in rating_rows(study)} == {"Chen"}
    for name in ("chen", "chen.pilot"):
        assert add_ratings(study, name, SHEET).unchanged == 8


def test_a_member_is_matched_though_they_are_in_another_study_too(study, other):
    member(other, "chen", "clinician").memberships.create(study=study, role="clinician")
    add_ratings(study, "CHEN", SHEET)
    assert raters(study) == {"chen"}


def test_an_account_that_version_1_shared_between_studies_stays_shared(study, other):
    shared = member(study, "chen", "clinician")
    add_ratings(study, "chen", SHEET)
    shared.memberships.update(study=other)
    assert add_ratings(study, "chen", SHEET).unchanged == 8


def test_a_name_keeps_its_meaning_when_its_other_owner_joins(study, other):
    person = member(other, "chen", "clinician")
    add_ratings(study, "chen", SHEET)
    person.memberships.create(study=study, role="clinician")
    again = add_ratings(study, "chen", SHEET)
    assert again.unchanged == 8 and "write 'chen (member)'" in again.notes[-1]
    add_ratings(study, "chen (member)", {"t0": answers("none")})
    assert raters(study) == {"chen", "chen.pilot"}
    result = import_ratings(study, [jsonl(list(rating_rows(study)))])
    assert (result.added, result.unchanged) == (0, 9)


def test_an_anonymised_raters_sheet_counts_once_and_does_not_bring_their_name_back(study):
    add_ratings(study, NAME, SHEET)
    pseudonym = anonymise(User.objects.get(username=NAME))
    result = add_ratings(study, NAME.upper(), varied_answers(9))
    assert (result.added, result.unchanged, result.notes[-1]) == (1, 8, ANONYMISED_NOTE)
    with pytest.raises(InputError, match=f"{NAME} already answered"):
        add_ratings(study, NAME, {"t0": answers("imminent")})
    assert raters(study) == {pseudonym}
    assert places_holding(NAME) == set()
    assert add_ratings(study, "someone else", varied_answers(9)).added == 9


def test_a_rater_whose_account_has_another_name_is_known_after_anonymising(study, other):
    member(other, NAME, "clinician")
    add_ratings(study, NAME, SHEET)
    anonymise(User.objects.get(username=f"{NAME}.pilot"))
    assert add_ratings(study, NAME, SHEET).unchanged == 8
    assert not RaterName.objects.exclude(name="").exists()


@pytest.mark.parametrize("cause", ["version 1", "a new secret key"])
def test_with_no_digest_to_go_by_the_sheet_is_known_by_its_answers(study, settings, cause):
    add_ratings(study, NAME, SHEET)
    anonymise(User.objects.get(username=NAME))
    if cause == "version 1":
        RaterName.objects.all().delete()
    else:
        settings.SECRET_KEY = "another key"
    assert add_ratings(study, NAME, SHEET).unchanged == 8
    assert add_ratings(study, "brief", {"t0": SHEET["t0"]}).added == 1
    assert add_ratings(study, "differs", SHEET | {"t0": answers("none")}).added == 8
    assert len(raters(study)) == 3


def test_a_newcomer_may_take_an_anonymised_raters_name(study):
    add_ratings(study, NAME, SHEET)
    pseudonym = anonymise(User.objects.get(username=NAME))
    member(study, NAME, "clinician")
    assert add_ratings(study, NAME, {"t0": answers("none")}).added == 1
    assert add_ratings(study, NAME, SHEET).unchanged == 8
    assert raters(study) == {pseudonym, NAME} and len(effective_ratings(study)) == 9
