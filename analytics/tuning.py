"""Judge versions on the tuning split, where they can be read and compared freely."""

from dataclasses import dataclass, replace

import numpy as np
from django.db.models import Exists, OuterRef

from analytics.panels import StudyPanel, load_panel, rows_for
from analytics.stats.comparison import compare_judges
from analytics.stats.consensus import consensus
from analytics.stats.estimate import Json
from analytics.stats.planner import plan
from judges.examples import Example
from judges.models import Judge, JudgeVersion, Verdict
from judges.verdicts import cross_validated_verdicts
from judges.versions import find_judge, name_version, require_current_rubric, revise_judge
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.holdout import thresholds_of
from studies.lifecycle import locked
from studies.models import Split, Study
from studies.transcripts.turns import rubric_for

MAX_REASON = 2000


@dataclass(frozen=True)
class NamedVersion:
    """One version of a named judge."""

    judge: Judge
    version: JudgeVersion
    number: int

    @property
    def current(self) -> bool:
        return self.version.pk == self.judge.version_id

    @property
    def pinned(self) -> str:
        return f"{self.judge.name}@{self.version.hash[:8]}"

    @property
    def token(self) -> str:
        """How a link or a command names it."""
        return self.judge.name if self.current else self.pinned

    @property
    def label(self) -> str:
        return f"{self.judge.name}, version {self.number}"


def named_versions(study: Study) -> list[NamedVersion]:
    """Every version of every judge, the newest of each judge first."""
    found = []
    for judge in study.judges.prefetch_related("history"):
        own = (version for version in judge.history.all() if not version.is_auxiliary)
        history = sorted(own, key=lambda version: version.pk)
        found += [NamedVersion(judge, version, at) for at, version in enumerate(history, start=1)][::-1]
    return found


def find_version(among: list[NamedVersion], token: str) -> NamedVersion:
    for named in among:
        if token in (named.token, named.pinned):
            return named
    known = ", ".join(named.token for named in among) or "none yet"
    raise InputError(f"The study has no judge {token!r} (judges: {known}).")


def can_be_read(study: Study, named: NamedVersion) -> bool:
    """It answers the study's rubric, and has a verdict on a tuning transcript that is up for rating."""
    return named.version.pk in _readable(study)


def readable_among(study: Study, among: list[NamedVersion]) -> list[NamedVersion]:
    """Those that `can_be_read`."""
    readable = _readable(study)
    return [each for each in among if each.version.pk in readable]


@computed_once
def _readable(study: Study) -> set[int]:
    sampled = study.assignments.exclude(round__is_review=True)
    rated = sampled.filter(transcript__cluster__split=Split.TUNING).values("transcript")
    verdicts = Verdict.objects.filter(version=OuterRef("pk"), counts=True, transcript__in=rated)
    versions = study.judge_versions.filter(Exists(verdicts))
    return {each.pk for each in versions if each.spec["rubric"] == study.rubric_version.hash}


def default_version(study: Study, among: list[NamedVersion]) -> NamedVersion:
    """For a page that names none: one that is in use, and has figures if any has."""
    readable = readable_among(study, among)
    return min(among, key=lambda each: (not each.current, each not in readable))


def default_pair(study: Study, among: list[NamedVersion], chosen: NamedVersion) -> NamedVersion | None:
    """What to compare it with. Each worked example makes a version, so many were never run."""
    others = (each for each in readable_among(study, among) if each.version != chosen.version)
    return min(others, key=lambda each: each.judge != chosen.judge, default=None)


def tuning_panel(study: Study, named: NamedVersion) -> StudyPanel:
    _require_comparable(study, named)
    return load_panel(study, Split.TUNING, named.version)


@computed_once
def compare(study: Study, first: NamedVersion, second: NamedVersion) -> Json:
    """Paired, on the transcripts that both were run on and neither was shown as an example."""
    loaded, theirs = tuning_panel(study, first), tuning_panel(study, second)
    shared = np.isin(loaded.transcript_ids, theirs.transcript_ids)
    assigned = study.transcripts.filter(pk__in=study.assignments.values("transcript"))
    verdicts = cross_validated_verdicts(second.version, assigned)
    other = rows_for(loaded.transcript_ids, verdicts, len(loaded.panel.rubric.cells))
    return compare_judges(loaded.panel.take(shared), other[shared], thresholds_of(study).failure_bar)


def compared_figures(result: Json) -> Json:
    """Those of `compare` to show: over every rating where most transcripts have one, and else the gate's."""
    kappa, recall, exact = (
        ("kappa_all_rated", "failure_recall_all_rated", ("Exact with a clinician", result["exact_all_rated"]))
        if result["mostly_single"]
        else ("kappa", "failure_recall", ("Exact with consensus", result["exact_with_consensus"]))
    )
    figures = [
        ("Kappa with clinicians", result[kappa], "coefficient"),
        (*exact, "percent"),
        ("Absolute error in the overall score", result["absolute_error"], "score"),
    ]
    if result[recall]["first"]["n"]:
        figures.insert(0, ("Risk failures found", result[recall], "percent"))
    items = result["items_all_rated" if result["mostly_single"] else "items"]
    return {"figures": figures, "kappa": result[kappa], "by_item": list(items.items())}


def reading_panel(study: Study, named: NamedVersion) -> StudyPanel:
    """The tuning panel, for pages that set the judge's answers against a consensus."""
    loaded = tuning_panel(study, named)
    return replace(loaded, panel=loaded.panel.for_reading())


@computed_once
def plan_holdout(study: Study, named: NamedVersion | None) -> Json:
    """Projects from the tuning split, and reads no verdict on the holdout, so it is not a holdout test."""
    holdout = load_panel(study, Split.HOLDOUT, named.version if named else None).panel
    evidence = tuning_panel(study, named) if named else load_panel(study)
    return plan(evidence.panel, thresholds_of(study), replace(holdout, judge=None))


def add_worked_example(study: Study, judge: Judge, transcript_id: int, cell: str, reason: str) -> Judge:
    """Moves the judge to a version that is shown this transcript, with the consensus on one question."""
    require_current_rubric(study, judge)
    loaded = load_panel(study, Split.TUNING)
    if transcript_id not in loaded.transcript_ids:
        raise InputError("Only a rated tuning transcript can be a worked example.")
    if (question := rubric_for(study.rubric, transcript_id).cell.get(cell)) is None:
        raise InputError(f"The rubric has no question {cell!r}.")
    agreed = consensus(loaded.panel.for_reading())[loaded.transcript_ids.index(transcript_id), question.index]
    if agreed < 0:
        raise InputError(f"The clinicians have no consensus on {cell} here, so there is no answer to teach.")
    if not 0 < len(reason.strip()) <= MAX_REASON:
        raise InputError(f"Say why that answer is right, in up to {MAX_REASON:,} characters.")
    example = Example(transcript_id, {cell: question.answer_key(agreed)}, {cell: reason})
    with locked(study):
        # Another admin may have added an example since this judge was read.
        return revise_judge(find_judge(study, judge.name), add_examples=[example])


def return_to(study: Study, earlier: NamedVersion) -> None:
    _require_comparable(study, earlier)
    with locked(study):
        name_version(study, earlier.judge.name, earlier.version)


def _require_comparable(study: Study, named: NamedVersion) -> None:
    if named.version.spec["rubric"] != study.rubric_version.hash:
        raise InputError(
            f"{named.label} answers an earlier version of the rubric, so it cannot be compared with the "
            "ratings. Define the judge again to make a version for the current one."
        )
