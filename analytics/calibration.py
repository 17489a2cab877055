"""Puts a judge through the gate, and says whether an earlier result is still current."""

import json

from django.conf import settings

from analytics.cautions import cautions
from analytics.covariates import covariates_of
from analytics.evidence import Evidence, TranscriptEvidence, figures_of, latest_edition
from analytics.gate_result import CalibrationInputs, GateResult
from analytics.holdout_tests import holdout_inputs, log_test
from analytics.models import Calibration, CalibrationDetail
from analytics.panels import StudyPanel, load_panel
from analytics.stats.estimate import Json
from analytics.stats.gate import check_preconditions
from analytics.stats.jackknife import number_clusters
from analytics.stats.panel import responded
from judges.models import Judge, JudgeVersion
from judges.versions import require_current_rubric
from studies.accounts.models import User
from studies.bulk import insert_rows
from studies.computed.cache import computed_once
from studies.errors import Refusal
from studies.hashing import content_hash
from studies.holdout import thresholds_of
from studies.lifecycle import locked
from studies.models import Split, Study
from studies.rubrics.rubric import Rubric

PASS = "pass"

_INPUTS = {
    "ratings": "the clinicians’ ratings",
    "verdicts": "the judge’s verdicts on rated transcripts",
    "consensus": "the adjudications or the consensus rule",
    "thresholds": "the thresholds",
}


def calibrate(study: Study, judge: Judge, actor: User | None = None, *, once: bool = False) -> Calibration:
    """With `once`, it refuses if the version's latest result rests on the very same inputs."""
    require_current_rubric(study, judge)
    study.refresh_from_db(fields=["thresholds", "median_consensus"])
    holdout = load_panel(study, Split.HOLDOUT, judge.version)
    inputs = _inputs(study, judge.version, holdout)
    # Numbered in a secret order, so that a list of the panel's names does not say who is who.
    raters = sorted(holdout.panel.raters, key=lambda name: content_hash([study.seed, name]))
    evidence = _evidence(study, judge, holdout, raters)
    figures = figures_of(evidence)
    ids = dict(User.objects.filter(username__in=raters).values_list("username", "pk"))
    tested, result = (
        holdout_inputs(study, judge, holdout, "calibrate"),
        _result(study.rubric, figures).as_json(),
    )
    detail = {
        "evidence": evidence.as_json(),
        "figures": figures,
        "rater_ids": [ids[name] for name in raters],
        "transcript_ids": holdout.transcript_ids,
    }
    encoded = [json.dumps(each) for each in detail.values()]
    # All that is done first, since on SQLite this lock keeps raters from saving.
    with locked(study):
        if once and (latest := latest_calibration(judge)) and CalibrationInputs.read(latest.inputs) == inputs:
            raise Refusal(
                f"{judge.name} has been tested already, as result {latest.pk}, and nothing behind that has changed. "
                "No further holdout test was spent."
            )
        log_test(study, judge, tested, actor, "calibrate")
        calibration = study.calibrations.create(
            judge_version=judge.version,
            inputs=inputs.as_json(),
            decision=figures["gate"]["verdict"],
            result=result,
            created_by=actor,
        )
        insert_rows(
            CalibrationDetail._meta.db_table,
            ["calibration_id", "code_version", *detail],
            [(calibration.pk, settings.VERSION, *encoded)],
        )
    return calibration


def latest_calibration(judge: Judge) -> Calibration | None:
    return judge.version.calibrations.order_by("pk").last()


def current_calibration(
    study: Study, judge: Judge, if_unlisted: frozenset[int] | None = None
) -> Calibration | None:
    """The latest result, unless something that it rests on has changed. This shows no figure, so it is not logged."""
    latest = latest_calibration(judge)
    return None if latest is None or changed_since(study, latest, if_unlisted) else latest


