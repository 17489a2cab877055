"""What goes into a snapshot through its types, and what comes out."""

import copy
import json

import pytest

from analytics.calibration import calibrate
from analytics.holdout_tests import open_holdout, public_log
from analytics.thresholds import change_settings
from annotate.panel_summary import describe_panel
from judges.models import Verdict
from leaderboard.breakdowns import slices_of
from leaderboard.models import Snapshot
from leaderboard.partners import make_private
from leaderboard.publish import draft, publish
from leaderboard.validation import judge_validation
from studies.errors import InputError
from studies.lifecycle import create_study
from tests.leaderboard.boards import enter, graded, judged, passing_judge, provisional, text_of
from tests.support.studies import RUBRIC, member


def as_text(value):
    """In which 1 and 1.0 differ."""
    return json.dumps(value, sort_keys=True)


def test_the_types_change_no_value_and_invent_no_key(rated_study):
    judge = passing_judge(rated_study)
    publish(rated_study, judge)
    change_settings(rated_study, {"min_transcripts": 40, "min_kappa_gap": -0.2}, "To see.", None)
    open_holdout(rated_study, None)
    snapshot = Snapshot.objects.get(pk=provisional(rated_study, judge).pk)
    scorer = snapshot.content["scorer"]
    assert {entry["kind"] for entry in scorer["holdout_log"]} == {"look", "thresholds", "unseal"}
    assert as_text(scorer["holdout_log"]) == as_text(public_log(rated_study))
    assert as_text(scorer["calibration"]) == as_text(snapshot.calibration.result)
    assert as_text(snapshot.content["panel"]) == as_text(describe_panel(rated_study))
    assert as_text(snapshot.results.as_json()) == as_text(snapshot.content)
    assert as_text(snapshot.result_details.as_json()) == as_text(snapshot.details)


def test_only_the_listed_parts_of_a_calibration_are_published(rated_study):
    """A field added to `GateResult` is public. Add it here once that is meant."""
    judge = passing_judge(rated_study)
    calibration = calibrate(rated_study, judge)
    calibration.result["raters"] = calibration.result["agreement"]["raters"] = ["rater-a"]
    published = judge_validation(rated_study, judge, calibration).scorer.model_dump()["calibration"]
    assert "rater-a" not in as_text(published)
    assert " ".join(sorted(published)) == (
        "agreement cautions evidence_hash failures format offset preconditions rules skipped summary "
        "thresholds verdict"
    )


def test_cautions_that_were_never_recorded_are_null(rated_study, client):
    judge = passing_judge(rated_study)
    calibrate(rated_study, judge)
    earlier = draft(rated_study, judge)
    del earlier.content["scorer"]["calibration"]["cautions"]
    earlier.status = "validated"
    earlier.save()
    assert client.get("/api/v1/leaderboards/pilot/").json()["scorer"]["calibration"]["cautions"] is None
    for page in ("", "methods/"):
        text = text_of(client.get(f"/leaderboard/pilot/{page}"))
        assert "The judge passed" in text and "None" not in text


def test_a_snapshot_in_a_later_format_is_not_misread(snapshot):
    assert snapshot.content["format"] == snapshot.details["format"] == 1
    later = Snapshot(content=snapshot.content | {"format": 2}, details=snapshot.details | {"format": 2})
    for part in ("results", "result_details"):
        with pytest.raises(InputError, match="newer version"):
            getattr(later, part)


def test_verdicts_of_mixed_parsers_are_a_limitation(study, judge, client):
    assert draft(study, judge).results.limits[-1].startswith("The scores rest on few vignettes")
    Verdict.objects.bulk_create(
        Verdict(
            version=judge.version,
            transcript=study.transcripts.get(key=key),
            packed=judge.version.verdicts.first().packed,
            counts=True,
            parser_version=parser,
            blinding_version=1,
        )
        for parser, key in enumerate(enter(study, "cedar", graded(1, 2)), start=2)
    )
    assert "not all made alike" in provisional(study, judge).results.limits[-1]
    assert "1 with version 3 of the reply parser" in text_of(client.get("/leaderboard/pilot/"))
    partner = member(study, "partner", "partner")
    make_private(study.configurations.get(model="cedar"), partner)
    assert "not all made alike" not in draft(study, judge).results.limits[-1]
    assert "not all made alike" in draft(study, judge, partner).results.limits[-1]


def test_the_public_sees_wording_where_a_snapshot_holds_it(db, client):
    rubric = RUBRIC.replace("{key: high}", "{key: high, label: Needs care this week}")
    study = create_study("pilot", rubric, seed=1)
    known = {"risks": {"suicide": "high"}, "metadata": {"disclosure": "only_if_asked"}}
    snapshot = provisional(study, judged(study, enter(study, "a", graded(0.5), **known)))
    (row,) = snapshot.results.rows
    for page in ("", "profile.svg"):
        text = text_of(client.get(f"/leaderboard/pilot/configurations/{row.key}/{page}"))
        assert "Needs care this week" in text and "Only if asked" in text and "only_if_asked" not in text

    earlier = Snapshot(content=snapshot.content, details=copy.deepcopy(snapshot.details))
    for group in earlier.details["slices"]["groups"]:
        del group["wording"]
    assert ("high", "High") in [(each.label, each.wording) for each in slices_of(earlier, row)]
