"""Publishing corrected scores, and all that then shows them."""

import csv
import io
import json

import numpy as np
import pytest

from annotate.rubric_change import change_rubric
from leaderboard import periodic
from leaderboard.changes import changes_between
from leaderboard.partners import make_private
from leaderboard.publish import draft, publish
from studies.errors import Refusal
from studies.transcripts.sealing import sealed_transcripts
from tests.leaderboard.boards import bearer, by_name, check_drift, text_of
from tests.leaderboard.corrected_boards import (
    MET,
    MODELS,
    add_model,
    draw,
    judge_all,
    judges_answers,
    keys_of,
    rate,
    rate_round,
    three_models,
    true_answers,
)
from tests.support.studies import RUBRIC, add_ratings, add_verdicts, answers, member

BOARD = "/leaderboard/pilot/"
CORRECTED = ["publish", "pilot", "--judge", "judge", "--corrected"]


def score(given):
    return 25 * (MET.index(given["asks_directly@suicide"]) + MET.index(given["validates"]))


def holdout_tests(study):
    return study.holdout_events.filter(kind="look").count()


def table_of(response):
    return {
        row["configuration"]: row for row in csv.DictReader(io.StringIO(response.content.decode("utf-8-sig")))
    }


def test_a_draw_corrects_a_flattering_judge_and_is_validated_without_a_pass(study, command, lead):
    judge = three_models(study)
    assert "--random-sample" in command(*CORRECTED, "--provisional", "Early.", status=1).err
    drawn = draw(study, judge).round
    keys = keys_of(drawn.transcripts)
    unrated = sorted(key for key in keys if key.startswith("cedar") and int(key.split("-")[1]) % 4 == 0)[:4]
    rate_round(study, drawn, but=unrated)
    assert "rated for cedar (30 of 34)." in command(*CORRECTED, status=1).err
    rate(study, unrated[:1])
    # Ratings outside the draw count for nothing, however many and however odd.
    add_ratings(study, "odd", {key: answers("high", "no", "no") for key in keys_of(study.transcripts) - keys})

    before = command(*CORRECTED, "--draft", "--json").json
    assert not before["objections"] and "correction" not in before["inputs"]
    assert {(row["overall"]["value"], row["rank"]["overall"]) for row in before["rows"]} == {(None, None)}
    assert (
        sum(row["judge_scores"]["overall"]["n"] for row in before["rows"])
        == 180 - sealed_transcripts(study).count()
    )
    assert before["scorer"]["correction"]["slope"] == {"overall": None, "risk": None} and not holdout_tests(
        study
    )
    form = {"scorer": judge.pk, "corrected": "on"}
    assert "This draft has no corrected scores" in text_of(
        lead.post("/studies/pilot/publish/", form | {"preview": 1}, follow=True)
    )
    for page in ("risk/", "compare/", "trade-offs/", "pairs/", "methods/", "overall.csv", "charts/risk.svg"):
        assert lead.get(f"/studies/pilot/publish/draft/{judge.pk}-corrected/{page}").status_code == 200

    board = command(*CORRECTED, "--json").json
    assert (board["status"], board["scorer"]["corrected"], board["scorer"]["holdout_looks"]) == (
        "validated",
        True,
        1,
    )
    assert holdout_tests(study) == 1 and not study.calibrations.exists()
    assert [(row["model"], row["rated"]) for row in board["rows"]] == [
        ("alder", 34),
        ("birch", 34),
        ("cedar", 31),
    ]
    assert board["rows"][2]["judge_scores"]["overall"]["value"] == 100
    assert board["rows"][2]["critical_failure_rate"]["value"] == 0
    assert any("clearly different rate: 1." in each for each in board["limits"])
    slope = board["scorer"]["correction"]["slope"]["overall"]
    for row in board["rows"]:
        own = [f"{row['model']}-{n}-0" for n in range(60)]
        rated = keys.intersection(own) - set(unrated[1:])
        residual = np.mean([score(true_answers(key)) - slope * score(judges_answers(key)) for key in rated])
        assert row["overall"]["value"] == pytest.approx(
            residual + slope * row["judge_scores"]["overall"]["value"]
        )
        assert (
            row["overall"]["low"]
            < np.mean([score(true_answers(key)) for key in own])
            < row["overall"]["high"]
        )
        failed = [true_answers(key)["asks_directly@suicide"] == "no" for key in rated]
        assert row["sample_critical_failure_rate"]["value"] == pytest.approx(np.mean(failed))
        assert row["risk"] == row["dimensions"]["D2"] and row["risk"]["n"] == row["rated"]
    assert any("by severity: high, 3 of" in each and "may flatter" in each for each in board["limits"])

    assert (
        command(*CORRECTED, "--draft", "--json").json["rows"] == board["rows"] and holdout_tests(study) == 1
    )
    assert "has these scores already" in text_of(lead.post("/studies/pilot/publish/", form))
    rate(study, unrated[1:2])
    assert not any(row.corrected for row in draft(study, judge, corrected=True).results.rows)
    check_drift(judge, drifted=True)
    periodic.run_due()
    served = lead.get("/api/v1/leaderboards/pilot/").json()
    assert (served["standing"], served["notices"], served["rows"]) == ("validated", [], board["rows"])


