"""Per-turn answers, from a file to the gate, the leaderboard and a file again."""

import io

import numpy as np
import pytest

from analytics.agreement import study_agreement
from analytics.calibration import calibrate, current_calibration
from analytics.evidence import Evidence, figures_of
from analytics.explorer.findings import cell_findings
from analytics.report.bundle import compare_figures
from analytics.scoring.rankings import score_study
from annotate.adjudication import decide, disputes_for
from annotate.effective_ratings import effective_adjudications, effective_ratings
from annotate.exporting import adjudication_rows, rating_columns, rating_rows
from annotate.rubric_change import change_rubric
from calibrant.privacy.erasure import erase_transcripts
from calibrant.uploads.importing import ImportOptions, run_import
from studies.errors import InputError
from studies.files.sources import Source
from studies.files.writers import write_table
from studies.lifecycle import create_study
from studies.rubrics.codes import unpack
from studies.rubrics.parsing import parse_rubric
from studies.transcripts.answer_files import answers_of
from tests.shared_data import DATA, needs_shared
from tests.support.studies import jsonl, member
from tests.support.turns import RUBRIC, add_conversations, answer_rows

LENGTHS = {"short": 2, "long": 7}


@pytest.fixture
def study(db):
    study = create_study("turns", RUBRIC, seed=1, holdout=0)
    add_conversations(study, LENGTHS)
    return study


def rate(study, rater, rows, **options):
    return run_import(study, [jsonl(rows)], ImportOptions("ratings", rater=rater, **options))


def stored(study):
    return [answers_of(study.rubric, unpack(rating.packed)) for rating in effective_ratings(study)]


@needs_shared
def test_annomi_imports_as_it_lies_and_gives_the_published_kappas(db):
    study = create_study("annomi", (DATA / "annomi/rubric.yaml").read_text())
    file = [Source.from_path(DATA / "annomi/annomi-four.csv")]
    spoken = {"utterance_id": "turn", "interlocutor": "role", "utterance_text": "content"}
    assert run_import(study, file, ImportOptions("transcripts", columns=spoken)).added == 4
    coded = {"utterance_id": "turn", "annotator_id": "rater"}
    assert run_import(study, file, ImportOptions("ratings", columns=coded)).added == 40
    report = study_agreement(study)
    kappas = [item["fleiss_kappa"] for item in report["items"].values()]
    assert [(round(kappa["value"], 6), kappa["n"]) for kappa in kappas] == [(0.741031, 166), (0.401362, 163)]
    assert report["flow"]["cells"] == report["clinicians"]["kappa"]["n"] == 329


def test_an_export_gives_the_same_rows_in_another_study(study):
    rate(study, "ann", answer_rows("short", 2) + answer_rows("long", 7, unsafe=[4]))
    assert stored(study)[0] == {
        "warm": "yes",
        "cue@1": "yes",
        "safe@2": "yes",
        "skills@reflects@2": "yes",
        "skills@affirms@2": "no",
    }
    rows = list(rating_rows(study))
    assert [row["turn"] for row in rows if row["item"] == "safe"] == [2, 2, 4, 6]
    write_table(rating_columns(study), rows, "csv", file := io.BytesIO())
    other = create_study("other", RUBRIC)
    add_conversations(other, LENGTHS)
    run_import(other, [Source.from_bytes("ratings.csv", file.getvalue())], ImportOptions("ratings"))
    assert [each.packed for each in effective_ratings(other)] == [
        each.packed for each in effective_ratings(study)
    ]


@pytest.mark.parametrize(
    ("ticked", "expected"),
    [("Affirms; reflects", ("yes", "yes")), (["affirms"], ("no", "yes")), ("none", ("no", "no"))],
)
def test_ticked_options_are_read_from_a_list(study, ticked, expected):
    rate(study, "ann", [{"transcript": "short", "turn": 2, "safe": "yes", "skills": ticked}])
    assert (stored(study)[0]["skills@reflects@2"], stored(study)[0]["skills@affirms@2"]) == expected


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"turn": 1, "safe": "yes"}, "turn 1 is not theirs"),
        ({"turn": 4, "safe": "yes"}, "no turn 4, as it has 2"),
        ({"safe": "yes"}, "needs the turn's number"),
        ({"turn": 2, "safe": "N/A"}, "N/A is not allowed"),
        ({"turn": 2, "skills": "reflects; lectures"}, "'lectures' is not an answer"),
        ({"turn": 2, "item": "warm", "answer": "yes"}, "takes no turn"),
    ],
)
def test_an_answer_that_fits_no_turn_is_refused(study, row, cause):
    with pytest.raises(InputError, match=cause):
        rate(study, "ann", [{"transcript": "short"} | row])
    assert stored(study) == []


