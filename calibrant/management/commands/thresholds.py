from argparse import ArgumentParser, Namespace

from analytics.holdout_tests import public_log
from analytics.thresholds import DEFAULTS, SETTINGS, change_settings, settings_of
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from studies.lifecycle import find_study


class Command(CalibrantCommand):
    help = "Show or change the gate's thresholds and the consensus rule, with the holdout's log."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument(
            "--set", action="append", default=[], metavar="NAME=VALUE", help=f"names: {', '.join(SETTINGS)}"
        )
        parser.add_argument(
            "--reason", default="", help="needed once the holdout has been seen; it is published"
        )
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        wanted = dict(each.partition("=")[::2] for each in args.set)
        changes = change_settings(study, wanted, args.reason, None) if wanted else {}
        settings, log = settings_of(study), public_log(study)
        rows = [
            [name, settings.get(name, "not set"), DEFAULTS[name], setting.title]
            for name, setting in SETTINGS.items()
        ]
        tables = [table(["Name", "Value", "Default", ""], rows)]
        if log:
            tables.append(table(["When", "Holdout log"], [[entry["at"], entry["text"]] for entry in log]))
        return Report({"thresholds": settings, "changes": changes, "log": log}, "\n\n".join(tables))
