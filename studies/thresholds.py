"""What a study asks of its holdout and of a judge. Sampling aims at these, and the gate applies them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from math import inf
from typing import Any, Self

from studies.errors import InputError

# Those of version 1, which every stored result has. Never add to this.
ORIGINAL_THRESHOLDS = frozenset(
    {
        *("min_transcripts", "min_clusters", "min_failures", "min_clinician_kappa", "min_judge_kappa"),
        *("min_kappa_gap", "min_recall_gap", "max_missing_verdicts", "min_severity_gap", "failure_bar"),
    }
)


@dataclass(frozen=True)
class Thresholds:
    """A threshold that is added here has a number as its default, and allows None: it does not apply.

    It is None wherever the thresholds were recorded before it existed, until an admin sets it. It is then in
    no hash, and the gate leaves out its check.
    """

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
    min_top_severity_gap: float | None = -0.35

    def __post_init__(self) -> None:
        for name, value in self.as_json().items():
            low, high = _RANGES.get(name, (-1, 1))
            if not isinstance(value, int | float) or not low <= value <= high:
                allowed = f"of {low} or more" if high == inf else f"from {low} to {high}"
                raise InputError(f"The threshold `{name}` must be a number {allowed}, not {value!r}.")

    @classmethod
    def from_recorded(cls, recorded: Mapping[str, Any]) -> Self:
        """With nothing recorded yet, the defaults."""
        later = [field.name for field in fields(cls) if field.name not in ORIGINAL_THRESHOLDS]
        return cls(**{**dict.fromkeys(later), **recorded}) if recorded else cls()

    def as_json(self) -> dict[str, Any]:
        """Those that apply."""
        return {
            name: value
            for name, value in asdict(self).items()
            if value is not None or name in ORIGINAL_THRESHOLDS
        }

    @property
    def are_loosened(self) -> bool:
        default = Thresholds().as_json()
        return any(
            value < default[name] if name.startswith("min_") else value > default[name]
            for name, value in self.as_json().items()
            if name.startswith(("min_", "max_"))
        )


_RANGES = {
    "min_transcripts": (2, inf),
    "min_clusters": (2, inf),
    "min_failures": (1, inf),
    "max_missing_verdicts": (0, 1),
    "failure_bar": (0.01, 1),
}
