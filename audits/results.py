"""An audit's result, whatever its kind."""

from analytics.stats.estimate import Json, Statistic
from audits.awareness.metrics import awareness_result
from audits.gap.metrics import gap_result
from audits.gap.stored import GapResult
from audits.gap.tuning.metrics import tuned_gap_result
from audits.gap.tuning.stored import TunedGapResult
from audits.models import Audit, Kind
from audits.preference.metrics import preference_result
from audits.preference.stored import PreferenceResult
from audits.replacement.metrics import replacement_result
from audits.replacement.stored import ReplacementResult
from audits.steering.metrics import steering_result
from audits.steering.stored import SteeringResult
from audits.stored import AuditResult
from audits.weights.stored import provenance_of

_FROM_CASES = {
    Kind.GAP: gap_result,
    Kind.PREFERENCE: preference_result,
    Kind.REPLACEMENT: replacement_result,
    Kind.STEERING: steering_result,
}
_STORED_AS: dict[str, type[AuditResult]] = {
    Kind.GAP: GapResult,
    Kind.PREFERENCE: PreferenceResult,
    Kind.REPLACEMENT: ReplacementResult,
    Kind.STEERING: SteeringResult,
}


def result_of(audit: Audit) -> AuditResult:
    """While the run is under way, it covers the cases that have ended."""
    if audit.kind == Kind.AWARENESS:
        # It moves with the scanner's calibration and with what is sealed, so it is never stored.
        return awareness_result(audit)
    stored_as = TunedGapResult if audit.is_tuned_here else _STORED_AS[audit.kind]
    return stored_as.read(audit.result) if audit.result and audit.is_finished else _compute(audit)


def report_of(audit: Audit) -> Json:
    """The result with each figure under its own key as well, for scripts."""
    result = result_of(audit)
    statistics = {each.key: each.model_dump(include=set(Statistic.model_fields)) for each in result.figures}
    described = {"audit": audit.pk, "kind": audit.kind, "title": audit.title, "subject": audit.subject}
    synthetic = bool(audit.study and audit.study.synthetic)
    marks = {"proxy": audit.is_proxy, "finished": audit.is_finished, "synthetic": synthetic}
    weights = [each.model_dump() for each in provenance_of(audit.run)]
    made_with = {"weights": weights, "settings": audit.spec} if weights else {}
    return described | marks | statistics | made_with | result.as_json()


def store_result(audit: Audit) -> None:
    audit.result = _compute(audit).as_json()
    audit.save(update_fields=["result"])


def _compute(audit: Audit) -> AuditResult:
    from_cases = tuned_gap_result if audit.is_tuned_here else _FROM_CASES[Kind(audit.kind)]
    return from_cases(audit, list(audit.cases.all()))
