"""The clinicians' joint answer to each cell, and why some cells have none."""

import numpy as np

from analytics.stats.estimate import Integers, Mask
from analytics.stats.panel import Panel, responded
from studies.rubrics.codes import NO_TURN, Codes

# Outcomes other than an answer. They lie below every answer code, so the two cannot be confused.
TOO_FEW_RATERS = -11
DOES_NOT_APPLY = -12
TIED = -13


def count_answers(codes: Codes, options: int) -> Integers:
    """From transcripts x raters x cells to transcripts x cells x options."""
    rows, _, cells = codes.shape
    given = codes >= 0
    slots = np.arange(rows * cells).reshape(rows, 1, cells) * options + codes
    return np.bincount(slots[given], minlength=rows * cells * options).reshape(rows, cells, options)


def consensus(panel: Panel) -> Codes:
    """T x C: an option's code, or TOO_FEW_RATERS, DOES_NOT_APPLY, TIED or NO_TURN."""
    result = np.empty((len(panel), len(panel.rubric.cells)), dtype=np.int8)
    answers = panel.answers
    for key, scale in panel.rubric.scales.items():
        cells = [cell.index for cell in panel.rubric.cells if cell.item.scale == key]
        counts = count_answers(answers[:, :, cells], len(scale.options))
        use_median = panel.median_consensus and scale.level != "nominal"
        result[:, cells] = _median(counts) if use_median else _commonest(counts)
    result[(answers >= 0).sum(axis=1) < panel.fewest_raters] = DOES_NOT_APPLY
    result[responded(answers).sum(axis=1) < panel.fewest_raters] = TOO_FEW_RATERS
    if panel.adjudicated is not None:
        ruled = responded(panel.adjudicated)
        result[ruled] = np.where(panel.adjudicated >= 0, panel.adjudicated, DOES_NOT_APPLY)[ruled]
    if panel.rubric.has_turns:
        result[panel.no_turn] = NO_TURN
    return result


def flow(outcomes: Codes, cells: Mask) -> dict[str, int]:
    """From all the chosen cells down to those that have a consensus."""
    chosen = outcomes[np.broadcast_to(cells, outcomes.shape)]
    return {
        "cells": int((chosen != NO_TURN).sum()),
        "too_few_raters": int((chosen == TOO_FEW_RATERS).sum()),
        "not_applicable": int((chosen == DOES_NOT_APPLY).sum()),
        "ties": int((chosen == TIED).sum()),
        "eligible": int((chosen >= 0).sum()),
    }


def _commonest(counts: Integers) -> Integers:
    first, last = counts.argmax(axis=-1), counts.shape[-1] - 1 - counts[..., ::-1].argmax(axis=-1)
    return np.where(first == last, first, TIED)


def _median(counts: Integers) -> Integers:
    # Two different middle answers are a tie: the option between them is one that nobody chose.
    running = counts.cumsum(axis=-1)
    half = running[..., -1:] / 2
    lower, upper = (running >= half).argmax(axis=-1), (running > half).argmax(axis=-1)
    return np.where(lower == upper, lower, TIED)
