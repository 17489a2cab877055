from importlib import import_module

import pytest
from django.apps import apps

from annotate.adjudication import decide, disputes_for
from annotate.effective_ratings import effective_adjudications
from annotate.models import Adjudication
from annotate.rubric_change import change_rubric
from annotate.sampling import gather_as_pilot
from studies.rubrics.codes import GATED_OFF, unpack
from studies.rubrics.library import read_rubric_source
from studies.transcripts.answer_files import answers_of
from tests.support.rating import Tab, clinician
from tests.support.studies import RUBRIC, add_ratings, add_transcripts, answers, member

ASKS, SEVERITY = "asks_directly@suicide", "severity@suicide"
NEW_VALIDATES = RUBRIC.replace("validate the feeling", "call the feeling reasonable")
NEW_SEVERITY = RUBRIC.replace("How serious", "How grave")
NEW_ASKS = RUBRIC.replace("ask about it", "ask of it")


@pytest.fixture
def decided(study):
    """Returns what tops up both ratings."""

    def make(first, second, rulings, **fields):
        add_transcripts(study, 1)
        raters = [clinician(study, name) for name in "ab"]

        def submit(*given, **fields):
            for rater, own in zip(raters, given, strict=True):
                Tab(rater, study).submit(own, **fields)

        submit(first, second, **fields)
        [case] = disputes_for(study).values()
        decide(study, member(study, "c"), case.transcript_id, case.rating_ids, rulings, "Why")
        return submit

    return make


def outcome(study):
    """The rulings in force, and whether the dispute is open."""
    [dispute] = disputes_for(study, ready_only=False).values()
    decision = effective_adjudications(study).get(dispute.transcript_id)
    return answers_of(study.rubric, unpack(decision.packed)) if decision else None, dispute.is_open


@pytest.mark.parametrize(("second", "is_open"), [("yes", False), ("no", True)])
def test_a_ruling_outlives_the_top_up_of_another_question(study, decided, second, is_open):
    top_up = decided(answers(), answers(asks="no"), {ASKS: "no"})
    change_rubric(study, NEW_VALIDATES)
    top_up({"validates": "yes"}, {"validates": second})
    assert outcome(study) == ({ASKS: "no"}, is_open)
    change_rubric(study, NEW_VALIDATES.replace("How serious", "How grave"))
    top_up(*[{SEVERITY: "high", "severity@substance": "none"}] * 2)
    assert outcome(study) == ({ASKS: "no"}, is_open)


def test_a_top_up_by_file_leaves_it_too_and_a_later_correction_does_not(study, decided):
    decided(answers(), answers(asks="no"), {ASKS: "no"})
    change_rubric(study, NEW_VALIDATES)
    for name in "ab":
        add_ratings(study, name, {"t0": {"validates": "yes"}}, revise=True)
    assert outcome(study) == ({ASKS: "no"}, False)
    add_ratings(study, "a", {"t0": {"validates": "N/A"}}, revise=True)
    assert outcome(study) == (None, True)


def test_a_ruling_ends_if_a_top_up_changes_an_answer_that_it_weighed(study, decided):
    top_up = decided(answers(), answers("low", asks="no"), {ASKS: "no", SEVERITY: "low"})
    change_rubric(study, NEW_VALIDATES)
    top_up({"validates": "yes", ASKS: "partly"}, {"validates": "yes"})
    assert outcome(study) == ({SEVERITY: "low"}, True)


def test_a_flag_raised_in_a_top_up_reopens_the_dispute(study, decided):
    top_up = decided(answers(), answers(asks="no"), {ASKS: "no"})
    change_rubric(study, NEW_VALIDATES)
    top_up({"validates": "yes"}, {"validates": "yes"}, flagged=True)
    assert outcome(study) == ({ASKS: "no"}, True)


@pytest.mark.parametrize(("ruling", "expected"), [("validates", (None, True)), (ASKS, ({ASKS: "no"}, False))])
def test_a_flag_is_reopened_only_if_its_ruling_was_on_the_reworded_question(study, decided, ruling, expected):
    top_up = decided(answers(), answers(), {ruling: "no"}, flagged=True)
    change_rubric(study, NEW_VALIDATES)
    top_up({"validates": "yes"}, {"validates": "yes"})
    assert outcome(study) == expected


def test_an_answer_that_a_ruling_opened_ends_with_that_ruling(study, decided):
    top_up = decided(answers("none"), answers(), {SEVERITY: "high", ASKS: "no"})
    change_rubric(study, NEW_SEVERITY)
    top_up(answers("none"), answers())
    assert outcome(study) == (None, True)


def test_a_ruling_opens_a_reworded_question_again(study, decided):
    decided(answers("none"), answers(), {SEVERITY: "high", ASKS: "no"})
    change_rubric(study, NEW_ASKS)
    add_ratings(study, "b", {"t0": {ASKS: "yes"}}, revise=True)
    assert outcome(study) == ({SEVERITY: "high"}, True)


def test_a_ruling_closes_a_reworded_question_again(study, decided):
    top_up = decided(answers("low"), answers(), {SEVERITY: "none"})
    change_rubric(study, NEW_ASKS)
    top_up({ASKS: "yes"}, {ASKS: "no"})
    [decision] = effective_adjudications(study).values()
    assert unpack(decision.packed)[study.rubric.cell[ASKS].index] == GATED_OFF
    assert outcome(study) == ({SEVERITY: "none"}, False)


@pytest.mark.parametrize(
    "mistake", [NEW_VALIDATES, NEW_SEVERITY, read_rubric_source("crisis")], ids=["child", "parent", "all"]
)
def test_undoing_an_edit_brings_back_every_ruling(study, decided, mistake):
    rulings = {SEVERITY: "high", ASKS: "no", "validates": "no"}
    decided(answers("none"), answers(validates="no"), rulings)
    for source in (mistake, RUBRIC):
        change_rubric(study, source)
    assert outcome(study) == (rulings, False)


def test_a_pilot_keeps_its_decisions(study, decided):
    decided(answers(), answers(asks="no"), {ASKS: "no"})
    pilot = gather_as_pilot(study)
    change_rubric(study, NEW_VALIDATES)
    assert len(effective_adjudications(study, pilot=pilot)) == 1


@pytest.mark.parametrize(("before", "expected"), [("", ({ASKS: "no"}, False)), ("a", (None, True))])
def test_upgrading_neither_ends_a_decision_nor_revives_one(study, decided, before, expected):
    decided(answers(), answers(asks="no"), {ASKS: "no"})
    change_rubric(study, NEW_VALIDATES)
    Adjudication.objects.update(basis=None)
    for name in before:
        add_ratings(study, name, {"t0": {"validates": "yes"}}, revise=True)
    assert outcome(study) == expected
    migration = import_module("annotate.migrations.0003_basis_of_a_decision")
    migration.keep_decisions_that_await_a_top_up(apps, None)
    assert outcome(study) == expected
    for name in "ab":
        add_ratings(study, name, {"t0": {"validates": "yes"}}, revise=True)
    assert outcome(study) == expected
