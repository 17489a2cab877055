import io

import pytest
from django.contrib.auth import authenticate

from annotate.effective_ratings import effective_ratings
from annotate.importing import import_ratings
from annotate.models import Rating
from annotate.rules import exclude, set_closed
from calibrant.uploads.exporting import export
from studies.accounts.models import User
from studies.errors import InputError
from studies.files.sources import Source
from studies.lifecycle import create_study
from tests.support.rating import counted
from tests.support.studies import RUBRIC, add_ratings, add_transcripts, answers, varied_answers


@pytest.fixture(autouse=True)
def transcripts(study):
    add_transcripts(study, 2)


def test_importing_twice_adds_nothing(study):
    results = [
        add_ratings(study, name, {"t0": answers(), "t1": answers("none")}) for name in ("Rater", "rater")
    ]
    assert [(result.added, result.unchanged) for result in results] == [(2, 0), (0, 2)]
    assert Rating.objects.count() == 2


def test_a_new_rater_cannot_log_in_and_an_outsider_gains_no_access(study):
    outsider = User.objects.create_user("outsider", password="whatever it is")
    for name in ("new", "outsider"):
        add_ratings(study, name, {"t0": answers()})
    assert not User.objects.get(username="new").has_usable_password()
    assert authenticate(username="new", password="") is None
    assert not outsider.memberships.exists()


def test_a_changed_answer_needs_revise_and_then_counts_once(study):
    add_ratings(study, "a", {"t0": answers()})
    changed = {"t1": answers(), "t0": answers(validates="no")}
    with pytest.raises(
        InputError, match=r"rows.jsonl, line 2: a already answered 'yes' to validates.*Revise answers"
    ):
        add_ratings(study, "a", changed)
    assert len(counted(study)) == 1
    result = add_ratings(study, "a", changed, revise=True)
    assert (result.added, result.revised) == (1, 1)
    assert sorted(given["validates"] for _, given in counted(study)) == ["no", "yes"]


def test_a_second_file_adds_answers_and_takes_none_away(study):
    add_ratings(study, "a", {"t0": {"validates": "N/A"}})
    add_ratings(study, "a", {"t0": {"severity@suicide": "none"}})
    assert counted(study) == [("a", {"validates": "N/A", "severity@suicide": "none"})]


def test_an_answer_whose_condition_is_not_met_is_reported_and_does_not_count(study):
    result = add_ratings(study, "a", {"t0": answers("none") | {"asks_directly@suicide": "no"}})
    assert "asks_directly@suicide at rows.jsonl, line 1" in result.notes[-1]
    assert counted(study) == [("a", answers("none"))]


@pytest.mark.parametrize(
    ("second_file", "cause"),
    [
        ("transcript,rater,validates\nt1,b,yes\nt9,b,yes", "b.csv, row 3: the study has no transcript 't9'"),
        ("transcript,rater,validates\nt1,b,perhaps", "b.csv, row 2.*perhaps"),
        ("transcript,rater,validates\nt0,a,no", "b.csv, row 2: validates is 'no' here, but 'yes'"),
    ],
)
def test_a_bad_file_is_named_with_row_and_cause_and_changes_nothing(study, second_file, cause):
    files = [
        Source.from_bytes("a.csv", b"transcript,rater,validates\nt0,a,yes"),
        Source.from_bytes("b.csv", second_file.encode()),
    ]
    with pytest.raises(InputError, match=cause):
        import_ratings(study, files)
    assert not Rating.objects.exists()
    assert not User.objects.exists()


def test_a_closed_study_takes_no_ratings(study):
    set_closed(study, True)
    with pytest.raises(InputError, match="closed"):
        add_ratings(study, "a", {"t0": answers()})
    assert not Rating.objects.exists()


def test_an_export_says_whose_ratings_it_leaves_out(study, command):
    for name in ("kept", "careless"):
        add_ratings(study, name, {"t0": answers()})
    assert not command("export", "ratings", "pilot").err
    exclude(study, User.objects.get(username="careless"), "Rated at random.")
    exported = command("export", "ratings", "pilot")
    assert "careless" not in exported.out
    assert "excluded: 1." in exported.err


def test_a_rating_that_was_not_blind_is_not_blind_in_another_study(study):
    other = create_study("other", RUBRIC)
    add_transcripts(other, 2)
    add_ratings(study, "amara", varied_answers(2))
    Rating.objects.filter(assignment__transcript__key="t1").update(blind=False)
    export(study, "ratings", "csv", file := io.BytesIO())
    assert import_ratings(other, [Source.from_bytes("ratings.csv", file.getvalue())]).added == 2
    assert [rating.transcript_id for rating in effective_ratings(other)] == [
        other.transcripts.get(key="t0").pk
    ]
