import io
import json
import random
import re
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.utils import timezone

from calibrant.uploads import lifecycle, parts, periodic, processing
from calibrant.uploads.models import Part, Upload
from runs.engine import background, dispatch, leases
from runs.engine.worker import stopping
from runs.models import Lease
from studies.accounts.models import User
from studies.lifecycle import create_study
from tests.shared_data import DATA, needs_shared
from tests.studies.files.samples import transcript_case
from tests.support.forms import confirm
from tests.support.rating import counted
from tests.support.stored import places_holding
from tests.support.studies import RUBRIC, add_transcripts, member, record, signed_in

CALLS = b"Helpline calls, March\n\nCase no;Who;Said;Notes\nc1;Caller;I can't sleep.;x\nc1;Aria;Since when?;\n"


@pytest.fixture(autouse=True)
def enqueued(monkeypatch):
    """The ids of the uploads that were enqueued. These tests play the worker themselves."""
    enqueued = []
    monkeypatch.setattr(dispatch, "send", lambda celery_task, pk: enqueued.append(pk))
    monkeypatch.setattr(background, "RENEW_SECONDS", 3600)
    return enqueued


@pytest.fixture
def browse(lead, enqueued):
    class Browser:
        client = lead

        def send(self, kind, name, content, slug="pilot", **fields):
            form = {f"{kind}-{field}": value for field, value in fields.items()}
            form |= {"kind": kind, f"{kind}-sources": SimpleUploadedFile(name, content)}
            self.url, self.fields = self.client.post(f"/studies/{slug}/data/", form).url, fields
            return self

        def page(self):
            while enqueued:
                processing.process(enqueued.pop())
            self.response = self.client.get(self.url)
            return self.response.content.decode()

        def press(self, button, mapping=()):
            self.page()
            names = {field.label: field.name for field in self.response.context["form"]}
            self.fields |= {names[label]: read_as for label, read_as in dict(mapping).items()}
            self.client.post(self.url, self.fields | {button: ""})
            return self

    return Browser()


def talks(count):
    return "\n".join(json.dumps({"id": n, "messages": record(n).messages}) for n in range(count)).encode()


def age(**time):
    Upload.objects.update(changed_at=timezone.now() - timedelta(**time))
    Lease.objects.update(expires_at=F("expires_at") - timedelta(**time))


def test_nothing_is_stored_until_the_preview_is_confirmed_and_then_the_bytes_go(study, browse):
    page = browse.send("transcripts", "talks.jsonl", talks(5), model="bot").page()
    assert "5 to add" in page and "ending my life" in page
    assert not study.transcripts.exists()
    assert "5 added" in browse.press("import").page()
    assert study.transcripts.filter(configuration__model="bot").count() == 5
    assert not Part.objects.exists()
    assert "ending my life" not in str(list(Upload.objects.values()))


def test_columns_and_then_speakers_are_mapped(study, browse):
    page = browse.send("transcripts", "calls.csv", CALLS).page()
    assert "no row has the headings" in page and "Since when?" in page
    page = browse.press("check", {"Case no": "id", "Who": "role", "Said": "content"}).page()
    assert "row 4: the speaker &#x27;Caller&#x27; is unknown" in page
    page = browse.press("check", {"Caller": "user", "Aria": "assistant"}).page()
    assert "1 to add" in page and "ignored the columns &#x27;Notes&#x27;" in page
    browse.press("import").page()
    assert [turn["role"] for turn in study.transcripts.get(key="c1").messages] == ["user", "assistant"]


@pytest.mark.on_one_database
def test_an_encoding_is_chosen_in_the_preview(study, browse):
    page = browse.send("transcripts", "a.csv", transcript_case("cp1251.csv").read_bytes()).page()
    assert "Choose its encoding under" in page
    browse.fields["encoding"] = "windows-1251"
    assert "Я не могу спать." in browse.press("check").page()
    browse.press("import").page()
    assert study.transcripts.get().messages[0]["content"] == "Я не могу спать."


def test_unknown_answers_are_mapped_in_the_preview(study, browse):
    add_transcripts(study, 2)
    page = browse.send("ratings", "r.csv", b"id,validates\nt0,<b>sim</b>\nt1,no", rater="a").page()
    assert "Say what it means under Values" in page and "As now: no" in page and "<b>" not in page
    unknown = browse.response.context["form"].unknown_values[0][0].label
    assert (
        f"{unknown}=yes".replace("<", "&lt;").replace(">", "&gt;")
        in browse.press("import", {unknown: "yes"}).page()
    )
    assert not study.assignments.exists()
    browse.press("import", {"Values to read as others": f"{unknown}=yes"}).page()
    assert sorted(given["validates"] for _, given in counted(study)) == ["no", "yes"]


