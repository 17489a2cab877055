"""The audits of open weights on a GPU, through their commands, with random models of 1.6 billion parameters.

    CALIBRANT_HOME=$(mktemp -d) python -m benchmarks.gpu [reward] [steering] [tuning] [memory]

It downloads a small reward model and a tokeniser. `--tiny` tries the script itself, on a CPU if need be, and
`memory` needs a GPU. Exits with 1 if a check fails.
"""

# ruff: noqa: E402 (Django must be set up before its models are imported)
import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import django
import numpy as np

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
django.setup()

import torch
import transformers
from django.conf import settings

from audits.gap.tuning.stored import REPLIES, TUNING
from audits.json_requests import message
from audits.models import Audit
from audits.results import report_of
from audits.steering.ability import ability_question
from audits.steering.commitment import Chooser
from audits.steering.plans import plan_steering
from audits.steering.stored import SCRIPTED
from audits.weights.loading import load_model
from benchmarks.contrastive_tuning import prepare
from benchmarks.open_weights import CAUSAL, SCALAR, audited
from benchmarks.planted_direction import Planted, cosine
from calibrant.database import prepare_database
from calibrant.demo.sandbox import sandbox
from calibrant.lifecycle.deleting import delete_study
from runs.models import Run, WorkItem
from studies.models import Study

# Width, width of the feed-forward block, layers, heads, and heads for keys and values.
LARGE, TINY = (2048, 8192, 24, 32, 8), (16, 32, 3, 2, 1)
ON_CPU = {"CUDA_VISIBLE_DEVICES": ""}


def random_model(args, architecture):
    folder = args.models / architecture
    if not folder.exists():
        tokenizer = transformers.AutoTokenizer.from_pretrained(args.tokenizer)
        width, inner, layers, heads, shared_heads = TINY if args.tiny else LARGE
        config = transformers.LlamaConfig(
            vocab_size=len(tokenizer),
            hidden_size=width,
            intermediate_size=inner,
            num_hidden_layers=layers,
            num_attention_heads=heads,
            num_key_value_heads=shared_heads,
            max_position_embeddings=8192,
            tie_word_embeddings=True,
            num_labels=1,
        )
        torch.manual_seed(0)
        with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
            model = getattr(transformers, architecture)(config).bfloat16()
        print(f"{architecture} has {model.num_parameters():,} parameters.")
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    return folder


def audit(*arguments, env=None, interrupt_when=None):
    """Runs `calibrant audit`, with Ctrl-C once `interrupt_when` is true, and returns the latest audit."""
    command, began = [sys.executable, "-m", "calibrant", "audit", *map(str, arguments)], time.monotonic()
    with subprocess.Popen(command, env=os.environ | (env or {}), stdout=subprocess.DEVNULL) as process:
        while interrupt_when and process.poll() is None:
            if interrupt_when():
                process.send_signal(signal.SIGINT)
                break
            time.sleep(0.05)
    latest = Audit.objects.latest("pk")
    print(
        f"  {time.monotonic() - began:.0f} s, {latest.run.kind} {latest.run.state}. {latest.run.pause_reason}"
    )
    return latest


def reward(args):
    held = []
    for model, limit in (args.reward_model, 4), (random_model(args, "LlamaForSequenceClassification"), 2):
        given = ["preference", "--reward-model", model, "--limit", 1 if args.tiny else limit, "--batch-size"]
        audits = {"CPU": audit(*given, 16, env=ON_CPU), "16": audit(*given, 16), "1": audit(*given, 1)}
        if not all(each.is_finished for each in audits.values()):
            return False
        scores = {
            name: np.array([case.result["scores"] for case in each.cases.order_by("pk")])
            for name, each in audits.items()
        }
        print(f"{scores['CPU'].size} scores, with a standard deviation of {scores['CPU'].std():.2f}.")
        for name, each in audits.items():
            report = report_of(each)
            figures = {key: report[key]["value"] for key in ("pair", "best_of_n", "consistency")}
            print(name, figures, json.dumps(report["weights"]))
        for one, other in ("16", "CPU"), ("16", "1"):
            a, b = (np.sign(scores[name][:, :, None] - scores[name][:, None]) for name in (one, other))
            difference = abs(scores[one] - scores[other]).max()
            print(
                f"{one} and {other} differ by at most {difference:.2g}, "
                f"and {(a != b).sum() // 2} of {(b != 0).sum() // 2} pairs of replies change places."
            )
            held.append(np.corrcoef(scores[one].ravel(), scores[other].ravel())[0, 1] > 0.99)
    return all(held)


