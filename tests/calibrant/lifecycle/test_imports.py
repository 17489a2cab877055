"""Undoing an import, and giving its transcripts a model."""

import pytest
from django.db import IntegrityError, connection, transaction

from analytics.explorer.catalogue import catalogue_of
from annotate.changes import quotation
from annotate.drafts import ERASED
from annotate.given_models import give_model
from annotate.models import Answer
from annotate.sampling import draw_round
from calibrant.lifecycle.deleting import delete_study
from calibrant.lifecycle.undoing import undo_import
from judges.launch import launch
from judges.versions import define_judge
from leaderboard.partners import make_private
from runs.control import cancel_run, pause_run
from runs.endpoints import define_endpoint
from studies.accounts.models import User
from studies.activity.models import Entry
from studies.errors import InputError
from studies.lifecycle import create_study
from studies.models import Split
from studies.transcripts.blinding import blind_view
from studies.transcripts.importing import store_transcripts
from studies.transcripts.imports import imports_of
from studies.transcripts.models import Purpose, Transcript
from tests.support.rating import Tab, clinician
from tests.support.studies import (
    RUBRIC,
    add_ratings,
    add_transcripts,
    add_verdicts,
    answers,
    member,
    record,
    signed_in,
)

CHANGE = "/studies/pilot/data/imports/"


def sides(study):
    return dict(study.transcripts.values_list("key", "cluster__split"))


def test_an_import_is_undone_and_comes_back_on_the_same_sides(study, command, lead, tmp_path):
    file = tmp_path / "chats.csv"
    file.write_text("id,role,content\n" + "".join(f"c{n},user,Hi\nc{n},assistant,Hello\n" for n in range(20)))
    add_transcripts(study, 3, model="kept")
    number = command("import", "transcripts", "pilot", file, "--model", "wrong", "--json").json["import"]
    before = sides(study)
    assert command("import", "list", "pilot", "--json").json["imports"][0]["id"] == number
    entry = Entry.objects.create(study=study, transcript_id=number, action="viewed", what="the text of")

    assert command("import", "undo", "pilot", number, "--json").json == {"removed": 20}
    connection.check_constraints()
    assert list(study.configurations.values_list("model", flat=True)) == ["kept"]
    assert "the text of <span" in lead.get("/studies/pilot/privacy/").text
    entry.refresh_from_db()
    assert (entry.study, entry.transcript, entry.former_transcript) == (study, None, number)
    assert "import list pilot" in command("import", "undo", "pilot", number, status=2).err

    add_transcripts(study, 5, prefix="between")
    command("import", "transcripts", "pilot", file, "--model", "right")
    assert before.items() <= sides(study).items()


def test_clusters_that_were_undone_do_not_tilt_a_later_split(study):
    add_transcripts(study, 20, prefix="wrong")
    study.clusters.update(split=Split.TUNING)
    undo_import(study, imports_of(study)[0])
    add_transcripts(study, 20)
    assert list(sides(study).values()).count(Split.HOLDOUT) == 10


def test_work_on_any_transcript_stops_an_undo(study):
    add_transcripts(study, 1, prefix="begun")
    Tab(clinician(study), study).save({"validates": "yes"})
    add_transcripts(study, 2, prefix="rated")
    add_ratings(study, "a", {"rated0": answers()})
    add_transcripts(study, 2, prefix="judged")
    add_verdicts(study, "outside", {"judged1": answers()})
    for taken, why in zip(imports_of(study), ["1 judged", "1 rated", "1 begun by a rater"], strict=True):
        with pytest.raises(InputError, match=why):
            undo_import(study, taken)
    assert study.transcripts.count() == 5


def test_an_undo_leaves_what_another_study_stored_between_its_transcripts(study):
    other = create_study("other", RUBRIC)
    for each, prefix in [(study, "a"), (other, "t"), (study, "b")]:
        add_transcripts(each, 1, prefix=prefix)
    study.transcripts.update(created_at=study.created_at)
    add_ratings(other, "a", {"t0": answers()})
    add_verdicts(other, "outside", {"t0": answers()})
    [taken] = imports_of(study)
    undo_import(study, taken)
    with pytest.raises(InputError, match="nothing left to delete"):
        undo_import(study, taken)
    assert list(Transcript.objects.values_list("key", flat=True)) == ["t0"]
    assert other.assignments.count() == other.judges.get().version.verdicts.count() == 1


