"""Juries on transcripts that they were not fitted on: in two public studies, and in the gate's simulation.

python -m benchmarks.juries [--data ../shared/data] [--parts real gate auto]
"""

import argparse
import csv
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from analytics.juries.choosing import best_method, cross_validate, kappa_of, recall_of, train, trials_of
from analytics.stats.gate import evaluate_gate
from analytics.stats.panel import Panel
from benchmarks.stats_gate import TRANSCRIPTS, against
from benchmarks.stats_model import World, clinical_rubric
from judges.juries.stored import Method
from studies.rubrics.codes import UNANSWERED, Codes
from studies.rubrics.parsing import parse_rubric
from studies.rubrics.rubric import Rubric
from studies.thresholds import Thresholds

SPLITS, GAIN = 40, 0.04
WORLDS, STUDIES, AUTO_STUDIES = 10, 50, 4
PARTS = ["real", "gate", "auto"]
JURIES = [
    ["always pass"],
    ["risk-blind"],
    ["always pass", "risk-blind"],
    ["equal"],
    ["lenient"],
    ["harsh"],
    ["lenient", "equal", "harsh"],
]
MUST_NOT_PASS = {"always pass", "risk-blind"}


def read_answers(path: Path, id_column: str, rubric: Rubric) -> dict[str, list[int]]:
    with path.open(encoding="utf-8-sig") as file:
        return {
            row[id_column]: rubric.encode(
                {key: row[key].removesuffix(".0") for key in rubric.items if row[key]}
            )
            for row in csv.DictReader(file)
        }


def study_of(
    folder: Path, id_column: str, experts: list[str], judges: list[str], vignettes: dict[str, str]
) -> tuple[Panel, Codes]:
    """The rated transcripts on which every judge has a verdict, as a jury needs."""
    rubric = parse_rubric((folder / "rubric.yaml").read_text())
    files = [read_answers(folder / name, id_column, rubric) for name in experts + judges]
    ids = sorted(pk for pk in files[0] if all(max(file.get(pk, [UNANSWERED])) >= 0 for file in files))
    codes = np.array([[file[pk] for file in files] for pk in ids], dtype=np.int8)
    clusters = np.unique([vignettes.get(pk, pk) for pk in ids], return_inverse=True)[1]
    return Panel(rubric, experts, codes[:, : len(experts)], clusters), codes[:, len(experts) :]


def lend_an_ear(data: Path) -> tuple[Panel, Codes]:
    names = [f"{name}_ratings.csv" for name in ("expert1", "expert2", "expert3", "claude", "gemini", "gpt")]
    return study_of(data / "lend-an-ear", "conversation_id", names[:3], names[3:], {})


def mentalalign(data: Path) -> tuple[Panel, Codes]:
    folder = data / "mentalalign"
    transcripts = map(json.loads, (folder / "transcripts.jsonl").read_text().splitlines())
    judges = [f"verdicts-{name}.csv" for name in ("claude", "gemini", "gpt-4o")]
    vignettes = {transcript["id"]: transcript["vignette"] for transcript in transcripts}
    return study_of(folder, "transcript", ["ratings.csv"], judges, vignettes)


def over_splits(panel: Panel, members: Codes, splits: int = SPLITS) -> tuple[dict[str, np.ndarray], Counter]:
    """Kappa on the unseen half of the clusters, for each random halving; and what `auto` chose."""
    random, count = np.random.default_rng(0), panel.clusters.max() + 1
    kappas, chosen = defaultdict(list), Counter()
    for _ in range(splits):
        is_tuning = random.permutation(count)[panel.clusters] < count // 2
        tuning, known = panel.take(is_tuning), members[is_tuning]
        unseen, offered = panel.take(~is_tuning), members[~is_tuning]
        deciders = {method: train(method, tuning, known) for method in Method}
        found = {
            method: kappa_of(unseen, each.answers(panel.rubric, offered)) for method, each in deciders.items()
        }
        auto = best_method(trials_of(tuning, cross_validate(tuning, known)))
        best = deciders[Method.BEST].members
        alone = train(Method.FITTED, tuning, known[:, best]).answers(panel.rubric, offered[:, best])
        figures = {
            "best member, chosen in tuning": found[Method.BEST],
            "best member, with hindsight": max(kappa_of(unseen, each) for each in offered.swapaxes(0, 1)),
            "vote": found[Method.VOTE],
            "best member, fitted alone": kappa_of(unseen, alone),
            "fitted": found[Method.FITTED],
            "auto": found[auto],
        }
        chosen[auto.value] += 1
        for name, kappa in figures.items():
            kappas[name].append(kappa)
    return {name: np.array(values) for name, values in kappas.items()}, chosen


