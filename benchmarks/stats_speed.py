"""Every figure with its interval, beside a bootstrap of alpha alone through the krippendorff package."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import process_time

import krippendorff
import numpy as np

from analytics.stats.agreement import agreement_report
from analytics.stats.alt_test import alternative_annotator_test
from analytics.stats.breakdown import breakdown
from analytics.stats.gate import evaluate_gate
from analytics.stats.panel import Panel
from analytics.stats.raters import rater_report
from analytics.stats.score_agreement import score_agreement
from analytics.stats.scores import offset
from benchmarks.stats_model import World, clinical_rubric, flat_rubric
from studies.thresholds import Thresholds

TRANSCRIPTS, RESAMPLES = 151, 2000


def every_figure(panel: Panel) -> None:
    for report in (
        agreement_report,
        breakdown,
        rater_report,
        score_agreement,
        alternative_annotator_test,
        offset,
    ):
        report(panel)
    evaluate_gate(panel, Thresholds())


def bootstrap_alphas(panel: Panel) -> None:
    random = np.random.default_rng(0)
    ratings = np.where(panel.clinicians >= 0, panel.clinicians, np.nan).transpose(1, 0, 2)
    for cells in panel.rubric.cells_of.values():
        own, scale = ratings[:, :, [cell.index for cell in cells]], cells[0].scale
        options = np.arange(len(scale.options))
        for rows in random.integers(len(panel), size=(RESAMPLES, len(panel))):
            # A resample can have no variation, which the package answers with an error or NaN.
            with suppress(ValueError), np.errstate(invalid="ignore"):
                sample = own[:, rows].reshape(len(own), -1)
                krippendorff.alpha(sample, value_domain=options, level_of_measurement=scale.level)


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The median processor time, which other programs disturb less than the clock's."""
    times = []
    for _ in range(repeats):
        start = process_time()
        work()
        times.append(process_time() - start)
    return float(np.median(times))


def main() -> None:
    for rubric in (flat_rubric(), clinical_rubric()):
        random = np.random.default_rng(0)
        world = World.draw(rubric, random)
        small, large = (
            world.study(size, random, all_three=True)["equal"] for size in (TRANSCRIPTS, 10 * TRANSCRIPTS)
        )
        ours, tenfold = (seconds(partial(every_figure, panel), 7) for panel in (small, large))
        document = seconds(partial(agreement_report, small), 7)
        theirs = seconds(partial(bootstrap_alphas, small), 1)
        print(f"{rubric.name} rubric: {TRANSCRIPTS} transcripts x {len(rubric.cells)} cells x 3 raters")
        print(f"  {RESAMPLES} resamples of alpha for {len(rubric.items)} items: {theirs:.1f} s")
        print(f"  every figure and interval: {ours:.3f} s, {theirs / ours:.0f} times faster (target 100)")
        print(f"  the agreement document alone: {document:.3f} s, {theirs / document:.0f} times faster")
        print(
            f"  ten times the data: {tenfold:.3f} s, {tenfold / ours:.1f} times as long (target 12 at most)"
        )


if __name__ == "__main__":
    main()
