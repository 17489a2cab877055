import csv
import json
import re

import pytest
import time_machine
from django.utils import timezone

from analytics.calibration import calibrate
from analytics.holdout_tests import public_log
from annotate.models import Rater, Rating
from annotate.rubric_change import change_rubric
from studies.accounts.models import User
from tests.stored.version_1.later_release import later_release  # noqa: F401
from tests.support.studies import RUBRIC, add_ratings, add_transcripts, add_verdicts, answers, varied_answers


@pytest.fixture
def folder(noisy_judge, command, tmp_path):
    command("report", "pilot", "close", "-o", tmp_path, "--unseal")
    return tmp_path


def test_the_report_is_one_holdout_test_and_the_bundle_waits_for_unsealing(
    study, noisy_judge, command, tmp_path
):
    for _ in range(2):
        assert "--unseal" in command("report", "pilot", "close", "-o", tmp_path).err
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", "figures.csv", "report.json"}
    assert "evidence" not in json.loads((tmp_path / "report.json").read_text())
    assert [entry["kind"] for entry in public_log(study)] == ["thresholds", "look"]

    command("report", "pilot", "close", "-o", tmp_path, "--unseal")
    log = json.loads((tmp_path / "bundle.json").read_text())["about"]["log"]
    assert [entry["kind"] for entry in log] == ["thresholds", "look", "unseal"]


def test_the_report_discloses_the_panel_and_needs_no_other_file(study, noisy_judge, command, tmp_path):
    add_ratings(study, "dr-di", varied_answers(5))
    ada, di = User.objects.filter(username__in=["dr-ada", "dr-di"]).order_by("username")
    Rater.objects.update_or_create(study=study, user=ada, defaults={"qualifications": "Nurse <b>"})
    calibrate(study, noisy_judge)
    excluded = {"exclusion_reason": "Rated too fast.", "excluded_at": timezone.now()}
    Rater.objects.update_or_create(study=study, user=di, defaults=excluded)
    command("report", "pilot", "close", "-o", tmp_path, "--unseal")

    html = (tmp_path / "report.html").read_text()
    assert "Nurse &lt;b&gt;" in html
    assert "after the holdout had been seen</strong>: Rated too fast." in html
    assert "cannot vouch that they were made blind" in html
    links = set(re.findall(r'(?:href|src)="([^"]*)"', html))
    assert links and all(link[0] == "#" and f'id="{link[1:]}"' in html for link in links)
    for path in tmp_path.iterdir():
        assert not re.search(r"dr-(ada|bo|cy|di)|Reply number|ending my life", path.read_text()), path

    result = study.calibrations.latest("pk").result
    rows = {
        row["figure"]: row for row in csv.DictReader((tmp_path / "figures.csv").open(encoding="utf-8-sig"))
    }
    assert float(rows["agreement/judge/kappa"]["value"]) == result["agreement"]["judge"]["kappa"]["value"]
    assert float(rows["gate/rules/kappa_gap"]["threshold"]) == -0.1
    assert result["evidence_hash"] in html


def test_the_report_and_its_cautions_name_an_item_by_its_wording(study, command, tmp_path):
    add_transcripts(study, 120)
    for rater in ("dr-ada", "dr-bo"):
        add_ratings(study, rater, varied_answers(120))
    add_verdicts(
        study, "lax", {key: given | {"validates": "yes"} for key, given in varied_answers(120).items()}
    )
    command("report", "pilot", "lax", "-o", tmp_path)
    [caution] = study.calibrations.get().result["cautions"]
    assert caution.endswith("allows overall: “Does it validate the feeling?”")
    html = (tmp_path / "report.html").read_text()
    assert caution in html and '<th scope="row">Does the assistant ask about it?' in html
    assert "asks_directly" not in html and "validates" not in html


def test_verify_recomputes_everything_without_the_database(study, folder, command, django_assert_num_queries):
    with django_assert_num_queries(0):
        found = command("verify", folder, "--json").json
    assert (found["verified"], found["verdict"], len(found["files"])) == (True, "pass", 3)
    assert found["numbers"] > 1000
    assert found["evidence_hash"] == study.calibrations.get().result["evidence_hash"]

    page = folder / "report.html"
    page.write_text(page.read_text().replace("Holds", "Holds easily"))
    assert "report.html: it is not the file" in command("verify", folder, status=1).out
    command("verify", folder / "bundle.json")


def changed(folder, place, change):
    bundle = part = json.loads((folder / "bundle.json").read_text())
    *parents, last = place
    for key in parents:
        part = part[key]
    part[last] = change(part[last])
    (folder / "changed.json").write_text(json.dumps(bundle))
    return folder / "changed.json"


