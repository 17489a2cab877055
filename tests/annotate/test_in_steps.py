"""A large panel's ratings are imported or carried over in steps, while raters go on saving."""

import json

import pytest
from django.db import connection

from annotate import carrying, rating_writers
from annotate.adjudication import decide, disputes_for
from annotate.blind_views import change_names
from annotate.effective_ratings import effective_adjudications
from annotate.models import Adjudication, Answer, Rater, Rating
from annotate.rubric_change import change_rubric
from calibrant.privacy.erasure import erase_transcripts
from calibrant.uploads.importing import ImportOptions, run_import
from studies.accounts.models import User
from studies.errors import InputError
from studies.hidden import hidden_studies
from studies.lifecycle import create_study, find_study
from tests.support.rating import Tab, clinician, counted
from tests.support.stopping import between_steps, kill_between_steps, site_on_this_database, until_it_waits
from tests.support.studies import RUBRIC, add_ratings, add_transcripts, answers, jsonl, member

pytestmark = pytest.mark.django_db(transaction=True)
REWORDED = RUBRIC.replace("validate the feeling", "call the feeling reasonable")
# The ratings, and then their answers.
WRITTEN = 2
CITED = {"asks_directly@suicide": {"value": "no", "evidence": [{"turn": 2}]}}


@pytest.fixture(autouse=True)
def all_in_steps(monkeypatch):
    monkeypatch.setattr(rating_writers, "FEW", 1)


def rule_on(study, key):
    case = disputes_for(study)[study.transcripts.get(key=key).pk]
    judge = User.objects.get_or_create(username="judge")[0]
    decide(study, judge, case.transcript_id, case.rating_ids, {"asks_directly@suicide": "no"}, "Why")


def with_a_panel(study):
    """Returns the tab of a rater who has begun a rating."""
    add_transcripts(study, 1, prefix="open")
    tab = Tab(clinician(study, f"c-{study.slug}"), study)
    tab.save({"severity@suicide": "low"}, note="Begun")
    add_transcripts(study, 2)
    # Or a tie would wait for this rater.
    for transcript in study.transcripts.filter(key__startswith="t"):
        study.assignments.create(transcript=transcript, rater=tab.assignment.rater, state="skipped")
    for rater, asks in (("a", "yes"), ("b", "no")):
        add_ratings(study, f"{rater}-{study.slug}", {f"t{n}": answers(asks=asks) for n in range(2)})
    rule_on(study, "t0")
    return tab


def everything(study):
    ratings = Rating.objects.filter(assignment__study=study)
    fields = (
        "assignment__transcript__key",
        "assignment__state",
        "rubric_version__hash",
        "revision",
        "packed",
    )
    fields += ("note", "flagged", "seconds", "blind", "source", "answers__cell", "answers__value")
    rows = ratings.values_list(*fields, "answers__evidence")
    decisions = [(each.transcript.key, each.packed) for each in effective_adjudications(study).values()]
    return sorted(map(repr, rows)), sorted(decisions)


def exclude(study):
    rater = User.objects.get(username=f"b-{study.slug}")
    Rater.objects.update_or_create(study=study, user=rater, defaults={"exclusion_reason": "Why"})


def submit_and_erase(study, tab):
    tab.submit(answers() | CITED)
    erase_transcripts(study, ["open0", "t0"])


MEANWHILE = {
    "a save": lambda study, tab: tab.save({"severity@suicide": "high"}, flagged=True),
    "a submission and a ruling": lambda study, tab: (tab.submit(answers() | CITED), rule_on(study, "t1")),
    "an import": lambda study, tab: add_ratings(
        study, f"a-{study.slug}", {"t0": answers("low")}, revise=True
    ),
    "an exclusion": lambda study, tab: exclude(study),
    "an erasure": submit_and_erase,
}


@pytest.mark.parametrize("act", MEANWHILE.values(), ids=MEANWHILE)
def test_what_happens_during_an_edit_is_carried_as_if_it_came_before(study, monkeypatch, act):
    other = create_study("other", RUBRIC)
    with monkeypatch.context() as at_once:
        at_once.setattr(rating_writers, "FEW", 99)
        tab = with_a_panel(study)
        act(other, with_a_panel(other))
        change_rubric(other, REWORDED)
    before = everything(study)
    seen = between_steps(monkeypatch, lambda: (everything(study), act(find_study("pilot"), tab)), WRITTEN)
    change_rubric(study, REWORDED)
    assert seen[0][0] == before
    assert everything(study) == everything(other) and not hidden_studies()
    assert Rating.objects.count() == 2 * Rating.objects.filter(assignment__study=study).count()


