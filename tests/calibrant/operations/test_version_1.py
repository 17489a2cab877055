"""What version 1 stored still means what it did. Never make the stored files anew to pass these."""

import json
import lzma
import re
import tarfile

import pytest
from django.test import Client
from django.urls import reverse

from analytics.calibration import calibrate, current_calibration
from analytics.drift import DriftResult
from analytics.evidence import Evidence
from analytics.gate_result import GateResult
from analytics.models import Calibration, DriftCheck
from judges.launch import launch
from judges.models import Verdict
from judges.reasons import reasons_of
from judges.verdicts import mixed_verdicts_warning
from judges.versions import revise_judge
from leaderboard import periodic
from leaderboard.models import Notice, Snapshot
from leaderboard.overlap import NOT_KEPT
from leaderboard.urls import PAGES
from leaderboard.validation import judge_validation
from runs.models import Call, Endpoint, Run
from studies.accounts.models import User
from studies.models import Study
from tests.stored.version_1 import RECORDED, REPORTS
from tests.stored.version_1.installation import installation  # noqa: F401
from tests.stored.version_1.later_release import LATER_BLINDING, LATER_PARSER, later_release  # noqa: F401
from tests.support.endpoint import schema_filler
from tests.support.rating import Tab
from tests.support.studies import signed_in

pytestmark = pytest.mark.on_one_database

THEN = json.loads(lzma.decompress(RECORDED.read_bytes()))


@pytest.fixture(params=["this release", "a later release"])
def release(request):
    if request.param == "a later release":
        request.getfixturevalue("later_release")


@pytest.fixture
def pilot(installation, release):  # noqa: F811
    return Study.objects.get(slug="pilot")


@pytest.fixture
def upgraded_again(installation, later_release):  # noqa: F811
    return Study.objects.get(slug="pilot")


@pytest.fixture
def reports(tmp_path, release):
    with tarfile.open(REPORTS) as archive:
        # Python has the argument `filter` only from 3.11.4.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    return tmp_path


def restricted(found, stored):
    """`found`, without the keys that were added since."""
    if isinstance(found, dict) and isinstance(stored, dict):
        return {key: restricted(found[key], stored[key]) for key in stored if key in found}
    if isinstance(found, list) and isinstance(stored, list) and len(found) == len(stored):
        return list(map(restricted, found, stored))
    return found


def test_the_pass_is_current_and_is_found_again_from_the_same_inputs(pilot):
    judge = pilot.judges.get(name="close")
    stored = current_calibration(pilot, judge)
    assert stored.decision == "pass"
    periodic.run_due()
    again = calibrate(pilot, judge)
    assert (again.decision, again.inputs) == ("pass", stored.inputs)
    for evidence in (stored.detail.evidence, again.detail.evidence | {"edition": 1}):
        assert Evidence.model_validate(evidence).hash == stored.result["evidence_hash"]
    periodic.run_due()
    assert not Notice.objects.exists()


@pytest.mark.parametrize(
    ("judge", "decision"), [("close", "pass"), ("elsewhere", "fail"), ("sandbox-judge", "inconclusive")]
)
def test_a_report_folder_verifies(reports, command, judge, decision):
    stated = json.loads((reports / judge / "report.json").read_text())["figures"]
    found = command("verify", reports / judge, "--json").json
    assert (found["verdict"], found["evidence_hash"]) == (decision, stated["hashes"]["evidence"])
    assert found["files"] == ["figures.csv", "report.json"]
    assert found["unchecked"] == ["the wording of its sentences", "report.html"]


def test_an_old_report_that_was_altered_does_not_verify(reports, command):
    table, bundle = reports / "close" / "figures.csv", reports / "close" / "bundle.json"
    table.write_bytes(table.read_bytes().replace(b",0.", b",1.", 1))
    assert "figures.csv: it is not the file" in command("verify", bundle.parent, status=1).out

    altered = json.loads(bundle.read_text())
    judge = altered["figures"]["breakdown"]["items"]["validates"]["judge"]
    judge["kappa"]["low"] += 1e-6
    judge["precision"] = judge.pop("exact")
    del judge["alpha"]["n"]
    bundle.write_text(json.dumps(altered))
    differences = command("verify", bundle, "--json", status=1).json["differences"]
    places = [each.partition(":")[0].removeprefix("breakdown/items/validates/judge/") for each in differences]
    assert places == ["alpha/n", "exact", "kappa/low", "precision"]