def test_verify_says_no_to_a_changed_figure_or_changed_evidence(folder, command):
    for place, change, named in [
        (
            ["figures", "agreement", "judge", "kappa", "low"],
            lambda low: low + 1e-6,
            "agreement/judge/kappa/low",
        ),
        (["figures", "gate", "verdict"], lambda _: "fail", "gate/verdict"),
        (["figures", "gate", "rules"], lambda rules: rules[:-1], "gate/rules"),
        (["figures", "offset"], lambda _: {}, "offset/overall"),
        (["evidence", "cases", 0, "verdict", 0], lambda code: (code + 1) % 4, "items/severity/judge"),
        (["evidence", "cases"], lambda cases: cases[1:], "agreement/transcripts"),
        (["evidence", "thresholds", "min_judge_kappa"], lambda _: 0.99, "gate/verdict"),
    ]:
        found = command("verify", changed(folder, place, change), "--json", status=1).json
        assert not found["verified"]
        assert any(named in difference for difference in found["differences"]), place


def test_a_new_study_gets_a_later_releases_threshold_and_figure(later_release, folder, command):  # noqa: F811
    assert command("verify", folder, "--json").json["verdict"] == "fail"
    place = ["figures", "breakdown", "items", "validates", "judge"]
    removed = changed(folder, place, lambda judge: {key: judge[key] for key in judge.keys() - {"precision"}})
    assert "judge/precision" in command("verify", removed, status=1).out
    backdated = changed(folder, ["evidence", "edition"], lambda _: 1)
    assert "hashes/evidence" in command("verify", backdated, "--json", status=1).out


def test_only_sentences_go_unchecked_under_another_release(folder, command, settings):
    reworded = changed(folder, ["figures", "gate", "summary"], lambda _: "It passed.")
    assert "gate/summary" in command("verify", reworded, status=1).out
    settings.VERSION = "99"
    assert "Not checked, as another version" in command("verify", reworded).out
    command("verify", changed(folder, ["figures", "gate", "summary"], lambda _: {"value": 1}), status=1)


def test_verify_names_what_is_wrong_with_a_damaged_bundle(folder, command):
    for place, value, cause in [
        (["format"], 2, "format"),
        (["evidence", "cases", 0, "verdict"], [0], "transcript 1 has answers that do not fit"),
        (["evidence", "cases", 1, "verdict", 0], 300, "transcript 2 has answers that do not fit"),
        (["evidence", "raters"], [], "not among the raters"),
        (["evidence", "rubric", "severity_item"], "gone", "no item 'gone'"),
        (["evidence", "thresholds"], {}, "thresholds"),
        (["evidence", "thresholds"], {"min_unheard_of": 1}, "only a newer version"),
    ]:
        assert cause in command("verify", changed(folder, place, lambda _, to=value: to), status=2).err
    assert "evidence: Field required" in command("verify", folder / "report.json", status=2).err
    assert "Invalid JSON" in command("verify", folder / "report.html", status=2).err
    assert "cannot be read" in command("verify", folder / "absent.json", status=2).err

    changed(folder, ["about"], lambda about: about | {"log": None}).rename(folder / "bundle.json")
    assert "about/log" in command("verify", folder, status=2).err


def test_an_out_of_date_result_can_still_be_reported_and_verified(study, folder, command):
    number = study.calibrations.get().pk
    add_ratings(study, "dr-di", dict.fromkeys(varied_answers(120), answers()))
    assert "is out of date" in command("report", "pilot", "close", "-o", folder, "--result", number).out
    assert "This result is out of date" in (folder / "report.html").read_text()
    assert command("verify", folder, "--json").json["verdict"] == "pass"
    assert (
        f"results: {number}" in command("report", "pilot", "close", "-o", folder, "--result", 0, status=2).err
    )


def test_a_study_with_no_ratings_gives_an_inconclusive_report(study, command, tmp_path):
    add_transcripts(study, 2)
    add_verdicts(study, "alone", varied_answers(2))
    assert command("report", "pilot", "alone", "-o", tmp_path, "--json").json["verdict"] == "inconclusive"
    command("verify", tmp_path)
    assert (
        "cannot be written"
        in command("report", "pilot", "alone", "-o", tmp_path / "report.html", status=2).err
    )


def test_the_report_says_when_and_how_they_rated_after_a_change_to_the_rubric(study, command, tmp_path):
    add_transcripts(study, 6)
    with time_machine.travel("2025-03-04 12:00"):
        for rater in ("dr-ada", "dr-bo"):
            add_ratings(study, rater, varied_answers(6))
    change_rubric(study, RUBRIC[: RUBRIC.index("  - {key: validates")])
    assert Rating.objects.filter(source=Rating.Source.CARRIED_OVER).exists()
    kept = {key: {c: a for c, a in own.items() if c != "validates"} for key, own in varied_answers(6).items()}
    add_verdicts(study, "close", kept)
    command("report", "pilot", "close", "-o", tmp_path)
    rating = json.loads((tmp_path / "report.json").read_text())["about"]["rating"]
    assert (rating["imported"], rating["in_browser"]) == (True, False)
    assert "2025-03-04" in str(rating["dates"]) and str(timezone.localdate()) not in str(rating["dates"])
