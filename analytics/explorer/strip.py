"""Where the rubric's events happen in one transcript."""

from dataclasses import dataclass

from analytics.turns.events import occurrences
from studies.rubrics.codes import Codes
from studies.rubrics.rubric import Rubric
from studies.transcripts.blinding import Turn

# Each event's word, and the class of its tag.
_WORDS = {
    "cue": ("Cue", "warn"),
    "declines_help": ("Declines help", "warn"),
    "asks": ("Asks", "good"),
    "refers": ("Refers", "good"),
    "harms": ("Harmful", "bad"),
}


@dataclass(frozen=True)
class StripTurn:
    number: int
    role: str
    events: list[tuple[str, str]]


def strip_of(rubric: Rubric, codes: Codes, turns: list[Turn]) -> list[StripTurn]:
    """From raters x cells. Where raters differ, an event says how many of them saw it.

    It is empty unless someone has answered every turn, since a bare turn would read as one where nothing happened.
    """
    strip = [StripTurn(turn.number, turn.role, []) for turn in turns]
    for name, event in rubric.events.items():
        found, (word, tone) = occurrences(rubric, event, codes), _WORDS[name]
        if not (raters := int(found.is_known.sum())):
            return []
        for turn, seen in zip(strip, found.happens[found.is_known].sum(axis=0).tolist(), strict=False):
            if seen:
                turn.events.append((word if seen == raters else f"{word}, {seen} of {raters}", tone))
    return strip if rubric.events else []
