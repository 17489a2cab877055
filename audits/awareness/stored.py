"""The settings and the result of a scan for awareness."""

from audits.stored import AuditResult, Spec, Summary


class AwarenessSpec(Spec):
    """The ids of the companion study, the scanner's version, and the version whose scores are compared."""

    companion: int
    version: int
    scorer: int | None


class ScanSummary(Summary):
    with_reasoning: int


class ConfigurationRow(ScanSummary):
    id: int
    name: str


class AwarenessResult(AuditResult, ScanSummary):
    configurations: list[ConfigurationRow]
