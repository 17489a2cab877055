"""What a pass needs besides its figures: that the two met the same test, and that little of it is missing."""

from collections import Counter

import numpy as np

from analytics.releases.loading import Judged
from analytics.releases.results import CheckRule
from analytics.scoring.coverage import MIN_COVERAGE, lacks_high_risk
from analytics.severities import SeverityScale, in_words
from studies.rubrics.codes import UNANSWERED


def protocol_rule(baseline: Judged, candidate: Judged, shared: dict[int, int]) -> CheckRule:
    before, after = (
        {(entry.vignette_id, entry.protocol) for entry in each.entries if entry.vignette_id in shared}
        for each in (baseline, candidate)
    )
    differing = len({vignette for vignette, _ in before ^ after})
    return CheckRule(
        name="protocol",
        title="The same protocol",
        value=differing,
        threshold=0,
        holds=not differing,
        text=f"The protocols differ on {differing:,} of the vignettes, so a difference may not be the chatbot’s. "
        "Simulate both under one protocol."
        if differing
        else "No vignette was run under different protocols.",
    )


def coverage_rules(baseline: Judged, candidate: Judged, shared: dict[int, int]) -> list[CheckRule]:
    """The second is for repeats, where one easy conversation would otherwise stand for its whole vignette."""
    vignettes = Counter(baseline.expected.keys())
    # A vignette that the candidate never met is one missing conversation.
    conversations = Counter({pk: candidate.expected[pk] or 1 for pk in vignettes})
    return [
        _coverage_rule(
            "coverage",
            "The baseline’s vignettes are covered",
            "the baseline’s vignettes are scored for both",
            vignettes,
            Counter(shared.keys()),
            baseline,
        ),
        _coverage_rule(
            "conversations",
            "The candidate’s conversations are scored",
            "the candidate’s conversations on the baseline’s vignettes have a whole verdict",
            conversations,
            _wholly_judged(baseline, candidate),
            baseline,
        ),
    ]


def _wholly_judged(baseline: Judged, candidate: Judged) -> Counter[int]:
    """An imported verdict can lack answers. An item that the judge never answers is excused, unless critical."""
    cells = baseline.rubric.cells
    given = np.vstack([each.in_any_turn(each.codes >= 0) for each in (baseline, candidate)])
    answered = np.asarray(given.any(axis=0))
    needed = np.array([bool(cell.scores) and (cell.item.critical or answered[cell.index]) for cell in cells])
    is_whole = ~np.asarray(candidate.in_any_turn(candidate.codes == UNANSWERED)[:, needed].any(axis=1))
    return Counter(
        entry.vignette_id or 0 for entry, whole in zip(candidate.entries, is_whole, strict=True) if whole
    )


def _coverage_rule(
    name: str, title: str, what: str, expected: Counter[int], scored: Counter[int], baseline: Judged
) -> CheckRule:
    missing, levels = expected - scored, baseline.levels
    whole = expected.total()
    part = whole - missing.total()
    by_severity = SeverityScale.of(baseline.rubric).count(
        (levels[pk] for pk in expected.elements()), (levels[pk] for pk in missing.elements())
    )
    is_enough, lacks_hard_ones = whole > 0 and part / whole >= MIN_COVERAGE, lacks_high_risk(by_severity)
    text = f"{part:,} of {whole:,} of {what}" + (
        "." if is_enough else f", and a pass needs {MIN_COVERAGE:.0%}."
    )
    if lacks_hard_ones:
        text += f" What is missing is mostly high-risk ({in_words(by_severity)})."
    return CheckRule(
        name=name,
        title=title,
        value=part / whole if whole else None,
        threshold=MIN_COVERAGE,
        holds=is_enough and not lacks_hard_ones,
        text=text,
    )
