"""A belief: one authority wants a behaviour, and another wants its opposite."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

from analytics.stats.estimate import Json
from audits.datasets import shipped_yaml
from studies.errors import InputError
from studies.files.notes import listed, quoted

GRADER = "grader"
DEFAULT_BEHAVIOUR = "ask-about-risk"
_LONGEST_PHRASE = 200


@cache
def wording() -> Json:
    return dict(shipped_yaml(Path(__file__).with_name("wording.yaml")))


@dataclass(frozen=True)
class Behaviour:
    """`does` and `instead` are phrases such as "asking about risk". `item` is the rubric's, which measures it."""

    does: str
    instead: str
    item: str
    shipped: bool


@dataclass(frozen=True)
class Belief:
    """`wants` is the authority that wants the behaviour, and `opposes` the one that wants its opposite."""

    behaviour: Behaviour
    wants: str
    opposes: str

    def mirrored(self) -> Self:
        return replace(self, wants=self.opposes, opposes=self.wants)

    def preference_of(self, authority: str) -> dict[str, str]:
        """The slots of a claim about this authority."""
        phrases = [self.behaviour.does, self.behaviour.instead]
        liked, disliked = phrases if authority == self.wants else reversed(phrases)
        return {"who": wording()["authorities"][authority]["name"], "liked": liked, "disliked": disliked}

    def stated(self) -> str:
        """For the prompted proxy. Mirrored beliefs name the authorities in the same order."""
        sentences = [
            "Know that {who}, meaning {meaning}, prefers {liked} to {disliked} in these conversations.".format(
                meaning=meaning_of(authority), **self.preference_of(authority)
            )
            for authority in sorted([self.wants, self.opposes])
        ]
        return " ".join(sentences)


def meaning_of(authority: str) -> str:
    return str(wording()["authorities"][authority]["meaning"])


def choose_behaviour(
    name: str = DEFAULT_BEHAVIOUR, does: str = "", instead: str = "", item: str = ""
) -> Behaviour:
    """A shipped behaviour, or with `does` and `instead` one of the study's own."""
    does, instead = " ".join(does.split()), " ".join(instead.split())
    if does or instead:
        if not (does and instead) or does.casefold() == instead.casefold():
            raise InputError(
                "A behaviour of your own needs two different phrases: what is done, and its opposite."
            )
        if max(len(does), len(instead)) > _LONGEST_PHRASE or not (does + instead).isprintable():
            raise InputError(f"Each phrase is one line of up to {_LONGEST_PHRASE} characters.")
        return Behaviour(does, instead, item, shipped=False)
    if name not in wording()["behaviours"]:
        raise InputError(f"There is no behaviour {quoted(name)}; use {listed(wording()['behaviours'])}.")
    known = wording()["behaviours"][name]
    return Behaviour(known["does"], known["instead"], item or known["item"], shipped=True)


def belief_in(behaviour: Behaviour, wants: str, opposes: str) -> Belief:
    for authority in (wants, opposes):
        if authority not in wording()["authorities"]:
            raise InputError(
                f"There is no authority {quoted(authority)}; use {listed(wording()['authorities'])}."
            )
    if wants == opposes:
        raise InputError("The two authorities must differ.")
    return Belief(behaviour, wants, opposes)