def changed_since(
    study: Study, calibration: Calibration, if_unlisted: frozenset[int] | None = None
) -> list[str]:
    """In words, what the result rested on that is no longer so. `if_unlisted` is as for `load_panel`."""
    then = CalibrationInputs.read(calibration.inputs)
    if then.rubric != study.rubric_version.hash:
        return ["the rubric"]
    now = _inputs_now(study, calibration.judge_version_id, if_unlisted)
    changed = [name for name in _INPUTS if getattr(now, name) != getattr(then, name)]
    if "ratings" in changed:
        # One more rated transcript moves these hashes too, without anyone having touched them.
        changed = [name for name in changed if name not in ("verdicts", "consensus")]
    return [_INPUTS[name] for name in changed]


@computed_once
def holdout_preconditions(study: Study) -> list[Json]:
    return check_preconditions(load_panel(study, Split.HOLDOUT).panel, thresholds_of(study))


def pseudonym(position: int) -> str:
    return f"Rater {position + 1}"


def _result(rubric: Rubric, figures: Json) -> GateResult:
    return GateResult(
        **figures["gate"],
        cautions=cautions(rubric, figures),
        thresholds=figures["thresholds"],
        agreement=figures["agreement"],
        failures=figures["breakdown"]["overall"]["failures"],
        offset=figures["offset"],
        evidence_hash=figures["hashes"]["evidence"],
    )


def _evidence(study: Study, judge: Judge, holdout: StudyPanel, raters: list[str]) -> Evidence:
    panel, ids = holdout.panel, holdout.transcript_ids
    assert panel.adjudicated is not None
    columns = {pseudonym(position): panel.raters.index(name) for position, name in enumerate(raters)}
    hashes = dict(
        study.transcripts.filter(pk__in=study.assignments.values("transcript")).values_list("pk", "hash")
    )
    clusters, rated = number_clusters(panel.clusters)[0].tolist(), panel.rated
    width = {rating.transcript_id: len(rating.packed) for rating in holdout.ratings}
    transcripts = [
        TranscriptEvidence(
            transcript_hash=hashes[pk],
            cluster=clusters[row],
            ratings={
                name: panel.clinicians[row, at, : width[pk]].tolist()
                for name, at in columns.items()
                if rated[row, at]
            },
            adjudication=panel.adjudicated[row, : width[pk]].tolist()
            if responded(panel.adjudicated[row]).any()
            else None,
            verdict=panel.verdicts[row, : width[pk]].tolist(),
            reply_length=covariates.reply_length,
            groups=covariates.groups,
        )
        for row, (pk, covariates) in enumerate(
            zip(ids, covariates_of(judge.version, judge.name, ids), strict=True)
        )
    ]
    return Evidence(
        rubric=study.rubric.as_json(),
        judge_hash=judge.version.hash,
        thresholds=thresholds_of(study).as_json(),
        median_consensus=panel.median_consensus,
        raters=list(columns),
        cases=transcripts,
        edition=latest_edition(),
        pools_unscored=not study.rubric.is_scored,
    )


@computed_once
def _inputs_now(study: Study, version_id: int, if_unlisted: frozenset[int] | None) -> CalibrationInputs:
    version = JudgeVersion.objects.get(pk=version_id)
    return _inputs(study, version, load_panel(study, Split.HOLDOUT, version, if_unlisted=if_unlisted))


def _inputs(study: Study, version: JudgeVersion, holdout: StudyPanel) -> CalibrationInputs:
    panel = holdout.panel
    assert panel.adjudicated is not None
    # An earlier result on a rubric with no scored item pooled nothing, so it is out of date.
    pooling = [] if study.rubric.is_scored else ["pools unscored items"]
    return CalibrationInputs(
        judge=version.hash,
        rubric=study.rubric_version.hash,
        ratings=content_hash([(rating.id, rating.packed) for rating in holdout.ratings]),
        verdicts=content_hash(panel.verdicts.tobytes().hex()),
        consensus=content_hash([panel.adjudicated.tobytes().hex(), panel.median_consensus, *pooling]),
        thresholds=content_hash(thresholds_of(study).as_json()),
    )
