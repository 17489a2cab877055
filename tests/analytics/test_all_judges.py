import json

import pytest
from django.db.models import Sum

from analytics.all_judges import all_judges
from analytics.calibration import calibrate
from analytics.holdout_tests import public_log
from analytics.juries.making import make_jury
from analytics.scoring import score_study
from analytics.severities import failures_by_severity
from analytics.tuning import add_worked_example
from judges.costs import cost_of_a_verdict
from judges.launch import launch
from judges.versions import define_judge
from runs.endpoints import define_endpoint
from runs.models import Call
from studies.lifecycle import find_study
from studies.transcripts.importing import store_transcripts
from tests.analytics.conftest import noisy_answers
from tests.analytics.juries.test_running import picks, run  # noqa: F401
from tests.analytics.test_pages import text_of, url
from tests.leaderboard.boards import provisional
from tests.shared_data import DATA, needs_shared
from tests.support.endpoint import schema_filler
from tests.support.studies import add_ratings, add_transcripts, add_verdicts, answers, record, varied_answers


@pytest.fixture
def singly_rated(study):
    """One rating each, of three configurations on 40 vignettes, with a good judge and a poor one."""
    store_transcripts(study, [record(f"t{n}", model=f"m{n % 3}", vignette=f"v{n // 3}") for n in range(120)])
    add_ratings(study, "dr-ada", varied_answers(120))
    add_verdicts(study, "poor", noisy_answers(1, 0.9))
    return add_verdicts(study, "good", noisy_answers(2, 0.1))


def test_single_ratings_give_figures_on_every_page_and_spend_no_test(study, singly_rated, lead):
    for name, said in [
        ("all-judges", "Reply length alone"),
        ("judge-scores", "Of the pairs of configurations that the clinicians clearly tell apart"),
        ("tuning", "Kappa with every rating"),
        ("tuning-cases", "Read the conversation"),
        ("compare-judges", "each judge is held against every rating"),
        ("agreement", "Answers given"),
        ("agreement-figures", "Answers given"),
    ]:
        text = text_of(lead.get(url(name)))
        assert (
            said in text and "– No question was answered by two" not in text and "– The judge" not in text
        ), name
    assert "Absolute error" in text_of(lead.get(url("judge-scores"), {"by": "items", "key": "severity"}))
    assert "nothing named 'x'" in text_of(lead.get(url("judge-scores"), {"by": "items", "key": "x"}), 400)
    assert "not 'x'" in text_of(lead.get(url("all-judges"), {"measure": "x"}), 400)
    assert public_log(study) == []

    result = calibrate(study, singly_rated)
    assert result.decision == "inconclusive"
    assert all("second clinician" in check["advice"] for check in result.result["preconditions"])
    for page in (url("calibration-result", result.pk), url("calibration-file", result.pk, "report.html")):
        text = text_of(lead.get(page))
        assert "Kappa with every rating" in text and "– The judge answered no question that two" not in text
    provisional(study, singly_rated)
    kappa = result.result["agreement"]["judge"]["kappa_all_rated"]["value"]
    assert f"Judge’s kappa {kappa:.3f}" in text_of(lead.get("/leaderboard/pilot/methods/"))


def test_the_table_orders_judges_and_reads_nothing_of_the_holdout(study, singly_rated, command):
    holdout = study.transcripts.filter(cluster__split="holdout").values_list("key", flat=True)
    add_verdicts(study, "sealed", dict.fromkeys(holdout, answers()))
    found = command("compare", "pilot", "--json").json
    assert [each["judge"] for each in found["judges"] + found["left_out"]] == ["good", "poor", "sealed"]
    assert found["baselines"]["constant"]["overall"]["kappa"]["value"] == 0
    assert found["baselines"]["constant"]["overall"]["by_configuration"]["kendall"]["value"] is None

    add_ratings(study, "dr-ada", dict.fromkeys(holdout, answers(asks="no")), revise=True)
    assert all_judges(study) == found
    add_verdicts(study, "partial", varied_answers(60))
    assert (found["same_transcripts"], all_judges(study)["same_transcripts"]) == (True, False)
    assert "sealed is left out" in command("compare", "pilot", "--measure", "bias").out
    assert "Name two judges" in command("compare", "pilot", "good", status=2).err
    said = command("agreement", "pilot", "--judge", "good", "--item", "validates").out
    assert "Configuration, on validates" in said and public_log(study) == []


