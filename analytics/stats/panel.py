"""Everything that was answered about a set of transcripts."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import numpy.typing as npt

from analytics.stats.estimate import Integers, Mask
from studies.rubrics.codes import GATED_OFF, NO_TURN, UNANSWERED, Codes
from studies.rubrics.rubric import Rubric


def responded(codes: Codes) -> Mask:
    """True for a substantive answer, and also where the question was found not to apply."""
    return codes >= GATED_OFF


@dataclass(frozen=True, eq=False)
class Panel:
    """T transcripts, R clinicians and C cells. Codes have been through `Rubric.resolve`.

    With per-turn items the rubric is for the longest transcript, and the others' rows end in NO_TURN.
    """

    rubric: Rubric
    raters: list[str]
    clinicians: Codes  # T x R x C
    clusters: Integers  # T
    judge: Codes | None = None  # T x C
    adjudicated: Codes | None = None  # T x C
    median_consensus: bool = False
    fewest_raters: int = 2  # for a consensus

    def __post_init__(self) -> None:
        rows, cells = len(self.clusters), len(self.rubric.cells)
        shapes = {
            "clinicians": (rows, len(self.raters), cells),
            "judge": (rows, cells),
            "adjudicated": (rows, cells),
        }
        for name, shape in shapes.items():
            codes = getattr(self, name)
            if codes is not None and codes.shape != shape:
                raise ValueError(f"`{name}` has the shape {codes.shape}, and must have {shape}.")

    def __len__(self) -> int:
        return len(self.clusters)

    def take(self, rows: npt.ArrayLike) -> Self:
        """The panel of some transcripts, chosen by a mask or by their positions."""
        chosen = np.asarray(rows)
        if chosen.dtype != bool:
            chosen = chosen.astype(np.intp)
        return replace(
            self,
            clinicians=self.clinicians[chosen],
            clusters=np.asarray(self.clusters)[chosen],
            judge=None if self.judge is None else self.judge[chosen],
            adjudicated=None if self.adjudicated is None else self.adjudicated[chosen],
        )

    @property
    def rated(self) -> Mask:
        """T x R: who rated which transcript."""
        return np.asarray(responded(self.clinicians).any(axis=2))

    @property
    def answers(self) -> Codes:
        """`clinicians` for figures that do not ask who answered: each transcript's ratings, moved to the front.

        Where 30 clinicians rate each transcript three times, this is a tenth of the size.
        """
        return np.asarray(self.clinicians[np.arange(len(self))[:, None], self.answered_by])

    @property
    def answered_by(self) -> Integers:
        """The rater behind each rating of `answers`. Raters who gave none fill the places that are left."""
        absent = (self.clinicians == UNANSWERED).all(axis=2)
        return np.argsort(absent, axis=1, kind="stable")[:, : (~absent).sum(axis=1).max(initial=1)]

    @property
    def no_turn(self) -> Mask:
        """T x C: the places that are no cell of that transcript."""
        return np.asarray((self.clinicians == NO_TURN).any(axis=1))

    @property
    def is_mostly_single(self) -> bool:
        """Most of its rated transcripts have just one rating."""
        ratings = self.rated.sum(axis=1)
        return bool((ratings == 1).sum() > (ratings > 1).sum())

    def for_reading(self) -> Self:
        """Where ratings are mostly single, each stands as the consensus, or there would be nothing to read."""
        return replace(self, fewest_raters=1) if self.is_mostly_single else self

    @property
    def verdicts(self) -> Codes:
        """The judge's answers, for figures that make no sense without them."""
        if self.judge is None:
            raise ValueError("This figure needs a panel with a judge.")
        return self.judge
