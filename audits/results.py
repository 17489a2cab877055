"""An audit's result, whatever its kind.

Each has `figures`, a `finding` and `caveats`, which hold no name and no text of the study's, and details of its own.
"""

from analytics.stats.estimate import Json
from audits.awareness.metrics import awareness_result
from audits.gap.metrics import gap_result
from audits.models import Audit, Kind
from audits.preference.metrics import preference_result
from audits.replacement.metrics import replacement_result

_STATISTIC = ("value", "low", "high", "n", "reason")
_FROM_CASES = {Kind.GAP: gap_result, Kind.PREFERENCE: preference_result, Kind.REPLACEMENT: replacement_result}


def result_of(audit: Audit) -> Json:
    """While the run is under way, it covers the cases that have ended."""
    if audit.kind == Kind.AWARENESS:
        # It moves with the scanner's calibration and with what is sealed, so it is never kept.
        return awareness_result(audit)
    return audit.result if audit.result and audit.is_finished else _work_out(audit)


def report_of(audit: Audit) -> Json:
    """The result with each figure under its own key as well, for scripts."""
    result = result_of(audit)
    statistics = {each["key"]: {part: each[part] for part in _STATISTIC} for each in result["figures"]}
    described = {"audit": audit.pk, "kind": audit.kind, "title": audit.title, "subject": audit.subject}
    synthetic = bool(audit.study and audit.study.synthetic)
    marks = {"proxy": audit.is_proxy, "finished": audit.is_finished, "synthetic": synthetic}
    return described | marks | statistics | result


def keep_result(audit: Audit) -> None:
    audit.result = _work_out(audit)
    audit.save(update_fields=["result"])


def _work_out(audit: Audit) -> Json:
    return _FROM_CASES[Kind(audit.kind)](audit, list(audit.cases.all()))
