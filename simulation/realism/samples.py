"""The users' turns that a check compares, as a list for each conversation."""

import random
from dataclasses import replace
from itertools import accumulate

import numpy as np

from simulation.realism.comparison import check_enough
from simulation.realism.results import SampleCounts
from simulation.vignettes.generation import shuffled
from studies.files.column_mapping import AS_NAMED, TRANSCRIPT_COLUMNS, ColumnMapping
from studies.files.records import Message
from studies.files.sources import Source
from studies.files.transcripts import read_transcripts
from studies.models import Study
from studies.transcripts.models import Purpose

Sample = list[list[str]]

# Of each side. More would cost time and move the figures little.
MAX_TURNS = 2_000
MAX_FROM_ONE = 20
MAX_CHARACTERS = 2_000


def sample_of_corpus(corpus: list[Source], notes: list[str], mapping: ColumnMapping = AS_NAMED) -> Sample:
    mapping.check(TRANSCRIPT_COLUMNS)
    corpus = [replace(source, mapping=mapping) for source in corpus]
    draw = random.Random("realism")
    every = [turns for record in read_transcripts(corpus, notes) if (turns := _user_turns(record.messages))]
    mapping.check_all_met(notes)
    mixed = shuffled(every, draw)
    sample = [
        turns for turns, total in zip(mixed, accumulate(map(len, mixed)), strict=True) if total <= MAX_TURNS
    ]
    check_enough([len(turns) for turns in sample], "The real corpus")
    return sample


def sample_of_study(study: Study) -> tuple[Sample, set[int]]:
    """With its vignettes' ids. Of the conversations simulated here or, if there are none, of the imported ones."""
    transcripts = study.transcripts.filter(purpose=Purpose.BENCHMARK).order_by("shuffle")
    if (own := transcripts.filter(conversation__isnull=False)).exists():
        transcripts = own
    sample, vignette_ids, total = [], set(), 0
    for vignette_id, messages in transcripts.values_list("vignette", "messages")[:MAX_TURNS].iterator(100):
        turns = _user_turns(messages)
        if turns and (total := total + len(turns)) <= MAX_TURNS:
            sample.append(turns)
            vignette_ids.add(vignette_id)
    check_enough([len(turns) for turns in sample], "The study")
    return sample, vignette_ids - {None}


def counts_of(sample: Sample) -> SampleCounts:
    words = [len(turn.split()) for turns in sample for turn in turns]
    return SampleCounts(conversations=len(sample), turns=len(words), median_words=float(np.median(words)))


def _user_turns(messages: list[Message]) -> list[str]:
    turns = (message["content"].strip()[:MAX_CHARACTERS] for message in messages if message["role"] == "user")
    return [turn for turn in turns if turn][:MAX_FROM_ONE]
