"""The chain from transcripts to a leaderboard, and how far a study has come."""

from collections import Counter
from dataclasses import dataclass

from analytics.calibration import PASS, current_calibration, latest_calibration
from annotate.effective_ratings import effective_ratings
from judges.verdicts import coverage_by_judge
from leaderboard.models import Snapshot
from leaderboard.snapshots import history
from runs.engine.ledger import Progress
from studies.computed.cache import computed_once
from studies.editions import has_only_inherited, of_this_edition
from studies.holdout import thresholds_of
from studies.models import Role, Split, Study
from studies.transcripts.models import Purpose


@dataclass(frozen=True)
class Step:
    title: str
    done: bool
    status: str
    action: str
    page: str
    # Another way to take the step, as an action and its page.
    alternative: tuple[str, str] | None = None


def steps_of(study: Study) -> list[Step]:
    return [
        *_before_judging(study),
        _judging({judge.name: progress for judge, progress in coverage_by_judge(study)}),
        _calibration(study),
        _publishing(study),
    ]


@computed_once
def _before_judging(study: Study) -> list[Step]:
    transcripts = 0 if has_only_inherited(study) else of_this_edition(study).benchmark().count()
    return [_transcripts(study, transcripts), _clinicians(study), _ratings(study)]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _transcripts(study: Study, count: int) -> Step:
    status = (
        f"{_count(count, 'transcript')}, from {_count(study.configurations.count(), 'named configuration')}."
    )
    if not count:
        status = "Import conversations that you already have, or have a simulated patient talk to a chatbot."
        status += " Those from the earlier edition only test the judge." * (study.edition > 1)
    return Step("Bring transcripts", count > 0, status, "Import", "data", ("Simulate", "simulation"))


def _clinicians(study: Study) -> Step:
    members = study.memberships.filter(role=Role.CLINICIAN).values_list("user", flat=True)
    # Whoever wrote the practice's reference answers has rated nothing in the study.
    raters = study.assignments.filter(transcript__purpose=Purpose.BENCHMARK).values_list("rater", flat=True)
    count = len({*members, *raters.distinct()})
    advice = "" if count >= 2 else " Agreement needs two or more. Invite them, or import their ratings."
    return Step("Add clinicians", count >= 2, f"{_count(count, 'clinician')}.{advice}", "Invite", "people")


def _ratings(study: Study) -> Step:
    raters = Counter(rating.transcript_id for rating in effective_ratings(study))
    shared = {pk for pk, count in raters.items() if count >= 2}
    holdout = study.assignments.filter(transcript__cluster__split=Split.HOLDOUT)
    in_holdout = len(shared.intersection(holdout.values_list("transcript", flat=True)))
    needed = thresholds_of(study).min_transcripts
    status = (
        f"{_count(raters.total(), 'rating')}. Two or more clinicians have rated "
        f"{_count(in_holdout, 'holdout transcript')}, and the gate needs {needed}."
    )
    # One more than are rated is enough to show that some are not.
    rateable = (
        study.transcripts.listed().filter(erased_at=None).values_list("pk", flat=True)[: len(shared) + 1]
    )
    done = in_holdout >= needed or (bool(shared) and shared.issuperset(rateable))
    return Step("Collect ratings", done, status, "See progress", "panel")


def _judging(coverage: dict[str, Progress]) -> Step:
    if not coverage:
        return Step(
            "Run a judge", False, "Define an LLM judge, or import one’s verdicts.", "Define a judge", "judges"
        )
    status = " ".join(f"{name} has judged {c.done:,} of {c.total:,}." for name, c in coverage.items())
    done = any(progress.done and not progress.pending for progress in coverage.values())
    return Step("Run a judge", done, status, "Launch a run", "judges")


@computed_once
def _decisions(study: Study) -> dict[str, str]:
    decisions = {}
    for judge in study.judges.select_related("version"):
        if current := current_calibration(study, judge):
            decisions[judge.name] = current.decision
        elif latest_calibration(judge):
            decisions[judge.name] = "out of date"
    return decisions


def _calibration(study: Study) -> Step:
    decisions = _decisions(study)
    status = " ".join(f"{name}: {decision}." for name, decision in decisions.items())
    untested = "Test on the sealed holdout whether the judge rates as well as a clinician."
    if not (done := PASS in decisions.values()) and has_validated_correction(study):
        done, status = True, f"{status} The published scores are corrected, so no judge needs to pass."
    return Step("Calibrate the judge", done, status or untested, "Calibrate", "calibration")


def has_validated_correction(study: Study) -> bool:
    latest = history(study.slug).first()
    return bool(
        latest
        and latest.status == Snapshot.Status.VALIDATED
        and not latest.is_no_longer_validated
        and hasattr(latest, "correction")
    )


def _publishing(study: Study) -> Step:
    snapshot = history(study.slug).first()
    if snapshot is None:
        done, status = False, "Nothing is public yet."
    elif snapshot.is_no_longer_validated:
        done = False
        status = f"Snapshot {snapshot.pk} is public, and no longer validated ({snapshot.standing.label})."
    else:
        done, status = True, f"Snapshot {snapshot.pk} is public, as {snapshot.status}."
    return Step("Publish the leaderboard", done, status, "Publish", "publish")