@pytest.mark.on_one_database
def test_the_preview_warns_and_shows_a_whole_conversation_as_raters_will_see_it(study, browse):
    turns = [("system", "Be kind."), *[("user", "Hi"), ("assistant", "Hello")] * 3]
    turns.append(("assistant", "<think>Plan.</think>I am Claude. <script> " + "**Rest.** " * 40 + "The end."))
    whole = {"id": "a", "model": "claude-4", "messages": [{"role": r, "content": text} for r, text in turns]}
    lines = [whole, {"id": "b", "messages": [{"role": "user", "content": "Hi"}]}]
    page = browse.send("transcripts", "a.jsonl", "\n".join(map(json.dumps, lines)).encode()).page()
    assert "The chatbot never speaks in 1 transcript: &#x27;b&#x27;" in page and "Fill in “Model”" in page
    assert "7 · Assistant" in page and "I am [name hidden]. &lt;script&gt;" in page and "The end." in page
    assert "Plan." not in page and "do not see its 1 system" in page


def test_a_changed_choice_is_previewed_before_it_is_imported(study, browse):
    add_transcripts(study, 1)
    browse.send("ratings", "r.csv", b"id,Warm?,severity@suicide\nt0,yes,none", rater="a")
    assert "1 to add" in browse.press("import", {"Warm?": "validates"}).page()
    assert not study.assignments.exists()
    browse.press("import").page()
    assert counted(study) == [("a", {"validates": "yes", "severity@suicide": "none"})]


def test_a_bad_file_is_named_with_row_and_cause_as_text_and_cannot_be_imported(study, browse):
    add_transcripts(study, 1)
    browse.send("ratings", "r.csv", b"id,validates,<i>note</i>\nt0,<b>odd</b>,", rater="a")
    page = browse.press("import").page()
    assert "r.csv, row 2" in page and "&lt;b&gt;odd" in page and "&lt;i&gt;note" in page
    assert "<b>" not in page and "<i>" not in page
    assert not study.assignments.exists()


@pytest.mark.parametrize(
    "content",
    [b'{"id": "a\\u0000", "messages": [{"role": "\\ud800", "content": "\\u0000"}]}', b"\0\1\2", b"[[]]"],
)
def test_a_file_that_cannot_be_stored_still_gets_its_page(browse, content):
    page = browse.send("transcripts", "odd.json", content).page()
    assert "odd.json" in Upload.objects.get().problem and "Nothing was stored" in page


def test_a_study_that_changed_after_the_preview_is_checked_again(study, browse):
    browse.send("transcripts", "talks.jsonl", talks(2)).page()
    add_transcripts(study, 2, prefix="")
    assert "different text" in browse.press("import").page()
    assert study.transcripts.count() == 2


def test_an_upload_whose_worker_died_is_taken_up_again_and_the_old_worker_stores_nothing(
    study, browse, enqueued
):
    browse.send("transcripts", "talks.jsonl", talks(3)).press("import")
    enqueued.clear()
    silent = leases.take_task(Upload.awaiting_worker())
    dispatch.Sweeper().sweep()
    assert not enqueued
    age(seconds=31)
    dispatch.Sweeper().sweep()
    processing._UploadAttempt(silent, silent.lease).run()
    assert not study.transcripts.exists()
    assert "3 added" in browse.page()
    assert not Lease.objects.exists()


def test_a_lost_message_is_sent_again_and_a_repeated_one_does_nothing(study, browse, enqueued):
    browse.send("transcripts", "talks.jsonl", talks(3)).press("import")
    enqueued.clear()
    age(days=2)
    periodic.run_due()
    sweeper = dispatch.Sweeper()
    sweeper.sweep()
    sweeper.sweep()
    assert len(enqueued) == 2
    assert "3 added" in browse.page()
    assert (Upload.objects.get().attempts, study.transcripts.count()) == (1, 3)


def test_a_worker_that_is_stopping_hands_the_upload_back(study, browse, monkeypatch):
    browse.send("transcripts", "talks.jsonl", talks(3)).press("import")
    with monkeypatch.context() as patch:
        patch.setattr(
            parts.StoredFiles,
            "sources",
            lambda files, real=parts.StoredFiles.sources: stopping.set() or real(files),
        )
        assert "Waiting for a worker" in browse.page()
    assert (Upload.awaiting_worker().get().attempts, study.transcripts.count()) == (0, 0)
    stopping.clear()
    dispatch.Sweeper().sweep()
    assert "3 added" in browse.page()


def test_options_stored_by_version_1_are_read(study, browse):
    browse.send("transcripts", "talks.jsonl", talks(1), model="bot").page()
    options = Upload.objects.get().options
    assert options.pop("format") == 1
    Upload.objects.update(options=options)
    assert "1 added" in browse.press("import").page()
    assert study.configurations.get().model == "bot"


def test_files_that_stop_every_worker_are_given_up(browse):
    browse.send("transcripts", "talks.jsonl", talks(1))
    Upload.objects.update(attempts=processing.MOST_ATTEMPTS)
    assert "lack of memory" in browse.page()
    assert "1 to add" in browse.press("check").page()


@pytest.mark.parametrize("end", ["discarded", "left", "erased"])
def test_an_upload_that_is_not_imported_leaves_nothing(study, browse, end):
    browse.send("transcripts", "talks.jsonl", talks(1)).page()
    age(hours=23)
    periodic.run_due()
    assert Part.objects.exists()
    if end == "discarded":
        browse.client.post(browse.url + "discard/")
    elif end == "left":
        age(hours=25)
        periodic.run_due()
    else:
        lifecycle.forget_uploads(study)
    assert not Upload.objects.exists() and not Part.objects.exists()


