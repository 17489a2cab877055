"""The number by which a rater knows an assignment.

Ids rise with time, so they would tell what was sent for review from the round that it is mixed into. Once a study
has a review, its raters are shown a permutation of them. Plain ids still open, for pages and bookmarks from before.
"""

from collections.abc import Callable

from django.utils.crypto import salted_hmac

from annotate.models import Assignment
from studies.hashing import content_hash
from studies.models import Study

_PRIME, _EXPONENT, _FIRST = 2**31 - 1, 65537, 10**10
_INVERSE = pow(_EXPONENT, -1, _PRIME - 1)


def numbering(study: Study) -> Callable[[int], int]:
    """From an assignment's id to its number."""
    return _numbering(study) if study.rounds.filter(is_review=True).exists() else int


def number_of(study: Study, assignment: Assignment) -> int:
    return _numbering(study)(assignment.pk) if assignment.study_has_reviews else assignment.pk


def lasting_key(assignment: Assignment) -> int:
    """What a browser knows its unsent answers by. A first review does not change it, and it tells nothing of the id."""
    return int(salted_hmac("unsent answers", str(assignment.pk), algorithm="sha256").hexdigest()[:13], 16)


def _numbering(study: Study) -> Callable[[int], int]:
    offset = _offset(study)
    return lambda pk: _FIRST + pow(pk + offset, _EXPONENT, _PRIME)


def assignment_id(study: Study, number: int) -> int:
    if not _FIRST <= number < _FIRST + _PRIME:
        return number
    return (pow(number - _FIRST, _INVERSE, _PRIME) - _offset(study)) % _PRIME


def _offset(study: Study) -> int:
    return int(content_hash([study.seed, "addresses"])[:7], 16)
