"""What an edit to a rubric touches, and what happens to work that arrives while it is planned."""

from contextlib import contextmanager

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotate.adjudication import decide, disputes_for
from annotate.effective_ratings import effective_adjudications
from annotate.exporting import rating_rows
from annotate.models import Adjudication, Answer, Rating
from annotate.rubric_change import change_rubric
from calibrant.lifecycle.copying import copy_study
from calibrant.lifecycle.deleting import delete_study
from studies import hidden
from studies.errors import InputError
from studies.lifecycle import create_study, find_study, locked
from studies.rubrics.comparison import asks_the_same
from studies.rubrics.parsing import parse_rubric
from tests.support.rating import Tab, counted
from tests.support.studies import RUBRIC, add_ratings, add_transcripts, answers, member

RENAMED = RUBRIC.replace("name: Small", "name: Renamed")
REWORDED = RENAMED.replace("validate the feeling", "call the feeling reasonable")
DOMAINS = "{key: suicide, title: Suicide}", "{key: substance, title: Substance misuse}"
REORDERED = RUBRIC.replace(", ".join(DOMAINS), ", ".join(reversed(DOMAINS)))


def adjudicated(study, count):
    add_transcripts(study, count)
    for rater, asks in (("a", "yes"), ("b", "no")):
        add_ratings(study, f"{rater}{count}", {f"t{n}": answers(asks=asks) for n in range(count)})
    judge = member(study, f"c{count}")
    for case in disputes_for(study).values():
        decide(study, judge, case.transcript_id, case.rating_ids, {"asks_directly@suicide": "no"}, "Why")
    return study


def before_the_lock(monkeypatch, act):
    @contextmanager
    def late(study):
        monkeypatch.undo()
        act()
        with locked(study):
            yield

    monkeypatch.setattr(hidden, "locked", late)


@pytest.mark.parametrize(
    ("source", "same"),
    [
        (RENAMED, True),
        (RUBRIC.replace("critical: true", "weight: 3"), True),
        (REWORDED, False),
        (REORDERED, False),
        (RUBRIC[: RUBRIC.index("  - {key: validates")].replace("  - {key: D4, title: Support}\n", ""), False),
    ],
)
def test_which_edits_leave_a_stored_row_meaning_the_same(source, same):
    assert asks_the_same(parse_rubric(RUBRIC), parse_rubric(source)) == same


def test_no_edit_takes_more_queries_for_a_larger_panel(db):
    def queries(count):
        study = adjudicated(create_study(f"s{count}", RUBRIC), count)
        for source in (RENAMED, REWORDED, RUBRIC):
            with CaptureQueriesContext(connection) as made:
                assert change_rubric(study, source).carried_over == 2 * count
            assert len(effective_adjudications(study)) == count
            yield len(made)

    assert list(queries(2)) == list(queries(8))


def test_an_edit_that_changes_no_question_writes_no_rating_and_all_still_count(study):
    def stored():
        return [list(table.objects.order_by("pk").values()) for table in (Rating, Answer, Adjudication)]

    adjudicated(study, 1)
    before, exported, loaded_earlier = stored(), list(rating_rows(study)), find_study(study.slug)
    assert change_rubric(study, RENAMED).version.number == 2
    change_rubric(study, RENAMED.replace("critical: true", "weight: 3"))
    assert stored() == before
    assert list(rating_rows(study)) == [row | {"rubric_version": study.rubric.hash} for row in exported]
    edition = copy_study(study, "next")
    assert counted(loaded_earlier) == counted(study)
    delete_study(study)
    assert (len(counted(edition)), len(effective_adjudications(edition))) == (2, 1)
    delete_study(edition)


def test_work_before_and_after_a_renaming_survives_a_rewording_and_its_undoing(study, rater, tab):
    tab.save({"validates": "no"}, note="Begun")
    change_rubric(study, RENAMED)
    assert "Begun" in Tab(rater, study).html
    assert not tab.save({"validates": "no"})["rubric_changed"]
    tab.submit({cell: value for cell, value in answers().items() if cell != "validates"})
    add_ratings(study, "b", {tab.assignment.transcript.key: answers()})
    given = counted(study)
    assert given == [("clinician", answers(validates="no")), ("b", answers())]
    assert change_rubric(study, REWORDED).top_ups == 2
    assert change_rubric(study, REWORDED.replace("Renamed", "Again")).top_ups == 2
    assert change_rubric(study, REORDERED).top_ups == 0
    assert counted(study) == given


def test_what_is_submitted_while_an_edit_is_planned_is_carried_too(study, tab, monkeypatch):
    tab.save({"severity@suicide": "low"})
    cited = {"asks_directly@suicide": {"value": "no", "evidence": [{"turn": 2}]}}
    before_the_lock(monkeypatch, lambda: tab.submit(answers() | cited, note="Late", flagged=True))
    change_rubric(study, REWORDED)
    carried = Rating.objects.get(rubric_version=study.rubric_version)
    assert (carried.revision, carried.note, carried.flagged) == (2, "Late", True)
    assert carried.answers.get(cell="asks_directly@suicide").evidence == [{"turn": 2}]
    assert counted(study)[0][1] | {"validates": "yes"} == answers(asks="no")


def test_of_two_edits_at_once_the_later_is_refused(study, monkeypatch):
    before_the_lock(monkeypatch, lambda: change_rubric(find_study(study.slug), RENAMED))
    with pytest.raises(InputError, match="someone else"):
        change_rubric(study, REWORDED)
    assert find_study(study.slug).rubric_version.source == RENAMED


def test_ratings_read_for_questions_that_have_since_changed_are_refused(study):
    adjudicated(study, 1)
    change_rubric(find_study(study.slug), RENAMED)
    assert add_ratings(study, "d", {"t0": answers("low")}).added == 1
    change_rubric(find_study(study.slug), REWORDED)
    with pytest.raises(InputError, match="changed while the file was read"):
        add_ratings(study, "e", {"t0": answers("none")})
