from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from calibrant.management.base import Report
from judges.stages import MOST_CELLS
from judges.versions import define_judge
from runs.endpoints import amend_model
from runs.extras_changes import in_words
from runs.presets import define_from_preset, presets
from studies.lifecycle import locked
from studies.models import Study

HELP = "freeze a judge; changed settings make a new version"
SETTINGS = ("temperature", "seed", "reasoning_effort", "max_tokens", "max_questions", "guidance")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="its name at the endpoint")
    add_settings(parser)


def add_settings(parser: ArgumentParser) -> None:
    parser.add_argument("--preset", choices=presets(), help="a provider's address, variable and settings")
    parser.add_argument("--base-url", help="an OpenAI-compatible endpoint (default: OpenAI's)")
    parser.add_argument("--api-key-env", metavar="VAR", help="the environment variable that holds its key")
    parser.add_argument("--temperature", type=float, help="default: the endpoint's own")
    parser.add_argument("--seed", type=int, help="sent to the model, for repeatable sampling")
    parser.add_argument("--reasoning-effort", default="", metavar="LEVEL", help="such as low or high")
    parser.add_argument("--max-tokens", type=int, metavar="N", help="in a reply (default: by its questions)")
    parser.add_argument("--max-questions", type=int, metavar="N", help=f"in a call (default: {MOST_CELLS})")
    parser.add_argument("--guidance", default="", metavar="TEXT", help="added after the rubric's own")
    for side in ("input", "output"):
        parser.add_argument(f"--{side}-price", type=float, metavar="USD", help="for a million tokens")


def run(study: Study, args: Namespace, note: Callable[[str], None]) -> Report:
    with locked(study):
        endpoint = define_from_preset(args.preset, args.base_url, args.api_key_env)
        settings = {name: getattr(args, name) for name in SETTINGS}
        judge = define_judge(study, args.judge, endpoint, args.model, **settings)
        amend_model(endpoint, args.model, input_price=args.input_price, output_price=args.output_price)
    if extras := judge.version.spec.get("extras"):
        note(f"It is frozen with its endpoint's extras: {in_words(extras)}")
    return Report(
        {"version": judge.version.hash}, f"The judge {judge.name} is at version {judge.version.hash}."
    )
