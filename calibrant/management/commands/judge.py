from argparse import ArgumentParser, Namespace
from importlib import import_module
from types import ModuleType

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from studies.lifecycle import find_study

# Each is a module in `judge_actions`.
ACTIONS = ("create", "estimate", "jury", "run", "test", "tune")


class Command(CalibrantCommand):
    help = "Define an LLM judge, or run it over a study's transcripts."
    _offered: tuple[str, ...] = ACTIONS

    def run_from_argv(self, argv: list[str]) -> None:
        # Some actions import the statistics, which the others need not wait for.
        self._offered = tuple(name for name in argv[2:3] if name in ACTIONS) or ACTIONS
        super().run_from_argv(argv)

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        for name in self._offered:
            module = _module(name)
            action = actions.add_parser(name, help=module.HELP)
            action.add_argument("study")
            action.add_argument("judge")
            add_json_flag(action)
            module.add_arguments(action)

    def run(self, args: Namespace) -> Report:
        report: Report = _module(args.action).run(find_study(args.study), args, self.note)
        return report


def _module(action: str) -> ModuleType:
    return import_module(f"calibrant.management.judge_actions.{action}")
