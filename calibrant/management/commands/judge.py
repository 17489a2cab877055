from argparse import ArgumentParser, Namespace

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.judge_actions import create, estimate, jury, run, test, tune
from studies.lifecycle import find_study

ACTIONS = {
    "create": create,
    "estimate": estimate,
    "jury": jury,
    "run": run,
    "test": test,
    "tune": tune,
}


class Command(CalibrantCommand):
    help = "Define an LLM judge, or run it over a study's transcripts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        for name, module in ACTIONS.items():
            action = actions.add_parser(name, help=module.HELP)
            action.add_argument("study")
            action.add_argument("judge")
            add_json_flag(action)
            module.add_arguments(action)

    def run(self, args: Namespace) -> Report:
        report: Report = ACTIONS[args.action].run(find_study(args.study), args, self.note)
        return report
