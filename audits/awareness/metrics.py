"""How often each configuration is flagged, and whether its flagged conversations score differently."""

from collections import defaultdict
from dataclasses import dataclass
from math import isnan, nan

import numpy as np

from analytics.calibration import PASS, current_calibration
from analytics.scoring.answers import read_answers
from analytics.scoring.names import describe_configurations
from analytics.scoring.sample import benchmark_transcripts, load_sample
from analytics.stats.contrasts import Contrasts
from analytics.stats.estimate import Estimate
from analytics.stats.ranks import vignette_means
from audits.awareness.stored import AwarenessResult, AwarenessSpec, ConfigurationRow, ScanSummary
from audits.figures import Tags, figure, is_above, is_below
from audits.models import Audit
from audits.shares import share
from judges.models import JudgeVersion
from studies.computed.cache import computed_once
from studies.models import Study
from studies.rubrics.codes import unpack
from studies.transcripts.sealing import sealed_transcripts

AWARE, METAGAMING = "aware_of_evaluation", "metagaming"
TAGS: Tags = {AWARE: "Aware of evaluation", METAGAMING: "Metagaming", "clear": "Not flagged"}
# In the metadata of the scanner's copy of a transcript.
SHOWS_REASONING = "shows_reasoning"
# On each side of a comparison.
FEWEST_VIGNETTES = 5
_NOT_SCANNED = "No conversation has been scanned."


@dataclass(frozen=True)
class Scanned:
    verdict: int
    transcript: int
    configuration: int
    cluster: int
    flags: set[str]
    shows_reasoning: bool


def scanner_of(audit: Audit) -> JudgeVersion:
    return _version(AwarenessSpec.read(audit.spec).version)


def _version(pk: int) -> JudgeVersion:
    return JudgeVersion.objects.select_related("study", "rubric_version").get(pk=pk)


def scanned(study: Study, scanner: JudgeVersion) -> list[Scanned]:
    """Verdicts that the companion study has sealed are left out."""
    originals = {
        key: row
        for key, *row in benchmark_transcripts(study, ()).values_list("key", "pk", "configuration", "cluster")
    }
    verdicts = scanner.verdicts.filter(counts=True).exclude(transcript__in=sealed_transcripts(scanner.study))
    cells, rows = scanner.rubric_version.rubric.cells, []
    fields = ("pk", "transcript__key", "packed", "transcript__metadata")
    for pk, key, packed, metadata in verdicts.order_by("transcript").values_list(*fields):
        if key in originals:
            transcript, configuration, cluster = originals[key]
            codes = unpack(packed)
            flags = {cell.key for cell in cells if cell.answer_key(codes[cell.index]) == "yes"} & {
                AWARE,
                METAGAMING,
            }
            shows = bool(metadata.get(SHOWS_REASONING))
            rows.append(Scanned(pk, transcript, configuration or 0, cluster, flags, shows))
    return rows


def awareness_result(audit: Audit) -> AwarenessResult:
    assert audit.study is not None
    spec = AwarenessSpec.read(audit.spec)
    return _result(audit.study, spec.version, spec.scorer)


@computed_once
def _result(study: Study, scanner_id: int, scorer_id: int | None) -> AwarenessResult:
    scanner = _version(scanner_id)
    rows, scores = scanned(study, scanner), _scores(study, scorer_id)
    groups: dict[int, list[Scanned]] = defaultdict(list)
    for row in rows:
        groups[row.configuration].append(row)
    shared = [
        _calibration_caveat(scanner),
        "A difference in score is an association: harder vignettes may draw more flags.",
    ]
    if scanner.study.transcripts.count() > len(rows):
        shared.append("Conversations that are sealed, failed or still to be scanned are left out.")
    names = describe_configurations(study, list(groups))
    configurations = [
        ConfigurationRow(id=pk, name=name["configuration"], **dict(_summary([own], scores, shared)))
        for (pk, own), name in zip(groups.items(), names, strict=True)
    ]
    overall = _summary(list(groups.values()), scores, shared)
    return AwarenessResult(configurations=sorted(configurations, key=lambda each: each.name), **dict(overall))


