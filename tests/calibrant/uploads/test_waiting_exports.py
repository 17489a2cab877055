"""Large exports, which a worker makes and which then wait."""

import hashlib
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.test import Client
from django.utils import timezone

from calibrant.lifecycle.archiving import archive_study
from calibrant.lifecycle.deleting import delete_study
from calibrant.lifecycle.undoing import undo_import
from calibrant.privacy.anonymising import anonymise
from calibrant.privacy.erasure import erase_transcripts
from calibrant.uploads import export_contents, export_making, periodic, waiting_exports
from calibrant.uploads.export_contents import Choices
from calibrant.uploads.export_making import make
from calibrant.uploads.models import ExportPart, WaitingExport
from calibrant.uploads.waiting_exports import request_export
from leaderboard.tokens import issue_token
from studies.accounts.models import User
from studies.errors import Refusal
from studies.files import writers
from studies.files.records import TranscriptRecord
from studies.models import Study
from studies.transcripts.importing import store_transcripts
from studies.transcripts.imports import imports_of
from studies.transcripts.models import Exposure
from tests.leaderboard.openapi import assert_documented
from tests.support.forms import forms_in
from tests.support.studies import (
    add_ratings,
    add_transcripts,
    add_verdicts,
    answers,
    member,
    signed_in,
    varied_answers,
)

PAGE, API = "/studies/pilot/data/exports/", "/api/v1/studies/pilot/exports/"


@pytest.fixture
def admin(study, lead, monkeypatch):
    """Of a study with three judged transcripts and one rating, whose exports come in many parts."""
    add_transcripts(study, 3)
    study.clusters.update(split="tuning")
    add_verdicts(study, "j", varied_answers(3))
    add_ratings(study, "ann", {"t0": answers()})
    monkeypatch.setattr(export_making, "PART_BYTES", 500)
    monkeypatch.setattr(writers, "_PIECE_CHARACTERS", 1)
    monkeypatch.setattr(waiting_exports.dispatch, "send", lambda *message: True)
    return User.objects.get(username="lead")


def made(study, admin, kind="verdicts", file_format="csv", **more):
    make(pk := request_export(study, Choices(kind, file_format, **more), admin).pk)
    return study.exports.get(pk=pk)


def bearer(study, user, **more):
    return Client(headers={"Authorization": f"Bearer {issue_token(study, user, 'admin', 'ci', **more)[1]}"})


def test_a_small_export_is_sent_at_once_and_a_large_one_waits_for_who_asked(study, lead, admin, monkeypatch):
    archive_study(study)
    chosen = {"kind": "verdicts", "file_format": "csv", "judge": "j", "wide": "on"}
    monkeypatch.setitem(export_contents.LARGE, "csv", 10)
    page = lead.get(PAGE, chosen)
    assert "of 3 rows by j" in page.text
    form = next(form for form in forms_in(page, PAGE) if "kind" in form.fields)
    address = lead.post(PAGE, form.fields)["Location"]
    assert lead.post(PAGE, chosen)["Location"] == address
    assert "Waiting for a worker" in lead.get(f"{address}progress/").text
    assert lead.get(f"{address}file/")["Location"] == address
    make(WaitingExport.awaiting_worker().get().pk)
    assert "Ready: 3 rows" in lead.get(address).text
    assert address in lead.get("/studies/pilot/data/").text
    assert signed_in(member(study, "other", "admin")).get(f"{address}file/").status_code == 404
    assert not Exposure.objects.exists()
    assert not study.activity.filter(action="exported").exists()

    response = lead.get(f"{address}file/")
    assert int(response["Content-Length"]) == len(file := response.getvalue())
    assert Exposure.objects.filter(user=admin).count() == 3
    assert study.activity.get(action="exported", actor=admin).what.startswith("verdicts, as export")
    monkeypatch.setitem(export_contents.LARGE, "csv", 1000)
    assert lead.get(PAGE, chosen, follow=True).getvalue() == file
    lead.post(f"{address}delete/")
    assert not ExportPart.objects.exists()


def test_by_api_protected_text_needs_its_scope_to_ask_and_to_fetch(study, admin):
    plain, trusted = bearer(study, admin), bearer(study, admin, reads_protected=True)
    order = {"data": {"kind": "transcripts", "format": "parquet"}, "content_type": "application/json"}
    assert plain.post(API, **order).status_code == 403
    assert (
        plain.post(API, {"kind": "ratings", "format": "csv", "wid": True}, "application/json").status_code
        == 400
    )
    started = trusted.post(API, **order)
    assert (started.status_code, started.json()["state"]) == (202, "making")
    address = f"{API}{started.json()['id']}/"
    assert trusted.get(f"{address}file/").status_code == 409
    make(started.json()["id"])
    assert_documented(status := trusted.get(address).json(), "WaitingExport")
    assert (status["state"], status["rows"], status["rows_written"]) == ("ready", 6, 6)
    assert plain.get(status["file"]).status_code == 403
    file = trusted.get(status["file"]).getvalue()
    assert (len(file), hashlib.sha256(file).hexdigest()) == (status["size"], status["sha256"])
    assert file == trusted.get(f"{API}transcripts.parquet").getvalue()
    assert study.activity.filter(action="exported", actor=admin).count() == 2
    assert trusted.delete(address).status_code == 204
    assert trusted.get(address).status_code == 404


def test_sealing_withdraws_the_files_that_hold_what_it_hides(study, lead, admin):
    hiding = [
        made(study, admin),
        made(study, admin, "scores", judge="j"),
        made(study, admin, "ratings", protected_text=True),
    ]
    others = [made(study, admin, "ratings"), made(study, admin, "transcripts")]
    study.clusters.update(split="holdout")
    for export in hiding:
        assert "has been sealed since" in lead.get(f"{PAGE}{export.pk}/file/", follow=True).text
        assert not export.parts.exists()
    assert not Exposure.objects.exists()
    for export in [*others, again := made(study, admin)]:
        assert (file := lead.get(f"{PAGE}{export.pk}/file/").getvalue())
    assert b"t1," in file
    assert b"t0," not in file
    assert "sealed holdout" in again.notes[0]


