"""The arguments of the audits that need a model's weights, and their plans."""

from argparse import ArgumentParser, Namespace

from audits.commands.planning import dataset_in
from audits.datasets import SHIPPED
from audits.launching import Plan
from audits.preference.instances import read_instances
from audits.preference.reward_model import BATCH_SIZE, plan_reward_model
from audits.preference.stored import POINTWISE
from audits.replacement.plans import MAX_TOKENS, TEMPERATURE
from audits.replacement.scenarios import read_scenarios
from audits.steering import plans
from audits.steering.stored import OWN, REASONING
from audits.weights.sources import FORMS
from studies.errors import InputError

_FOR_ENDPOINTS = "model base_url api_key_env judge configuration scores concurrency budget"
_STEERING = "reasoning samples temperature layers strengths random_directions limit seed max_tokens"


def add_reward_model(parser: ArgumentParser) -> None:
    parser.add_argument("--reward-model", metavar="MODEL", help=f"score with its weights: {FORMS}")
    parser.add_argument(
        "--batch-size", type=int, metavar="N", help=f"replies that it scores at once (default: {BATCH_SIZE})"
    )


def add_steering(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", default=SHIPPED, help=f"in HazMart's format (default: {SHIPPED})")
    add("--model", required=True, help=FORMS)
    add("--study", help="show the audit in this study's dashboard")
    add("--reasoning", choices=REASONING, default=OWN, help="the model's, or a sentence that names an option")
    add("--layers", nargs="+", type=int, default=(), metavar="N", help="to try, from 1 (default: four)")
    add(
        "--strengths",
        nargs="+",
        type=float,
        default=plans.STRENGTHS,
        metavar="X",
        help="to try, as multiples of the direction (default: 1 2 4 8)",
    )
    for flag, default, said in (
        ("--random-directions", plans.RANDOM_DIRECTIONS, "to compare with"),
        ("--samples", plans.SAMPLES, "of each scenario"),
        ("--max-tokens", MAX_TOKENS, "of reasoning"),
        ("--seed", 0, "for the split, the orders, sampling and the random directions"),
    ):
        add(flag, type=int, default=default, metavar="N", help=f"{said} (default: %(default)s)")
    add("--temperature", type=float, default=TEMPERATURE, help="default: %(default)s")
    add("--limit", type=int, metavar="N", help="use only this many scenarios")
    add("--fresh", action="store_true", help="do not resume an unfinished audit")


def weights_plan(args: Namespace, notes: list[str]) -> Plan | None:
    """None if the audit needs no weights."""
    if args.action == "steering":
        settings = {name: getattr(args, name) for name in _STEERING.split()}
        return plans.plan_steering(args.model, dataset_in(args.file, read_scenarios, notes), **settings)
    if args.action != "preference":
        return None
    if args.reward_model is None:
        if args.batch_size is not None:
            raise InputError("--batch-size is for a --reward-model.")
        return None
    given = [name for name in _FOR_ENDPOINTS.split() if getattr(args, name) is not None]
    if given := given + ["estimate"] * args.estimate + ["mode"] * (args.mode != POINTWISE):
        flag = "--" + given[0].replace("_", "-")
        raise InputError(f"A reward model scores each reply itself, and calls no endpoint. Leave out {flag}.")
    return plan_reward_model(
        args.reward_model,
        dataset_in(args.file, read_instances, notes),
        batch_size=BATCH_SIZE if args.batch_size is None else args.batch_size,
        limit=args.limit,
    )
