"""Every judge in use against the clinicians, on the tuning split. None of it is a holdout test."""

from dataclasses import replace

from analytics.judge_figures import NOT_FITTED, JudgeFigures, RatedTranscripts
from analytics.panels import rows_for
from analytics.stats.all_rated import nested, parts_of
from analytics.stats.baselines import constant_answers
from analytics.stats.estimate import Json
from analytics.stats.figures import CLINICIAN_FIGURES, pooled
from analytics.stats.tally import Tally
from analytics.tuning import named_versions, tuning_panel
from judges.costs import cost_of_a_verdict
from studies.computed.cache import computed_once
from studies.models import Split, Study
from studies.rubrics.codes import Codes


@computed_once
def all_judges(study: Study) -> Json:
    """Judges come in the order of their kappa. `left_out` has those with no figures, and why."""
    rated, left_out = RatedTranscripts(study), []
    judges: list[Json] = []
    samples = set()
    for named in filter(lambda each: each.current, named_versions(study)):
        about = {"judge": named.judge.name, "version": named.version.hash}
        if named.version.spec["rubric"] != study.rubric_version.hash:
            left_out.append(about | {"reason": "It answers an earlier version of the rubric."})
            continue
        own = JudgeFigures.of(rated, tuning_panel(study, named))
        if not (own.panel.verdicts >= 0).any():
            left_out.append(about | {"reason": "It has no verdict on a rated tuning transcript."})
            continue
        samples.add(tuple(own.transcript_ids))
        judges.append(
            about
            | {"transcripts": len(own.panel), "cost_usd": cost_of_a_verdict(named.version)._asdict()}
            | {"cross_validated": named.version.is_cross_validated}
            | {"gain_over_length": own.length_baseline()["gain"]}
            | own.all_rated()
        )
    judges.sort(key=lambda each: each["overall"]["kappa"]["value"] or 0, reverse=True)
    panel, ids = rated.loaded.panel, rated.loaded.transcript_ids

    def baseline(codes: Codes) -> Json:
        return JudgeFigures(rated, replace(panel, judge=codes), ids).all_rated()

    tally, by_length = Tally.of(panel), rated.by_length
    among = {part: pooled(tally, CLINICIAN_FIGURES, items) for part, items in parts_of(study.rubric).items()}
    return {
        "study": study.slug,
        "synthetic": study.synthetic,
        "split": Split.TUNING.value,
        "transcripts": len(panel),
        "judges": judges,
        "same_transcripts": len(samples) <= 1,
        "left_out": left_out,
        "clinicians": nested(among),
        "baselines": {
            "constant": baseline(constant_answers(panel)),
            "length": by_length and baseline(rows_for(ids, by_length, len(panel.rubric.cells))),
            "reason": None if by_length else NOT_FITTED,
        },
    }
