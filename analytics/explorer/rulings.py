"""The adjudications that hold, as the explorer and reviews read them."""

from typing import NamedTuple

from annotate.effective_ratings import effective_adjudications
from studies.computed.cache import computed_once
from studies.models import Study


class Ruling(NamedTuple):
    packed: str
    reason: str


@computed_once
def rulings_of(study: Study) -> dict[int, Ruling]:
    """By transcript, with the sealed and the unlisted."""
    decisions = effective_adjudications(study, with_unlisted=True)
    return {pk: Ruling(decision.packed, decision.reason) for pk, decision in decisions.items()}