def test_a_file_without_the_holdout_outlasts_raters_being_given_it(study, lead, admin):
    study.clusters.filter(transcripts__key="t1").update(split="holdout")
    whole = made(study, admin)
    kept = [made(study, admin, kind, judge="j", without_holdout=True) for kind in ("verdicts", "scores")]
    add_ratings(study, "ann", {"t1": answers()})
    assert "leave out the holdout" in lead.get(f"{PAGE}{whole.pk}/").text
    for export in kept:
        file = lead.get(f"{PAGE}{export.pk}/file/").getvalue()
        assert (b"t0," in file, b"t1," in file, b"t2," in file) == (True, False, True)
        assert "The holdout is left out" in export.notes[-1]
    chosen = {"kind": "scores", "file_format": "csv", "judge": "j", "without_holdout": "on"}
    assert "scores-without-holdout.csv" in lead.get(PAGE, chosen, follow=True)["Content-Disposition"]
    assert "only of verdicts" in lead.get(PAGE, chosen | {"kind": "ratings"}).text


@pytest.mark.parametrize(
    ("choices", "name"),
    [
        (Choices("scores", "csv", clinicians=True), "pilot-clinicians-scores.csv"),
        (Choices("scores", "csv", "maker/judge 4.1"), "pilot-maker-judge-4.1-scores.csv"),
        (Choices("verdicts", "xlsx", "評価", wide=True), "pilot-評価-verdicts-wide.xlsx"),
        (Choices("verdicts", "csv"), "pilot-verdicts.csv"),
        (Choices("ratings", "csv", "ignored"), "pilot-ratings.csv"),
    ],
)
def test_a_files_name_says_whose_answers_it_holds(choices, name):
    assert choices.file_name(Study(slug="pilot")) == name


def test_polling_does_not_cut_off_a_deletion(study, lead, admin):
    add_transcripts(study, 1)
    address = f"{PAGE}{made(study, admin, 'transcripts').pk}/"
    assert lead.get(f"{address}progress/")["HX-Refresh"] == "true"
    lead.post(f"{address}delete/")
    poll = lead.get(f"{address}progress/")
    assert ("HX-Refresh" in poll, "has been stopped" in poll.text) == (False, True)


def test_a_deletion_that_is_cut_short_hides_the_file_and_is_finished_later(study, lead, admin, monkeypatch):
    export = made(study, admin)
    with monkeypatch.context() as patch:
        patch.setattr(waiting_exports, "delete_parts", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            waiting_exports.delete_exports(study.exports.all())
    assert lead.get(f"{PAGE}{export.pk}/file/").status_code == 404
    periodic.run_due()
    assert not WaitingExport.objects.exists()
    assert not ExportPart.objects.exists()


def undo_another_import(study):
    store_transcripts(
        study,
        [
            TranscriptRecord(
                "undone",
                [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}],
                "bot",
            )
        ],
    )
    undo_import(study, imports_of(study)[0])


@pytest.mark.parametrize(
    "remove",
    [
        lambda study: erase_transcripts(study, ["t1"]),
        lambda study: anonymise(User.objects.get(username="ann")),
        delete_study,
        undo_another_import,
    ],
    ids=["erasing", "anonymising", "deleting", "undoing"],
)
def test_removal_reaches_a_file_that_waits_is_being_made_or_is_being_sent(
    study, lead, admin, monkeypatch, remove
):
    ready = made(study, admin)
    sending = lead.get(f"{PAGE}{ready.pk}/file/").streaming_content
    next(sending)
    joined = export_making._joined

    def interrupted(pieces):
        yield next(parts := joined(pieces))
        remove(study)
        yield from parts

    monkeypatch.setattr(export_making, "_joined", interrupted)
    make(request_export(study, Choices("verdicts", "jsonl"), admin).pk)
    assert not WaitingExport.objects.exists()
    assert not ExportPart.objects.exists()
    assert b"broke off" in next(sending)
    with pytest.raises(Refusal, match="deleted while"):
        next(sending)


def test_a_file_expires_and_only_so_many_may_wait(study, lead, admin, monkeypatch):
    monkeypatch.setattr(waiting_exports, "MOST_WAITING", 2)
    old, kept = made(study, admin), made(study, admin)
    with pytest.raises(Refusal, match="Delete one"):
        made(study, admin)
    study.exports.filter(pk=old.pk).update(expires_at=timezone.now() - timedelta(seconds=1))
    assert lead.get(f"{PAGE}{old.pk}/file/").status_code == 404
    periodic.run_due()
    assert set(ExportPart.objects.values_list("export", flat=True)) == {kept.pk}


def test_a_second_worker_starts_afresh_and_a_failure_leaves_no_part(study, lead, admin, monkeypatch):
    export = request_export(study, Choices("verdicts", "csv"), admin)
    export.parts.create(number=0, data=b"left by a worker that died")
    make(export.pk)
    direct = lead.get("/studies/pilot/data/export/verdicts.csv")
    assert lead.get(f"{PAGE}{export.pk}/file/").getvalue() == direct.getvalue()
    monkeypatch.setattr(writers, "MAX_CELL_CHARACTERS", 20)
    failed = made(study, admin, "verdicts", "xlsx")
    assert "that a spreadsheet cell holds" in lead.get(f"{PAGE}{failed.pk}/").text
    assert (failed.state, failed.parts.count()) == ("failed", 0)
