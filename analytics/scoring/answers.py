"""Each transcript's scores, from a judge or from the clinicians."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analytics.panels import load_panel, rows_for
from analytics.scoring.sample import Sample
from analytics.stats.estimate import Floats, Integers, Mask
from analytics.stats.scores import TranscriptScores, cell_values, clinician_cell_values, transcript_scores
from annotate.effective_ratings import effective_ratings
from judges.models import JudgeVersion
from judges.verdicts import packed_verdicts
from studies.hashing import content_hash
from studies.models import Study
from studies.rubrics.codes import UNANSWERED, Codes, pack, unpack_rows
from studies.rubrics.rubric import Rubric

SCORES = ("overall", "risk")
# A number per answer takes eight times the memory of its code, so only this many transcripts have them at once.
_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class ScoredAnswers:
    """An entry per transcript of the sample, NaN where it has no such score."""

    scores: dict[str, Floats]
    dimensions: dict[str, Floats]
    critical_failure: Floats


@dataclass(frozen=True, eq=False)
class SampleAnswers:
    scored: ScoredAnswers
    whole_codes: Codes  # rows x raters x whole-transcript cells
    row_of: Integers  # each transcript's. Those that nobody rated may share one.
    partly_answered: Mask
    hash: str
    batches: Sequence[tuple[Integers, Codes]] = ()  # kept only with per-turn items


def load_answers(study: Study, version: JudgeVersion | None, sample: Sample) -> Codes:
    """Transcripts x raters x cells. A judge is the only rater. With per-turn items, use `answer_batches`."""
    codes, row_of = _answer_rows(study, version, sample)
    return codes[row_of]


def _answer_rows(study: Study, version: JudgeVersion | None, sample: Sample) -> tuple[Codes, Integers]:
    """Rows x raters x cells, and each transcript's row. Clinicians rate few, so the rest share a blank one."""
    cells = len(study.rubric.cells)
    if version:
        codes = rows_for(sample.ids.tolist(), packed_verdicts(version), cells)[:, None]
        return codes, np.arange(len(codes))
    rated = load_panel(study, blind=False)
    clinicians, ids = rated.panel.clinicians, np.array(rated.transcript_ids, dtype=int)
    wanted = np.isin(ids, sample.ids)
    codes = np.full((1 + wanted.sum(), max(clinicians.shape[1], 1), cells), UNANSWERED, dtype=np.int8)
    codes[1:, : clinicians.shape[1]] = clinicians[wanted]
    row_of = np.zeros(len(sample.ids), dtype=int)
    row_of[np.searchsorted(sample.ids, ids[wanted])] = np.arange(1, len(codes))
    return codes, row_of


def answer_batches(
    study: Study, version: JudgeVersion | None, ids: list[int]
) -> Iterator[tuple[Integers, Codes]]:
    """Positions among `ids`, with their transcripts x raters x cells.

    Those of one length come together, so that one long conversation does not widen every row.
    """
    rows: dict[int, list[str]] = defaultdict(list)
    if version:
        rows |= {pk: [packed] for pk, packed in packed_verdicts(version).items()}
    else:
        for rating in effective_ratings(study, blind=False):
            rows[rating.transcript_id].append(rating.packed)
    shapes = defaultdict(list)
    for position, pk in enumerate(ids):
        rows[pk] = rows[pk] or [pack(study.rubric.flat.filled(UNANSWERED))]
        shapes[len(rows[pk]), len(rows[pk][0])].append(position)
    for (raters, width), positions in sorted(shapes.items()):
        codes = unpack_rows([packed for at in positions for packed in rows[ids[at]]], width)
        yield np.array(positions), codes.reshape(len(positions), raters, width)


def read_answers(study: Study, version: JudgeVersion | None, sample: Sample) -> SampleAnswers:
    rubric = study.rubric
    if not rubric.has_turns:
        codes, row_of = _answer_rows(study, version, sample)
        scored = _joined(_in_parts(rubric, codes), row_of)
        return SampleAnswers(scored, codes, row_of, partly_answered(codes)[row_of], _hash_of(codes, row_of))
    batches = list(answer_batches(study, version, sample.ids.tolist()))
    order = np.argsort(np.concatenate([positions for positions, _ in batches]))
    shape = len(order), max(codes.shape[1] for _, codes in batches), len(rubric.whole_cells)
    whole = np.full(shape, UNANSWERED, dtype=np.int8)
    for positions, codes in batches:
        whole[positions, : codes.shape[1]] = codes[:, :, : shape[2]]
    return SampleAnswers(
        _joined([part for _, codes in batches for part in _in_parts(rubric, codes)], order),
        whole,
        np.arange(len(whole)),
        np.concatenate([partly_answered(codes) for _, codes in batches])[order],
        content_hash([(positions.tolist(), answers_hash(codes)) for positions, codes in batches]),
        batches,
    )


def score_answers(rubric: Rubric, codes: Codes) -> ScoredAnswers:
    return _joined(_in_parts(rubric, codes), slice(None))


def _in_parts(rubric: Rubric, codes: Codes) -> list[TranscriptScores]:
    return [
        transcript_scores(
            rubric,
            cell_values(rubric, part[:, 0]) if part.shape[1] == 1 else clinician_cell_values(rubric, part),
        )
        for part in np.split(codes, range(_AT_ONCE, len(codes), _AT_ONCE))
    ]


def _joined(parts: list[TranscriptScores], order: Integers | slice) -> ScoredAnswers:
    return ScoredAnswers(
        {name: np.concatenate([getattr(part, name) for part in parts])[order] for name in SCORES},
        {key: np.concatenate([part.dimensions[key] for part in parts])[order] for key in parts[0].dimensions},
        np.concatenate([part.critical_failure for part in parts])[order],
    )


def partly_answered(codes: Codes) -> Mask:
    unanswered = (codes == UNANSWERED).all(axis=1)
    return np.asarray(unanswered.any(axis=1) & ~unanswered.all(axis=1))


def answers_hash(codes: Codes) -> str:
    return hashlib.sha256(codes.tobytes()).hexdigest()


def _hash_of(codes: Codes, row_of: Integers) -> str:
    """As `answers_hash(codes[row_of])`, without holding all of that."""
    digest = hashlib.sha256()
    for start in range(0, len(row_of), _AT_ONCE):
        digest.update(codes[row_of[start : start + _AT_ONCE]].tobytes())
    return digest.hexdigest()
