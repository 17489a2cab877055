"""A calibration's report as one JSON document: what was studied (`about`), and what was found (`figures`)."""

from datetime import date
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import Exists, Max, Min, OuterRef
from django.utils import timezone

from analytics.calibration import changed_since, pseudonym
from analytics.drift import drifted_at
from analytics.holdout_tests import public_log
from analytics.models import Calibration, CalibrationDetail, DriftCheck
from analytics.repeats import repeatability_of
from analytics.stats.estimate import Json
from annotate.effective_ratings import reviewed_first, submitted_ratings
from annotate.models import Rating
from annotate.panel_summary import describe_panel
from judges.juries.describing import describe_jury
from judges.models import JudgeVersion
from judges.verdicts import calls_of, mixed_verdicts_warning
from studies.computed.cache import computed_once
from studies.holdout import SHOWS_THE_HOLDOUT
from studies.models import Study

FORMAT = 1


def report_of(calibration: Calibration) -> Json:
    """The figures are those stored at the holdout test, so making a report shows nothing new of the holdout."""
    return report_with(about_of(calibration), calibration.detail)


def report_with(about: Json, detail: CalibrationDetail) -> Json:
    return {"format": FORMAT, "about": about, "figures": detail.figures}


def about_of(calibration: Calibration) -> Json:
    return _about(calibration.study, calibration.pk, timezone.now().date())


@computed_once
def _about(study: Study, calibration_id: int, today: date) -> Json:
    stored = study.calibrations.select_related("detail").defer("detail__evidence", "detail__figures")
    calibration = stored.get(pk=calibration_id)
    detail = calibration.detail
    return {
        "study": study.slug,
        "title": study.title,
        "synthetic": study.synthetic,
        "calibration": calibration.pk,
        "calibrated_on": calibration.created_at.date().isoformat(),
        "reported_on": today.isoformat(),
        "code_version": detail.code_version,
        "reported_with": settings.VERSION,
        "lapsed_because_of": changed_since(study, calibration),
        "inputs": calibration.inputs,
        "judge": _judge(calibration),
        "sampling": _sampling(study, detail.transcript_ids),
        "panel": describe_panel(study),
        "rating": _rating(study, detail.transcript_ids),
        "raters": _raters(study, detail.rater_ids),
        "exclusions": _exclusions(study),
        "log": public_log(study),
    }


def _judge(calibration: Calibration) -> Json:
    version, tested = calibration.judge_version, calibration.detail.transcript_ids
    repeats, drifted = repeatability_of(version), drifted_at(version)
    described_jury = describe_jury(version)
    if jury := described_jury and described_jury.model_dump():
        for described, member in zip(jury["members"], version.members, strict=True):
            described |= _model(member, tested)
    return {
        "names": list(version.judges.values_list("name", flat=True)),
        **_model(version, tested),
        "jury": jury,
        "mixed_verdicts": mixed_verdicts_warning(version),
        "versions_tested": calibration.study.calibrations.values("judge_version").distinct().count(),
        "repeatability": repeats and {name: figure for name, figure in repeats.items() if name != "items"},
        "drift_checks": DriftCheck.objects.filter(anchor_set__version=version, drifted__isnull=False).count(),
        "drifted_on": drifted.date().isoformat() if drifted else None,
    }


def _model(version: JudgeVersion, transcript_ids: list[int]) -> Json:
    verdicts = version.verdicts.filter(counts=True, transcript__in=transcript_ids)
    calls = calls_of(version).filter(
        Exists(verdicts.filter(run=OuterRef("item__run"), transcript=OuterRef("item__subject_id"))),
        accepted=True,
    )
    return {
        "run_elsewhere": version.run_elsewhere,
        "model": version.model or None,
        "host": urlsplit(version.spec.get("base_url", "")).hostname,
        "sampling": version.spec.get("sampling", {}),
        "examples": len(version.example_transcript_ids),
        "frozen_on": version.created_at.date().isoformat(),
        "answered_as": sorted(set(calls.exclude(model="").values_list("model", flat=True))),
        "fingerprints": sorted(set(calls.exclude(fingerprint="").values_list("fingerprint", flat=True))),
        "dates": _days(calls.aggregate(first=Min("at"), last=Max("at"))),
    }


def _sampling(study: Study, transcript_ids: list[int]) -> Json:
    tested = study.transcripts.filter(pk__in=transcript_ids)
    drawn = tested.filter(rounds__seed__isnull=False, rounds__pilot=False)
    return {
        "transcripts": study.transcripts.listed().count(),
        "holdout_share": study.holdout_share,
        "drawn": drawn.distinct().count(),
        "configurations": tested.exclude(configuration=None).values("configuration").distinct().count(),
        "from_vignettes": tested.exclude(vignette=None).count(),
    }


def _rating(study: Study, transcript_ids: list[int]) -> Json:
    current = submitted_ratings(study).filter(assignment__transcript__in=transcript_ids)
    current = current.exclude(assignment__round__is_review=True)
    # A copy that a rubric change made says neither when nor how the clinician rated. Its originals do.
    ratings = Rating.objects.filter(assignment__in=current.values("assignment"), revision__isnull=False)
    ratings = ratings.exclude(source=Rating.Source.CARRIED_OVER)
    return {
        "in_browser": ratings.filter(source=Rating.Source.BROWSER).exists(),
        "imported": ratings.filter(source=Rating.Source.FILE).exists(),
        "reviewed_first": len(reviewed_first(study).intersection(transcript_ids)),
        "dates": _days(ratings.aggregate(first=Min("submitted_at"), last=Max("submitted_at"))),
    }


def _raters(study: Study, user_ids: list[int]) -> list[Json]:
    records = {record.user_id: record for record in study.raters.all()}
    return [
        {
            "rater": pseudonym(position),
            "qualifications": getattr(records.get(pk), "qualifications", ""),
            "training": getattr(records.get(pk), "training", ""),
        }
        for position, pk in enumerate(user_ids)
    ]


def _exclusions(study: Study) -> list[Json]:
    """Dropping a rater once the holdout has been seen can buy a pass, so the report says when it was done."""
    first_seen = study.holdout_events.filter(kind__in=SHOWS_THE_HOLDOUT).aggregate(at=Min("at"))["at"]
    return [
        {
            "reason": rater.exclusion_reason,
            "qualifications": rater.qualifications,
            "on": rater.excluded_at.date().isoformat() if rater.excluded_at else None,
            "after_first_look": bool(first_seen and rater.excluded_at and rater.excluded_at > first_seen),
        }
        for rater in study.raters.exclude(exclusion_reason="").order_by("excluded_at")
    ]


def _days(span: Json) -> Json | None:
    return {end: at.date().isoformat() for end, at in span.items()} if span["first"] else None
