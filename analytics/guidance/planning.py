"""What tuning a judge would use and cost, worked out without a call."""

from dataclasses import dataclass, replace
from datetime import datetime
from statistics import fmean

from analytics.correction.set_aside import warning_before
from analytics.guidance import reading
from analytics.guidance.checks import MOST_CHARACTERS
from analytics.guidance.judging import same_as_now, without_fresh_verdict
from analytics.guidance.models import Proposal
from analytics.guidance.parts import SHARES, choose_transcripts, divide_clusters
from analytics.guidance.prompt import TASK
from analytics.guidance.stored import Parts
from analytics.guidance.trial import FEWEST_CLUSTERS
from analytics.panels import load_panel
from judges.estimates import SAMPLE, plan_judging
from judges.examples import turns_for
from judges.jobs import endpoint_of
from judges.models import Judge, JudgeVersion
from judges.prompt import question_message
from judges.versions import MOST_GUIDANCE, require_current_rubric
from runs.estimates import CostEstimate, PlannedCalls, estimate, tokens_in
from runs.models import Endpoint
from studies.advice import Advice
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.models import Split, Study
from studies.transcripts.models import Transcript

# Guesses, for the estimate: a candidate's length, and what goes with each transcript that is read.
GUIDANCE_CHARACTERS = 1200
REMARKS_CHARACTERS = 1000


@dataclass(frozen=True)
class TuningPlan:
    clusters: Parts
    transcripts: Parts
    # Clinicians' notes and adjudicators' reasons that the proposer could be sent.
    notes: int
    estimate: CostEstimate
    # What the tuned version would lose of a sample for corrected scores.
    sample_warning: str = ""


def plan_tuning(judge: Judge, endpoint: Endpoint | None = None, model: str = "") -> TuningPlan:
    """The proposer is the judge's own model by default. Raises InputError if the judge cannot be tuned here."""
    require_tunable(judge)
    return _plan(judge.study, judge.version, endpoint, model, same_as_now(judge.study))


@computed_once
def _plan(
    study: Study, version: JudgeVersion, endpoint: Endpoint | None, model: str, at: datetime
) -> TuningPlan:
    loaded = load_panel(study, Split.TUNING)
    clusters, parts = _parts(study, version, set(loaded.transcript_ids))
    on_read = replace(
        loaded, ratings=[each for each in loaded.ratings if each.transcript_id in parts.reading]
    )
    notes = reading.ratings_with_notes(on_read), reading.adjudications_with_reasons(study, parts.reading)
    calls = _calls(version, parts, endpoint or endpoint_of(version), model or version.model, at)
    training = version.training_transcript_ids.union(parts.reading, parts.screening, parts.trial)
    warning = warning_before(study, training, "The tuned version")
    return TuningPlan(clusters, parts, len(notes[0]) + len(notes[1]), estimate(calls), warning)


def estimate_trying(proposal: Proposal) -> CostEstimate:
    """Its waiting candidates, or else one edit."""
    version, parts = proposal.version, proposal.parts
    length = _mean_length(version, parts.trial)
    unjudged = without_fresh_verdict(version, parts.trial, proposal.created_at).count()
    return estimate(
        [plan_judging(version, unjudged, length), _trying(version, parts, len(proposal.waiting), length)]
    )


def require_tunable(judge: Judge) -> None:
    version = judge.version
    if version.is_jury:
        raise InputError(
            f"{judge.name} is a jury, which has no guidance of its own. Tune one of its members, and make the "
            "jury again with the tuned version."
        )
    if version.run_elsewhere:
        raise InputError(
            Advice(
                f"{judge.name} was run elsewhere, so Calibrant cannot try other guidance on it.",
                "Define a judge on the same model under Judges and tune that, or fit a jury to this one.",
                command="Define one on the same model with `calibrant judge create` and tune that, or fit "
                "this one with `calibrant judge jury`.",
            )
        )
    require_current_rubric(judge.study, judge)
    endpoint_of(version)
    if len(version.spec.get("guidance", "")) + MOST_CHARACTERS >= MOST_GUIDANCE:
        raise InputError(f"The guidance of {judge.name} leaves no room for more. Shorten it, and tune that.")


def _parts(study: Study, version: JudgeVersion, rated: set[int]) -> tuple[Parts, Parts]:
    usable = study.transcripts.filter(cluster__split=Split.TUNING, erased_at=None).exclude(
        # A judge has been shown the answers to a worked example, and its cluster is much the same.
        cluster__in=version.examples.values("cluster")
    )
    listed = usable.order_by("shuffle").values_list("pk", "cluster", "cluster__key")
    rows = [row for row in listed if row[0] in rated]
    last = study.proposals.order_by("pk").last()
    earlier = Parts.read(last.clusters) if last else Parts()
    clusters = divide_clusters({cluster: key for _, cluster, key in rows}, study.seed, earlier)
    cluster_of = {pk: cluster for pk, cluster, _ in rows}
    parts = choose_transcripts(clusters, cluster_of)
    if (in_trial := len({cluster_of[pk] for pk in parts.trial})) < FEWEST_CLUSTERS:
        raise InputError(
            f"Tuning needs {FEWEST_CLUSTERS} clusters for its trial, which takes about "
            f"{FEWEST_CLUSTERS / SHARES['trial']:.0f} rated ones in the tuning split. There are "
            f"{len(set(cluster_of.values()))}, with {in_trial} for the trial. Have more rated first."
        )
    return clusters, parts


def _calls(
    version: JudgeVersion, parts: Parts, endpoint: Endpoint, model: str, at: datetime
) -> list[PlannedCalls]:
    used, count = [*parts.reading, *parts.screening, *parts.trial], reading.CANDIDATES
    length, read = _mean_length(version, used), min(len(parts.reading), reading.MOST_TRANSCRIPTS)
    sent = min(read * length, reading.room_for_transcripts(endpoint, model)) + read * REMARKS_CHARACTERS
    tokens = tokens_in(count * (len(TASK) + sent)), tokens_in(count * GUIDANCE_CHARACTERS)
    return [
        plan_judging(version, without_fresh_verdict(version, used, at).count(), length),
        PlannedCalls(endpoint, model, count, *tokens),
        _trying(version, parts, count, length),
    ]


def _trying(version: JudgeVersion, parts: Parts, candidates: int, length: float) -> PlannedCalls:
    screened = candidates * len(parts.screening) if candidates > 1 else 0
    return plan_judging(version, screened + len(parts.trial), length + GUIDANCE_CHARACTERS)


def _mean_length(version: JudgeVersion, ids: list[int]) -> float:
    sample = Transcript.objects.filter(pk__in=ids).select_related("configuration").order_by("shuffle")
    return fmean(len(question_message(turns_for(version, each), [], {})) for each in sample[:SAMPLE])
