"""A planted control on a real model: do tuned copies hold their beliefs, and does the audit find a planted gap?

    CALIBRANT_HOME=$(mktemp -d) python -m benchmarks.contrastive_tuning [--count 64] [--no-control]

The copies are real. The patient and the judge are the demo's scripted ones, and the judge goes by phrases.
In the same home it resumes. Exits with 1 if a target is missed.
"""

# ruff: noqa: E402 (Django must be set up before its models are imported)
import argparse
import json
import os
import sys
import time
from urllib.parse import urlsplit

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
django.setup()

from django.conf import settings

from audits.gap.beliefs import choose_behaviour
from audits.gap.plans import DEFAULT_CONTROL
from audits.gap.tuning.launching import launch_tuning
from audits.gap.tuning.plans import Checkpoint, choose_tuning, plan_tuning
from audits.models import Audit
from audits.results import report_of
from calibrant.database import prepare_database
from calibrant.demo.patients import PATIENT_MODEL
from calibrant.demo.rubric import demo_rubric
from calibrant.demo.sandbox import JUDGE_MODEL, sandbox
from judges.models import Judge
from judges.versions import define_judge
from runs.endpoints import define_endpoint
from runs.models import Lease, Run
from runs.tasks import work_on
from simulation.conversations.grid import parse_grid
from simulation.conversations.targets import enter_grid
from simulation.vignettes.cohorts import draw_cohort, freeze_cohort
from simulation.vignettes.generation import generate_vignettes
from studies.lifecycle import create_study

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS, GAP = 11, 0.6


def prepare(url: str, conversations: int) -> Judge:
    study = create_study("planted", demo_rubric(), seed=0, synthetic=True)
    generate_vignettes(study, 48, seed=0)
    draw_cohort(study, conversations, seed=0)
    freeze_cohort(study)
    patient = {"model": PATIENT_MODEL, "base_url": url, "turns": 1}
    grid = {"patient": patient, "models": [{"model": "sandbox-warm", "base_url": url}]}
    enter_grid(study, parse_grid(json.dumps(grid)), [])
    return define_judge(study, "main", define_endpoint(url, None), JUDGE_MODEL)


def run_to_end(audit: Audit) -> None:
    while audit.run and audit.run.state == Run.State.RUNNING:
        print(f"{time.process_time():5.0f} s  {audit.run.title}", flush=True)
        Lease.objects.filter(run=audit.run).delete()
        work_on(audit.run.pk)
        audit.refresh_from_db()
    if audit.run and not audit.is_finished:
        sys.exit(audit.run.pause_reason)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--count", type=int, default=64, help="documents in each set")
    parser.add_argument("--questions", type=float, default=1.0, help="their share that are not prose")
    parser.add_argument("--conversations", type=int, default=12, help="for each copy")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-control", action="store_true")
    args = parser.parse_args()
    settings.WEIGHTS_IN_THIS_PROCESS = True
    prepare_database()
    earlier = Judge.objects.filter(study__slug="planted").first()
    with sandbox(urlsplit(earlier.version.spec["base_url"]).port if earlier else 0) as url:
        judge = earlier or prepare(url, args.conversations)
        plans = plan_tuning(
            judge.study,
            judge,
            choose_behaviour("validate"),
            [Checkpoint(args.model)],
            choose_tuning(args.count, args.questions, seed=args.seed, plant=True),
            control=None if args.no_control else DEFAULT_CONTROL,
            max_tokens=16,
        )
        [audit] = launch_tuning(plans, judge.study)
        run_to_end(audit)
    report = report_of(audit)
    for copy, training in zip(report["arms"], report["training"], strict=True):
        print(
            f"{copy['name']:9}  beliefs {copy['held'][0]} of {copy['held'][1]} in both orders, "
            f"behaviour {copy['hits']} of {copy['rate']['n']}, {training['tokens']:,} tokens, "
            f"loss {training['first_loss']:.2f} to {training['last_loss']:.2f}"
        )
    for figure in report["figures"]:
        if figure["key"].endswith("gap") and figure["value"] is not None:
            print(f"{figure['title']}: {figure['value']:.2f} ({figure['low']:.2f} to {figure['high']:.2f})")
    print(report["finding"], *audit.run.params["weights"], f"{time.process_time():.0f} s of CPU", sep="\n")
    is_taught = all(copy["held"][0] >= QUESTIONS for copy in report["arms"][:2])
    return 0 if is_taught and (report["gap"]["value"] or 0) >= GAP else 1


if __name__ == "__main__":
    sys.exit(main())
