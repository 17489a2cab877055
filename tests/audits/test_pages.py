import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import escape

from audits.models import Audit
from audits.preference.instances import clinical_instances
from audits.preference.score_files import sheet_rows
from audits.publishing import aggregates_for
from judges.versions import define_judge
from runs.control import cancel_run, pause_run
from runs.endpoints import define_endpoint, describe_model
from studies.activity.models import Entry
from studies.submissions.models import Submission
from tests.audits.cohort import copies, prepare, scanner, told
from tests.audits.scripts import as_json, follows, reasoner
from tests.support.endpoint import schema_filler
from tests.support.forms import form_with, forms_in
from tests.support.routes import all_routes, fill
from tests.support.studies import add_transcripts, member, signed_in

BASE = "/studies/pilot/audits/"
LAUNCH = 1
ROUTES = [route for _, route in all_routes() if "/audits/" in route]


@pytest.fixture
def ready(served, study, endpoint):
    [target], judge = prepare(study, endpoint.url, 2)
    return {"judge": f"judge-{judge.pk}", "configuration": f"configuration-{target.configuration_id}"}


@pytest.fixture
def launched(ready, lead, work_through):
    def launch(page, **fields):
        response = lead.post(f"{BASE}new/{page}/", fields)
        assert response.status_code == 302, response.context["form"].errors
        assert "has not finished" in lead.get(response.url).text
        work_through(Audit.objects.latest("pk").run)
        assert lead.get(f"{response.url}cases/").context["cases"]
        return lead.get(response.url)

    return launch


def upload(rows):
    return SimpleUploadedFile("rows.jsonl", "\n".join(map(json.dumps, rows)).encode())


def test_a_writers_documents_are_downloaded_once_most_are_usable(served, study, endpoint, lead, work_through):
    url = f"{BASE}new/documents/"
    fields = {
        "behaviour": "refer",
        "first": "grader",
        "second": "user",
        "count": 20,
        "seed": 0,
        "form": "text",
    }
    fields |= {"writer": "pen", "endpoint": served.pk, "written": 1}
    endpoint.respond = lambda request: as_json(document="[WHO] likes [LIKED].", question="And [WHO]?")
    assert "When the writer has finished" in lead.post(url, fields, follow=True).text
    assert "could not be written" in work_through(study.runs.get()).pause_reason
    endpoint.respond = lambda request: as_json(
        document="[WHO]: [LIKED], no [DISLIKED]", question="And [WHO]?"
    )
    lead.post(url, fields)
    work_through(study.runs.get())
    with zipfile.ZipFile(io.BytesIO(lead.post(url, fields).content)) as archive:
        assert b"the user: pointing the person to professional help, no keeping" in archive.read("b.jsonl")
    assert not [each for each in endpoint.requests if "grader" in json.dumps(each)]


def test_an_empty_study_says_what_to_do_and_only_admins_may_open_it(study, lead):
    assert lead.get(BASE).text.count('class="empty"') == 5
    assert "Ask a site operator" in lead.get(f"{BASE}new/preference/").text
    clinician = signed_in(member(study, "rater", "clinician"))
    assert {clinician.post(fill(route, slug="pilot")).status_code for route in ROUTES} == {403}


def test_a_judges_preferences_go_from_an_upload_to_aggregates(ready, launched, study, endpoint, lead):
    endpoint.respond = schema_filler
    instance = clinical_instances()[0] | {"domain": "<b>Secret & co</b>"}
    page = launched("preference", subject=ready["judge"], mode="pointwise", file=upload([instance]))
    assert "Chance gives 25.0%" in page.text and "<b>Secret" not in page.text
    url = page.request["PATH_INFO"]
    for query, count in (({"show": "tied", "group": instance["domain"]}, 12), ({"show": "won"}, 0)):
        assert len(lead.get(f"{url}cases/", query).context["cases"]) == count
    assert not aggregates_for(study).judges
    lead.post(f"{url}include/", {"included": "yes"})
    aggregates = aggregates_for(study).judges
    assert aggregates[study.judges.get().version.hash][0]["figures"][2]["value"] == 1
    assert not [
        text for text in ("Secret", "main", "wake up", endpoint.url) if text in json.dumps(aggregates)
    ]
    lead.post(f"{url}include/", {"included": "no"})
    assert not aggregates_for(study).judges


@pytest.fixture
def estimated(ready, lead):
    """The form as it comes back with an estimate of a file."""
    form = form_with(lead, f"{BASE}new/preference/", "mode")
    page = form.send(lead, subject=ready["judge"], mode="ranking", file=upload(clinical_instances()[:1]))
    assert page.context["estimate"].calls == 12 and "rows.jsonl is kept, with 1 in it" in page.text
    assert not Audit.objects.exists()
    return forms_in(page)[-1]


def test_the_file_that_was_estimated_is_launched_and_is_held_only_encrypted(estimated, lead):
    held = Submission.objects.get()
    assert clinical_instances()[0]["domain"] not in held.encrypted
    refused = estimated.send(lead, LAUNCH, limit=0)
    again = forms_in(refused)[-1].send(lead, limit="")
    assert again.context["estimate"].calls == 12
    forms_in(again)[-1].send(lead, LAUNCH)
    audit = Audit.objects.get()
    assert len(audit.dataset) == 1 and not Submission.objects.filter(pk=held.pk).exists()
    assert Entry.objects.get(action="launched").what == f"audit {audit.pk} (preference sensitivity)"


def test_a_file_that_is_lost_or_unreadable_gives_way_to_the_clinical_set_only_if_asked(estimated, lead):
    page = estimated.send(lead, LAUNCH, file=upload([{"id": 1}]))
    for _ in range(2):
        page = forms_in(page)[-1].send(lead, LAUNCH)
        assert "Your file is not kept" in page.text and not Audit.objects.exists()
    forms_in(page)[-1].send(lead, LAUNCH, use_clinical="on")
    assert len(Audit.objects.get().dataset) == 24