def test_transcripts_of_different_lengths_are_scored_and_counted_on_their_own_turns(study):
    add_conversations(study, {"unrated": 4})
    rows = answer_rows("short", 2) + answer_rows("long", 7, unsafe=[6])
    rate(study, "ann", rows)
    rate(study, "bo", answer_rows("short", 2, unsafe=[2]))
    run_import(study, [jsonl(rows)], ImportOptions("verdicts", judge="j"))
    judge = study.judges.get()
    for version, expected in ((None, [50, 0]), (judge.version, [100, 0])):
        rankings = score_study(study, version)
        assert rankings.scored.scores["risk"][:2].tolist() == expected
        assert (rankings.rows[0].scored, rankings.partly_answered) == (2, 0)
    flow = study_agreement(study, judge)["flow"]
    assert flow == {"cells": 6, "too_few_raters": 4, "not_applicable": 0, "ties": 1, "eligible": 1}


@pytest.mark.parametrize(("aggregate", "failed"), [("worst", ["safe@4"]), ("best", [])])
def test_a_turn_is_shown_as_failed_unless_once_is_enough(aggregate, failed):
    rubric = parse_rubric(RUBRIC.replace("worst", aggregate)).for_turns(["user", "assistant"] * 2)
    codes = np.array([[rubric.encode({"safe@2": "yes", "safe@4": "no"})]], dtype=np.int8)
    found = cell_findings(rubric, codes, 1)[1][0]
    assert [cell.key for cell in rubric.cells if found[cell.index]] == failed


def test_answers_and_rulings_outlast_erasure_and_a_change_of_rubric(study):
    rate(study, "ann", answer_rows("long", 7))
    rate(study, "bo", answer_rows("long", 7, unsafe=[4]))
    admin = member(study, "lead", "admin")
    (dispute,) = disputes_for(study, admin).values()
    assert [cell.key for cell in dispute.ties] == ["safe@4"]
    decide(
        study, admin, dispute.transcript_id, dispute.rating_ids, {"safe@4": "no"}, "It agrees with a plan."
    )
    before = stored(study)
    erase_transcripts(study, ["long"])
    added = "items:\n  - {key: new, scale: met, per_turn: user, text: New}\n"
    change_rubric(study, RUBRIC.replace("Is there a cue?", "Any cue?").replace("items:\n", added))
    assert stored(study) == [{k: v for k, v in each.items() if "cue" not in k} for each in before]
    assert len(effective_adjudications(study)) == 1
    assert [(row["item"], row["turn"]) for row in adjudication_rows(study) if row["answer"]] == [("safe", 4)]


def test_unscored_codes_are_gated_and_their_evidence_gives_the_same_figures(db):
    source = RUBRIC.replace("dimension: safety, ", "").replace("dimension: manner, ", "")
    study = create_study("codes", source.replace(", risk: true", ""), holdout=1)
    lengths = {f"t{n}": 2 + n % 5 for n in range(50)}
    add_conversations(study, lengths)
    rows = [row for key, turns in lengths.items() for row in answer_rows(key, turns, unsafe=[4])]
    for rater in ("ann", "bo"):
        rate(study, rater, rows)
    run_import(study, [jsonl(rows)], ImportOptions("verdicts", judge="j"))
    result = calibrate(study, judge := study.judges.get())
    assert result.decision == "pass"
    evidence = Evidence.model_validate(result.detail.evidence)
    assert compare_figures(result.detail.figures, figures_of(evidence), set())[1] == []
    assert result.detail.figures["agreement"]["flow"] == study_agreement(study)["flow"]
    # A bundle from before such rubrics were pooled must verify as it was.
    earlier = Evidence.model_validate(result.detail.evidence | {"pools_unscored": False})
    assert figures_of(earlier)["gate"]["verdict"] == "inconclusive"
    rate(study, "bo", [{"transcript": "t4", "turn": 6, "safe": "no"}], revise=True)
    assert current_calibration(study, judge) is None
