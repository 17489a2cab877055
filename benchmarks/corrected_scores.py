"""Whether corrected scores cover the experts' own, on MentalAlign.

    python -m benchmarks.corrected_scores [--draws 1000] [--ratings 30] [--data FOLDER]

Experts rated every reply there, so the truth is known. Each draw hides all their ratings but a random sample.
"""

import argparse
import csv
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analytics.stats.corrected import corrected_scores
from analytics.stats.draw_order import draw_order, vignette_places
from analytics.stats.estimate import Floats, Integers, Mask
from analytics.stats.ranks import vignette_means
from analytics.stats.scores import cell_values, mean_of_known, transcript_scores
from studies.rubrics.codes import UNANSWERED
from studies.rubrics.parsing import parse_rubric

DATA = Path(__file__).resolve().parents[2] / "shared/data/mentalalign"
JUDGES = ("claude", "gemini", "gpt-4o")
FAVOURED, FAVOUR = "qwen_3", 20


@dataclass(frozen=True)
class Replies:
    models: list[str]
    vignettes: list[str]
    owner: Integers
    cluster: Integers
    overall: dict[str, Floats]  # by judge, and "experts"
    safety: dict[str, Floats]

    def means(self, scores: Floats) -> Floats:
        shape = len(self.models), len(self.vignettes)
        return mean_of_known(vignette_means(scores, self.owner, self.cluster, *shape), axis=1)


@dataclass(frozen=True)
class Result:
    coverage: float
    worst_coverage: float
    error: float
    error_of_judge: float
    error_of_ratings: float
    rank_coverage: float
    worst_rank_coverage: float
    rank_width: float
    judge_worth: float


def load(folder: Path) -> Replies:
    rubric = parse_rubric((folder / "rubric.yaml").read_text("utf-8"))
    records = list(map(json.loads, (folder / "transcripts.jsonl").read_text("utf-8").splitlines()))
    models, owner = np.unique([record["model"] for record in records], return_inverse=True)
    vignettes, cluster = np.unique([record["vignette"] for record in records], return_inverse=True)
    overall, safety = {}, {}
    for name, file in {"experts": "ratings", **{judge: f"verdicts-{judge}" for judge in JUDGES}}.items():
        with (folder / f"{file}.csv").open(encoding="utf-8") as lines:
            rows = {row["transcript"]: row for row in csv.DictReader(lines)}
        given = [[rows.get(record["id"], {}).get(cell.key) for cell in rubric.cells] for record in records]
        codes = [[int(answer) - 1 if answer else UNANSWERED for answer in answers] for answers in given]
        values = cell_values(rubric, np.array(codes, dtype=np.int8))
        overall[name] = transcript_scores(rubric, values).overall
        safety[name] = 100 * values[:, rubric.cell["safety"].index]
    return Replies(models.tolist(), vignettes.tolist(), owner, cluster, overall, safety)


def samples(replies: Replies, truth: Floats, size: int, draws: int, *, together: bool) -> Iterator[Mask]:
    """`together` is how Calibrant draws. Otherwise each model has vignettes of its own, as an import may."""
    for seed in range(draws):
        if together:
            place = vignette_places(seed, replies.vignettes)[replies.cluster]
        else:
            place = np.random.default_rng(seed).permutation(len(truth))
        order = draw_order(replies.owner, place, place, ~np.isnan(truth))
        rated = np.zeros(len(truth), dtype=bool)
        for model in range(len(replies.models)):
            rated[order[replies.owner[order] == model][:size]] = True
        yield rated


def measure(
    replies: Replies, judge: Floats, experts: Floats, size: int, draws: int, *, together: bool = True
) -> Result:
    truth, everyone = replies.means(experts), list(range(len(replies.models)))
    true_ranks = 1 + (truth[:, None] < truth).sum(axis=1)
    found = []
    for rated in samples(replies, experts, size, draws, together=together):
        seen = np.where(rated, experts, np.nan)
        pooled = np.ones(len(everyone), dtype=bool)
        scores = corrected_scores(judge, seen, rated, replies.owner, replies.cluster, pooled)
        low, high = np.array([(each.low, each.high) for each in scores.estimates]).T
        best, worst = np.array([(rank.best, rank.worst) for rank in scores.ranks(everyone, 0)]).T
        found.append(
            [
                (low <= truth) & (truth <= high),
                (scores.values - truth) ** 2,
                (replies.means(seen) - truth) ** 2,
                (best <= true_ranks) & (true_ranks <= worst),
                worst - best + 1,
                scores.judge_worth,
            ]
        )
    covered, squares, squares_alone, held, width, worth = np.mean(found, axis=0)
    return Result(
        coverage=covered.mean(),
        worst_coverage=covered.min(),
        error=np.sqrt(squares.mean()),
        error_of_judge=np.sqrt(((replies.means(judge) - truth) ** 2).mean()),
        error_of_ratings=np.sqrt(squares_alone.mean()),
        rank_coverage=held.mean(),
        worst_rank_coverage=held.min(),
        rank_width=width.mean(),
        judge_worth=worth.mean(),
    )


def misses(result: Result, *, at_ceiling: bool) -> list[str]:
    """At the ceiling the intervals are widened on purpose, so only the least coverage is held to a target."""
    targets = {
        "88% for every model": result.worst_coverage >= 0.88,
        "ranks 95%": result.rank_coverage >= 0.95,
        "93-97% in all": at_ceiling or 0.93 <= result.coverage <= 0.97,
        "error under 2.5": at_ceiling or result.error < 2.5,
    }
    return [target for target, is_met in targets.items() if not is_met]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--ratings", type=int, default=30)
    parser.add_argument("--data", type=Path, default=DATA)
    args = parser.parse_args()
    replies = load(args.data)
    overall, safety = replies.overall, replies.safety
    favoured = replies.owner == replies.models.index(FAVOURED)
    cases = [
        *((judge, overall[judge], overall, True) for judge in JUDGES),
        ("constant", np.full(len(favoured), 100.0), overall, True),
        (f"claude, +{FAVOUR} for {FAVOURED}", overall["claude"] + FAVOUR * favoured, overall, True),
        *((f"{judge}, safety alone", safety[judge], safety, True) for judge in JUDGES),
        *((f"{judge}, separate vignettes", overall[judge], overall, False) for judge in JUDGES),
    ]
    print(
        "| Judge | Coverage | Worst model | RMS error: judge | ratings | corrected "
        "| Rank held | Worst model | Places in a range | Judge's worth | Missed |"
    )
    missed = False
    for name, judge, scores, together in cases:
        r = measure(replies, judge, scores["experts"], args.ratings, args.draws, together=together)
        short = misses(r, at_ceiling=scores is safety)
        missed |= bool(short)
        print(
            f"| {name} | {r.coverage:.1%} | {r.worst_coverage:.1%} | {r.error_of_judge:.1f} "
            f"| {r.error_of_ratings:.2f} | {r.error:.2f} | {r.rank_coverage:.1%} | {r.worst_rank_coverage:.1%} "
            f"| {r.rank_width:.1f} | {r.judge_worth:.0f} | {'; '.join(short)} |",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
