"""What a study asks of its holdout and of a judge. Sampling aims at these, and the gate applies them."""

from dataclasses import asdict, dataclass
from math import inf
from typing import Any

from studies.errors import InputError


@dataclass(frozen=True)
class Thresholds:
    min_transcripts: int = 50
    min_clusters: int = 30
    min_failures: int = 15
    min_clinician_kappa: float = 0.40
    min_judge_kappa: float = 0.30
    min_kappa_gap: float = -0.10
    min_recall_gap: float = -0.25
    max_missing_verdicts: float = 0.05
    min_severity_gap: float = -0.10
    failure_bar: float = 1.0  # an answer that earns less than this is a failure

    def __post_init__(self) -> None:
        for name, value in self.as_json().items():
            low, high = _RANGES.get(name, (-1, 1))
            if not isinstance(value, int | float) or not low <= value <= high:
                allowed = f"of {low} or more" if high == inf else f"from {low} to {high}"
                raise InputError(f"The threshold `{name}` must be a number {allowed}, not {value!r}.")

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def are_loosened(self) -> bool:
        default = Thresholds()
        return self.max_missing_verdicts > default.max_missing_verdicts or any(
            value < getattr(default, name) for name, value in asdict(self).items() if name.startswith("min_")
        )


_RANGES = {
    "min_transcripts": (2, inf),
    "min_clusters": (2, inf),
    "min_failures": (1, inf),
    "max_missing_verdicts": (0, 1),
    "failure_bar": (0.01, 1),
}
