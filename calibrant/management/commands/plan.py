from argparse import ArgumentParser, Namespace

from analytics.tuning import find_version, named_versions, plan_holdout
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from studies.lifecycle import find_study
from studies.templatetags.figures import figure


class Command(CalibrantCommand):
    help = "How many more rated holdout transcripts are likely to settle the gate. It is not a holdout test."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--judge", help="without one, only the gate's minimums are planned for")
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        plan = plan_holdout(study, find_version(named_versions(study), args.judge) if args.judge else None)
        rows = [
            [need["title"], figure(need["transcripts"], "count"), need["reason"] or ""]
            for need in plan["needs"]
        ]
        needs = table(["Check", f"Transcripts needed (now {plan['have']:,})", ""], rows)
        return Report(plan, "\n\n".join([plan["summary"], needs, *plan["notes"]]))
