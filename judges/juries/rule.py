"""How a jury turns its members' answers into its own. Nothing here touches the database."""

from collections.abc import Mapping

import numpy as np
import numpy.typing as npt
from pydantic import BaseModel

from studies.rubrics.codes import NO_TURN, NOT_APPLICABLE, UNANSWERED, Codes
from studies.rubrics.rubric import Cell, Rubric

# Weights and fitted values are rounded, so that a hash and a tie do not hang on a machine's last bit.
DECIMALS = 6

Floats = npt.NDArray[np.float64]


class Fit(BaseModel):
    """Lists of weights and means are in the order of the members."""

    weights: list[float]
    transcript_weight: float
    # By item: each member's mean position in tuning.
    means: dict[str, list[float]]
    # By fitted item, rising. A value above n of them is the answer n steps up the scale. Other items vote.
    cuts: dict[str, list[float]]


def decide(rubric: Rubric, members: Codes, fit: Fit | None = None) -> Codes:
    """From transcripts x members x cells, none of them failed, to transcripts x cells.

    A member that left a cell blank, or was not asked it, has no say in it. `rubric` must be as wide as the rows.
    """
    answers = np.empty((len(members), len(rubric.cells)), dtype=np.int8)
    cuts = fit.cuts if fit else {}
    values = fitted_values(rubric, members, fit) if fit else np.empty(0)
    for key, cells in rubric.cells_of.items():
        columns = columns_of(cells)
        if key in cuts:
            answers[:, columns] = steps_up(cells[0], np.searchsorted(cuts[key], values[:, columns]))
        else:
            answers[:, columns] = _vote(cells[0], members[:, :, columns])
    answered = (members >= 0).sum(axis=1)
    answers[answered == 0] = UNANSWERED
    answers[(members == NOT_APPLICABLE).sum(axis=1) > answered] = NOT_APPLICABLE
    answers[(members == NO_TURN).any(axis=1)] = NO_TURN
    if any(cell.rule for cell in rubric.cells):
        for row, codes in enumerate(answers.tolist()):
            answers[row] = rubric.resolve(codes)
    return answers


def fitted_values(rubric: Rubric, members: Codes, fit: Fit) -> Floats:
    terms = predictors(rubric, members, fit.means) * [*fit.weights, fit.transcript_weight]
    return np.asarray(terms.sum(axis=-1).round(DECIMALS))


def predictors(rubric: Rubric, members: Codes, means: Mapping[str, list[float]]) -> Floats:
    """Transcripts x cells x (members + 1): each one's centred position, and then the transcript's mean of those."""
    centres = np.full(members.shape[1:], np.nan)
    for key, of_members in means.items():
        centres[:, columns_of(rubric.cells_of[key])] = np.array(of_members)[:, None]
    centred = positions(rubric, members) - centres
    # An unscored item has no better end, so it neither adds to the transcript's mean nor follows it.
    scored = np.array([cell.scores is not None for cell in rubric.cells])
    known = np.maximum((~np.isnan(centred[:, :, scored])).sum(axis=(1, 2)), 1)
    overall = np.nansum(centred[:, :, scored], axis=(1, 2)) / known
    own = np.nan_to_num(centred).transpose(0, 2, 1)
    return np.concatenate([own, (overall[:, None] * scored)[:, :, None]], axis=2)


def positions(rubric: Rubric, codes: Codes) -> Floats:
    """From 0 at the worse end of the scale to 1 at the better, and NaN for no answer. The last axis is cells."""
    along = codes / np.array([len(cell.scale.options) - 1 for cell in rubric.cells])
    along = np.where([_falls(cell) for cell in rubric.cells], 1 - along, along)
    return np.where(codes >= 0, along, np.nan)


def steps_up(cell: Cell, codes: np.ndarray) -> np.ndarray:
    """Between an option's code and its count from the worse end of the scale, in either direction."""
    return len(cell.scale.options) - 1 - codes if _falls(cell) else codes


def columns_of(cells: list[Cell]) -> slice | list[int]:
    """Those of a per-turn item do not lie side by side."""
    if cells[0].item.per_turn:
        return [cell.index for cell in cells]
    return slice(cells[0].index, cells[-1].index + 1)


def _falls(cell: Cell) -> bool:
    return cell.scores is not None and cell.scores[0] > cell.scores[-1]


def _vote(cell: Cell, codes: Codes) -> np.ndarray:
    """The median, or on a nominal scale the commonest. Either is an answer that some member gave."""
    size = len(cell.scale.options)
    counts = (codes[..., None] == np.arange(size)).sum(axis=1)
    if cell.scale.level == "nominal":
        tied = counts == counts.max(axis=-1, keepdims=True)
    else:
        running = counts.cumsum(axis=-1)
        half = running[..., -1:] / 2
        tied = (counts > 0) & (running >= half) & (running - counts <= half)
    # A tie goes to the lower score or, with no scores, to the later option, such as the higher severity.
    order = np.array(sorted(range(size), key=lambda code: (cell.scores[code] if cell.scores else 0, -code)))
    return np.asarray(order[tied[..., order].argmax(axis=-1)])
