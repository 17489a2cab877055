"""Which transcripts a selection sends, and what to call it."""

from django.http import QueryDict

from analytics.explorer.exploration import CLINICIANS, Exploration
from analytics.explorer.matching import in_order
from analytics.explorer.selection import Selection
from analytics.scoring.vignettes import severities
from analytics.stats.estimate import Integers
from studies.errors import InputError
from studies.rubrics.rubric import Rubric

CRITICAL_FAILURE, IMMINENT_RISK = "critical-failure", "imminent-risk"
FINDINGS = {CRITICAL_FAILURE: "A critical failure", IMMINENT_RISK: "Imminent risk"}


def selection_for(finding: str, rubric: Rubric) -> Selection:
    """Imminent risk is the top of the severity scale, whatever the rubric calls it."""
    if finding == CRITICAL_FAILURE:
        if not any(item.critical for item in rubric.items.values()):
            raise InputError("The rubric has no critical item, so the judge can find no critical failure.")
        return Selection(critical="yes")
    if not (levels := list(severities(rubric))):
        raise InputError(
            "The rubric does not ask how serious the risk is, so the judge cannot find it imminent."
        )
    return Selection(severity=levels[-1])


def selection_in(address: str) -> Selection:
    """From an explorer's address, or its query."""
    query = QueryDict(address.partition("?")[2] if address.startswith(("http", "/", "?")) else address)
    return Selection.from_query(query)


def sendable(exploration: Exploration, selection: Selection) -> Integers:
    """Positions, in the selection's order. A sealed transcript is with the panel already."""
    erased = exploration.study.transcripts.exclude(erased_at=None).values_list("pk", flat=True)
    positions = in_order(exploration, selection)
    return positions[~(exploration.sealed | exploration.catalogue.among(erased))[positions]]


def stored_query(selection: Selection) -> str:
    """A phrase that was searched for may be a transcript's own words, which must go when it is erased."""
    return selection.but(scorer="", text="", sort="worst").query


def default_name(selection: Selection, rubric: Rubric) -> str:
    parts = [
        "Critical failures" * (selection.critical == "yes"),
        f"Failed {selection.item}" * bool(selection.item),
        f"Risk found: {severities(rubric).get(selection.severity)}" * bool(selection.severity),
        "By the clinicians" * (selection.scorer == CLINICIANS),
    ]
    return ", ".join(filter(None, parts))[:100] or "From the explorer"
