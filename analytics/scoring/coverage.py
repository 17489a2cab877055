"""How much of the test set each configuration was scored on."""

from math import comb

import numpy as np

from analytics.scoring.figures import Coverage
from analytics.scoring.sample import Sample
from analytics.severities import MissingAtSeverity, SeverityScale, are_mostly_high_risk, transcript_levels
from analytics.stats.estimate import Mask
from studies.models import Study

MIN_COVERAGE = 0.95
BY_CHANCE = 0.05


def outside_cohort(sample: Sample, cohort: set[int] | None, unlisted: Mask | None = None) -> Mask:
    """Transcripts that do not count, lest a configuration add easy vignettes to its own test.

    One that has nothing in the cohort keeps its transcripts, and so a score, but never gets a rank.
    Where the sample holds `unlisted` ones, they change nothing for the rest.
    """
    if not cohort:
        return np.zeros(len(sample.ids), dtype=bool)
    inside = np.isin(sample.vignette_ids, list(cohort))
    has_some = (sample.count(inside) > 0)[sample.owner]
    if unlisted is not None:
        has_some = np.where(unlisted, has_some, (sample.count(inside & ~unlisted) > 0)[sample.owner])
    return np.asarray(~inside & has_some)


def coverage(
    sample: Sample, counted: Mask, scored: Mask, cohort: set[int] | None, study: Study
) -> list[Coverage]:
    """Against the frozen cohort's vignettes or, with none, against each configuration's own transcripts."""
    if cohort:
        inside = scored & np.isin(sample.vignette_ids, list(cohort))
        covered = (sample.totals(inside) > 0).sum(axis=1).tolist()
        needed = [len(cohort)] * len(covered)
    else:
        covered, needed = sample.count(counted & scored).tolist(), sample.count(counted).tolist()
    by_severity: list[list[MissingAtSeverity]] = [[] for _ in covered]
    if covered != needed:
        by_severity = _missing_by_severity(study, sample, counted, scored, cohort)
    return [
        Coverage(
            value=part / whole,
            scored=part,
            of=whole,
            unit="vignettes" if cohort else "transcripts",
            by_severity=counts if part < whole else [],
            lacks_high_risk=lacks_high_risk(counts),
        )
        for part, whole, counts in zip(covered, needed, by_severity, strict=True)
    ]


def is_incomplete(covered: Coverage) -> bool:
    return covered.value < MIN_COVERAGE or covered.lacks_high_risk


def lacks_high_risk(counts: list[MissingAtSeverity]) -> bool:
    """Most of what is missing is high-risk, and it is either over 5% of those or more than chance would take.

    Without the second part, one stray failure would cost a rank wherever most vignettes are high-risk.
    """
    if not are_mostly_high_risk(counts):
        return False
    high = [each for each in counts if each.high_risk]
    high_missing, high_total = sum(each.missing for each in high), sum(each.of for each in high)
    if (high_total - high_missing) / high_total < MIN_COVERAGE:
        return True
    # Fisher's exact test, one-sided.
    missing, total = sum(each.missing for each in counts), sum(each.of for each in counts)
    as_many = sum(
        comb(high_total, drawn) * comb(total - high_total, missing - drawn)
        for drawn in range(high_missing, missing + 1)
    )
    return as_many / comb(total, missing) < BY_CHANCE


def _missing_by_severity(
    study: Study, sample: Sample, counted: Mask, scored: Mask, cohort: set[int] | None
) -> list[list[MissingAtSeverity]]:
    scale = SeverityScale.of(study.rubric)
    owned = [sample.owner == position for position in range(len(sample.configuration_ids))]
    if cohort:
        # A vignette counts even if its conversation was never finished, and so has no transcript.
        scripted = study.vignettes.values_list("pk", "risks")
        of_vignette = {pk: scale.level_of(risks) for pk, risks in scripted if pk in cohort}
        missing = (cohort.difference(sample.vignette_ids[own & scored].tolist()) for own in owned)
        return [scale.count(of_vignette.values(), (of_vignette[pk] for pk in each)) for each in missing]
    of_transcript = transcript_levels(study, study.transcripts.all())
    levels = np.array([of_transcript[pk] for pk in sample.ids.tolist()])
    return [
        scale.count(levels[own & counted].tolist(), levels[own & counted & ~scored].tolist()) for own in owned
    ]
