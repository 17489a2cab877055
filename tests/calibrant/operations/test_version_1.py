"""What version 1 stored still means what it did. Never make the stored files anew to pass these."""

import json
import lzma
import re
import tarfile

import pytest
from django.test import Client

from analytics.calibration import calibrate, current_calibration
from judges.launch import launch
from judges.models import Verdict
from judges.reasons import reasons_of
from judges.versions import revise_judge
from leaderboard import periodic
from leaderboard.models import Notice, Snapshot
from leaderboard.urls import PAGES
from runs.models import Call, Endpoint, Run
from studies.accounts.models import User
from studies.models import Study
from tests.stored.version_1 import RECORDED, REPORTS
from tests.stored.version_1.installation import installation, upgraded_database  # noqa: F401
from tests.support.endpoint import schema_filler
from tests.support.rating import Tab
from tests.support.studies import signed_in

pytestmark = pytest.mark.on_one_database

THEN = json.loads(lzma.decompress(RECORDED.read_bytes()))


@pytest.fixture
def pilot(installation, endpoint):  # noqa: F811
    return Study.objects.get(slug="pilot")


@pytest.fixture
def reports(tmp_path):
    with tarfile.open(REPORTS) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def restricted(found, stored):
    """`found`, without the keys that were added since."""
    if isinstance(found, dict) and isinstance(stored, dict):
        return {key: restricted(found[key], stored[key]) for key in stored if key in found}
    if isinstance(found, list) and isinstance(stored, list) and len(found) == len(stored):
        return list(map(restricted, found, stored))
    return found


def test_the_pass_is_current_and_is_found_again_from_the_same_evidence(pilot):
    judge = pilot.judges.get(name="close")
    stored = current_calibration(pilot, judge)
    assert stored.decision == "pass"
    periodic.run_due()
    again = calibrate(pilot, judge)
    assert (again.inputs, again.detail.evidence) == (stored.inputs, stored.detail.evidence)
    assert again.result["evidence_hash"] == stored.result["evidence_hash"]
    periodic.run_due()
    assert not Notice.objects.exists()


@pytest.mark.parametrize(
    ("judge", "decision"), [("close", "pass"), ("elsewhere", "fail"), ("sandbox-judge", "inconclusive")]
)
def test_a_report_folder_verifies(reports, command, judge, decision):
    stated = json.loads((reports / judge / "report.json").read_text())["figures"]
    found = command("verify", reports / judge, "--json").json
    assert (found["verdict"], found["evidence_hash"]) == (decision, stated["hashes"]["evidence"])
    assert {"figures.csv", "report.json"} <= set(found["files"])


def test_the_same_settings_are_the_same_judge_version(pilot):
    for judge in pilot.judges.exclude(name="elsewhere"):
        assert revise_judge(judge).version == judge.version
    assert pilot.judge_versions.count() == 3


def test_a_judge_pays_only_for_what_is_missing(pilot, endpoint, work_through):
    Endpoint.objects.filter(judgeversion__study=pilot).update(base_url=endpoint.url)
    endpoint.respond, judge = schema_filler, pilot.judges.get(name="close")
    before = list(Verdict.objects.order_by("pk").values())
    work_through(launch(pilot, judge))
    asked = [json.loads(request["messages"][1]["content"]) for request in endpoint.requests]
    numbers = [re.search(r"\d+", each["conversation"][1]["text"])[0] for each in asked]
    assert sorted(numbers) == ["120", "121", "122", "123"]
    assert list(Verdict.objects.order_by("pk").values()[: len(before)]) == before
    assert launch(pilot, judge) is None
    assert current_calibration(pilot, judge).decision == "pass"


def test_a_run_that_was_cut_short_resumes_at_the_call_that_failed(pilot, endpoint, work_through):
    Endpoint.objects.filter(judgeversion__study=pilot).update(base_url=endpoint.url)
    endpoint.respond, judge = schema_filler, pilot.judges.get(name="interrupted")
    paused, judged = Run.objects.get(state=Run.State.PAUSED), judge.version.verdicts.count()
    half_done = Call.objects.filter(item__run=paused, accepted=True).exclude(item__state="done").count()
    assert judged and half_done
    assert work_through(launch(pilot, judge)) == paused
    assert judge.version.verdicts.filter(counts=True).count() == 124
    second_stage = ["settled" in request["messages"][1]["content"] for request in endpoint.requests]
    assert (len(second_stage), sum(second_stage)) == (124 - judged, half_done)


def test_the_reasons_of_verdicts_read_back(pilot):
    found = {
        verdict.transcript.key: {cell: vars(reason) for cell, reason in reasons_of(verdict).items()}
        for verdict in pilot.judges.get(name="close").version.verdicts.all()
    }
    assert all(found.values()) and found == THEN["reasons"]


def test_highlights_mark_the_same_words_for_their_rater_and_for_an_adjudicator(pilot):
    assignment = pilot.assignments.get(rater__username="zoë")
    rater, url = signed_in(assignment.rater), f"/studies/pilot/rate/{assignment.pk}/"
    turns = rater.get(url).context["turns"]
    marked = {
        cell: turns[cited["turn"] - 1].text[cited["start"] : cited["end"]]
        for cell, [cited] in Tab(rater, pilot, url).state["evidence"].items()
    }
    assert len(marked) == 3 and marked == THEN["highlights"]

    adjudicator, queue = signed_in(User.objects.get(username="adjudicator")), "/studies/pilot/adjudicate/"
    pages = (adjudicator.get(f"{queue}{handle}/") for handle, _ in adjudicator.get(queue).context["waiting"])
    page = next(page.content.decode() for page in pages if "Naïve" in page.content.decode())
    assert set(re.findall(r"Turn 2</a>: “(.*?)”", page)) == set(marked.values())


def test_each_snapshot_serves_the_same_values(pilot):
    assert len(THEN["api"]) == 6 * Snapshot.objects.count() == 24
    for address, stored in THEN["api"].items():
        assert restricted(Client().get(address).json(), stored) == stored, address


def test_the_public_pages_of_each_snapshot_open(pilot):
    for snapshot in Snapshot.objects.all():
        key = THEN["api"][f"/api/v1/snapshots/{snapshot.pk}/"]["rows"][0]["key"]
        for route, *_ in PAGES:
            page = route.replace("<slug:key>", key).replace("<slug:name>", "overall")
            response = Client().get(f"/leaderboard/{snapshot.slug}/snapshots/{snapshot.pk}/{page}")
            assert response.status_code == 200, (snapshot.pk, page)


def test_an_admin_can_read_and_report_what_was_stored(pilot, command, tmp_path):
    admin = signed_in(User.objects.get(username="lead"))
    pages = [f"calibration/{pk}/" for pk in pilot.calibrations.values_list("pk", flat=True)]
    for page in ["calibration/", "calibration/log/", "calibration/thresholds/", *pages]:
        assert admin.get(f"/studies/pilot/{page}").status_code == 200, page
    command("report", "pilot", "close", "-o", tmp_path / "report")
    assert pilot.calibrations.count() == 2
    assert len(command("verify", tmp_path / "report", "--json").json["files"]) == 3