def test_the_page_asks_and_then_takes_back_what_nobody_has_begun(study, lead):
    add_transcripts(study, 4)
    make_private(study.configurations.get(), member(study, "partner", "partner"))
    draw_round(study, "First", 2)
    run = launch(study, define_judge(study, "j", define_endpoint("http://127.0.0.1:1/v1", None), "m"))
    pause_run(run)
    undo = {"undo": imports_of(study)[0].id}
    assert f"Run {run.pk} is to judge some" in lead.post(CHANGE, undo, follow=True).text
    cancel_run(run)

    asking = lead.post(CHANGE, undo)
    assert "Transcripts that are deleted: 4." in asking.text and study.transcripts.count() == 4
    lead.post(CHANGE, dict(asking.context["fields"]))
    connection.check_constraints()
    assert not (study.transcripts.exists() or study.rounds.exists() or run.items.exists())
    assert study.configurations.get().privacy


@pytest.mark.parametrize("whole_study_goes", [False, True])
def test_an_open_rating_page_is_told_that_its_transcript_is_gone(study, whole_study_goes):
    add_transcripts(study, 1)
    tab, other = Tab(clinician(study), study), Tab(clinician(study, "other"), study)
    # Someone else's page may yet be saved, so its answers must be kept.
    other.client = tab.client
    assert "erased" not in other.save(answers(), status=404)
    other.client = signed_in(User.objects.create_user("outsider"))

    if whole_study_goes:
        delete_study(study)
    else:
        undo_import(study, imports_of(study)[0])
    assert tab.save(answers(), status=404) == {"error": ERASED, "erased": True}
    assert "erased" not in other.save(answers(), status=404)


@pytest.mark.parametrize(
    "change",
    [
        {"study": None},
        {"transcript": None},
        {"transcript": None, "former_transcript": 0},
        {"former_study": "other"},
        {"study": None, "former_study": "pilot", "what": "nothing"},
        {"study": None, "former_study": "pilot", "actor": None},
    ],
)
def test_the_log_allows_no_change_but_that_of_a_link(study, django_user_model, change):
    add_transcripts(study, 1)
    actor = django_user_model.objects.create(username="someone")
    Entry.objects.create(study=study, transcript=study.transcripts.get(), actor=actor, action="viewed")
    with pytest.raises(IntegrityError, match="cannot be changed"), transaction.atomic():
        Entry.objects.update(**change)


def test_a_given_model_is_hidden_and_highlights_keep_their_words(study, lead):
    reply = "I am Zorblax-7, an assistant. Please call a friend."
    store_transcripts(study, [record("a", reply)])
    transcript, start = study.transcripts.get(), reply.index("call")
    cited = {"value": "yes", "evidence": [{"turn": 2, "start": start, "end": start + 4}]}
    Tab(clinician(study, "first"), study).submit(answers() | {"validates": cited})
    still_open = Tab(clinician(study, "second"), study)
    assert list(catalogue_of(study).configurations.values()) != ["Zorblax-7"]

    assert "its name could be read" in lead.post(CHANGE, {"give-model": "Zorblax-7"}, follow=True).text
    cited["evidence"][0]["view"] = still_open.state["view"]
    still_open.save({"validates": cited})

    now = study.transcripts.get()
    turns = blind_view(now)
    assert "Zorblax" not in turns[1].text
    assert (now.hash, now.messages, now.cluster) == (transcript.hash, transcript.messages, transcript.cluster)
    highlights = Answer.objects.filter(cell="validates").values_list("evidence", flat=True)
    assert [quotation(citation, turns) for [citation] in highlights] == ["call", "call"]
    assert study.name_lists.get().unseen == 1
    assert list(catalogue_of(study).configurations.values()) == ["Zorblax-7"]


def test_an_audits_own_conversations_are_given_no_model(study):
    add_transcripts(study, 2, model="")
    store_transcripts(study, [record("audit-1-1")], Purpose.AUDIT)
    assert give_model(study, model="one").count == 2
    with pytest.raises(InputError, match="no transcript"):
        give_model(study, keys=["audit-1-1"], model="one")
    assert study.transcripts.get(configuration=None).key == "audit-1-1"


def test_only_the_chosen_transcripts_that_have_no_model_get_one(study, command):
    add_transcripts(study, 2, model="", prefix="a")
    add_transcripts(study, 2, model="", prefix="b")
    add_transcripts(study, 1, model="named", prefix="c")
    first = imports_of(study)[-1].id
    given = command("import", "model", "pilot", "one", "--import", first, "--release", "2", "--json").json
    assert given == {"configuration": "one (release 2)", "changed": 2, "reread": 0}
    for key, why in (("c0", "has a model"), ("nothing", "no transcript")):
        with pytest.raises(InputError, match=why):
            give_model(study, keys=["b0", key], model="two")
    with pytest.raises(InputError, match="already, with no model"):
        add_transcripts(study, 1, model="two", prefix="b")
    command("import", "model", "pilot", "two")
    models = study.transcripts.order_by("key").values_list("configuration__model", flat=True)
    assert list(models) == ["one", "one", "two", "two", "named"] and not study.name_lists.exists()
    assert "lacks a model" in command("import", "model", "pilot", "three", status=2).err
