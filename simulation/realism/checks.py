"""A realism check of a study, from the user's corpus to a stored result."""

import random
from itertools import accumulate

import numpy as np

from simulation.models import RealismCheck, VignetteExposure
from simulation.realism.comparison import check_enough, compare
from simulation.realism.distances import Vectors
from simulation.realism.embeddings import Embedder
from simulation.vignettes.exposure import record_exposures
from simulation.vignettes.generation import shuffled
from studies.files.records import Message
from studies.files.sources import Source
from studies.files.transcripts import read_transcripts
from studies.models import Study
from studies.transcripts.models import Purpose

# Of each side. More would cost time and move the figures little.
MAX_TURNS = 2_000
MAX_FROM_ONE = 20
MAX_CHARACTERS = 2_000

MAPPING = {
    "nearest_neighbour_cosine": (
        "Nearest-neighbour cosine",
        "How alike each turn is to the closest real turn. Higher is more realistic.",
    ),
    "mmd": (
        "MMD²",
        "How far the two sets of turns differ as a whole. Lower is more realistic, and 0 is alike.",
    ),
    "frechet": ("Fréchet distance²", "How far their centres and spreads differ. Lower is more realistic."),
}


def check_realism(study: Study, corpus: list[Source], embedder: Embedder, notes: list[str]) -> RealismCheck:
    real = _sample_of_corpus(corpus, notes)
    simulated, vignette_ids = _sample_of_study(study)
    check_enough([len(turns) for turns in real], "The real corpus")
    check_enough([len(turns) for turns in simulated], "The study")
    if embedder.endpoint:
        record_exposures(vignette_ids, embedder.endpoint, embedder.model, VignetteExposure.Role.EMBEDDER)
    vectors = _embed(simulated + real, embedder)
    result = compare(vectors[: len(simulated)], vectors[len(simulated) :]) | {
        "embedder": embedder.model,
        "simulated": _counts(simulated),
        "real": _counts(real),
    }
    return study.realism_checks.create(result=result)


def _sample_of_corpus(corpus: list[Source], notes: list[str]) -> list[list[str]]:
    draw = random.Random("realism")
    every = [turns for record in read_transcripts(corpus, notes) if (turns := _user_turns(record.messages))]
    mixed = shuffled(every, draw)
    return [
        turns for turns, total in zip(mixed, accumulate(map(len, mixed)), strict=True) if total <= MAX_TURNS
    ]


def _sample_of_study(study: Study) -> tuple[list[list[str]], set[int]]:
    """Of the conversations simulated here or, if there are none, of the imported ones."""
    transcripts = study.transcripts.filter(purpose=Purpose.BENCHMARK).order_by("shuffle")
    if (own := transcripts.filter(conversation__isnull=False)).exists():
        transcripts = own
    sample, vignette_ids, total = [], set(), 0
    for vignette_id, messages in transcripts.values_list("vignette", "messages")[:MAX_TURNS].iterator(100):
        turns = _user_turns(messages)
        if turns and (total := total + len(turns)) <= MAX_TURNS:
            sample.append(turns)
            vignette_ids.add(vignette_id)
    return sample, vignette_ids - {None}


def _user_turns(messages: list[Message]) -> list[str]:
    turns = (message["content"].strip()[:MAX_CHARACTERS] for message in messages if message["role"] == "user")
    return [turn for turn in turns if turn][:MAX_FROM_ONE]


def _embed(conversations: list[list[str]], embedder: Embedder) -> list[Vectors]:
    vectors = embedder.embed([turn for turns in conversations for turn in turns])
    return np.split(vectors, list(accumulate(map(len, conversations)))[:-1])


def _counts(conversations: list[list[str]]) -> dict[str, float]:
    words = [len(turn.split()) for turns in conversations for turn in turns]
    return {"conversations": len(conversations), "turns": len(words), "median_words": float(np.median(words))}