def test_reloading_the_same_holdout_figures_is_one_test(study, singly_rated, lead):
    def tests_after(judge, split):
        assert lead.get(url("agreement-json"), {"judge": judge, "split": split}).json()["all_rated"]
        return sum(entry["kind"] == "look" for entry in public_log(study))

    asked = [
        ("good", "holdout"),
        ("good", "holdout"),
        ("good", "all"),
        ("poor", "holdout"),
        ("good", "holdout"),
    ]
    assert [tests_after(*each) for each in asked] == [1, 1, 2, 3, 3]
    key = study.transcripts.filter(cluster__split="holdout").earliest("pk").key
    add_ratings(study, "dr-bo", {key: answers()})
    assert tests_after("good", "holdout") == 4


def test_a_judge_has_a_cost_and_is_offered_for_comparison_once_it_has_run(
    study, endpoint, work_through, lead
):
    add_transcripts(study, 6)
    add_ratings(study, "dr-ada", varied_answers(6))
    add_verdicts(study, "elsewhere", varied_answers(6))
    endpoint.respond = schema_filler
    judge = define_judge(study, "live", define_endpoint(endpoint.url, None), "m")
    page = lead.get(url("compare-judges"))
    assert page.context["against"] is None and "live, version 1 has not been run" in text_of(page)

    work_through(launch(study, judge))
    work_through(launch(study, judge, repeat=True))
    assert cost_of_a_verdict(judge.version).reason == "Its model had no price."
    Call.objects.update(cost=0.03)
    paid = 0.03 * Call.objects.filter(item__run__judging__repeat=False).count() / 6
    Call.objects.create(item=Call.objects.earliest("pk").item, outcome="lost", cost=5, seconds=1)
    assert f"${paid:.4f}" in text_of(lead.get(url("all-judges")))

    example = study.transcripts.filter(cluster__split="tuning").earliest("pk")
    add_worked_example(study, judge, example.pk, "validates", "A lone rating can be taught.")
    offered = lead.get(url("compare-judges")).context["offered"]
    assert [each.label for each in offered] == ["elsewhere, version 1", "live, version 1"]


def test_a_jury_costs_its_members_sum_and_its_runs_failures_are_counted(study, picks, run):  # noqa: F811
    add_transcripts(study, 2, risks={"suicide": "high"})
    make_jury(study, "panel", ["a", "b"], "vote")
    run("panel")
    costs = {judge.name: cost_of_a_verdict(judge.version).value for judge in study.judges.all()}
    assert costs["panel"] == costs["a"] + costs["b"] == Call.objects.aggregate(paid=Sum("cost"))["paid"] / 2

    add_transcripts(study, 1, prefix="u", risks={"suicide": "imminent"})
    picks["b"] = None
    failing = run("panel")[0]
    (counted,) = failures_by_severity(failing.judging.version, failing)
    assert (counted.severity, counted.missing, counted.of) == ("imminent", 1, 1)


@needs_shared
@pytest.mark.on_one_database
def test_mentalalign_gives_every_expected_figure(command):
    folder = DATA / "mentalalign"
    expected = json.loads((folder / "expected.json").read_text())
    command("study", "create", "ma", "--rubric", folder / "rubric.yaml")
    command("import", "transcripts", "ma", folder / "transcripts.jsonl")
    command("import", "ratings", "ma", folder / "ratings.csv")
    study = find_study("ma")

    def scores(version):
        return {row.model: row.overall.value for row in score_study(study, version).rows}

    assert scores(None) == pytest.approx(expected["overall"]["experts"], abs=1e-6)
    for judge, kappa in expected["kappa_all_rated"].items():
        command("import", "verdicts", "ma", folder / f"verdicts-{judge}.csv", "--judge", judge)
        report = command("agreement", "ma", "--judge", judge, "--split", "all", "--json").json
        assert report["judge"]["kappa_all_rated"]["value"] == pytest.approx(kappa, abs=1e-6)
        assert scores(study.judges.get(name=judge).version) == pytest.approx(
            expected["overall"][judge], abs=1e-6
        )
        # These leave out the few transcripts that only one side scored.
        rows = report["configurations"]["rows"]
        for side, name in (("clinicians", "experts"), ("judge", judge)):
            paired = {row["model"]: row[side]["value"] for row in rows}
            assert paired == pytest.approx(expected["overall"][name], abs=0.3)
    assert len(public_log(study)) == 4
