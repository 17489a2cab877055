"""Every judge in one table, and one judge's scores beside the clinicians'. Both are on the tuning split."""

from analytics.all_judges import all_judges
from analytics.judge_figures import JudgeFigures, RatedTranscripts, find_part
from analytics.judge_tables import MEASURES, figures_at, lines_of, measure_table
from analytics.judging_rated import offer_to_judge
from analytics.stats.estimate import Json
from analytics.stats.score_errors import Part
from analytics.tuning import NamedVersion, tuning_panel
from analytics.views.pages import judge_page, link, page
from studies.accounts.access import StudyRequest
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.models import Split, Study


@page("all_judges")
def every_judge(request: StudyRequest, study: Study) -> Json:
    chosen = request.GET.get("measure") or "kappa"
    if chosen not in MEASURES:
        raise InputError(f"The measure is one of {', '.join(MEASURES)}, not {chosen!r}.")
    found = all_judges(study)
    if not (found["judges"] or found["left_out"]):
        return {"needs_judge": True}
    return found | {
        "measures": MEASURES.items(),
        "measure": MEASURES[chosen],
        "table": measure_table(study.rubric, found, MEASURES[chosen]),
        "has_risk": bool(study.rubric.risk_dimensions),
    }


@judge_page("scores")
def scores(request: StudyRequest, study: Study, chosen: NamedVersion) -> Json:
    part = find_part(study, request.GET.get("by") or "overall", request.GET.get("key", ""))
    loaded = tuning_panel(study, chosen)
    if not (loaded.panel.verdicts >= 0).any():
        offer = offer_to_judge(chosen.judge, Split.TUNING) if chosen.current else None
        return {"transcripts": len(loaded.panel), "not_run": True, "offer": offer}
    (transcripts, figures), lines = _all_rated(study, chosen), lines_of(study.rubric)
    return {
        "transcripts": transcripts,
        "subject": next(line for line in lines if line.part == part),
        "own": figures_at(figures, part),
        "configurations": _configurations(study, chosen, part),
        "lines": [(line, figures_at(figures, line.part)) for line in lines],
        "scores_url": link("judge-scores", study, judge=chosen.token),
    }


@computed_once
def _all_rated(study: Study, chosen: NamedVersion) -> tuple[int, Json]:
    own = JudgeFigures.of(RatedTranscripts(study), tuning_panel(study, chosen))
    return len(own.panel), own.all_rated()


@computed_once
def _configurations(study: Study, chosen: NamedVersion, part: Part) -> Json:
    return JudgeFigures.of(RatedTranscripts(study), tuning_panel(study, chosen)).configurations(part)
