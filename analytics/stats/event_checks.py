"""The gate's rules, on the item behind each of a rubric's events. Its pooled decision says nothing of one item."""

from analytics.stats.estimate import Json
from analytics.stats.gate import item_checks
from analytics.stats.panel import Panel
from analytics.stats.tally import Tally
from studies.thresholds import Thresholds


def event_checks(panel: Panel, thresholds: Thresholds) -> list[Json]:
    """With no judge in the panel, of the clinicians alone."""
    rubric, tally, found = panel.rubric, Tally.of(panel), []
    texts = {item.key: item.text for item in rubric.definition.items}
    for name, event in rubric.events.items():
        items = [list(rubric.items).index(key) for key in rubric.answers_for(event)]
        checks = item_checks(tally, items, thresholds, judged_too=panel.judge is not None)
        holds = all(check["holds"] for check in checks)
        found.append(
            {"event": name, "item": event.item, "text": texts[event.item], "holds": holds, "checks": checks}
        )
    return found
