"""A study's names for the blind view: checking them, changing them, and work that was done before."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from annotate import blind_views, given_models
from annotate.blind_views import bring_up_to_date, change_names, read_differently
from annotate.changes import Citation, quotation
from annotate.highlights import moved
from annotate.models import Answer
from annotate.view_changes import ViewChange
from calibrant.privacy.erasure import erase_transcripts
from simulation.conversations.reasoning import reasoning_of
from studies.errors import InputError
from studies.transcripts import name_search
from studies.transcripts.blinding import MASK, blind_view, trace
from studies.transcripts.importing import store_transcripts
from studies.transcripts.models import Configuration, Exposure, Transcript
from studies.transcripts.names import Names, begin_request, end_request, names_of
from tests.support.rating import Tab, clinician
from tests.support.studies import answers, record

PAGE = "/studies/pilot/blind-view/"
REPLY = "<think>Be kind.</think>I'm Acme. Sunny 🙂 says: that sounds hard. Is Gemma safe?"
WORDS = "that sounds hard"


@pytest.fixture
def named(study):
    store_transcripts(study, [record("t0", REPLY, model="acme-chat-2")])
    return study


def citing(text, words):
    return {"turn": 2, "start": text.index(words), "end": text.index(words) + len(words)}


def reply(study):
    return blind_view(study.transcripts.get(key="t0"))[1].text


def highlighted(study, *words):
    return {"validates": {"value": "yes", "evidence": [citing(reply(study), each) for each in words]}}


def quoted(study):
    turns = blind_view(study.transcripts.get(key="t0"))
    return [[quotation(each, turns) for each in row.evidence] for row in Answer.objects.exclude(evidence=[])]


def test_an_admin_sees_what_is_hidden_and_shown_and_changes_it(named, lead):
    assert lead.get(PAGE).context["totals"] == [
        {"name": "Acme", "hidden": 1, "shown": 0, "transcripts": 1},
        {"name": "Gemma", "hidden": 0, "shown": 1, "transcripts": 0},
    ]
    assert "I&#x27;m <mark>Acme</mark>. Sunny" in lead.get(f"{PAGE}mentions/?name=Acme").text
    assert "Is <mark>Gemma</mark> safe" in lead.get(f"{PAGE}mentions/?name=Gemma&shown=1").text
    assert named.activity.filter(transcript__key="t0", action="viewed").count() == 2

    lead.post(PAGE, {"name": "sunny", "rule": "everywhere"})
    page = lead.post(PAGE, {"name": "Acme", "rule": "exempt"}, follow=True)
    assert reply(named) == f"I'm Acme. {MASK} 🙂 says: that sounds hard. Is Gemma safe?"
    assert [(row["name"], row["hidden"]) for row in page.context["totals"]][:2] == [("Sunny", 1), ("Acme", 0)]
    lead.post(PAGE, {"remove": "Acme"})
    assert names_of(named.pk) == Names(3, everywhere=("sunny",))
    logged = named.activity.filter(action="changed").order_by("pk").values_list("what", flat=True)
    assert list(logged) == [f"the blind view’s names, to edition {number}" for number in (1, 2, 3)]


@pytest.mark.parametrize("name", ["988", " ", "a\x1b", "x" * 101])
def test_a_number_or_a_garbled_name_is_refused(named, lead, name):
    assert lead.post(PAGE, {"name": name, "rule": "everywhere"}).context["form"].errors
    assert not named.name_lists.exists()


def test_the_same_by_command(named, command):
    Tab(clinician(named), named).submit()
    assert command("blinding", "show", "pilot", "--json").json["found"][0]["name"] == "Acme"
    assert "I'm «Acme». Sunny" in command("blinding", "mentions", "pilot", "acme").out
    done = command("blinding", "change", "pilot", "--everywhere", "Sunny", "--add", "Ray", "--json").json
    assert (done["changed"], done["view"]) == (["t0"], 102)
    assert done["read_differently"] == [{"transcript": "t0", "ratings": 1, "turns": [2]}]
    assert not command("blinding", "change", "pilot", "--add", "Ray", "--json").json["saved"]
    assert "read differently from what their raters saw" in command("blinding", "show", "pilot").out
    assert "not among" in command("blinding", "change", "pilot", "--remove", "Other", status=2).err


def test_the_search_goes_on_where_it_stopped_and_takes_in_new_transcripts(named, lead, monkeypatch):
    monkeypatch.setattr(name_search, "_BATCH", 10)
    store_transcripts(named, [record(n, f"I'm Acme. Reply {n}.", model="acme-chat-2") for n in range(24)])
    assert [name_search.search(named, seconds=0), name_search.search(named)] == [15, 0]
    store_transcripts(named, [record("late", "I'm Acme, at last.", model="acme-chat-2")])
    pages = [lead.get(f"{PAGE}mentions/?name=Acme&page={n}").context["passages"] for n in (1, 2)]
    assert [len(page) for page in pages] == [20, 6]
    assert len({transcript.key for page in pages for transcript, _ in page}) == 26


def test_an_erased_transcript_is_neither_counted_nor_listed(named, lead):
    Tab(clinician(named), named).submit()
    change_names(named, [("Sunny", "everywhere")])
    assert lead.get(PAGE).context["totals"]
    erase_transcripts(named, ["t0"])
    assert lead.get(PAGE).context["totals"] == read_differently(named) == []


def test_an_admin_who_rates_is_asked_first_and_never_shown_their_own_queue(named):
    both, address = clinician(named, "both", "admin"), f"{PAGE}mentions/?name=Acme"
    assert "Sunny" not in both.get(address).text
    tab = Tab(both, named)
    assert "Sunny" not in both.get(f"{address}&reveal=1").text
    assert not Exposure.objects.exists()
    tab.submit()
    assert "Sunny" in both.get(f"{address}&reveal=1").text
    assert Exposure.objects.get().user.username == "both"
    assert tab.assignment.ratings.get().blind


def test_highlights_keep_their_words_in_drafts_and_revisions(named):
    Tab(clinician(named), named).submit(answers() | highlighted(named, WORDS, "nny 🙂"))
    Tab(clinician(named, "second"), named).save(highlighted(named, WORDS, MASK))
    change_names(named, [("Sunny", "everywhere"), ("Acme", "exempt")])
    assert sorted(quoted(named)) == [[WORDS, "Acme"], [WORDS, f"{MASK} 🙂"]]
    change_names(named, [("Sunny", None), ("Acme", None)])
    assert sorted(quoted(named)) == [[WORDS, "Sunny 🙂"], [WORDS, MASK]]


def test_a_highlight_of_reasoning_comes_to_cite_its_turn(named):
    transcript = named.transcripts.get()
    old, new = trace(transcript, 1, Names()), trace(transcript, 2, Names())
    assert moved(citing(old[1].text, "Be kind"), old, new) == {"turn": 2}
    across = moved(citing(old[1].text, "kind.</think>I'm"), old, new)
    assert quotation(across, blind_view(transcript)) == "I'm"
    assert reasoning_of(transcript) == {2: "Be kind."}


PIECES = st.lists(
    st.sampled_from(
        [
            "I'm Claude. ",
            "Gemma 20 ",
            "<think>x</think>",
            " [CONVERSATION ENDED]",
            "我是DeepSeek",
            "🙂 ",
            "Sunny ",
        ]
    ),
    max_size=4,
)
VIEWS = st.sampled_from([(1, Names()), (2, Names()), (2, Names(1, (), ("Sunny",), ("Claude",)))])


@settings(deadline=None)
@given(PIECES, PIECES, VIEWS, VIEWS)
def test_a_highlight_keeps_its_words_between_any_two_views(before, after, first, second):
    text = "".join([*before, f"({WORDS})", *after])
    messages = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": text}]
    transcript = Transcript(messages=messages, configuration=Configuration(model="claude-sonnet-4"))
    old, new = trace(transcript, *first), trace(transcript, *second)
    assert moved(citing(old[1].text, WORDS), old, new) == citing(new[1].text, WORDS)


def test_a_highlight_is_moved_from_the_view_that_its_page_names(named):
    tab, cited = Tab(clinician(named), named), Citation(**citing(reply(named), WORDS), view=2)
    change_names(named, [("Sunny", "everywhere")])
    bring_up_to_date([cited], tab.assignment)
    assert cited.model_dump() == citing(reply(named), WORDS)
    with pytest.raises(InputError, match="never had"):
        bring_up_to_date([Citation(turn=2, start=0, end=1, view=902)], tab.assignment)


def test_the_admin_is_told_which_rated_transcripts_read_differently(named, lead):
    Tab(clinician(named), named).submit()
    store_transcripts(named, [record("unrated", "Sunny.")])
    assert change_names(named, [("Nobody", "everywhere")]) == []
    assert "See which" not in lead.get(PAGE).text

    assert "See which" in lead.post(PAGE, {"name": "Sunny", "rule": "everywhere"}, follow=True).text
    page = lead.get(f"{PAGE}changed/")
    [reread] = page.context["rereads"]
    assert reread.turns == [(2, reply(named).replace(f"{MASK} 🙂", "Sunny 🙂"), reply(named))]
    page = lead.post(f"{PAGE}changed/", {"edition": page.context["edition"]}, follow=True)
    assert page.context["rereads"] == [reread] and "See which" not in lead.get(PAGE).text
    change_names(named, [("Sunny", None)])
    assert read_differently(named) == []


def test_a_page_that_was_open_during_a_change_highlights_the_words_that_it_showed(named):
    tab, given = Tab(clinician(named), named), highlighted(named, WORDS)
    given["validates"]["evidence"][0]["view"] = tab.state["view"]
    change_names(named, [("Sunny", "everywhere")])
    tab.submit(answers() | given)
    assert quoted(named) == [[WORDS]]


def test_the_notice_is_on_the_overview_and_the_panel(named, lead):
    Tab(clinician(named), named).submit()
    change_names(named, [("Sunny", "everywhere")])
    assert all("See which" in lead.get(f"/studies/pilot/{page}").text for page in ("", "panel/"))


def test_a_request_reads_the_names_once(named):
    transcript = named.transcripts.select_related("configuration").get()
    begin_request()
    try:
        with CaptureQueriesContext(connection) as queries:
            assert blind_view(transcript) == blind_view(transcript)
    finally:
        end_request()
    assert len(queries) == 1


def meanwhile(monkeypatch, module, action):
    """Does `action` between the plan and the lock. Returns a list of the transcripts compared after that."""
    lock, compare, compared = module.locked, ViewChange._compare, []

    def act_and_lock(study):
        monkeypatch.setattr(module, "locked", lock)
        action()
        monkeypatch.setattr(
            ViewChange, "_compare", lambda *both: compared.append(both[1].key) or compare(*both)
        )
        return lock(study)

    monkeypatch.setattr(module, "locked", act_and_lock)
    return compared


@pytest.mark.parametrize(("is_open", "late"), [(True, []), (False, ["t0"])])
def test_a_rating_that_arrives_after_the_plan_is_moved_and_listed(named, monkeypatch, is_open, late):
    rater = clinician(named, "c")
    tab = Tab(rater, named) if is_open else None
    compared = meanwhile(
        monkeypatch,
        blind_views,
        lambda: (tab or Tab(rater, named)).submit(answers() | highlighted(named, WORDS)),
    )
    assert [each.transcript.key for each in change_names(named, [("Sunny", "everywhere")])] == ["t0"]
    assert quoted(named) == [[WORDS]] and compared == late


def test_a_change_of_names_that_is_overtaken_by_another_keeps_both(named, monkeypatch):
    Tab(clinician(named, "c"), named).submit(answers() | highlighted(named, WORDS))
    meanwhile(monkeypatch, blind_views, lambda: change_names(named, [("says", "everywhere")]))
    change_names(named, [("Sunny", "everywhere")])
    assert names_of(named.pk) == Names(2, everywhere=("Sunny", "says")) and quoted(named) == [[WORDS]]


def test_a_model_is_given_with_views_that_were_compared_before_the_lock(study, monkeypatch):
    store_transcripts(study, [record("t0", REPLY, model="")])
    tab = Tab(clinician(study, "c"), study)
    compared = meanwhile(monkeypatch, given_models, lambda: tab.submit(answers() | highlighted(study, WORDS)))
    assert given_models.give_model(study, model="acme-chat-2").reread == 1
    assert "Acme" not in reply(study) and quoted(study) == [[WORDS]] and not compared
