"""One judge against every rating, with its baselines and its order of the configurations."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analytics.covariates import reply_length
from analytics.panels import StudyPanel, load_panel, rows_for
from analytics.scoring.names import describe_configurations
from analytics.stats.all_rated import all_rated_figures, configuration_figures, kappa_gain, parts_of
from analytics.stats.baselines import MIN_CLUSTERS_TO_FIT, length_answers
from analytics.stats.estimate import Estimate, Integers, Json
from analytics.stats.figures import ALL_RATED_FIGURES, pooled
from analytics.stats.orderings import NO_CONFIGURATION
from analytics.stats.panel import Panel
from analytics.stats.score_errors import OVERALL, Part
from analytics.stats.tally import Tally, scored_items
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.holdout import thresholds_of
from studies.models import Split, Study
from studies.rubrics.codes import NO_TURN, UNANSWERED, pack
from studies.templatetags.figures import figure

NOT_FITTED = f"Fitting reply length needs {MIN_CLUSTERS_TO_FIT} rated tuning clusters."
# Transcripts whose text is in memory together.
_AT_ONCE = 500


@dataclass(frozen=True)
class RatedTranscripts:
    """What the figures of every judge share. It reads no verdict."""

    study: Study
    split: str = Split.TUNING  # the tuning split is loaded too, whichever this is

    @cached_property
    def loaded(self) -> StudyPanel:
        return load_panel(self.study, Split.TUNING) if self.split == Split.TUNING else load_panel(self.study)

    @cached_property
    def by_length(self) -> dict[int, str] | None:
        """The reply-length baseline's verdicts."""
        return _by_length(self.study, self.split)

    @cached_property
    def configuration_of(self) -> dict[int, int | None]:
        assigned = self.study.transcripts.filter(pk__in=self.study.assignments.values("transcript"))
        return dict(assigned.values_list("pk", "configuration"))


@computed_once
def _by_length(study: Study, split: str) -> dict[int, str] | None:
    loaded = RatedTranscripts(study, split).loaded
    ids, panel = loaded.transcript_ids, loaded.panel
    transcripts = study.transcripts.only("messages", "metadata", "erased_at", "study")
    lengths = {
        pk: reply_length(transcript)
        for start in range(0, len(ids), _AT_ONCE)
        for pk, transcript in transcripts.in_bulk(ids[start : start + _AT_ONCE]).items()
    }
    tuning = list(study.clusters.filter(split=Split.TUNING).values_list("pk", flat=True))
    codes = length_answers(panel, np.array([lengths[pk] for pk in ids]), np.isin(panel.clusters, tuning))
    if codes is None:
        return None
    # Without their padding, so that they fit the panel of any split.
    return {pk: pack(row).rstrip(pack([NO_TURN])) for pk, row in zip(ids, codes.tolist(), strict=True)}


@dataclass(frozen=True)
class JudgeFigures:
    """Of the transcripts that it was run on. A failed verdict stays in, and finds no failure."""

    rated: RatedTranscripts
    panel: Panel
    transcript_ids: list[int]

    @classmethod
    def of(cls, rated: RatedTranscripts, loaded: StudyPanel) -> "JudgeFigures":
        """Callers that pass holdout transcripts must log the test."""
        run_on = (loaded.panel.verdicts != UNANSWERED).any(axis=1)
        return cls(rated, loaded.panel.take(run_on), np.array(loaded.transcript_ids)[run_on].tolist())

    def all_rated(self) -> Json:
        return all_rated_figures(self.panel, self._owners[1], thresholds_of(self.rated.study).failure_bar)

    def configurations(self, part: Part = OVERALL) -> Json:
        """Its rows start with the clinicians' best."""
        ids, owner = self._owners
        figures = configuration_figures(self.panel, owner, part)
        names = describe_configurations(self.rated.study, ids)
        rows = [name | row for name, row in zip(names, figures["rows"], strict=True) if row["judge"]["n"]]
        rows.sort(key=lambda row: (not row["rank"]["clinicians"], -row["clinicians"]["value"]))
        return figures | {"rows": rows, "summary": _order_in_words(figures)}

    def length_baseline(self) -> Json:
        """What reply length alone scores on the cells that the judge answered, and the judge's gain over it."""
        if self.rated.by_length is None:
            return dict.fromkeys(["kappa", "exact", "gain"], Estimate.missing(NOT_FITTED).as_json())
        codes = rows_for(self.transcript_ids, self.rated.by_length, len(self.panel.rubric.cells))
        tally = Tally.of(replace(self.panel, judge=codes), self.panel.verdicts >= 0)
        figures = pooled(tally, ALL_RATED_FIGURES, scored_items(self.panel.rubric))
        gain = kappa_gain(self.panel, codes)
        return {"kappa": figures["kappa_all_rated"], "exact": figures["exact_all_rated"], "gain": gain}

    @cached_property
    def _owners(self) -> tuple[list[int], Integers]:
        own = [self.rated.configuration_of[pk] for pk in self.transcript_ids]
        numbers = {pk: at for at, pk in enumerate(sorted({pk for pk in own if pk}))}
        return list(numbers), np.array([numbers[pk] if pk else NO_CONFIGURATION for pk in own], dtype=int)


def find_part(study: Study, by: str, key: str) -> Part:
    if (by, key) not in parts_of(study.rubric):
        raise InputError(f"The rubric has nothing named {key or by!r} there.")
    return by, key


def _order_in_words(figures: Json) -> str:
    if figures["bias"]["value"] is None:
        return f"The judge’s order of the configurations cannot be checked. {figures['bias']['reason']}"
    pairs, ranked = figures["pairs"], [row for row in figures["rows"] if row["rank"]["judge"]]
    order = (
        f"Of the pairs of configurations that the clinicians clearly tell apart, the judge orders {pairs['alike']:,} "
        f"of {pairs['clear']:,} the same way, and clearly reverses {pairs['clearly_reversed'] or 'none'}."
        if pairs["clear"]
        else "The clinicians clearly tell no two configurations apart, so the order says little."
    )
    least, most = (figure(end(row["bias"]["value"] for row in ranked), "score") for end in (min, max))
    spread = f"The judge’s bias runs from {least} to {most} points"
    if any(row["differs"] for row in ranked):
        return f"{order} {spread}, so no single offset would correct it."
    return f"{order} {spread}, and on no configuration is it shown to differ from the rest."
