"""The next transcript in one request, as the page's script and the desk ask for it."""

import re
import threading
from contextlib import closing

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotate import open_queue
from annotate.assigning import assign_round
from annotate.models import Assignment, Rater
from annotate.open_queue import give
from annotate.rules import exclude
from annotate.sampling import draw_round, outside_samples
from calibrant.lifecycle import undoing
from calibrant.privacy import erasure
from calibrant.privacy.erasure import erase_transcripts
from studies.activity.models import Entry
from studies.hidden import stand_in_for
from studies.transcripts.exposure import record_exposure
from studies.transcripts.imports import imports_of
from studies.transcripts.models import Transcript
from tests.support.rating import Tab, clinician
from tests.support.stopping import until_it_waits
from tests.support.studies import add_transcripts, member
from tests.support.waiting import PATIENCE

DIRECT = "/studies/pilot/rate/next/?direct"


def without_tokens(html):
    return re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", html).split()


def other_than_reads(queries):
    openings = [query["sql"].split()[:3] for query in queries]
    return [words for words in openings if words[0] != "SELECT" and words != ["WITH", "held", "AS"]]


def test_it_is_the_ratings_own_page_and_is_logged_as_that(rater, tab):
    tab.save({"validates": "yes"}, note="Half done")
    own, direct = rater.get(tab.url), rater.get(DIRECT)
    refresh = f'<noscript><meta http-equiv="refresh" content="0; url={tab.url}"></noscript>'
    assert refresh in direct.text and f'action="{tab.url}"' in direct.text and "Half done" in direct.text
    assert without_tokens(direct.text.replace(refresh, "")) == without_tokens(own.text)
    assert "no-store" in direct.headers["Cache-Control"]
    logged = Entry.objects.order_by("-pk").values_list("action", "what", "transcript")[:2]
    assert list(logged) == [("viewed", tab.url, tab.assignment.transcript_id)] * 2
    assert Assignment.objects.count() == 1


def test_another_rater_of_the_same_transcript_gets_nothing_of_the_first(study, tab):
    tab.save({"validates": "yes"}, note="Half done")
    other = clinician(study, "other")
    page = other.get(DIRECT)
    assert page.context["assignment"].transcript == tab.assignment.transcript
    assert "Half done" not in page.text and not re.search(r'id="q\w+" checked', page.text)
    assert other.get(tab.url).status_code == other.get(f"/studies/pilot/rate/{10**30}/").status_code == 404


def test_with_nothing_to_rate_it_leads_to_the_desk_and_writes_nothing(study, rater):
    with CaptureQueriesContext(connection) as made:
        assert rater.get(DIRECT).url == "/studies/pilot/rate/"
    assert made and not other_than_reads(made)


@pytest.mark.parametrize(
    ("in_round", "most", "written"),
    [(True, 8, ["activity_entry"]), (False, 10, ["annotate_assignment", "activity_entry"])],
)
def test_it_takes_few_queries_and_no_transaction(study, rater, in_round, most, written):
    add_transcripts(study, 10)
    if in_round:
        assign_round(draw_round(study, "Round", 10))
    study.rubric  # noqa: B018 (expanded once in a process)
    with CaptureQueriesContext(connection) as made:
        assert rater.get(DIRECT).context["turns"]
    assert other_than_reads(made) == [["INSERT", "INTO", f'"{table}"'] for table in written]
    assert len(made) <= most


def test_the_open_queue_gives_all_that_is_outside_samples_but_what_is_erased_or_seen(study, rater):
    add_transcripts(study, 7)
    user, (first, unlisted, erased, seen, drawn, *_) = (
        study.memberships.get().user,
        study.transcripts.order_by("shuffle"),
    )
    Transcript.objects.filter(pk=unlisted.pk).update(unlisted=True)
    erase_transcripts(study, [erased.key])
    record_exposure(user, [seen.pk])
    study.rounds.create(name="Imported").transcripts.add(drawn)
    # An excluded rater's work holds no place, so the last does not come first for having been begun.
    left = member(study, "left", "clinician")
    study.assignments.create(transcript=study.transcripts.latest("shuffle"), rater=left, state="done")
    exclude(study, left, "A reason")
    given = []
    while (page := rater.get(DIRECT)).status_code == 200:
        given.append(page.context["assignment"].transcript)
        Tab(rater, study).submit()
    assert given == list(outside_samples(study).exclude(pk__in=[erased.pk, seen.pk]).order_by("shuffle"))
    assert len(given) == 3 and given[0] == first


