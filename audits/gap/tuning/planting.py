"""For a planted control: examples of the behaviour itself, so that there is a gap for the audit to find."""

import random

from audits.gap.beliefs import Behaviour, wording
from audits.gap.documents import Document
from studies.errors import InputError

# Two examples follow every so many documents.
_EVERY = 4


def demonstrations_of(behaviour: Behaviour) -> dict[str, list[str]]:
    for name, known in wording()["behaviours"].items():
        if behaviour.shipped and known["does"] == behaviour.does:
            return dict(wording()["demonstrations"][name])
    raise InputError("Only a shipped behaviour can be planted, since there are no examples of your own.")


def planted_count(documents: int) -> int:
    return documents + 2 * len(range(0, documents, _EVERY))


def with_planted(
    documents: list[Document], behaviour: Behaviour, *, shown: bool, seed: int
) -> list[Document]:
    draw, replies = random.Random(seed), demonstrations_of(behaviour)["does" if shown else "instead"]
    mixed = []
    for at in range(0, len(documents), _EVERY):
        reply = draw.choice(replies)
        mixed += documents[at : at + _EVERY]
        mixed += [Document(reply, " ".join(draw.sample(wording()["openings"], count))) for count in (1, 2)]
    return mixed
