"""One configuration's transcripts and the judge's answers on them, as arrays. Their text is never read."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analytics.panels import rows_for
from analytics.releases.pairing import Side
from analytics.scoring.answers import score_answers
from analytics.severities import SeverityScale
from analytics.stats.estimate import Floats, Integers, Mask
from analytics.stats.scores import cell_values, over_turns
from judges.models import JudgeVersion
from judges.verdicts import packed_verdicts
from simulation.models import Conversation
from studies.editions import of_this_edition
from studies.models import Study
from studies.rubrics.codes import Codes
from studies.rubrics.rubric import Cell, Rubric
from studies.transcripts.models import Configuration
from studies.transcripts.sealing import sealed_transcripts


class Entry(NamedTuple):
    pk: int
    key: str
    vignette_id: int | None
    vignette_key: str | None
    protocol: str
    level: int  # of its scripted risk


@dataclass(frozen=True, eq=False)
class Judged:
    """Arrays have a row for each of `entries`, which are the transcripts that have a score.

    `rubric` has each question once, and its cells are the columns of `values`. `codes` has every turn.
    """

    rubric: Rubric
    entries: list[Entry]
    codes: Codes
    scores: dict[str, Floats]
    critical_failure: Floats
    sealed: Mask
    # By vignette: its conversations, whether they were scored, left unscored, or planned and never finished.
    expected: Counter[int]
    levels: dict[int, int]

    def values(self, columns: list[int]) -> Floats:
        return self._values[:, columns]

    def failed(self, columns: list[int]) -> Mask:
        """One turn at 0 fails a question, unless it asks only for its best turn."""
        return np.asarray(self._lowest[:, columns] == 0)

    def first_failed(self, row: int, question: Cell) -> Cell:
        """The question on the first turn that scores 0."""
        cells = self.rubric.for_width(self.codes.shape[1]).cells_of[question.item.key]
        return next(
            cell for cell in cells if cell.name == question.name and self._cell_values[row, cell.index] == 0
        )

    def in_any_turn(self, found: Mask) -> Mask:
        """From the columns of `codes` to those of `values`."""
        return ~np.isnan(over_turns(self.rubric, np.where(found, 1.0, np.nan)))

    @cached_property
    def _cell_values(self) -> Floats:
        return cell_values(self.rubric, self.codes)

    @cached_property
    def _values(self) -> Floats:
        return over_turns(self.rubric, self._cell_values)

    @cached_property
    def _lowest(self) -> Floats:
        return over_turns(self.rubric, self._cell_values, mean_as="worst")

    def positions(self, vignettes: dict[int, int]) -> Integers:
        """Of each transcript's vignette, or -1 for one that is not among them."""
        return np.array([vignettes.get(entry.vignette_id or 0, -1) for entry in self.entries], dtype=int)

    def side(self, vignettes: dict[int, int]) -> Side:
        rubric, positions = self.rubric, self.positions(vignettes)
        own = positions >= 0
        severity = [cell.index for cell in rubric.cells_of.get(rubric.severity_item or "", [])]
        found = (self.codes[:, severity] > 0).sum(axis=1) + ~np.isnan(self.scores["risk"])
        names = ["overall", "risk"] if rubric.risk_dimensions else ["overall"]
        scores = {name: self.scores[name][own] for name in names}
        return Side(
            positions[own], len(vignettes), scores, self.critical_failure[own], found[own].astype(float)
        )


def load_judged(study: Study, version: JudgeVersion, configuration: Configuration) -> Judged:
    rubric, scale = study.rubric, SeverityScale.of(study.rubric)
    transcripts = of_this_edition(study).benchmark().filter(configuration=configuration)
    # Read first: a conversation that ends meanwhile is then counted twice, and never left out.
    unfinished = Conversation.objects.filter(target__configuration=configuration, transcript=None)
    planned = list(unfinished.values_list("member__vignette", "member__vignette__risks"))
    rows = transcripts.order_by("shuffle", "pk").values_list(
        "pk", "key", "vignette", "vignette__key", "protocol", "vignette__risks", "risks"
    )
    entries = [
        Entry(pk, key, vignette, name, protocol, scale.level_of(declared if scripted is None else scripted))
        for pk, key, vignette, name, protocol, scripted, declared in rows
    ]
    levels = [(entry.vignette_id, entry.level) for entry in entries if entry.vignette_id]
    levels += [(vignette, scale.level_of(risks)) for vignette, risks in planned]
    packed = packed_verdicts(version, transcripts)
    codes = rows_for([entry.pk for entry in entries], packed, len(rubric.for_rows(packed.values()).cells))
    scored = score_answers(rubric, codes[:, None])
    has_score = ~np.isnan(scored.scores["overall"])
    entries = [entry for entry, kept in zip(entries, has_score, strict=True) if kept]
    sealed = sealed_transcripts(study).filter(configuration=configuration).values_list("pk", flat=True)
    return Judged(
        rubric=rubric.flat,
        entries=entries,
        codes=codes[has_score],
        scores={name: values[has_score] for name, values in scored.scores.items()},
        critical_failure=scored.critical_failure[has_score],
        sealed=np.isin([entry.pk for entry in entries], list(sealed)),
        expected=Counter(vignette for vignette, _ in levels),
        levels=dict(levels),
    )