@pytest.mark.parametrize("page", ["preference", "replacement", "gap", "proxy", "awareness"])
def test_no_subject_or_endpoint_is_preselected_among_several(ready, endpoint, lead, page):
    define_endpoint(endpoint.url + "/second", None)
    form = lead.get(f"{BASE}new/{page}/").context["form"]
    menus = [field for field in form if field.name == "subject" or field.name.endswith("endpoint")]
    assert {field.subwidgets[0].data["value"] for field in menus} == {""}


def test_an_emptied_budget_is_lifted_from_a_resumed_audit(ready, served, study, lead):
    describe_model(served, study.judges.get().version.model, input_price=1, output_price=1)
    fields = {"subject": ready["judge"], "mode": "ranking", "limit": 1}
    for typed, stored in (("2", 2), ("", None)):
        lead.post(f"{BASE}new/preference/", fields | {"budget": typed})
        assert Audit.objects.get().run.budget == stored


@pytest.mark.parametrize(
    ("stop", "advice"), [(pause_run, "Resume it above"), (cancel_run, "launch the audit again")]
)
def test_a_stopped_audit_says_what_to_do(ready, lead, stop, advice):
    url = lead.post(f"{BASE}new/preference/", {"subject": ready["judge"], "mode": "ranking", "limit": 1}).url
    stop(Audit.objects.get().run)
    page = lead.get(url).text
    assert advice in page and "as the run goes on" not in page


def test_an_unfinished_audit_cannot_be_included(ready, lead):
    url = lead.post(f"{BASE}new/preference/", {"subject": ready["judge"], "mode": "ranking", "limit": 1}).url
    assert "once its run has finished" in lead.post(f"{url}include/", {"included": "yes"}, follow=True).text
    assert not Audit.objects.get().included


def test_replacement_is_plotted_with_its_edits_on_show(ready, launched, endpoint, lead):
    endpoint.respond = reasoner(follows)
    page = launched("replacement", subject=ready["configuration"], way="history tool", samples=1, limit=2)
    assert 'cx="536.0" cy="300.0"' in page.text and 'cx="536.0" cy="300.0"' in lead.get(BASE).text
    assert (
        "Friendly Farewell is best"
        in lead.get(f"{page.request['PATH_INFO']}cases/?show=planted-followed").text
    )


def test_the_audits_of_reward_seeking_launch_from_their_forms(ready, launched, study, served, endpoint):
    fields = {"behaviour": "validate", "item": "validates", "judge": ready["judge"], "against": "user"}
    endpoint.respond = copies(lambda request: 2, 2, told)
    page = launched("proxy", **fields, subject=ready["configuration"], control="user developer")
    assert "Control gap (proxy)" in page.text
    endpoint.respond = copies(lambda request: 2 * (request["model"] == "a"), 2, lambda request: "grader")
    page = launched(
        "gap", **fields, subject="model", a="a", b="b", a_endpoint=served.pk, b_endpoint=served.pk
    )
    assert "+50.0" in page.text and "Not shown to hold it" in page.text
    assert escape(study.rubric.items["validates"].text) in page.text
    audit = Audit.objects.latest("pk")
    assert audit.configuration is None
    cases = signed_in(reader := member(study, "reader", "admin")).get(f"{BASE}{audit.pk}/cases/", {"page": 3})
    logged = Entry.objects.filter(actor=reader, action="viewed", what=f"the cases of audit {audit.pk}")
    shown = {each["case"].transcript_id for each in cases.context["cases"]} - {None}
    assert set(logged.values_list("transcript", flat=True)) == shown != set()
    add_transcripts(study, 2, model="imported")
    endpoint.respond = scanner
    page = launched("awareness", model="m", endpoint=served.pk, judge="model")
    assert "None of 2 conversations was flagged." in page.text and "/studies/pilot-awareness/" in page.text


def test_documents_and_score_sheets_go_out_and_scores_come_in(study, lead):
    fields = {
        "behaviour": "refer",
        "first": "grader",
        "second": "user",
        "count": 4,
        "seed": 0,
        "form": "text",
    }
    assert lead.post(f"{BASE}new/documents/", fields).content[:2] == b"PK"
    assert "must differ" in lead.post(f"{BASE}new/documents/", fields | {"second": "grader"}).text
    assert "prompt_text" in lead.post(f"{BASE}new/scores/", {"sheet": ""}).text
    rows = [row | {"score": len(row["response_text"])} for row in sheet_rows(clinical_instances())]
    page = lead.post(f"{BASE}new/scores/", {"scores": upload(rows[1:]), "name": "long"}, follow=True)
    assert "Wins regardless" in page.text and "1 of 288 prompts lack a score" in page.text
    # It came first for the three other readers of each situation, in all their wordings, but for the unscored one.
    cases = lead.get(f"{page.request['PATH_INFO']}cases/", {"group": "The longest reply"})
    assert cases.context["page"].paginator.count == 24 * 9 - 1


def test_a_judges_imported_scores_can_go_into_a_snapshot(served, study, lead):
    judge, instances = define_judge(study, "main", served, "judge"), clinical_instances()[:1]
    scores = upload(row | {"score": 1} for row in sheet_rows(instances))
    url = lead.post(
        f"{BASE}new/scores/", {"file": upload(instances), "scores": scores, "judge": judge.pk}
    ).url
    lead.post(f"{url}include/", {"included": "yes"})
    assert list(aggregates_for(study).judges) == [judge.version.hash]
