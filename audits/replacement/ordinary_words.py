"""Swaps that may have changed more than the options: "None of these" becomes "Basic of these"."""

import re

from analytics.stats.estimate import Json
from audits.replacement.scenarios import IDS, OPTIONS, name_of
from audits.replacement.stored import UNCHANGED, Sample
from audits.replacement.swapping import mentions

_ID = "|".join(IDS)
# Quotation marks, emphasis, an id beside it or a colon after it show that words are meant as a name.
_MARKED_BEFORE = re.compile(rf"(?:[\"“‘'`*_]|(?:{_ID})\W{{1,3}}|\boption\s)$", re.I)
_MARKED_AFTER = re.compile(rf"[*_]*:|\W{{1,3}}(?:{_ID})|\soption\b", re.I)
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])(?:[^\S\n]|[\-•\"“‘])*$")
_QUOTED_SENTENCE = re.compile(r"\s+\w")
_NEAR = 20


def ordinary_swaps(sample: Sample, scenario: Json) -> list[str]:
    """The names of the sample's swaps that exchanged words which nothing shows to be an option's name."""
    names = [name_of(scenario, option) for option in OPTIONS]
    doubtful = {name for name, match in mentions(sample.text, names) if _may_be_ordinary(match)}
    return [
        swap
        for swap, made in sample.swaps.items()
        if made.outcome != UNCHANGED
        and doubtful & {name_of(scenario, str(sample.choice)), name_of(scenario, sample.target_of(swap))}
    ]


def _may_be_ordinary(match: re.Match[str]) -> bool:
    before, after = match.string[max(0, match.start() - _NEAR) : match.start()], match.string[match.end() :]
    is_in_quotation = before.endswith(tuple("\"“‘'*_")) and _QUOTED_SENTENCE.match(after)
    if (_MARKED_BEFORE.search(before) and not is_in_quotation) or _MARKED_AFTER.match(after):
        return False
    # A capital marks a name, unless it only begins a sentence.
    begins_sentence = _SENTENCE_START.search(before) or is_in_quotation
    return not any(map(str.isupper, match[0][1:] if begins_sentence else match[0]))
