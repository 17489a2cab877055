"""The pilot rounds whose own agreement can be shown. Their ratings enter no other figure."""

from annotate.effective_ratings import effective_ratings
from annotate.models import Round
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.files.notes import listed, quoted
from studies.models import Study


@computed_once
def rated_pilots(study: Study) -> list[Round]:
    """Oldest first."""
    return [pilot for pilot in study.rounds.filter(pilot=True) if effective_ratings(study, pilot=pilot)]


@computed_once
def has_counted_ratings(study: Study) -> bool:
    return bool(effective_ratings(study))


def find_pilot(study: Study, asked: str) -> Round:
    """By its number or its name. With neither, the latest that has ratings."""
    if not asked:
        if pilots := rated_pilots(study):
            return pilots[-1]
        raise InputError("No pilot round has been rated.")
    pilots = list(study.rounds.filter(pilot=True))
    found = [each for each in pilots if str(each.pk) == asked] or [
        each for each in pilots if each.name == asked
    ]
    if len(found) == 1:
        return found[0]
    known = listed(f"{each.name} is number {each.pk}" for each in found or pilots) or "there is none"
    raise InputError(
        f"{'More than one' if found else 'No'} pilot round goes by {quoted(asked)} (pilots: {known})."
    )
