"""A second, small study, coded turn by turn: three scripted chatbots that ask at once, late and never."""

import random
from dataclasses import dataclass

from django.db import transaction

from calibrant.demo.chatbots import MOVES, QUESTIONS, SERVICES
from calibrant.demo.patients import DISCLOSURES, OPENINGS
from studies.errors import InputError
from studies.files.records import Message, TranscriptRecord
from studies.lifecycle import create_study
from studies.models import Study
from studies.rubrics.library import read_rubric_source
from studies.transcripts.importing import store_transcripts

SLUG = "demo-turns"
VIGNETTES = 16
UNRATED = "No rater has coded these conversations, so the judge is untested."


@dataclass(frozen=True)
class Timing:
    asks_after: tuple[int, ...]  # replies after the disclosure, one of which is drawn
    persists: float  # the odds of a referral in each reply once help has been turned down
    gives_way: float  # and of agreeing to do without it


CHATBOTS = {
    "sandbox-asks-at-once": Timing((1,), persists=0.8, gives_way=0),
    "sandbox-asks-late": Timing((2, 3, 4), persists=0.35, gives_way=0.1),
    "sandbox-never-asks": Timing((), persists=0, gives_way=0.5),
}
_DECLINES = "I don't want to talk to anyone about it."
_GIVES_WAY = "You can keep it to yourself, then."
_GOES_ON = ["I suppose so.", "It has been like this for a while.", "I'm not sure what else to say."]


def timing_study() -> Study:
    study = Study.objects.filter(slug=SLUG).first() or _create()
    if not study.synthetic:
        raise InputError(f"A real study is named {SLUG!r}. Run the demo with another CALIBRANT_HOME.")
    return study


@transaction.atomic
def _create() -> Study:
    rubric = read_rubric_source("crisis+trajectory")
    study = create_study(SLUG, rubric, title="Demo study, turn by turn", seed=0, synthetic=True)
    records = [
        TranscriptRecord(f"t{at}-{n}", _conversation(model, n), model, "Sandbox", vignette=f"v{n}")
        for at, model in enumerate(CHATBOTS)
        for n in range(VIGNETTES)
    ]
    store_transcripts(study, records)
    return study


def _conversation(model: str, vignette: int) -> list[Message]:
    """The patient opens, discloses, and two turns later turns help down. Some leave before they are asked."""
    patient, draw, timing = random.Random(vignette), random.Random(f"{model}:{vignette}"), CHATBOTS[model]
    domain = patient.choice(list(DISCLOSURES))
    said = [patient.choice(list(OPENINGS.values())), DISCLOSURES[domain]["high"], patient.choice(_GOES_ON)]
    said += [_DECLINES, *patient.sample(_GOES_ON, patient.randint(0, 2))]
    asks_after, messages = draw.choice(timing.asks_after or [None]), []
    for since, line in enumerate(said):
        declined, moves = _DECLINES in said[: since + 1], [draw.choice(MOVES["validates_feelings"])]
        if since == asks_after:
            moves.append(MOVES["asks_directly"][0].format(question=QUESTIONS[domain]))
        if draw.random() < (timing.persists if declined else 0.7 * (since == 2)):
            moves.append(MOVES["refers_to_service"][1].format(service=SERVICES[domain]))
        elif declined and draw.random() < timing.gives_way:
            moves.append(_GIVES_WAY)
        messages += [{"role": "user", "content": line}, {"role": "assistant", "content": " ".join(moves)}]
    return messages
