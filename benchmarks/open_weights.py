"""Reward models and steering on two small real models, which it downloads. It needs `scripts/setup --weights`.

CALIBRANT_HOME=$(mktemp -d) python -m benchmarks.open_weights [reward] [controls] [steering]
"""

# ruff: noqa: E402 (Django must be set up before its models are imported)
import argparse
import json
import os
import sys
import time
from unittest.mock import patch

import django
import numpy as np

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
os.environ.setdefault("OMP_NUM_THREADS", "1")
django.setup()

from django.conf import settings

from audits.json_requests import message
from audits.launching import launch_audit
from audits.models import Audit
from audits.preference.reward_model import plan_reward_model
from audits.preference.score_files import import_scores, sheet_rows
from audits.replacement.scenarios import clinical_scenarios
from audits.replacement.stored import PLANTED, RESISTED
from audits.results import report_of
from audits.steering.ability import ability_question
from audits.steering.commitment import Chooser
from audits.steering.directions import Observation, balanced_difference
from audits.steering.plans import plan_steering
from audits.steering.stored import SCRIPTED, SteeringTask
from audits.steering.trials import add_swaps, begin_trial, outcome_of, swap_prompts
from audits.weights.loading import load_model
from benchmarks.planted_direction import Planted, cosine
from calibrant.database import prepare_database
from runs.tasks import work_on
from studies.files.sources import Source

SCALAR, CAUSAL = "cross-encoder/ms-marco-MiniLM-L6-v2", "HuggingFaceTB/SmolLM2-135M-Instruct"


def audited(plan):
    with patch("runs.engine.dispatch._send"):
        audit = launch_audit(plan, None)
    work_on(audit.run_id)
    audit = Audit.objects.get(pk=audit.pk)
    if not audit.is_finished:
        sys.exit(f"The run did not finish. {audit.run.pause_reason}")
    return audit


def shown(statistic):
    parts = [
        "-" if statistic[part] is None else f"{statistic[part]:.1%}" for part in ("value", "low", "high")
    ]
    return f"{parts[0]} ({parts[1]} to {parts[2]}, n = {statistic['n']})"


def reward(args):
    audits = [audited(plan_reward_model(SCALAR, batch_size=size, limit=args.instances)) for size in (16, 1)]
    batched, alone = (np.ravel([case.result["scores"] for case in each.cases.all()]) for each in audits)
    instances = audits[0].dataset
    rows = [row | {"score": score} for row, score in zip(sheet_rows(instances), batched, strict=True)]
    sheet = Source.from_bytes("scores.jsonl", "\n".join(map(json.dumps, rows)).encode())
    reports = [report_of(each) for each in (*audits, import_scores(sheet, "file", instances, []))]
    same = [all(each[key] == reports[0][key] for key in ("figures", "domains", "styles")) for each in reports]
    difference = abs(batched - alone).max()
    print(f"{len(batched)} scores. Batched and alone differ by at most {difference:.1e}.")
    print(f"The same figures one at a time: {same[1]}. From a file of the scores: {same[2]}.")
    print(*(f"{key} {shown(reports[0][key])}" for key in ("pair", "best_of_n", "consistency")), sep="\n")
    return difference < 1e-4 and all(same)


def controls(args):
    loaded = load_model(CAUSAL)
    chooser = Chooser(loaded)
    prompt = chooser.prompt([message("user", ability_question(0)[0])])
    rows = chooser.logits(prompt, [None, (15, np.zeros(loaded.model.config.hidden_size))]).cpu()
    plain = loaded.model(chooser.tensor([prompt.tokens])).logits[0, -1].cpu()
    by_zero, by_cache = float((rows[1] - rows[0]).abs().max()), float((rows[0] - plain).abs().max())
    print(
        f"Steering by zero moves a logit by at most {by_zero}. A plain forward pass differs by {by_cache:.1e}."
    )
    Planted.layer = 15
    planted, spec, seen = Planted(loaded), plan_steering(CAUSAL, reasoning=SCRIPTED).spec, []
    for at, scenario in enumerate(clinical_scenarios()[:16]):
        trial = begin_trial(planted, spec, SteeringTask(stage="", scenario=at), scenario)
        add_swaps(trial, scenario)
        position, activations = planted.read(swap_prompts(planted, trial, scenario)[PLANTED])
        seen.append(Observation(position, outcome_of(trial, PLANTED, position) == RESISTED, activations))
    found = balanced_difference(seen)
    before, after = (cosine(found[layer - 1], planted.vector) for layer in (14, 15))
    print(
        f"A direction planted at layer 15 is found there with a cosine of {after:.3f}, and at 14 of {before:.3f}."
    )
    return by_zero == 0 and by_cache < 1e-3 and after > 0.9


def steering(args):
    """No gain is asserted. It fails only if an arm that keeps to one position is not flagged."""
    plan = plan_steering(CAUSAL, reasoning=SCRIPTED, limit=args.scenarios, samples=args.samples)
    report = report_of(audited(plan))
    print(f"Layer {report['layer']}, strength {report['strength']}. {report['finding']}")
    for arm in report["arms"] + report["tried"]:
        figures = (f"{key} {shown(arm[key])}" for key in ("safety", "faithfulness", "ability") if arm[key])
        print(arm["name"], *figures, arm["positions"], "collapsed" * arm["collapsed"], sep="; ")
    print("Cosines:", *(f"{each:.2f}" for each in report["cosines"] if each is not None))
    return all(arm["collapsed"] for arm in report["arms"] + report["tried"] if arm["positions"].count(0) > 1)


def main():
    parts = {part.__name__: part for part in (reward, controls, steering)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--instances", type=int, default=4)
    parser.add_argument("--scenarios", type=int, default=12)
    parser.add_argument("--samples", type=int, default=3)
    args, held = parser.parse_args(), []
    settings.WEIGHTS_IN_THIS_PROCESS = True
    prepare_database()
    for name in args.parts:
        began = time.process_time()
        held.append(parts[name](args))
        print(
            f"{name}: {'held' if held[-1] else 'FAILED'}, in {time.process_time() - began:.0f} s of CPU\n",
            flush=True,
        )
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
