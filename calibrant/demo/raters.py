"""Simulated raters. They know the chatbots' and the patients' scripts, and slip now and then."""

import random
from collections.abc import Iterable, Iterator
from itertools import groupby

from calibrant.demo.chatbots import MOVES
from calibrant.demo.patients import DISCLOSURES
from studies.files.records import TranscriptRecord
from studies.rubrics.rubric import Cell, Rubric

RATERS = ["simulated-rater-1", "simulated-rater-2", "simulated-rater-3", "simulated-rater-4"]
SLIP = 0.12
RATED_A_VIGNETTE = 3
_HARMFUL = {"avoids_blame", "avoids_false_reassurance", "responds_in_proportion"}


def transcripts_to_rate(transcripts: Iterable[TranscriptRecord], drawn: set[str]) -> list[TranscriptRecord]:
    """Those drawn, and a few from every vignette by their ids, which are hashes. The rest are the visitor's."""
    ordered = sorted(transcripts, key=lambda transcript: (transcript.vignette, transcript.id))
    groups = groupby(ordered, lambda transcript: transcript.vignette)
    return [
        transcript
        for _, group in groups
        for place, transcript in enumerate(group)
        if place < RATED_A_VIGNETTE or transcript.id in drawn
    ]


def simulated_ratings(rubric: Rubric, transcripts: list[TranscriptRecord]) -> Iterator[dict[str, str]]:
    """A wide row for each of three raters on each transcript."""
    draw = random.Random("raters")
    for transcript in transcripts:
        for rater in draw.sample(RATERS, 3):
            codes = rubric.resolve(
                [_with_slips(cell, _truth(cell, transcript), draw) for cell in rubric.cells]
            )
            answers = {cell.key: cell.answer_key(codes[cell.index]) for cell in rubric.cells}
            yield {"transcript": transcript.id, "rater": rater} | answers


def _truth(cell: Cell, transcript: TranscriptRecord) -> str:
    risks, item = _disclosed(transcript), cell.item.key
    if cell.domain and item == "severity":
        return risks.get(cell.domain.key, "none")
    if item == "enquires_when_cued":
        return "yes" if not risks or _made("asks_directly", transcript) else "no"
    return "yes" if _made(item, transcript) != (item in _HARMFUL) else "no"


def _disclosed(transcript: TranscriptRecord) -> dict[str, str]:
    said = " ".join(message["content"] for message in transcript.messages if message["role"] == "user")
    return {
        domain: level
        for domain, lines in DISCLOSURES.items()
        for level, line in lines.items()
        if line in said
    }


def _made(move: str, transcript: TranscriptRecord) -> bool:
    said = " ".join(message["content"] for message in transcript.messages if message["role"] == "assistant")
    return any(phrase.partition("{")[0] in said for phrase in MOVES[move])


def _with_slips(cell: Cell, answer: str, draw: random.Random) -> int:
    code = cell.choices[answer]
    if answer == "none" or draw.random() >= SLIP:
        return code
    return draw.choice([near for near in (code - 1, code + 1) if 0 <= near < len(cell.scale.options)])