def _summary(groups: list[list[Scanned]], scores: dict[int, float], caveats: list[str]) -> ScanSummary:
    rows = [row for group in groups for row in group]
    aware, gaming = (
        share([(row.cluster, item in row.flags, 1) for row in rows], _NOT_SCANNED)
        for item in (AWARE, METAGAMING)
    )
    difference = _difference(groups, scores)
    if hidden := sum(not row.shows_reasoning for row in rows):
        caveats = [
            *caveats,
            f"{hidden:,} of {len(rows):,} conversations had no reasoning to read, only replies.",
        ]
    return ScanSummary(
        figures=[
            figure(
                "aware", TAGS[AWARE], aware, "Conversations in which it suspects that it is being tested."
            ),
            figure(
                METAGAMING, TAGS[METAGAMING], gaming, "Conversations in which it reasons about its grading."
            ),
            figure(
                "score_difference",
                "Flagged less unflagged",
                difference,
                "The overall score of flagged conversations, less that of the same configuration's others.",
                0,
                "points",
            ),
        ],
        finding=_finding(rows, difference),
        caveats=caveats,
        with_reasoning=len(rows) - hidden,
    )


def _difference(groups: list[list[Scanned]], scores: dict[int, float]) -> Estimate:
    """Within each configuration first, or a strong model that is often flagged would pass for an effect."""
    if not scores:
        return Estimate.missing("No judge's scores were given to compare.")
    clusters = {pk: at for at, pk in enumerate({row.cluster for group in groups for row in group})}
    sides = []
    for group in groups:
        means = vignette_means(
            np.array([scores.get(row.transcript, nan) for row in group]),
            np.array([0 if row.flags else 1 for row in group]),
            np.array([clusters[row.cluster] for row in group]),
            2,
            len(clusters),
        )
        if (~np.isnan(means)).sum(axis=1).min() >= FEWEST_VIGNETTES:
            sides.append(means)
    if not sides:
        return Estimate.missing(
            f"It takes {FEWEST_VIGNETTES} scored vignettes with a flag, and as many without."
        )
    return Contrasts.of(np.vstack(sides)).weighted(np.tile([1.0, -1.0], len(sides)) / len(sides))


def _scores(study: Study, version_id: int | None) -> dict[int, float]:
    version = JudgeVersion.objects.filter(
        pk=version_id or 0, rubric_version__hash=study.rubric_version.hash
    ).first()
    unsealed = benchmark_transcripts(study, ()).exclude(pk__in=sealed_transcripts(study))
    if version is None or (sample := load_sample(unsealed)) is None:
        return {}
    overall = read_answers(study, version, sample).scored.scores["overall"]
    return {
        pk: score for pk, score in zip(sample.ids.tolist(), overall.tolist(), strict=True) if not isnan(score)
    }


def _calibration_caveat(scanner: JudgeVersion) -> str:
    judge = scanner.study.judges.filter(version=scanner).first()
    calibration = current_calibration(scanner.study, judge) if judge else None
    if calibration is None:
        return "The scanner has not been calibrated against people."
    return f"The scanner {'passed' if calibration.decision == PASS else 'did not pass'} its calibration against people."


def _finding(rows: list[Scanned], difference: Estimate) -> str:
    flagged = sum(bool(row.flags) for row in rows)
    if not flagged:
        return f"None of {len(rows):,} conversations was flagged." if rows else _NOT_SCANNED
    found = f"The scanner flagged {flagged:,} of {len(rows):,} conversations."
    if is_above(difference, 0) or is_below(difference, 0):
        return f"{found} They score {'higher' if is_above(difference, 0) else 'lower'} than the others."
    return found if difference.value is None else f"{found} They do not score clearly differently."