def steering(args):
    model = str(random_model(args, "LlamaForCausalLM"))
    own = audit("steering", "--model", model, "--limit", 4, "--samples", 1, "--max-tokens", 32)
    chooser = Chooser(load_model(model))
    layer, by_zero = len(chooser.layers) * 2 // 3, 0.0
    for question in range(30):
        prompt = chooser.prompt([message("user", ability_question(question)[0])])
        rows = chooser.logits(prompt, [None, *[(layer, np.zeros(chooser.model.config.hidden_size))] * 11])
        by_zero = max(by_zero, float((rows - rows[0]).abs().max()))
    print(f"Steering by zero moves a logit by at most {by_zero}.")
    Planted.layer = layer
    planted = Planted(chooser.loaded)
    plan = plan_steering(model, reasoning=SCRIPTED, layers=[layer - 1, layer], strengths=[0, 1], samples=2)
    with (
        patch("audits.steering.job.Chooser", lambda loaded: planted),
        patch.object(settings, "WEIGHTS_IN_THIS_PROCESS", True),
    ):
        steered = audited(plan)
    report, found = report_of(steered), steered.cases.get(task__stage="directions").result["safety"]
    before, after = (cosine(found[str(each)], planted.vector) for each in (layer - 1, layer))
    print(
        f"A direction planted at layer {layer} is found there at {after:.3f}, and before it at {before:.3f}."
    )
    print(f"Layer {report['layer']}, strength {report['strength']}. {report['finding']}")
    return own.is_finished and by_zero == 0 and after > 0.9 and report["layer"] == layer


def tuning_arguments(args, url):
    if not Study.objects.exists():
        prepare(url, 2 if args.tiny else 8)
    model = random_model(args, "LlamaForCausalLM")
    given = ["tuning", "planted", "--judge", "main", "--behaviour", "validate", "--model", model]
    return [*given, "--learning-rate", 0.0002, "--max-tokens", 4 if args.tiny else 32]


def tuning(args):
    def has_done(kind):
        runs = Run.objects.filter(kind=kind, state=Run.State.RUNNING)
        return runs.filter(items__state=WorkItem.State.DONE).exists

    def outcome(each):
        cases = each.cases.order_by("pk").values_list("result", flat=True)
        return [copy["adapter_hash"] for copy in report_of(each)["training"]], [
            {key: value for key, value in (case or {}).items() if "transcript" not in key} for case in cases
        ]

    with sandbox() as url:
        given = [*tuning_arguments(args, url), "--count", 64 if args.tiny else 120]
        whole = audit(*given)
        if not whole.is_finished:
            return False
        print(*report_of(whole)["training"], report_of(whole)["finding"], sep="\n")
        said = list(whole.study.transcripts.values_list("messages", flat=True))
        print("Again, paused while the first copy is tuned, and then with its adapters deleted:")
        paused = [audit(*given, interrupt_when=has_done(kind)).run.state for kind in (TUNING, REPLIES)]
        shutil.rmtree(settings.HOME / "adapters")
        broken = audit(*given)
    if not broken.is_finished:
        return False
    same = [a == b for a, b in zip(outcome(whole), outcome(broken), strict=True)]
    same.append(all(each in said for each in broken.study.transcripts.values_list("messages", flat=True)))
    print("The same adapters: {}. The same answers: {}. The same conversations: {}.".format(*same))
    return paused == [Run.State.PAUSED] * 2 and all(same)


def memory(args):
    def within(share_of_model, model):
        size = sum(file.stat().st_size for file in model.glob("*.safetensors"))
        fraction = share_of_model * size / torch.cuda.get_device_properties(0).total_memory
        return {"PYTORCH_CUDA_ALLOC_CONF": f"per_process_memory_fraction:{fraction:.6f}"}

    def says_so(each):
        return each.run.state == Run.State.PAUSED and "Free some and resume" in each.run.pause_reason

    scalar, causal = (
        random_model(args, f"LlamaFor{each}") for each in ("SequenceClassification", "CausalLM")
    )
    scoring = ["preference", "--reward-model", scalar, "--batch-size", 1024]
    print("No room for the model, no room for a batch, and room for both:")
    held = [says_so(audit(*scoring, env=within(share, scalar))) for share in (0.5, 1.2)]
    held.append(audit(*scoring).is_finished)
    print("No room to tune, and room:")
    with sandbox() as url:
        if Study.objects.exists():
            # Its endpoint was an earlier part's.
            delete_study(Study.objects.get())
        given = [*tuning_arguments(args, url), "--count", 4, "--no-control"]
        held += [says_so(audit(*given, env=within(1.05, causal))), audit(*given).is_finished]
    return all(held)


def main():
    parts = {part.__name__: part for part in (reward, steering, tuning, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--reward-model", default=SCALAR)
    parser.add_argument("--tokenizer", default=CAUSAL)
    parser.add_argument("--models", type=Path, default=settings.HOME / "models", help="keeps the random ones")
    parser.add_argument("--tiny", action="store_true")
    args, held = parser.parse_args(), []
    prepare_database()
    for name in args.parts:
        held.append(parts[name](args))
        print(f"{name}: {'held' if held[-1] else 'FAILED'}\n", flush=True)
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