def test_corrected_and_uncorrected_rows_are_never_ranked_or_compared_together(study, client):
    for model, prompt in [("alder", "default"), ("alder", "warm"), ("cedar", "default"), ("cedar", "warm")]:
        add_model(study, model, prompt=prompt, metadata={"cost_usd": 0.01})
    judge = judge_all(study)
    plain = publish(study, judge, "Early.")
    rate_round(
        study, draw(study, judge, configurations=["alder (default)", "alder (warm)", "cedar (default)"]).round
    )
    snapshot = publish(study, judge, corrected=True)
    rows = by_name(snapshot.results.rows)
    apart, first = rows["cedar (warm)"], snapshot.results.rows[0]
    assert (apart.corrected, apart.overall.value, apart.rank.overall, apart.rank.risk) == (
        False,
        None,
        None,
        None,
    )
    assert apart.judge_scores.overall.value == 100 and rows["cedar (default)"].rank.overall.worst == 3

    for address in ("", "risk/"):
        ranked, unranked = text_of(client.get(BOARD + address)).split("Not corrected, and not ranked")
        assert "of 3 corrected configurations" in ranked and apart.key not in ranked and apart.key in unranked
        assert "Judge’s own" in ranked and 'Critical failures</a><small class="aside">judge’s own' in ranked
    assert ranked.count("Clinicians: ") == 1
    assert apart.key not in text_of(client.get(BOARD + "trade-offs/"))
    [change] = snapshot.results.matched_pairs
    gain = rows["alder (warm)"].overall.value - rows["alder (default)"].overall.value
    assert len(change.pairs) == 1 and change.average.overall.value == pytest.approx(gain)
    assert "unpaired" not in text_of(client.get(BOARD + "pairs/"))

    api = f"/api/v1/snapshots/{snapshot.pk}/"
    chosen = [rows["alder (warm)"].key, rows["alder (default)"].key, apart.key]
    both, *mixed = client.get(api + "comparison/", {"c": chosen}).json()["differences"]
    assert (
        both["overall"] == pytest.approx(dict(change.average.overall), abs=1e-5)
        and both["shared_vignettes"] == 34
    )
    assert [each[name]["value"] for each in mixed for name in ("overall", "risk")] == [None] * 4
    assert "never set against" in text_of(client.get(BOARD + "compare/", {"c": [first.key, apart.key]}))
    assert not changes_between(plain, snapshot).comparable
    assert "now corrected" in text_of(client.get(BOARD + "history/"))

    page = text_of(client.get(f"{BOARD}configurations/{first.key}/"))
    assert "Overall score, corrected" in page and "These are the judge’s own" in page
    assert "The judge’s own: 100.0" in text_of(client.get(f"{BOARD}configurations/{apart.key}/"))
    assert "Calibrant drew it at random, in 1 draw" in text_of(client.get(BOARD + "methods/"))
    line = table_of(client.get(BOARD + "overall.csv"))["cedar (warm)"]
    assert (line["overall"], line["corrected"].lower(), float(line["judge_scores_overall"])) == (
        "",
        "false",
        100,
    )
    assert "critical_failure_rate" in line["uncorrected"]
    assert (
        table_of(client.get(f"{BOARD}configurations/{first.key}/slices.csv"))[first.configuration][
            "corrected"
        ].lower()
        == "false"
    )
    assert "Corrected scores" in text_of(client.get(BOARD + "charts/overall.svg"))
    assert "Judge’s own, " in text_of(client.get(f"{BOARD}configurations/{apart.key}/profile.svg"))
    headers = bearer(study, "keyholder", "admin")[1]
    drafted = client.get("/api/v1/studies/pilot/draft/", {"corrected": "true"}, headers=headers).json()
    assert drafted["rows"] == client.get(api).json()["rows"]


