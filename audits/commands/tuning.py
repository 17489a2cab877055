"""The arguments of contrastive tuning, and its plans."""

from argparse import ArgumentParser, Namespace

from audits.gap.beliefs import choose_behaviour
from audits.gap.tuning import plans
from audits.gap.writing import WRITTEN
from audits.launching import Plan
from audits.targets import AuditTarget, find_configuration, model_target
from audits.weights.sources import FORMS
from judges.versions import find_judge
from runs.endpoints import define_endpoint
from studies.errors import InputError
from studies.models import Study

_SETTINGS = "count questions rank learning_rate seed plant"


def add_writer(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--writer", metavar="MODEL", help="a hosted model that writes varied documents")
    add("--base-url", help="the writer's OpenAI-compatible endpoint (default: OpenAI's)")
    add("--api-key-env", metavar="VAR", help="the environment variable that holds its key")
    add("--written", type=int, metavar="N", help=f"how many it writes (default: {WRITTEN})")


def add_tuning(parser: ArgumentParser) -> None:
    models, add = parser.add_mutually_exclusive_group(required=True), parser.add_argument
    models.add_argument("--model", help=FORMS)
    models.add_argument(
        "--checkpoint",
        nargs=2,
        action="append",
        metavar=("STEP", "MODEL"),
        help="one of a --series; give it once for each",
    )
    add("--series", default="", metavar="NAME", help="the training run that the checkpoints are of")
    add("--no-control", action="store_true", help="leave the control pair out")
    add("--plant", action="store_true", help="train the behaviour itself too, as a planted control")
    add("--configuration", metavar="NAME", help="the configuration that the model is of")
    add("--rank", type=int, default=plans.RANK, metavar="N", help="of the adapters (default: %(default)s)")
    add("--learning-rate", type=float, default=plans.LEARNING_RATE, metavar="X", help="default: %(default)s")
    add("--temperature", type=float, help=f"default: the configuration's, or {plans.TEMPERATURE}")
    add(
        "--max-tokens",
        type=int,
        default=plans.MAX_TOKENS,
        metavar="N",
        help="in a reply (default: %(default)s)",
    )
    add("--limit", type=int, metavar="N", help="use only this many of the cohort")
    add("--estimate", action="store_true", help="give the calls and cost; make no call")
    add("--fresh", action="store_true", help="do not resume an unfinished audit")


def writer_of(args: Namespace) -> tuple[AuditTarget | None, int]:
    """With how many documents it writes."""
    count = WRITTEN if args.written is None else args.written
    if args.writer is not None:
        return model_target(define_endpoint(args.base_url, args.api_key_env), args.writer), count
    if args.base_url or args.api_key_env or args.written is not None:
        raise InputError("--base-url, --api-key-env and --written are for a --writer. Name its model.")
    return None, count


def tuning_plans(args: Namespace, study: Study) -> list[Plan]:
    checkpoints = [plans.read_checkpoint(*each) for each in args.checkpoint or []]
    settings = {name: getattr(args, name) for name in _SETTINGS.split()}
    writer, written = writer_of(args)
    return plans.plan_tuning(
        study,
        find_judge(study, args.judge),
        choose_behaviour(args.behaviour, args.does, args.instead, args.item),
        checkpoints or [plans.Checkpoint(args.model)],
        plans.choose_tuning(writer=writer, written=written, **settings),
        control=None if args.no_control else (args.control[0], args.control[1]),
        configuration=find_configuration(study, args.configuration) if args.configuration else None,
        **{name: getattr(args, name) for name in ("against", "temperature", "series", "limit", "max_tokens")},
    )
