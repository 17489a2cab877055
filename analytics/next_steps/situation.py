"""What the steps are weighed from: the stored result, the tuning split and the clinicians' own ratings."""

import shlex
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

import numpy as np
from django.urls import reverse

from analytics.calibration import holdout_preconditions
from analytics.gate_result import GateResult
from analytics.panels import load_panel
from analytics.stats.estimate import Json
from analytics.stats.gate import check_preconditions
from judges.models import Judge
from studies.holdout import thresholds_of
from studies.models import Split, Study


@dataclass(frozen=True)
class Situation:
    study: Study
    judge: Judge
    result: GateResult

    @cached_property
    def unmet(self) -> dict[str, Json]:
        """The gate's minimums that the holdout misses today, whatever it missed at the test."""
        checks = holdout_preconditions(self.study)
        return {check["name"]: check for check in checks if not check["holds"]}

    @property
    def clinicians_disagree(self) -> bool:
        return "clinician_kappa" in self.unmet and self.unmet["clinician_kappa"]["value"] is not None

    @property
    def holdout_too_small(self) -> str:
        """A sentence to add to a step that only improves the judge, or nothing."""
        too_small = self.unmet and not self.clinicians_disagree
        return " The holdout must also grow before it can pass any judge." if too_small else ""

    @cached_property
    def holdout_unsealed(self) -> str:
        """A sentence, if a version made from today would have too little of the holdout left to be tested on."""
        unsealed = self.study.clusters.exclude(unsealed_at=None).values_list("pk", flat=True)
        if not unsealed:
            return ""
        holdout = load_panel(self.study, Split.HOLDOUT).panel
        sealed = holdout.take(~np.isin(holdout.clusters, list(unsealed)))
        if all(check["holds"] for check in check_preconditions(sealed, thresholds_of(self.study))):
            return ""
        return " The holdout was unsealed, so a new version can be tested only once new vignettes are rated."

    def url(self, name: str, /, *args: int, **query: str | list[str]) -> str:
        address = reverse(name, args=[self.study.slug, *args])
        return f"{address}?{urlencode(query, doseq=True)}" if query else address

    def command(self, words: str, *arguments: str) -> str:
        return shlex.join(["calibrant", *words.split(), self.study.slug, *arguments])