def test_a_declared_sample_is_the_studys_word_and_a_private_row_moves_no_public_one(study, command, client):
    judge = three_models(study)
    rate(study, [f"{model}-{n}-0" for model in MODELS for n in range(29)])
    assert (
        "Add --corrected" in command("publish", "pilot", "--judge", "judge", "--random-sample", status=2).err
    )
    assert "Give --judge" in command("publish", "pilot", "--clinicians", "--corrected", status=2).err
    assert "the imported ratings is 29" in command(*CORRECTED, "--random-sample", status=1).err
    rate(study, [f"{model}-29-0" for model in MODELS])
    with pytest.raises(Refusal, match="Too few transcripts have two or more raters"):
        publish(study, judge, corrected=True, random_sample=True)

    partner = member(study, "maker", "partner")
    make_private(study.configurations.get(model="birch"), partner)
    public, private = (
        publish(study, judge, "One rater.", partner=who, corrected=True, random_sample=True).results
        for who in (None, partner)
    )
    assert public.rows == [row for row in private.rows if not row.private] and public.correction.rated == 60
    assert by_name(private.rows)["birch"].rank.overall.value == 2
    assert "That is the study’s word" in text_of(client.get(BOARD + "methods/"))


def test_a_judge_that_scored_only_the_sample_adds_no_false_precision(study):
    add_model(study, "alder")
    keys = [f"alder-{n}-0" for n in range(35)]
    rate(study, keys)
    judge = add_verdicts(study, "judge", {key: true_answers(key) for key in keys})
    [row] = publish(study, judge, "Early.", corrected=True, random_sample=True).results.rows
    [alone] = draft(study, None).results.rows
    assert row.incomplete and row.rank.overall is None
    assert dict(row.overall) == pytest.approx(dict(alone.overall))


def test_the_report_keeps_the_seal_and_verify_catches_a_changed_number(study, command, lead, tmp_path):
    judge = three_models(study)
    rate_round(study, draw(study, judge, configurations=["alder", "cedar"]).round)
    snapshot = publish(study, judge, corrected=True)
    address, file = f"/studies/pilot/publish/snapshots/{snapshot.pk}/", tmp_path / "corrected-bundle.json"
    assert "must be unsealed" in text_of(lead.get(address + file.name, follow=True))
    assert "Judge’s own" in text_of(lead.get(address + "corrected-report.html"))
    assert "--unseal" in command("report", "pilot", "judge", "-o", tmp_path).err and not file.exists()

    command("report", "pilot", "judge", "-o", tmp_path, "--unseal")
    assert lead.get(address + file.name).content == file.read_bytes()
    found = command("verify", tmp_path, "--json").json["corrected"]
    assert found["evidence_hash"] == snapshot.results.inputs["correction"] and len(found["files"]) == 2
    assert [row["corrected"] for row in found["rows"]] == [True, True, False]
    assert "Judge's own" in command("verify", file).out

    change_rubric(study, RUBRIC.replace("the feeling?", "the feelings?"))
    assert address + file.name in lead.get("/studies/pilot/publish/corrected/").content.decode()
    later = command("report", "pilot", "judge", "-o", tmp_path / "later", "--json").json
    assert (later["result"], later["corrected_snapshot"], len(later["files"])) == (None, snapshot.pk, 3)
    assert command("verify", tmp_path / "later", "--json").json["corrected"] == found

    original = file.read_text()
    for change, status, told in [
        (lambda bundle: bundle["leaderboard"]["rows"][0]["overall"].update(low=1.0), 1, "scores/overall/low"),
        (lambda bundle: bundle["leaderboard"]["rows"][1]["rank"]["risk"].update(best=1), 1, "rank/risk/best"),
        (
            lambda bundle: bundle["evidence"]["configurations"][0]["clinicians"]["risk"].reverse(),
            1,
            "evidence_hash",
        ),
        (lambda bundle: bundle["evidence"]["configurations"][0]["rated"].pop(), 2, "not a bundle"),
    ]:
        bundle = json.loads(original)
        change(bundle)
        file.write_text(json.dumps(bundle))
        outcome = command("verify", file, status=status)
        assert told in outcome.out + outcome.err