def test_stored_results_fit_their_types_and_lose_nothing(installation):  # noqa: F811
    for model, document in [(Calibration, GateResult), (DriftCheck, DriftResult)]:
        results = model.objects.values_list("result", flat=True)
        assert results
        for stored in results:
            assert restricted(document.read(stored).as_json(), stored) == stored


def test_a_new_threshold_applies_to_an_old_study_once_it_is_set(upgraded_again, command):
    study, admin = upgraded_again, signed_in(User.objects.get(username="lead"))
    judge, page = study.judges.get(name="close"), "/studies/pilot/calibration/thresholds/"
    assert re.search(r"min_answered +not set", command("thresholds", "pilot").out)
    unchanged = admin.get(page).context["form"].initial | {"min_answered": "", "reason": "None."}
    assert "Nothing has changed" in admin.post(page, unchanged, follow=True).text

    for value, logged in [(0.5, "set to 0.5"), (0.6, "from 0.5 to 0.6")]:
        assert current_calibration(study, judge).decision == "pass"
        changed = command(
            "thresholds", "pilot", "--set", f"min_answered={value}", "--reason", "New.", "--json"
        )
        assert f"lowest share answered {logged}" in changed.json["log"][-1]["text"]
        study.refresh_from_db()
        assert current_calibration(study, judge) is None
        assert calibrate(study, judge).result["rules"][-1]["threshold"] == value


def test_each_verdict_says_what_made_it_and_a_mixture_is_disclosed(
    upgraded_again, endpoint, work_through, command, tmp_path
):
    study, admin = upgraded_again, signed_in(User.objects.get(username="lead"))
    Endpoint.objects.filter(judgeversion__study=study).update(base_url=endpoint.url)
    endpoint.respond, judge = schema_filler, study.judges.get(name="close")
    made_by = Verdict.objects.values_list("parser_version", "blinding_version")
    assert set(made_by.filter(run=None)) == {(None, None)}
    assert set(made_by.exclude(run=None)) == {(2, 1)}
    work_through(launch(study, judge, transcripts=study.transcripts.filter(key="t0"), repeat=True))
    assert not any(mixed_verdicts_warning(each.version) for each in study.judges.all())

    work_through(launch(study, judge))
    warning = mixed_verdicts_warning(judge.version)
    assert warning.endswith(
        ": 120 with version 2 of the reply parser and version 1 of the blind view; "
        f"4 with version {LATER_PARSER} of the reply parser and version {LATER_BLINDING} of the blind view."
    )
    assert warning in admin.get(reverse("judge", args=["pilot", judge.pk])).text
    ran = command("judge", "run", "pilot", "close", "--json")
    assert warning in ran.err and ran.json["mixed_verdicts"] == warning
    assert warning in command("report", "pilot", "close", "-o", tmp_path).out
    assert warning in (tmp_path / "report.html").read_text()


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
    assert set(re.findall(r"Turn 2</a>: <bdi>“(.*?)”", page)) == set(marked.values())


def test_each_snapshot_serves_the_same_values(pilot):
    assert len(THEN["api"]) == 6 * Snapshot.objects.count() == 24
    # Version 1 called these paired, though the two configurations had the score on different vignettes.
    unpaired = {2: ["risk"], 3: ["risk"], 4: ["overall", "risk"]}
    withheld = {"value": None, "low": None, "high": None, "n": 0, "reason": NOT_KEPT}
    for address, stored in THEN["api"].items():
        if "differences" in stored:
            corrected = dict.fromkeys(unpaired.get(stored["snapshot"], []), withheld)
            stored = stored | {"differences": [gap | corrected for gap in stored["differences"]]}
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


def test_a_new_snapshot_words_the_cautions_of_an_old_calibration(installation):  # noqa: F811
    calibration = Calibration.objects.get(pk=3)
    study, judge = calibration.study, calibration.judge_version.judges.get()
    assert calibration.result["cautions"][0].endswith(": severity.")
    worded = judge_validation(study, judge, calibration).scorer.calibration.cautions
    assert study.rubric.items["severity"].text in worded[0] and len(worded) == 2
