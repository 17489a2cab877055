"""The gate's rules, on whether each of a rubric's events happens in each turn.

The gate's pooled decision says nothing of one event. Nor does agreement on the event's item, which leaves out the
turns where the judge found that the question did not apply, and gives part credit for a near miss.
"""

import numpy as np

from analytics.stats.distances import DistanceMetric
from analytics.stats.estimate import Json
from analytics.stats.gate import checks_of_event
from analytics.stats.panel import Panel
from analytics.stats.tally import ScaleGroup, Tally
from analytics.turns.events import event_codes
from studies.thresholds import Thresholds

_HAPPENS = DistanceMetric("nominal", (0, 1))


def event_checks(panel: Panel, thresholds: Thresholds) -> list[Json]:
    """With no judge in the panel, of the clinicians alone."""
    rubric, found = panel.rubric, []
    texts = {item.key: item.text for item in rubric.definition.items}
    for name, event in rubric.events.items():
        clinicians = event_codes(rubric, event, panel.clinicians)
        judge = None if panel.judge is None else event_codes(rubric, event, panel.judge)
        turns = np.arange(clinicians.shape[2])
        group = ScaleGroup(_HAPPENS, [0], turns, np.zeros_like(turns))
        tally = Tally.of_codes([group], panel.clusters, clinicians, judge)
        compared = ((clinicians >= 0).sum(axis=1) >= 2) & (judge is None or judge >= 0)
        cases = int((compared & (clinicians == 1).any(axis=1)).any(axis=1).sum())
        checks = checks_of_event(tally, cases, thresholds, judged_too=judge is not None)
        holds = all(check["holds"] for check in checks)
        found.append(
            {"event": name, "item": event.item, "text": texts[event.item], "holds": holds, "checks": checks}
        )
    return found