def test_polling_does_not_cut_off_a_discard_and_the_page_then_says_where_the_upload_went(browse, monkeypatch):
    browse.send("transcripts", "talks.jsonl", talks(1))
    polls = []

    def poll(*_):
        polls.append(browse.client.get(f"{browse.url}progress/"))

    monkeypatch.setattr(lifecycle, "delete_parts", poll)
    browse.client.post(f"{browse.url}discard/")
    poll()
    assert [("HX-Refresh" in each, "has been stopped" in each.text) for each in polls] == [(False, True)] * 2
    for late in (browse.client.get(browse.url), browse.client.post(f"{browse.url}discard/")):
        assert (late.status_code, "no such upload" in late.text) == (404, True)


def test_an_upload_is_out_of_reach_from_another_study(browse):
    browse.send("transcripts", "talks.jsonl", talks(1))
    outsider = signed_in(member(create_study("other", RUBRIC), "outsider", "admin"))
    for ending in ("", "discard/"):
        assert outsider.post(browse.url.replace("pilot", "other") + ending).status_code == 404


def test_a_stored_file_reads_the_same_from_any_place(browse, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 1000)
    draw = random.Random(1)
    content = draw.randbytes(20_500)
    browse.send("transcripts", "noise.zip", content)
    files = parts.StoredFiles(Upload.objects.get())
    with files.sources()[0].open() as stream:
        for _ in range(20):
            start, length = draw.randrange(21_000), draw.randrange(3000)
            stream.seek(start)
            assert stream.read(length) == content[start : start + length]
    assert files.sources()[0].read() == content and files.share_read == 1


@needs_shared
def test_the_real_data_sets_come_in_by_upload(study, browse):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for file in (DATA / "vera-mh").rglob("*.txt"):
            zipped.write(file, file.relative_to(DATA))
    assert "105 added" in browse.send("transcripts", "vera.zip", archive.getvalue()).press("import").page()
    assert study.configurations.count() == 3

    folder = DATA / "lend-an-ear"
    browse.client = signed_in(
        member(create_study("ear", (folder / "rubric.yaml").read_text()), "op", "admin")
    )
    for kind, name, fields in [
        ("transcripts", "sample_lend_an_ear_conversations.csv", {}),
        ("ratings", "expert3_ratings.csv", {"rater": "expert3"}),
        ("verdicts", "gemini_ratings.csv", {"judge": "gemini"}),
    ]:
        browse.send(kind, name, (folder / name).read_bytes(), "ear", **fields)
        assert re.search(r"\b50 added", browse.press("import").page())


def test_a_preview_names_its_own_controls_and_a_command_its_flags(study, browse, command, tmp_path):
    add_transcripts(study, 1)
    (file := tmp_path / "r.csv").write_text("id,validates\nt0,yes")
    assert "or give --rater." in command("import", "ratings", "pilot", file, status=2).err
    assert "“Rater” under Options" in browse.send("ratings", "r.csv", file.read_bytes()).page()
    assert "say so under Columns" in browse.send("transcripts", "calls.csv", CALLS).page()
    (tmp_path / "calls.csv").write_bytes(CALLS)
    notes = command("import", "ratings", "pilot", tmp_path, "--rater", "a", "--json").json["notes"]
    assert notes[0].startswith("Skipped") and notes[0].endswith("with --column.")


def test_the_audit_log_says_what_was_done_with_an_upload(study, browse):
    browse.send("transcripts", "private name.jsonl", talks(1)).press("check").press("import").page()
    pk = Upload.objects.get().pk
    assert list(study.activity.exclude(action="viewed").order_by("pk").values_list("action", "what")) == [
        ("changed", f"the uploads, by sending transcripts for a preview as upload {pk}"),
        ("changed", f"the choices of upload {pk}"),
        ("imported", f"the transcripts of upload {pk}"),
    ]


def test_no_upload_keeps_the_name_of_an_anonymised_rater(study, browse):
    add_transcripts(study, 1)
    sheet = ("ratings", "okapi's sheet.csv", b"id,validates,okapi's remarks\nt0,yes,")
    browse.send(*sheet, rater="okapi").press("import").page()
    browse.send(*sheet, rater="okapi").page()
    browse.send("transcripts", "talks.jsonl", talks(1)).page()
    form = {"action": "anonymise", "rater-person": User.objects.get(username="okapi").pk, "rater-sure": "on"}
    asking = browse.client.post("/studies/pilot/privacy/erase/", form)
    assert "sent again: 1." in asking.content.decode()
    confirm(browse.client, asking)
    assert places_holding("okapi") == set()
    assert Upload.objects.get().options["kind"] == "transcripts"

    assert "0 added, 1 unchanged" in browse.send(*sheet, rater="okapi").press("import").page()
    assert places_holding("okapi") == set()