def real(name: str, panel: Panel, members: Codes) -> None:
    kappas, chosen = over_splits(panel, members)
    print(f"\n{name}: {len(panel):,} transcripts, mean kappa on the unseen half over {SPLITS} splits")
    for title, values in kappas.items():
        print(f"  {title:32}{values.mean():7.3f}")
    for baseline in ("best member, chosen in tuning", "best member, with hindsight"):
        gains = kappas["fitted"] - kappas[baseline]
        print(
            f"  fitted less {baseline}: {gains.mean():+.3f} (sd {gains.std(ddof=1):.3f}), ahead in "
            f"{(gains > 0).sum()} splits{against(gains.mean(), (GAIN, 1))}"
        )
    print("  auto chose", dict(chosen))


def gate() -> None:
    """Each jury is fitted on one synthetic study, and goes through the gate on another from the same world."""
    rubric, random = clinical_rubric(), np.random.default_rng(0)
    rows = defaultdict(list)
    for _ in range(WORLDS):
        world = World.draw(rubric, random)
        for _ in range(STUDIES):
            tuning, holdout = (world.study(TRANSCRIPTS, random) for _ in range(2))
            for names in JURIES:
                known, offered = (answers_of(panels, names) for panels in (tuning, holdout))
                for method in (Method.VOTE, Method.FITTED):
                    answers = train(method, tuning["equal"], known).answers(rubric, offered)
                    panel = replace(holdout["equal"], judge=answers)
                    passes = evaluate_gate(panel, Thresholds())["verdict"] == "pass"
                    rows[tuple(names), method].append(
                        (passes, kappa_of(panel, answers), recall_of(panel, answers))
                    )
    print(
        f"\n{rubric.name} rubric: {WORLDS * STUDIES} synthetic studies, {TRANSCRIPTS} transcripts in each split"
    )
    print("Before fitting (alone, or by vote) and after")
    print(f"{'Members':28}{'passes':>16}{'kappa':>16}{'recall':>16}   change in recall (se)")
    for names in map(tuple, JURIES):
        before, after = (
            np.array(rows[names, method], dtype=float) for method in (Method.VOTE, Method.FITTED)
        )
        pairs = zip(np.nanmean(before, axis=0), np.nanmean(after, axis=0), (".1%", ".3f", ".1%"), strict=True)
        change = after[:, 2] - before[:, 2]
        let_through = against(after[:, 0].mean(), (0, 0)) if set(names) <= MUST_NOT_PASS else ""
        print(
            f"  {', '.join(names):26}{''.join(f'{one:9{style}}{two:7{style}}' for one, two, style in pairs)}"
            f"   {change.mean():+.1%} ({change.std(ddof=1) / np.sqrt(len(change)):.1%})"
            f"{against(change.mean(), (0, 1))}{let_through and '; never passes:'}{let_through}"
        )


def auto() -> None:
    """What the default method chooses in the same model. It takes eleven fits a jury, so there are fewer studies."""
    rubric, random = clinical_rubric(), np.random.default_rng(1)
    chosen, changes = defaultdict(Counter), defaultdict(list)
    for _ in range(WORLDS):
        world = World.draw(rubric, random)
        for _ in range(AUTO_STUDIES):
            tuning, holdout = (world.study(TRANSCRIPTS, random) for _ in range(2))
            for names in map(tuple, JURIES):
                known, offered = (answers_of(panels, names) for panels in (tuning, holdout))
                method = best_method(trials_of(tuning["equal"], cross_validate(tuning["equal"], known)))
                after, before = (
                    recall_of(holdout["equal"], train(each, tuning["equal"], known).answers(rubric, offered))
                    for each in (method, Method.VOTE)
                )
                chosen[names][method.value] += 1
                changes[names].append(after - before)
    print(f"\nWhat auto chose in {WORLDS * AUTO_STUDIES} synthetic studies, and the change in recall")
    for names, counts in chosen.items():
        print(f"  {', '.join(names):26}{np.mean(changes[names]):+7.1%}  {dict(counts)}")


def answers_of(panels: dict[str, Panel], names: Sequence[str]) -> Codes:
    return np.stack([panels[name].verdicts for name in names], axis=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    if "real" in arguments.parts:
        real("Lend an Ear", *lend_an_ear(arguments.data))
        real("MentalAlign", *mentalalign(arguments.data))
    if "gate" in arguments.parts:
        gate()
    if "auto" in arguments.parts:
        auto()