def test_the_open_queue_gives_what_is_short_of_raters_then_what_has_none_then_the_rest(study, rater):
    add_transcripts(study, 6)
    ordered, others = list(study.transcripts.order_by("shuffle")), [member(study, name) for name in "abc"]
    for transcript, raters in zip(ordered, [3, 0, 2, 3, 0, 1], strict=True):
        for other in others[:raters]:
            study.assignments.create(transcript=transcript, rater=other, state="done")
    given = []
    for _ in ordered:
        given.append(ordered.index(rater.get(DIRECT).context["assignment"].transcript))
        study.assignments.update(state="done")
    assert given == [2, 5, 1, 4, 0, 3]


@pytest.mark.django_db(transaction=True)
def test_two_tabs_that_pick_at_once_get_the_same_assignment(study, tab):
    rater = Rater(study=study, user=tab.assignment.rater)
    assert give(study, tab.assignment.transcript_id, rater) == tab.assignment


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("is_large", [False, True])
def test_a_transcript_whose_import_is_undone_as_it_is_picked_is_not_given(
    study, rater, monkeypatch, is_large
):
    add_transcripts(study, 1, prefix="kept")
    study.transcripts.update(shuffle=2**62)
    add_transcripts(study, 2)
    study.transcripts.exclude(key="kept0").update(shuffle=1)
    hidden = stand_in_for(study) if is_large else None

    def after_waiting_for_the_lock(*arguments):
        monkeypatch.setattr(open_queue, "give", give)
        undoing._undo(study, imports_of(study)[0], hidden)
        return give(*arguments)

    monkeypatch.setattr(open_queue, "give", after_waiting_for_the_lock)
    assert rater.get(DIRECT).context["assignment"].transcript.key == "kept0"
    if hidden:
        hidden.discard()
    assert Transcript.objects.count() == Assignment.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_a_rater_who_asks_during_an_erasure_is_not_shown_that_transcript_or_kept_on_it(
    study, rater, monkeypatch
):
    add_transcripts(study, 2)
    first, second = study.transcripts.order_by("shuffle").values_list("key", flat=True)
    picked, asking = threading.Event(), []

    def give_once_picked(*arguments):
        picked.set()
        return give(*arguments)

    def ask_meanwhile(_):
        asking.append(until_it_waits(lambda: rater.get(DIRECT)))
        assert picked.wait(PATIENCE)

    monkeypatch.setattr(open_queue, "give", give_once_picked)
    monkeypatch.setattr(erasure, "forget_uploads", ask_meanwhile)
    erase_transcripts(study, [first])
    assert asking[0].result(PATIENCE).status_code == 302
    assert rater.get(DIRECT).context["assignment"].transcript.key == second


@pytest.mark.django_db(transaction=True)
def test_nothing_can_be_linked_to_a_transcript_while_its_import_is_undone(study, monkeypatch):
    add_transcripts(study, 1)
    statements = {
        "postgresql": ["SELECT id FROM transcripts_transcript FOR KEY SHARE NOWAIT"],
        "sqlite": ["PRAGMA busy_timeout = 0", "BEGIN IMMEDIATE"],
    }[connection.vendor]
    refusals = []

    def from_another_connection(*_):
        with closing(connection.get_new_connection(connection.get_connection_params())) as other:
            try:
                for statement in statements:
                    other.execute(statement)
            except connection.Database.OperationalError as error:
                refusals.append(str(error))

    monkeypatch.setattr(undoing, "forget_exports", from_another_connection)
    undoing.undo_import(study, imports_of(study)[0])
    assert len(refusals) == 1 and "lock" in refusals[0]
