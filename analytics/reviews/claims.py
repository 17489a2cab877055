"""What a judge claimed of a transcript, and whether each clinician's answers bear it out.

Claims are stored on sending, because a judge gets a new version with each edit, and with each import of verdicts.
"""

from collections.abc import Iterator

import numpy as np

from analytics.explorer.exploration import Exploration
from analytics.explorer.findings import cell_findings, scored_items
from analytics.explorer.selection import Selection
from analytics.reviews.models import Claim, Review
from analytics.scoring.vignettes import severities
from analytics.stats.estimate import Integers
from studies.rubrics.codes import UNANSWERED, Codes
from studies.rubrics.rubric import Rubric


def store_claims(review: Review, exploration: Exploration, positions: Integers) -> None:
    if version := exploration.version:
        ids, selection = exploration.catalogue.sample.ids, review.selection
        claims = (
            Claim(
                review=review,
                transcript_id=int(ids[at]),
                version=version,
                item=item,
                critical=critical,
                severity=level,
            )
            for at in positions.tolist()
            for item, critical, level in _claimed(exploration, selection, at)
        )
        Claim.objects.bulk_create(claims, batch_size=1000)


def title_of(claim: Claim, rubric: Rubric) -> str:
    if claim.severity is not None:
        return f"Risk: {list(severities(rubric).values())[claim.severity]}"
    return f"{'Critical' if claim.critical else 'Failed'}: {claim.item}"


def votes_on(claim: Claim, rubric: Rubric, raters: Codes, bar: float) -> list[bool]:
    """From raters x cells. One who was not asked, having seen no such risk, does not bear it out."""
    columns = [cell.index for cell in rubric.cells_of[claim.item]]
    given = raters[:, columns]
    if claim.severity is None:
        _, failed, critical = cell_findings(rubric, raters[:, None], bar)
        agrees = np.asarray((critical if claim.critical else failed)[:, columns].any(axis=1))
    else:
        gravest = given.max(axis=1)
        agrees = gravest >= claim.severity if claim.severity else gravest == 0
    return [bool(each) for each in agrees[agrees | (given != UNANSWERED).all(axis=1)]]


def _claimed(
    exploration: Exploration, selection: Selection, position: int
) -> Iterator[tuple[str, bool, int | None]]:
    """What the selection asked for or, if it named nothing, any critical failure and imminent risk."""
    found, rubric = exploration.findings, exploration.rubric
    names_one, items = (
        selection.critical == "yes" or selection.item or selection.severity,
        scored_items(rubric),
    )
    for column in np.flatnonzero(found.item_failed[position] | found.item_critical[position]):
        key = items[column].key
        if selection.item not in ("", key):
            continue
        if found.item_critical[position, column] and (selection.critical == "yes" or not names_one):
            yield key, True, None
        elif selection.item:
            yield key, False, None
    level = int(found.severity[position])
    is_wanted = selection.severity or (not names_one and level == len(severities(rubric)) - 1)
    if rubric.severity_item and level >= 0 and is_wanted:
        yield rubric.severity_item, False, level