def in_the_last_transaction(monkeypatch, action, call=1):
    """Does it elsewhere once the edit has stored decisions that many times. Gives whether it waited, and its future."""
    store, calls, begun = carrying.store_decisions, [], []

    def store_and_act(*arguments):
        calls.append(store(*arguments))
        if len(calls) == call:
            future = until_it_waits(action)
            begun.extend([not future.done(), future])

    monkeypatch.setattr(carrying, "store_decisions", store_and_act)
    return begun


def draft_answers(study, tab):
    draft = tab.assignment.ratings.get(revision=None, rubric_version=study.rated_version_id)
    return dict(draft.answers.values_list("cell", "value"))


def test_a_rater_at_work_waits_for_the_copies_to_be_revealed_only_on_sqlite(study, monkeypatch):
    tab = with_a_panel(study)
    begun = in_the_last_transaction(monkeypatch, lambda: tab.save({"severity@suicide": "high"}))
    change_rubric(study, REWORDED)
    waited, saving = begun
    saving.result(20)
    assert waited == (connection.vendor == "sqlite")
    assert draft_answers(study, tab) == {"severity@suicide": "high"}


@pytest.mark.parametrize("few", [1, 99], ids=["in steps", "at once"])
def test_an_answer_on_a_transcript_opened_as_an_edit_ends_is_kept(study, monkeypatch, few):
    with_a_panel(study)
    rater = clinician(study, "late")
    monkeypatch.setattr(rating_writers, "FEW", few)

    def open_and_answer():
        (tab := Tab(rater, study)).save({"severity@suicide": "high"})
        return tab

    last = 2 if few == 1 and connection.vendor == "postgresql" else 1
    begun = in_the_last_transaction(monkeypatch, open_and_answer, last)
    change_rubric(study, REWORDED)
    assert draft_answers(study, begun[1].result(20)) == {"severity@suicide": "high"}


def test_a_highlight_that_moves_during_an_edit_moves_in_its_copy(study, monkeypatch):
    cited = {"value": "no", "evidence": [{"turn": 2, "start": 6, "end": 12}]}
    with_a_panel(study).submit(answers() | {"asks_directly@suicide": cited})
    between_steps(monkeypatch, lambda: change_names(study, [("Reply", "everywhere")]), WRITTEN)
    change_rubric(study, REWORDED)
    original, copy = Answer.objects.exclude(evidence=[]).values_list("evidence", flat=True)
    assert original == copy and original[0]["start"] != 6


def test_an_import_is_laid_over_what_a_rater_submits_meanwhile(study, tab, monkeypatch):
    sheets = {f"t{n}": {"validates": "no"} for n in range(3)}
    seen = between_steps(
        monkeypatch, lambda: (counted(study), tab.submit(answers() | CITED, note="Mine")), WRITTEN
    )
    result = add_ratings(study, "clinician", sheets, revise=True)
    assert (seen[0][0], result.added, result.revised, Rating.objects.count()) == ([], 2, 1, 4)
    revised = tab.assignment.ratings.get(revision=2)
    assert (revised.note, revised.answers.get(cell="asks_directly@suicide").evidence) == (
        "Mine",
        [{"turn": 2}],
    )
    assert ("clinician", answers(asks="no", validates="no")) in counted(study)


def test_an_import_that_a_rater_contradicts_meanwhile_leaves_nothing(study, tab, monkeypatch):
    rows = [
        {"transcript": f"t{n}", "rater": who, "validates": "no"}
        for n in range(3)
        for who in ("clinician", "b")
    ]
    assert run_import(study, [jsonl(rows)], ImportOptions("ratings"), dry_run=True).added == 6
    between_steps(monkeypatch, tab.submit, WRITTEN)
    with pytest.raises(InputError, match="already answered"):
        run_import(study, [jsonl(rows)], ImportOptions("ratings"))
    assert (Rating.objects.count(), study.assignments.count(), User.objects.count()) == (1, 1, 1)


def test_a_killed_import_has_added_no_rating_and_no_rater(study, tmp_path):
    member(study, "lead", "admin")
    add_transcripts(study, 60)
    rows = [{"transcript": f"t{n}", "rater": "a"} | answers() for n in range(60)]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    site = site_on_this_database(tmp_path)
    kill_between_steps(site, "import", "ratings", study.slug, "rows.jsonl", after=WRITTEN)
    assert Answer.objects.count() == 240
    assert (counted(study), study.assignments.count(), User.objects.count()) == ([], 0, 1)
    erase_transcripts(study, ["t0"])
    assert not (Answer.objects.exists() or Rating.objects.exists() or Adjudication.objects.exists())
